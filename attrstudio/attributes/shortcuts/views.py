"""A picture at the few sizes that the checks measure."""

from dataclasses import dataclass

import cv2
import numpy as np

from attrstudio.base.arrays import Array
from attrstudio.images.decode import fitted
from attrstudio.images.overlay import resized
from attrstudio.images.picture import Picture

FULL_SIDE = 1024  # the JPEG blocks of a larger picture are too small for a learner to see
WORKING_SIDE = 640  # nor does a learner see finer detail than this
THUMBNAIL_SIDE = 64


@dataclass(frozen=True)
class Views:
    full_grey: Array  # uint8, at most FULL_SIDE long
    rgb: Array  # uint8, at most WORKING_SIDE long
    grey: Array  # of `rgb`, as float32 from 0 to 255
    thumbnail: Array  # 64 × 64 × 3 float32, squashed

    @classmethod
    def of(cls, picture: Picture) -> "Views":
        full = picture.pixels(FULL_SIDE)
        rgb = at_most(full, WORKING_SIDE)
        return cls(grey_of(full), rgb, grey_of(rgb).astype(np.float32), thumbnail_of(rgb))


def grey_of(rgb: Array) -> Array:
    return cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)


def size_of(pixels: Array) -> tuple[int, int]:
    return pixels.shape[1], pixels.shape[0]


def at_most(pixels: Array, long_side: int) -> Array:
    return resized(pixels, fitted(size_of(pixels), long_side)) if max(size_of(pixels)) > long_side else pixels


def thumbnail_of(rgb: Array) -> Array:
    return resized(rgb, (THUMBNAIL_SIDE, THUMBNAIL_SIDE)).astype(np.float32)


def working_pixel(pixels: Array) -> float:
    """How many of these pixels one pixel of the working view is wide."""
    return max(1.0, max(size_of(pixels)) / WORKING_SIDE)


def as_bytes(values: Array) -> Array:
    return np.clip(values + 0.5, 0, 255).astype(np.uint8)
