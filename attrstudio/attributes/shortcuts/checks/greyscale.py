"""Pictures without colours of their own: black and white, or toned as sepia is."""

from dataclasses import dataclass

import cv2
import numpy as np

from attrstudio.attributes.shortcuts.edited import Edit
from attrstudio.attributes.shortcuts.sample import Finding, Sample
from attrstudio.attributes.shortcuts.views import Views, as_bytes, grey_of
from attrstudio.base.arrays import Array
from attrstudio.images.picture import Picture

_COLOURLESS = 1.2  # levels of chroma
_TONED = 35  # the strongest chroma that is a tone rather than a thing's colour
_SHARED_HUE = 0.7


@dataclass(frozen=True)
class MakeGrey(Edit):
    gain: float = 1
    offset: float = 0

    def apply(self, rgb: Array) -> Array:
        return cv2.cvtColor(as_bytes(grey_of(rgb) * np.float32(self.gain) + self.offset), cv2.COLOR_GRAY2RGB)


def measure(views: Views) -> dict[str, float | Array]:
    pixels = cv2.cvtColor(views.thumbnail, cv2.COLOR_RGB2YCrCb).reshape(-1, 3).astype(float)
    powers, chroma = np.vander(pixels[:, 0] / 255, 4), pixels[:, 1:] - 0.5
    # The tone is the chroma that a cubic in the grey level foretells.
    tone = np.linalg.solve(powers.T @ powers + 1e-3 * np.eye(4), powers.T @ chroma)
    strength = np.hypot(*chroma.T)
    vivid = chroma[strength >= np.quantile(strength, 0.95)].mean(axis=0)
    return {
        "own_colour": np.quantile(np.hypot(*(chroma - powers @ tone).T), 0.95),
        "vivid_chroma": vivid,
        "grey_range": np.quantile(pixels[:, 0], (0.005, 0.995)),
    }


def _colourless(records: Array) -> Array:
    return (records["own_colour"] < _COLOURLESS) & (np.hypot(*records["vivid_chroma"].T) < _TONED)


def find(sample: Sample) -> Finding | None:
    strength = np.hypot(*sample["vivid_chroma"].T)
    if (contrast := sample.contrast(_colourless(sample.table), 0.5, 0.55)) is None:
        return None
    hues = (sample["vivid_chroma"] / np.maximum(strength, 10)[:, None])[sample.positive]
    # Where the positives share a vivid hue it may well be the attribute, which grey would destroy.
    keep_colour = not contrast.positive and np.hypot(*hues.mean(axis=0)) > _SHARED_HUE
    toned = np.median(strength[contrast.affected]) > 3
    # Toning also narrows the range of greys.
    here, there = (
        np.median(sample["grey_range"][rows], axis=0) for rows in (contrast.affected, ~contrast.side)
    )
    gain = float(np.clip(np.ptp(there) / max(np.ptp(here), 1), 1, 1.5))
    untone = MakeGrey(round(gain, 2), round(there.mean() - gain * here.mean()))

    def remedy(picture: Picture, positive: bool, draw: float) -> Edit | None:
        if keep_colour:
            return None
        if positive == contrast.positive:
            return untone if toned and _colourless(sample.measure(picture)) else None
        return None if contrast.partner(draw) is None else MakeGrey()

    return Finding(contrast, "are toned in one colour" if toned else "are black and white", lambda: remedy)
