"""The paper's codebooks (its section 2): types of 5 × 5 patches, and appearances, which are histograms."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from attrstudio.base.arrays import Array
from attrstudio.base.compiled import kernel
from attrstudio.features.clusters import k_means
from attrstudio.features.segments import segments
from attrstudio.features.store import stored
from attrstudio.features.working import working
from attrstudio.images.colours import lab_to_rgb
from attrstudio.images.picture import Picture

PATCH = 5
PATCH_TYPES = 32
APPEARANCES = 7
_LIGHTNESS, _KNEE, _GAIN = 0.25, 40.0, 2.0
_SOFTNESS = 2 * PATCH * PATCH * 15.0**2  # a Gaussian of 15 ΔE a pixel
_PIXELS_PER_SAMPLE, _FEWEST_SAMPLES = 96, 4


def _encoded(lab: Array) -> Array:
    """CIELAB triples, in the same shape, with less lightness and with high chroma compressed.

    That keeps a colour's shades together.
    """
    pixels = lab.reshape(-1, 3).astype(np.float32)
    pixels[:, 0] *= _LIGHTNESS
    pixels[:, 1:] *= (_GAIN / (1 + np.sqrt(pixels[:, 1] ** 2 + pixels[:, 2] ** 2) / _KNEE))[:, None]
    return pixels.reshape(lab.shape)


def _decoded(encoded: Array) -> Array:
    """pixels × 3 CIELAB: the inverse of `_encoded`."""
    light, a, b = encoded.reshape(-1, 3).T
    stretch = 1 / (_GAIN - np.hypot(a, b) / _KNEE)
    return np.c_[light / _LIGHTNESS, a * stretch, b * stretch]


@dataclass(frozen=True)
class Patches:
    """An even sample of each segment's patches."""

    values: Array  # count × 75, rounded CIELAB, int8, in the order of their segments
    starts: Array  # each segment's first row

    def weighted(self) -> Array:
        """count × 75, float32: the values in the encoding that the patch types have."""
        return _encoded(self.values)


@stored("patches", 3)
def patches(picture: Picture) -> Patches:
    found = segments(picture)
    areas = np.round(found.areas * found.labels.size).astype(np.int64)
    counts = np.minimum(areas, np.maximum(_FEWEST_SAMPLES, areas // _PIXELS_PER_SAMPLE))
    starts = np.cumsum(counts) - counts
    return Patches(_sample(working(picture).lab, found.labels, areas, counts, starts), starts)


@kernel
def _sample(lab: Array, labels: Array, areas: Array, counts: Array, starts: Array) -> Array:
    """patches × 75: `counts[s]` evenly spaced patches of each segment s. `areas` are in pixels."""
    height, width = labels.shape
    values = np.zeros((counts.sum(), PATCH, PATCH, 3), np.int8)
    credit, rows = areas // 2, starts.copy()
    for y in range(height):
        for x in range(width):
            label = labels[y, x]
            credit[label] += counts[label]
            if credit[label] >= areas[label]:
                credit[label] -= areas[label]
                for dy in range(PATCH):
                    for dx in range(PATCH):
                        near_y = min(max(y + dy - PATCH // 2, 0), height - 1)
                        near_x = min(max(x + dx - PATCH // 2, 0), width - 1)
                        for channel in range(3):
                            values[rows[label], dy, dx, channel] = round(lab[near_y, near_x, channel])
                rows[label] += 1
    return values.reshape(len(values), -1)


@dataclass(frozen=True)
class Codebook:
    patch_types: Array  # types × 75
    appearances: Array  # appearances × types: square roots of histograms

    def appearance_of(self, sample: Patches) -> Array:
        """Each segment's nearest appearance by Bhattacharyya distance."""
        return (np.sqrt(histograms(self.patch_types, sample)) @ self.appearances.T).argmax(axis=1)

    def colour(self, appearance: int) -> Array:
        """The mean CIELAB colour of its most typical patch type."""
        return _decoded(self.patch_types[self._by_frequency(appearance)[0]]).mean(axis=0)

    def typical_patches(self, appearance: int) -> Array:
        """The three most typical patch types, as 3 × 5 × 5 × 3 uint8 RGB."""
        lab = _decoded(self.patch_types[self._by_frequency(appearance)[:3]])
        return lab_to_rgb(lab).reshape(-1, PATCH, PATCH, 3)

    def _by_frequency(self, appearance: int) -> Array:
        """Patch types, by how much more often they occur in this appearance than in the others."""
        shares = self.appearances**2
        return np.argsort(-(shares[appearance] ** 2) / (shares.sum(axis=0) + 1e-9))


def histograms(patch_types: Array, sample: Patches) -> Array:
    """segments × types, each row summing to 1. A patch is softly assigned, by a Gaussian of its distance."""
    closeness = (2 * sample.weighted() @ patch_types.T - (patch_types**2).sum(axis=1)) / np.float32(_SOFTNESS)
    shares = np.exp(np.maximum(closeness - closeness.max(axis=1, keepdims=True), -30))
    sums = np.add.reduceat(shares / shares.sum(axis=1, keepdims=True), sample.starts)
    return sums / sums.sum(axis=1, keepdims=True)


def learn_codebook(samples: Sequence[Patches], weights: Array, rng: np.random.Generator) -> Codebook:
    """Each picture counts by its weight, and each of its segments by its area."""
    quotas = np.ceil(weights / weights.sum() * 8000).astype(int)
    drawn = [_by_area(sample, quota, rng) for sample, quota in zip(samples, quotas, strict=True)]
    rows = [sample.values[picks] for sample, (picks, _) in zip(samples, drawn, strict=True)]
    types = k_means(_encoded(np.concatenate(rows)), PATCH_TYPES, rng, restarts=1)
    roots = [np.sqrt(histograms(types, s)[owners]) for s, (_, owners) in zip(samples, drawn, strict=True)]
    appearances = k_means(np.concatenate(roots), APPEARANCES, rng, restarts=4)
    return Codebook(types, appearances / np.linalg.norm(appearances, axis=1, keepdims=True))


def _by_area(sample: Patches, count: int, rng: np.random.Generator) -> tuple[Array, Array]:
    """Random rows and their segments. Small segments hold more than their share of rows, so count less."""
    sizes = np.diff(sample.starts, append=len(sample.values))
    chances = np.repeat(np.where(sizes > _FEWEST_SAMPLES, 1.0, 0.2), sizes)
    picks = rng.choice(len(chances), count, p=chances / chances.sum())
    return picks, np.searchsorted(sample.starts, picks, "right") - 1
