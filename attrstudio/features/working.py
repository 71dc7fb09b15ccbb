"""The small copy of a picture that everything is measured on."""

import threading
from dataclasses import dataclass

import cv2
import numpy as np
from cachetools import LRUCache, cached

from attrstudio.base.arrays import Array
from attrstudio.base.compiled import kernel
from attrstudio.features.store import stored
from attrstudio.images.picture import Picture

LONG_SIDE = 320
SHORTEST_SIDE = 32  # thinner pictures are stretched, so that no measurement needs a special case

cv2.setNumThreads(1)  # we run one picture per core
# glibc keeps freed memory up to twice the largest block freed so far. Without this one it would hand each
# picture's arrays back to the system, and fault them in again for the next.
np.empty(2**23, np.uint8)

_LEVELS = np.arange(256) / 255
_LINEAR = np.where(_LEVELS > 0.04045, ((_LEVELS + 0.055) / 1.055) ** 2.4, _LEVELS / 12.92).astype(np.float32)
_STEPS = np.arange(4098) / 4096
_CUBE_ROOT = np.where(_STEPS > 0.008856, np.cbrt(_STEPS), 7.787 * _STEPS + 16 / 116).astype(np.float32)


@dataclass(frozen=True)
class Working:
    rgb: Array  # height × width × 3, uint8

    @property
    def lab(self) -> Array:
        """CIELAB, float32. Converting again is cheaper than the memory to keep it."""
        return to_lab(self.rgb)


@stored("working", 1, disk=False)
def working(picture: Picture) -> Working:
    rgb = picture.pixels(LONG_SIDE)
    height, width = rgb.shape[:2]
    if min(height, width) < SHORTEST_SIDE:
        rgb = cv2.resize(rgb, (max(width, SHORTEST_SIDE), max(height, SHORTEST_SIDE)))
    return Working(rgb)


@cached(LRUCache(8), lambda picture: picture.digest, threading.Lock())
def working_lab(picture: Picture) -> Array:
    """Shared by the measurements of a picture that follow each other, which must not change it."""
    return working(picture).lab


def to_lab(rgb: Array) -> Array:
    return _to_lab(np.ascontiguousarray(rgb).reshape(-1, 3), _LINEAR, _CUBE_ROOT).reshape(rgb.shape)


@kernel
def _lookup(table: Array, value: float) -> float:
    position = np.float32(value) * np.float32(4096)
    index = int(position)
    return table[index] + (table[index + 1] - table[index]) * (position - np.float32(index))


@kernel
def _to_lab(rgb: Array, linear: Array, cube_root: Array) -> Array:
    lab = np.empty(rgb.shape, np.float32)
    for pixel in range(len(rgb)):
        r, g, b = linear[rgb[pixel, 0]], linear[rgb[pixel, 1]], linear[rgb[pixel, 2]]
        x = _lookup(cube_root, 0.433953 * r + 0.376219 * g + 0.189828 * b)  # XYZ over the D65 white
        y = _lookup(cube_root, 0.212671 * r + 0.715160 * g + 0.072169 * b)
        z = _lookup(cube_root, 0.017758 * r + 0.109477 * g + 0.872765 * b)
        lab[pixel, 0], lab[pixel, 1], lab[pixel, 2] = 116 * y - 16, 500 * (x - y), 200 * (y - z)
    return lab
