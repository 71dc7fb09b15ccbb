"""Describe a whole picture by a vector, so that signs lie near signs and dancers near dancers."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from attrstudio.base.arrays import Array
from attrstudio.base.feature_store import Arrays, FeatureStore
from attrstudio.features.networks.dinov2 import DINOV2, dinov2_features, exact_dinov2_features
from attrstudio.features.networks.siglip2 import SIGLIP2, siglip2_features
from attrstudio.features.networks.siglip2_text import unit
from attrstudio.features.store import stored
from attrstudio.features.working import to_lab, working
from attrstudio.images.picture import Picture

_SIDE = 128
_EDGE_LEVELS = (0.15, 0.5, 1.5, 4, 10, 20)  # lightness per pixel
_RING = ((0, 1), (1, 1), (1, 0), (1, -1), (0, -1), (-1, -1), (-1, 0), (-1, 1))


@dataclass(frozen=True)
class Embedding:
    vector: Array


@stored("embedding", 1)
def histogram_embedding(picture: Picture) -> Embedding:
    """391 values: square roots of histograms, between which Euclidean distance is Hellinger's."""
    lab = to_lab(cv2.resize(working(picture).rgb, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA))
    histograms = _colours(lab)
    lightness = np.ascontiguousarray(lab[..., 0])
    for _ in range(3):
        histograms += _texture(lightness)
        lightness = cv2.pyrDown(lightness)
    return Embedding(np.sqrt(np.concatenate([h / h.sum() for h in histograms])).astype(np.float32))


@dataclass(frozen=True)
class _Reading:
    """Reads a store but never fills it: a large set's cells would crowd out everything else."""

    store: FeatureStore

    def get(self, key: str, disk: bool = True) -> Arrays | None:
        return self.store.get(key, disk)

    def put(self, key: str, arrays: Arrays, disk: bool = True) -> None:
        pass


@stored("deep-embedding", 1)
def texture_embedding(picture: Picture) -> Embedding:
    """The mean of the very cells that an attribute's judge learns from, scaled to length 1."""
    return Embedding(unit(exact_dinov2_features(picture).late.mean(axis=(0, 1), dtype=np.float32)))


@stored("dinov2-embedding", DINOV2.version)
def dinov2_embedding(picture: Picture) -> Embedding:
    """768 values: the class token and the mean of the cells, each of length 1."""
    found = dinov2_features(replace(picture, store=_Reading(picture.store)))
    parts = unit(np.array([found.pooled, found.late.mean(axis=(0, 1), dtype=np.float32)]))
    return Embedding(parts.ravel().astype(np.float16))


@stored("siglip2-embedding", SIGLIP2.version)
def siglip2_embedding(picture: Picture) -> Embedding:
    """768 values, of length 1 and in the space of the text tower."""
    pooled = siglip2_features(replace(picture, store=_Reading(picture.store))).pooled
    return Embedding(unit(pooled).astype(np.float16))


def comparable(vectors: Array) -> Array:
    """pictures × values, centred and of length 1, so that the product of two rows is their similarity.

    That is 1 for equal vectors, and about 0 for any two pictures of the set.
    """
    return unit(vectors - vectors.mean(axis=0, dtype=np.float32))


def _counts(bins: Array, count: int, weights: Array | None = None) -> Array:
    return np.bincount(bins.ravel(), None if weights is None else weights.ravel(), count) + 1e-3


def _colours(lab: Array) -> list[Array]:
    """Pixel counts of a height × width × 3 CIELAB picture: 7 lightnesses by 4 chromas; 8 hues and grey."""
    light = np.digitize(lab[..., 0], (10, 30, 50, 70, 85, 96))
    chroma = np.digitize(np.hypot(lab[..., 1], lab[..., 2]), (3, 12, 35))
    hue = (np.arctan2(lab[..., 2], lab[..., 1]) * 4 / np.pi % 8).astype(int) % 8
    return [_counts(light * 4 + chroma, 28), _counts(np.where(chroma > 1, hue, 8), 9)]


def _texture(lightness: Array) -> list[Array]:
    """Histograms of a height × width lightness, from 0 to 100.

    They are of edge strength (7 bins), direction (8), straightness (6), the pattern of lighter and darker
    neighbours (81), and where the edges lie (4 × 4).
    """
    dy, dx = np.gradient(lightness)
    strength = np.hypot(dx, dy)
    direction = np.round(np.arctan2(dy, dx) * 8 / np.pi).astype(int) % 8
    xx, yy, xy = (cv2.blur(product, (7, 7)) for product in (dx * dx, dy * dy, dx * dy))
    straightness = np.digitize(np.hypot(xx - yy, 2 * xy) / (xx + yy + 1e-3), (0.2, 0.4, 0.6, 0.8, 0.93))
    # How many neighbours are clearly lighter and darker tells spots, lines, edges and flats apart.
    steps = np.array([np.roll(lightness, shift, (0, 1)) - lightness for shift in _RING])
    pattern = (steps > 3).sum(axis=0) * 9 + (steps < -3).sum(axis=0)
    busy = cv2.resize(np.minimum(strength, 8), (4, 4), interpolation=cv2.INTER_AREA).ravel() + 0.05
    return [
        _counts(np.digitize(strength, _EDGE_LEVELS), len(_EDGE_LEVELS) + 1),
        _counts(direction, 8, strength),
        _counts(straightness, 6, strength),
        _counts(pattern, 81),
        busy,
    ]
