"""What models see in one frame. Its measurements last only as long as the call."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from attrstudio.attributes.contract import Detection, Model
from attrstudio.attributes.outline import FINE_SIDE
from attrstudio.base.arrays import Array
from attrstudio.base.feature_store import MemoryStore
from attrstudio.features.working import working
from attrstudio.images.overlay import log_odds_of
from attrstudio.images.picture import Picture
from attrstudio.video.sources import Frame, shrunk


@dataclass(frozen=True)
class Analysis:
    scores: tuple[float, ...]  # by model
    maps: Array | None  # rows × columns × 2, float32: the likelihood, and the evidence in log odds


class _FramePicture(Picture):
    """Hashing a frame, and shrinking it with Pillow, would take half as long as scoring it."""

    @classmethod
    def of(cls, frame: Frame) -> Picture:
        return cls(secrets.token_hex(32), Path("frame"), shrunk(frame.rgb, FINE_SIDE), MemoryStore())

    def pixels(self, long_side: int | None = None) -> Array:
        return shrunk(super().pixels(), long_side or FINE_SIDE)


def analyse(frame: Frame, models: Sequence[Model], located: int | None = None) -> Analysis:
    """Only the model of index `located` is asked where its attribute lies, which is most of the work."""
    picture = _FramePicture.of(frame)
    found = None if located is None else models[located].detect(picture)
    scores = (found.score if found and n == located else each.score(picture) for n, each in enumerate(models))
    return Analysis(tuple(scores), _maps(found, working(picture).rgb) if found else None)


def _maps(found: Detection, rgb: Array) -> Array:
    likelihood = found.mask(rgb) if found.present and not found.outline else found.likelihoods(rgb)
    return np.dstack([likelihood, log_odds_of(found.likelihood)[found.labels]]).astype(np.float32)
