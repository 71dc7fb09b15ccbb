"""Stored values of any type, and how they become 8 bits."""

from dataclasses import dataclass

import numpy as np
from PIL import Image

from attrstudio.base.arrays import Array

_DEPTHS = (8, 10, 12, 14, 16)  # of sensors, whose values are often stored in 16 bits as they are
_NO_DATA = (-9999, -32768, -32767)  # by custom, in maps
_OUTLIERS = 0.001  # the share of values at either end, such as hot pixels, that do not set the range
_SAMPLE_SIDE = 1000


@dataclass(frozen=True)
class WideValues:
    """A picture that Pillow cannot hold as it is stored."""

    values: Array  # height × width × the mode's channels; NaN where there is no data
    mode: str  # Pillow's
    bits: int | None = None  # the depth, if the file states it
    inverted: bool = False  # 0 is white
    premultiplied: bool = False
    transparent: int | None = None  # the grey value that is

    @property
    def has_alpha(self) -> bool:
        return self.mode in ("LA", "RGBA")

    def to_image(self) -> Image.Image:
        """Of 8 bits."""
        levels = self._eight_bits(self.values[..., :-1] if self.has_alpha else self.values)
        if self.inverted:
            levels = 255 - levels
        if self.transparent is not None:
            levels[self.values == self.transparent] = 255
        if self.has_alpha:
            alpha = self._eight_bits(self.values[..., -1:])
            if self.premultiplied:
                levels = (levels.astype(np.uint16) * 255 // alpha.clip(1)).clip(0, 255).astype(np.uint8)
            levels = np.dstack([levels, alpha])
        image = Image.merge(self.mode, [Image.fromarray(band.copy()) for band in np.moveaxis(levels, 2, 0)])
        return image.convert("RGB") if self.mode == "YCbCr" else image

    def _eight_bits(self, values: Array) -> Array:
        """Of some of the channels, all by one scale."""
        if values.dtype == np.uint8 and self.bits in (None, 8):
            return values
        black, white = (0, 2**self.bits - 1) if self.bits else _range(values)
        if values.dtype.kind == "u" and self.mode != "L" and (black, white) == (0, 65535):
            # As Pillow does, since released models were learnt on its result.
            return (values >> 8).clip(0, 255).astype(np.uint8)
        with np.errstate(over="ignore", invalid="ignore"):
            scaled = np.subtract(values, black, dtype=np.promote_types(values.dtype, np.float32))
            scaled *= 255 / (white - black)
        scaled += 0.5
        return np.nan_to_num(scaled, copy=False).clip(0, 255, out=scaled).astype(np.uint8)


def by_opencv(content: bytes) -> Array | None:
    """Height × width × channels, with red first."""
    import cv2  # which takes a while, and few files need

    values = cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_UNCHANGED)
    if values is None or values.ndim == 2:
        return None if values is None else values[..., None]
    return values[..., [2, 1, 0, 3][: values.shape[2]]]


def _range(values: Array) -> tuple[float, float]:
    """Black and white: a usual range if the values fill a fair part of one, and else their own."""
    step = 1 + max(values.shape[:2]) // _SAMPLE_SIDE
    with np.errstate(invalid="ignore"):
        sample = values[::step, ::step].astype(np.float64).ravel()
    sample = sample[(np.abs(sample) < 1e30) & ~np.isin(sample, _NO_DATA)]
    if not sample.size:
        return 0, 1
    low, high = np.quantile(sample, (_OUTLIERS, 1 - _OUTLIERS), method="nearest").tolist()
    if low == high:
        low, high = sample.min().item(), sample.max().item()
    if values.dtype.kind == "f":
        for white in (1, 255):
            # Resampling overshoots a little.
            if low >= -0.05 * white and high <= 1.05 * white and (high > white / 4 or low == high):
                return 0, white
    elif low >= 0 and high <= 65535:
        white = next(2**depth - 1 for depth in _DEPTHS if high < 2**depth)
        # A thermal camera's values lie close together, far from 0.
        if values.shape[2] > 1 or not 0 < high - low < white / 16:
            return 0, white
    return (low, high) if low < high else (low - abs(low) - 1, high + abs(high) + 1)


def turned(values: Array, orientation: int) -> Array:
    """Upright, from an array of rows that is stored with an EXIF orientation."""
    values = values.swapaxes(0, 1) if orientation in (5, 6, 7, 8) else values
    return values[:: -1 if orientation in (3, 4, 7, 8) else 1, :: -1 if orientation in (2, 3, 6, 7) else 1]
