"""Pictures with no bright part, with no dark part, or with much of them burnt to white."""

from dataclasses import dataclass
from functools import partial

import cv2
import numpy as np

from attrstudio.attributes.shortcuts.edited import Edit
from attrstudio.attributes.shortcuts.sample import Contrast, Finding, Remedy, Sample
from attrstudio.attributes.shortcuts.views import Views, as_bytes
from attrstudio.base.arrays import Array
from attrstudio.images.picture import Picture

_GAP = 20  # levels
_LEAST_EXCESS = 0.6


@dataclass(frozen=True)
class Levels(Edit):
    gain: float
    offset: float = 0

    def apply(self, rgb: Array) -> Array:
        return as_bytes(np.arange(256) * self.gain + self.offset)[rgb]


def measure(views: Views) -> dict[str, float]:
    red, green, blue = cv2.split(views.rgb[::2, ::2])
    lowest, highest = cv2.min(cv2.min(red, green), blue), cv2.max(cv2.max(red, green), blue)
    below = [np.cumsum(np.bincount(each.ravel(), minlength=256)) / each.size for each in (lowest, highest)]
    return {
        "black_point": int(np.searchsorted(below[0], 0.005)),
        "white_point": int(np.searchsorted(below[1], 0.995)),
        "burnt_share": 1 - below[1][249],
    }


def find(sample: Sample) -> Finding | None:
    for name, sign, predicate in (
        ("white_point", -1, "are dim all over"),
        ("black_point", 1, "are pale or faded"),
    ):
        if contrast := sample.contrast(sign * sample[name], _GAP, _LEAST_EXCESS):
            return Finding(contrast, predicate, partial(_stretched, sample, contrast, name, sign))
    # A white backdrop is meant to be white.
    if burnt := sample.contrast(sample["burnt_share"] * (sample["on_backdrop"] == 0), 0.06, _LEAST_EXCESS):
        # What is burnt cannot be brought back.
        remedy = partial(sample.given_to_other_side, burnt, "burnt_share", Levels, (1, 1.25, 1.5, 2))
        return Finding(burnt, "are overexposed", remedy)
    return None


def _stretched(sample: Sample, contrast: Contrast, name: str, sign: int) -> Remedy:
    (black, white), (true_black, true_white) = (
        [float(np.median(sample[point][rows])) for point in ("black_point", "white_point")]
        for rows in (contrast.affected, ~contrast.side)
    )
    gain = min((true_white - true_black) / max(white - black, 1), 5)
    edit = Levels(round(gain, 2), round(true_black - gain * black))

    def remedy(picture: Picture, positive: bool, draw: float) -> Edit | None:
        return (
            edit
            if positive == contrast.positive and sign * sample.measure(picture)[name] > contrast.cut
            else None
        )

    return remedy
