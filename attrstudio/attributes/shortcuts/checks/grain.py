"""Noise or film grain, which shows even in a picture's flattest parts."""

import zlib
from dataclasses import dataclass
from functools import partial

import cv2
import numpy as np

from attrstudio.attributes.shortcuts.edited import Edit
from attrstudio.attributes.shortcuts.sample import Finding, Sample
from attrstudio.attributes.shortcuts.views import Views, as_bytes, working_pixel
from attrstudio.base.arrays import Array
from attrstudio.images.overlay import resized

_BLOCK = 8
_FAINT = 1.5  # grey levels


@dataclass(frozen=True)
class AddGrain(Edit):
    sigma: float  # in grey levels of the working view

    def apply(self, rgb: Array) -> Array:
        # Seeded by the pixels, or the same grain would recur in every picture.
        random = np.random.default_rng(zlib.crc32(rgb.tobytes()))
        noise = random.standard_normal((*rgb.shape[:2], 1), np.float32)
        return as_bytes(rgb + noise * self.sigma * working_pixel(rgb))


def measure(views: Views) -> dict[str, float]:
    height, width = (length // 2 for length in views.grey.shape)
    if min(height, width) < _BLOCK:
        return {"noise": 0, "coarse_noise": 0}
    halved = resized(views.grey[: 2 * height, : 2 * width], (width, height))
    return {"noise": _noise(views.grey, 2 * _BLOCK), "coarse_noise": _noise(halved, _BLOCK)}


def _noise(grey: Array, block: int) -> float:
    """The spread in grey levels of white noise that would give the flatter blocks their Laplacian."""
    rows, columns = (length // block for length in grey.shape)
    grey = grey[: rows * block, : columns * block]
    power = resized(cv2.Laplacian(grey, -1) ** 2, (columns, rows)) / 20  # the kernel's sum of squares
    unclipped = abs(resized(grey, (columns, rows)) - 128) < 115
    return float(np.sqrt(np.quantile(power[unclipped], 0.1))) if unclipped.any() else 0


def find(sample: Sample) -> Finding | None:
    noise = sample["noise"]
    # Halving a picture halves its noise, while a texture keeps its contrast.
    grain = np.where(sample["coarse_noise"] < noise, noise, 0)
    if (contrast := sample.contrast(np.log(np.maximum(grain, _FAINT)), np.log(1.5))) is None:
        return None
    remedy = partial(sample.given_to_other_side, contrast, "noise", AddGrain, (1, 5, 10, 20, 45))
    return Finding(contrast, "are noisy or grainy all over", remedy)
