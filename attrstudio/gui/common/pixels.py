"""Pixels on their way to the screen. Decoding belongs on a worker thread."""

import threading

import numpy as np
from cachetools import LRUCache, cached
from PySide6.QtGui import QImage, QPainter

from attrstudio.base.arrays import Array
from attrstudio.images.picture import Picture

VIEW_SIDE = 1400
SMOOTH = QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform


@cached(LRUCache(96 * 2**20, lambda rgb: rgb.nbytes), lock=threading.Lock())
def shown_pixels(picture: Picture, long_side: int) -> Array:
    """`Picture.pixels`, kept for a while. The result is shared, so do not draw on it."""
    return picture.pixels(long_side)


def to_image(rgb: Array) -> QImage:
    """A copy of height × width × 3 RGB pixels, in the format that Qt draws fastest."""
    rgb = np.ascontiguousarray(rgb, np.uint8)
    image = QImage(rgb.data, rgb.shape[1], rgb.shape[0], 3 * rgb.shape[1], QImage.Format.Format_RGB888)
    return image.convertToFormat(QImage.Format.Format_RGB32)


def to_array(image: QImage) -> Array:
    """Height × width × 4 RGBA."""
    image = image.convertToFormat(QImage.Format.Format_RGBA8888)
    return np.array(image.constBits(), np.uint8).reshape(image.height(), image.width(), 4)
