"""Colour and texture histograms of each superpixel, for telling classes of things apart.

None needs a learnt codebook, so they are measured once per picture and serve every model.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from attrstudio.base.arrays import Array
from attrstudio.base.compiled import kernel
from attrstudio.features.regions import region_means
from attrstudio.features.store import stored
from attrstudio.features.superpixels import Superpixels, measure_superpixels
from attrstudio.features.working import working
from attrstudio.images.picture import Picture

COUNT = 300
_SCALES = ((0.5, 1), (1.0, 2), (2.0, 5))  # a blur's σ, and the radius of the binary pattern
_STRENGTHS = np.array([0.3, 0.75, 1.7, 4, 9], np.float32)  # where a gradient's magnitude bins part
_CELLS = (2, 5)  # the side of a gradient patch's cells, in half-size pixels


def _uniform_patterns() -> Array:
    """Ojala's 58 patterns with at most two changes around the circle have a bin each; the rest share one."""
    uniform = np.array([(code ^ (code >> 1 | (code & 1) << 7)).bit_count() <= 2 for code in range(256)])
    return np.where(uniform, np.cumsum(uniform) - 1, 58)


def _directions() -> Array:
    # Saved models depend on these numbers, and NumPy promises never to change RandomState's.
    directions = np.random.RandomState(0).randn(72, 128)
    directions -= directions.mean(0)
    return (directions / np.linalg.norm(directions, axis=0)).astype(np.float32)


_PATTERNS, _DIRECTIONS = _uniform_patterns(), _directions()


@dataclass(frozen=True)
class Descriptors:
    """Each is superpixels × bins, float16, never negative."""

    colour: Array  # 245 bins: a soft CIELAB histogram
    patterns: Array  # 3 × 59: local binary patterns at three scales
    gradients: Array  # 3 × 48: orientation by magnitude at three scales
    fine: Array  # 256: SIFT-like patches, as rectified responses along fixed random directions
    coarse: Array  # the same for larger patches


@stored("class-superpixels", 1)
def class_superpixels(picture: Picture) -> Superpixels:
    return measure_superpixels(working(picture).lab, COUNT)


@stored("descriptors", 1)
def descriptors(picture: Picture) -> Descriptors:
    lab, regions = working(picture).lab, class_superpixels(picture)
    labels, count = regions.labels, len(regions.areas)
    light = cv2.extractChannel(lab, 0)
    patterns, gradients = [], []
    for sigma, radius in _SCALES:
        blurred = cv2.GaussianBlur(light, (0, 0), sigma)
        patterns.append(_pattern_counts(labels, count, np.pad(blurred, radius, "reflect"), radius, _PATTERNS))
        gradients.append(_gradient_counts(labels, count, *_gradient(blurred, sigma / 4), _STRENGTHS))
    counts = (_colour_counts(labels, count, lab), np.hstack(patterns), np.hstack(gradients))
    histograms = [each / each.sum(1, keepdims=True) for each in counts]
    energies = _oriented_energies(*_gradient(cv2.GaussianBlur(light, (0, 0), 0.7), 1 / 8))
    patches = [_patch_responses(labels, count, energies, cell) for cell in _CELLS]
    return Descriptors(*(each.astype(np.float16) for each in (*histograms, *patches)))


def _gradient(light: Array, scale: float) -> tuple[Array, Array]:
    """Magnitude (the Sobel response times `scale`) and angle (0 to 2π radians), each height × width."""
    return cv2.cartToPolar(cv2.Sobel(light, -1, 1, 0, scale=scale), cv2.Sobel(light, -1, 0, 1, scale=scale))


def _patch_responses(labels: Array, count: int, energies: Array, cell: int) -> Array:
    """count × 256 mean responses to patches of 3 × 3 cells and 8 directions, at every fourth pixel.

    `energies` is from `_oriented_energies`, and `cell` is a cell's side in its pixels.
    """
    height, width = energies.shape[:2]
    margins = ((cell, cell), (cell, cell), (0, 0))
    pooled = np.pad(cv2.GaussianBlur(energies, (0, 0), 0.45 * cell), margins, "reflect")
    shifts = (0, cell, 2 * cell)
    patches = np.dstack([pooled[y : y + height : 2, x : x + width : 2] for y in shifts for x in shifts])
    responses = np.sqrt(patches / (patches.sum(2, keepdims=True) + 1)) @ _DIRECTIONS
    rectified = np.maximum(np.dstack([responses, -responses]) - np.float32(0.04), 0)
    return region_means(labels[1 : 2 * height : 4, 1 : 2 * width : 4].copy(), count, rectified)


@kernel
def _colour_counts(labels: Array, count: int, lab: Array) -> Array:
    """count × 245, in pixels: 5 × 7 × 7 bins, finer near grey. A pixel is shared among eight bins."""
    counts = np.zeros((count, 245), np.float32)
    for y in range(labels.shape[0]):
        for x in range(labels.shape[1]):
            light = min(max(lab[y, x, 0] / 25, 0.0), 3.999)
            a = 3 + 3 * lab[y, x, 1] / (abs(lab[y, x, 1]) + 14)
            b = 3 + 3 * lab[y, x, 2] / (abs(lab[y, x, 2]) + 18)
            for i in range(int(light), int(light) + 2):
                for j in range(int(a), int(a) + 2):
                    for k in range(int(b), int(b) + 2):
                        share = (1 - abs(light - i)) * (1 - abs(a - j)) * (1 - abs(b - k))
                        counts[labels[y, x], 49 * i + 7 * j + k] += share
    return counts


@kernel
def _pattern_counts(labels: Array, count: int, padded: Array, radius: int, bins: Array) -> Array:
    """count × 59, in pixels: local binary patterns of the lightness, which is padded by `radius`."""
    counts = np.zeros((count, 59), np.float32)
    r, d = radius, max(1, round(0.707 * radius))
    around = ((0, r), (d, d), (r, 0), (d, -d), (0, -r), (-d, -d), (-r, 0), (-d, d))
    for y in range(labels.shape[0]):
        for x in range(labels.shape[1]):
            level, code = padded[y + r, x + r] + 0.7, 0  # the margin keeps noise out of flat areas
            for dy, dx in around:
                code = 2 * code + (padded[y + r + dy, x + r + dx] > level)
            counts[labels[y, x], bins[code]] += 1
    return counts


@kernel
def _gradient_counts(labels: Array, count: int, magnitude: Array, angle: Array, strengths: Array) -> Array:
    """count × 48, in pixels: 8 orientations over half a turn, by 6 magnitudes that `strengths` parts."""
    counts = np.zeros((count, 48), np.float32)
    for y in range(labels.shape[0]):
        for x in range(labels.shape[1]):
            index = 6 * (int(angle[y, x] * 8 / np.pi + 0.5) % 8)
            for strength in strengths:
                index += magnitude[y, x] >= strength
            counts[labels[y, x], index] += 1
    return counts


@kernel
def _oriented_energies(magnitude: Array, angle: Array) -> Array:
    """height / 2 × width / 2 × 8: the mean magnitude in each of 8 directions over a whole turn."""
    energies = np.zeros((magnitude.shape[0] // 2, magnitude.shape[1] // 2, 8), np.float32)
    for y in range(2 * energies.shape[0]):
        for x in range(2 * energies.shape[1]):
            turn = angle[y, x] * 4 / np.pi
            share = turn - int(turn)
            energies[y // 2, x // 2, int(turn) % 8] += magnitude[y, x] * (1 - share) / 4
            energies[y // 2, x // 2, (int(turn) + 1) % 8] += magnitude[y, x] * share / 4
    return energies
