"""A box that a person drew round a thing, and the thing's mask inside it."""

from dataclasses import dataclass

import cv2
import numpy as np

from attrstudio.base.arrays import Array
from attrstudio.images.decode import fitted

_CUT_SIDE, _ROUNDS = 320, 4  # the box and its surroundings are cut at this many pixels
_SURROUNDINGS = 0.25  # of the box's size, on each side
_LEAST_SHARE = 0.05  # of the box; a smaller cut has lost the thing


@dataclass(frozen=True)
class Box:
    """It is in shares of the upright picture, so it holds at any size."""

    label: int  # 1 marks the thing in it, and 0 clears all of it
    left: float
    top: float
    right: float
    bottom: float

    def slices(self, shape: tuple[int, ...], margin: float = 0) -> tuple[slice, slice]:
        """Its rows and columns, never none. `margin` widens each side by that share of its size."""

        def span(low: float, high: float, length: int) -> slice:
            extra = margin * (high - low)
            first = min(max(round((low - extra) * length), 0), length - 1)
            return slice(first, min(max(round((high + extra) * length), first + 1), length))

        return span(self.top, self.bottom, shape[0]), span(self.left, self.right, shape[1])


def boxed_thing(rgb: Array, box: Box) -> Array:
    """height × width, boolean, by GrabCut (Rother et al. 2004). It is the whole box if nothing stands out."""
    inside, around = np.zeros(rgb.shape[:2], np.uint8), box.slices(rgb.shape, _SURROUNDINGS)
    inside[box.slices(rgb.shape)] = 1
    full = inside[around].shape[::-1]
    size = fitted((full[0], full[1]), _CUT_SIDE)
    free = cv2.resize(inside[around], size, interpolation=cv2.INTER_NEAREST)
    if free.all():  # a box round the whole picture: its rim must stand for the background
        free[[0, -1]] = free[:, [0, -1]] = 0
    if not free.any():
        return inside > 0
    labels = np.where(free, cv2.GC_PR_FGD, cv2.GC_BGD).astype(np.uint8)
    crop = cv2.resize(rgb[around], size, interpolation=cv2.INTER_AREA)
    cv2.setRNGSeed(0)
    cv2.grabCut(
        crop, labels, (0, 0, 0, 0), np.zeros((1, 65)), np.zeros((1, 65)), _ROUNDS, cv2.GC_INIT_WITH_MASK
    )
    cut = labels == cv2.GC_PR_FGD
    if cut.sum() >= _LEAST_SHARE * free.sum():
        inside[around] &= cv2.resize(cv2.GaussianBlur(cut.astype(np.float32), (0, 0), 0.7), full) > 0.5
    return inside > 0
