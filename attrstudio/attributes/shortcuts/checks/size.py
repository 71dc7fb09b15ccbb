"""Pictures too small to hold the detail that a learner sees in others."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from attrstudio.attributes.shortcuts.checks.compression import UNCOMPRESSED, Compress
from attrstudio.attributes.shortcuts.edited import Edit
from attrstudio.attributes.shortcuts.sample import Contrast, Finding, Sample
from attrstudio.attributes.shortcuts.views import Views, at_most
from attrstudio.base.arrays import Array
from attrstudio.images.decode import fitted
from attrstudio.images.picture import Picture

_GAP = np.log(1.5)


@dataclass(frozen=True)
class Shrink(Edit):
    long_side: int
    quality: int  # a small JPEG's artefacts are large beside its content, so they are copied too

    def apply(self, rgb: Array) -> Array:
        small = at_most(rgb, self.long_side)
        return small if self.quality == UNCOMPRESSED else Compress(self.quality).apply(small)

    def size_after(self, size: tuple[int, int]) -> tuple[int, int]:
        return fitted(size, min(max(size), self.long_side))


def measure(views: Views) -> dict[str, float]:
    return {"long_side": max(views.grey.shape)}


def find(sample: Sample) -> Finding | None:
    if (contrast := sample.contrast(-np.log(sample["long_side"]), _GAP)) is None:
        return None
    longest = sample["long_side"][contrast.values > contrast.cut].max()
    return Finding(
        contrast, f"are at most {longest:.0f} pixels long", lambda: partial(_shrink, sample, contrast)
    )


def _shrink(sample: Sample, contrast: Contrast, picture: Picture, positive: bool, draw: float) -> Edit | None:
    if positive == contrast.positive or (row := contrast.partner(draw)) is None:
        return None
    long_side = int(sample["long_side"][row])
    return Shrink(long_side, int(sample["jpeg_quality"][row])) if max(picture.size()) > long_side else None
