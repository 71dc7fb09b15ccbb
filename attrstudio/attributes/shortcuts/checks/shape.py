"""Pictures that are wider, taller or squarer on one side."""

from functools import partial

import numpy as np

from attrstudio.attributes.shortcuts.edited import Crop, Edit
from attrstudio.attributes.shortcuts.sample import Finding, Sample, strongest
from attrstudio.attributes.shortcuts.views import Views
from attrstudio.base.arrays import Array
from attrstudio.images.picture import Picture

_GAP = np.log(1.2)
_LEAST_EXCESS = 0.6  # photographers turn the camera to suit the subject


def measure(views: Views) -> dict[str, float]:
    return {"aspect": np.log(views.grey.shape[1] / views.grey.shape[0])}


def find(sample: Sample) -> Finding | None:
    aspect = sample["aspect"]
    findings = []
    for word, values in (
        ("wide", aspect),
        ("tall", -aspect),
        ("square", -abs(aspect)),
        ("oblong", abs(aspect)),
    ):
        if contrast := sample.contrast(values, _GAP, _LEAST_EXCESS, side=True):
            ratio = np.exp(np.median(aspect[contrast.affected]))
            word = "square" if abs(np.log(ratio)) < 0.05 else word
            predicate = f"are {word} pictures (typically {ratio:.2f} times as wide as high)"
            findings.append(
                Finding(contrast, predicate, lambda: partial(_crop, np.sort(aspect[sample.positive])))
            )
    return strongest(*findings)


def _crop(aspects: Array, picture: Picture, positive: bool, draw: float) -> Edit | None:
    """Only negatives are cropped, since a positive might lose its attribute."""
    if positive:
        return None
    width, height = picture.size()
    too_wide = np.log(width / height) - aspects[int(draw * len(aspects))]
    cut = round(float(1 - np.exp(-abs(too_wide))) / 2, 3)
    if cut < 0.02:
        return None
    return Crop(cut, 0, cut, 0) if too_wide > 0 else Crop(0, cut, 0, cut)
