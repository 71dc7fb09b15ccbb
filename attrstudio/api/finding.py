"""The public form of a detection."""

from dataclasses import dataclass, field

import numpy as np

from attrstudio.api.notebook import picture_html, png_of
from attrstudio.attributes.contract import Model
from attrstudio.base.arrays import Array
from attrstudio.images.overlay import resize_labels
from attrstudio.images.picture import Picture

OTHER_PARTS = "baseline", "context"  # of `Finding.contributions`, beside the cues


def _nothing() -> Array:
    return np.zeros(0)


@dataclass(frozen=True, repr=False)
class Finding:
    """What a model finds in a picture. The maps have the upright picture's size."""

    score: float  # from 0 to 1; higher is likelier
    present: bool
    mask: Array  # height × width, bool
    overlay: Array  # height × width × 3, RGB
    likelihood: Array = field(default_factory=_nothing)  # height × width, float32 from 0 to 1
    regions: Array = field(default_factory=_nothing)  # height × width: each pixel's region, from 0
    log_odds: Array = field(default_factory=_nothing)  # per region
    contributions: dict[str, Array] = field(default_factory=dict)  # per region; they add up to `log_odds`

    def __repr__(self) -> str:
        return f"<Finding: {self._caption()}>"

    def _repr_png_(self) -> bytes:
        return png_of(self.overlay)

    def _repr_html_(self) -> str:
        return picture_html(self.overlay, self._caption())

    def _caption(self) -> str:
        verdict = f"present in {self.mask.mean():.0%} of the picture" if self.present else "absent"
        return f"{verdict}, score {self.score:.2f}"


def finding_of(model: Model, picture: Picture) -> Finding:
    found, parts, rgb = model.detect(picture), model.contributions(picture), picture.pixels()
    contributions = parts.cues | dict(zip(OTHER_PARTS, (parts.baseline, parts.steps), strict=True))
    return Finding(
        found.score,
        bool(found.present),
        found.mask(rgb),
        found.overlay(rgb),
        found.full_likelihoods(rgb),
        resize_labels(found.labels, (rgb.shape[1], rgb.shape[0])).astype(np.int32),
        parts.total.astype(float),
        {name: values.astype(float) for name, values in contributions.items()},
    )
