"""What a CRF makes of one picture."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from scipy.special import entr

from attrstudio.base.arrays import Array
from attrstudio.crf.classes import LabelClass
from attrstudio.crf.model import UNLABELLED
from attrstudio.crf.strokes import Stroke, paint_strokes
from attrstudio.images.decode import fitted
from attrstudio.images.overlay import resize_labels

_SMOOTH_SIDE = 2048  # borders are drawn smooth up to this size, and merely enlarged beyond it


@dataclass(frozen=True)
class Segmentation:
    regions: Array  # the superpixel of each pixel, at the working size
    marginals: Array  # superpixels × classes; a row of zeros where nothing is known
    converged: bool = True
    strokes: tuple[Stroke, ...] = ()

    @property
    def labels(self) -> Array:
        """Each superpixel's likeliest class, which makes the fewest wrong pixels on average."""
        return np.where(self.marginals.any(1), self.marginals.argmax(1), UNLABELLED).astype(np.int16)

    @property
    def uncertainty(self) -> Array:
        """Each superpixel's entropy, from 0 to 1; 1 where nothing is known."""
        entropy = entr(self.marginals).sum(1) / np.log(self.marginals.shape[1])
        return np.where(self.marginals.any(1), entropy, 1)

    def class_map(self, size: tuple[int, int]) -> Array:
        """Each pixel's class at a width and height. Every painted pixel has its stroke's class."""
        smooth = fitted(size, min(max(size), _SMOOTH_SIDE))
        classes = _enlarge(self.labels[self.regions], smooth)
        if self.strokes:
            painted = paint_strokes(self.strokes, self.regions, smooth)
            np.copyto(classes, painted, where=painted != UNLABELLED)
        return classes if smooth == size else resize_labels(classes, size)


def palette(classes: Sequence[LabelClass]) -> Array:
    """classes × 3, uint8 RGB."""
    return np.array([each.colour for each in classes], np.uint8)


def _enlarge(classes: Array, size: tuple[int, int]) -> Array:
    """Each class's region is blurred and enlarged, and the strongest wins, which removes specks and steps."""
    enlarged, strongest = np.zeros(size[::-1], np.int16), np.zeros(size[::-1], np.uint8)
    for label in np.unique(classes):
        region = cv2.GaussianBlur((classes == label).astype(np.uint8) * 255, (0, 0), 1.2)
        strength = cv2.resize(region, size, interpolation=cv2.INTER_LINEAR)
        np.copyto(enlarged, label, where=strength > strongest)
        np.maximum(strongest, strength, out=strongest)
    return enlarged
