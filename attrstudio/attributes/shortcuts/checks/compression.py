"""Heavy JPEG compression, read from the pixels, since files get saved again."""

import io
from dataclasses import dataclass
from functools import cache, partial

import cv2
import numpy as np
from PIL import Image

from attrstudio.attributes.shortcuts.edited import Edit
from attrstudio.attributes.shortcuts.sample import Contrast, Finding, Sample
from attrstudio.attributes.shortcuts.views import Views
from attrstudio.base.arrays import Array
from attrstudio.images.picture import Picture

UNCOMPRESSED = 100
_QUALITIES = np.r_[2:30, 30:96:5]
# The lowest frequencies (row, column), with their steps at quality 50 from table K.1 of the JPEG standard.
_STEPS = {(0, 1): 11, (1, 0): 12, (1, 1): 12, (0, 2): 10, (2, 0): 14}
_LEVELS = 512  # of a coefficient's magnitude
_CROP = 384
_HEAVY = 50  # at higher qualities a learner sees no difference


@dataclass(frozen=True)
class Compress(Edit):
    quality: float

    def apply(self, rgb: Array) -> Array:
        Image.fromarray(rgb).save(buffer := io.BytesIO(), "JPEG", quality=round(self.quality))
        return np.array(Image.open(buffer))


def measure(views: Views) -> dict[str, float]:
    top, left = (max(0, length - _CROP) // 16 * 8 for length in views.full_grey.shape)
    grey = views.full_grey[top : top + _CROP, left : left + _CROP]
    if min(grey.shape) < 24:
        return {"jpeg_quality": UNCOMPRESSED, "blockiness": 0}
    (down, top), (across, left) = _grid(grey), _grid(grey.T)
    # Cropping moves the grid.
    quality = min(_quality(grey[row:, column:]) for row, column in {(0, 0), (top, left)})
    return {"jpeg_quality": quality, "blockiness": min(down, across)}


@cache
def _tables() -> tuple[Array, Array, Array]:
    """The DCT's basis (64 × frequencies), and two tables of qualities × (frequencies × levels).

    They say whether a level is quantised to more than 0, and if so how near it is to a multiple of the step.
    """
    waves = np.cos(np.outer(np.arange(8), np.arange(8) + 0.5) * np.pi / 8)
    waves /= np.linalg.norm(waves, axis=1, keepdims=True)
    basis = np.stack([np.outer(waves[row], waves[column]).ravel() for row, column in _STEPS], axis=1)
    percent = np.where(_QUALITIES < 50, 5000 // _QUALITIES, 200 - 2 * _QUALITIES)
    steps = np.clip((np.outer(percent, list(_STEPS.values())) + 50) // 100, 2, 255)
    multiples = (np.arange(_LEVELS) / steps[..., None]).reshape(len(_QUALITIES), -1)
    counts = multiples > 0.5
    return basis.astype(np.float32), counts.astype(float), counts * np.cos(2 * np.pi * multiples)


def _quality(grey: Array) -> int:
    """The lowest quality on whose steps the blocks' coefficients lie (after Fan and de Queiroz 2003)."""
    rows, columns = (length // 8 for length in grey.shape)
    blocks = grey[: rows * 8, : columns * 8].reshape(rows, 8, columns, 8).swapaxes(1, 2).reshape(-1, 64)
    basis, counts, nearness = _tables()
    levels = np.minimum(abs(blocks.astype(np.float32) @ basis).round(), _LEVELS - 1).astype(int)
    histogram = np.bincount((levels + _LEVELS * np.arange(len(_STEPS))).ravel(), minlength=counts.shape[1])
    fit = (nearness @ histogram) / (counts @ histogram + 10)  # a few coefficients would fit by chance
    if not (fits := fit > 0.6).any():
        return UNCOMPRESSED
    # Neighbouring qualities fit almost as well, and so do those with steps of a half or a third.
    return int(_QUALITIES[np.argmax(fit * (1.4 * _QUALITIES[fits][0] >= _QUALITIES))])


def _grid(grey: Array) -> tuple[float, int]:
    """The log of how much more every eighth row differs than those between, and where blocks start."""
    steps = np.minimum(cv2.absdiff(grey[1:], grey[:-1]), 12).mean(axis=1)
    phases = np.median(steps[: len(steps) // 8 * 8].reshape(-1, 8), axis=0) + 0.3
    return float(np.log(phases.max() / np.sort(phases)[-3])), int(phases.argmax() + 1) % 8


def find(sample: Sample) -> Finding | None:
    quality = sample["jpeg_quality"]
    if coarse := sample.contrast(-np.log(np.minimum(quality, 1.5 * _HEAVY)), np.log(1.5)):
        typical = np.median(quality[coarse.affected])
        predicate = f"were compressed heavily (to a JPEG quality of about {typical:.0f})"
        return Finding(coarse, predicate, lambda: partial(_compress, quality, coarse))
    # Other encoders have other steps. The gap is wide, since a busy pattern hides mild blocks.
    if blocky := sample.contrast(sample["blockiness"], 0.2):
        remedy = partial(sample.given_to_other_side, blocky, "blockiness", Compress, (70, 40, 25, 15, 10, 5))
        return Finding(blocky, "show the blocks of heavy compression", remedy)
    return None


def _compress(
    quality: Array, contrast: Contrast, picture: Picture, positive: bool, draw: float
) -> Edit | None:
    if positive == contrast.positive or (row := contrast.partner(draw)) is None:
        return None
    return Compress(float(quality[row]))
