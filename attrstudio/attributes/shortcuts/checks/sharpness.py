"""Pictures with no sharp edge: out of focus, shaken, or enlarged from small ones."""

from dataclasses import dataclass
from functools import partial

import cv2
import numpy as np

from attrstudio.attributes.shortcuts.edited import Edit
from attrstudio.attributes.shortcuts.sample import Finding, Sample
from attrstudio.attributes.shortcuts.views import Views, working_pixel
from attrstudio.base.arrays import Array

_REBLUR = 1.5  # pixels
_TILES = 4  # along each side
_LEAST_STEP = 3  # grey levels from one pixel to the next
_SHARP = 0.5  # pixels; narrower edges differ by content, not by focus


@dataclass(frozen=True)
class Blur(Edit):
    sigma: float  # in pixels of the working view

    def apply(self, rgb: Array) -> Array:
        return cv2.GaussianBlur(rgb, (0, 0), self.sigma * working_pixel(rgb))


def measure(views: Views) -> dict[str, float]:
    if min(views.grey.shape) <= 2 * _TILES:
        return {"edge_width": 0}
    blurred = cv2.GaussianBlur(views.grey, (0, 0), _REBLUR)
    # Shake blurs one direction alone.
    return {"edge_width": max(_edge_width(views.grey, blurred, axis) for axis in (0, 1))}


def _steepest(grey: Array, axis: int) -> Array:
    steps = abs(np.diff(grey, axis=axis))
    rows, columns = (length // _TILES for length in steps.shape)
    bands = steps[: rows * _TILES, : columns * _TILES].reshape(_TILES, rows, -1).max(axis=1)
    return bands.reshape(-1, columns).max(axis=1)


def _edge_width(grey: Array, blurred: Array, axis: int) -> float:
    """The Gaussian width s of the sharper tiles' edges, in pixels (Zhuo and Sim 2011).

    A further blur of σ leaves r = s / √(s² + σ²) of an edge's slope.
    """
    before, after = _steepest(grey, axis), _steepest(blurred, axis)
    edged = before >= max(_LEAST_STEP, before.max() / 4)
    if not edged.any():
        return 0
    left = min(np.quantile(after[edged] / before[edged], 0.25), 0.97)
    return float(_REBLUR * left / np.sqrt(1 - left**2))


def find(sample: Sample) -> Finding | None:
    contrast = sample.contrast(np.log(np.maximum(sample["edge_width"], _SHARP)), np.log(1.3))
    if contrast is None:
        return None
    remedy = partial(sample.given_to_other_side, contrast, "edge_width", Blur, (0.5, 1, 1.5, 2.5, 4, 7))
    return Finding(contrast, "are blurred or were enlarged", remedy)
