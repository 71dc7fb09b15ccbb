"""Felzenszwalb and Huttenlocher's segmentation."""

import cv2
import numpy as np

from attrstudio.base.arrays import Array
from attrstudio.base.compiled import kernel
from attrstudio.features.regions import find_root, number_roots

LEVELS_PER_UNIT = 8  # edge weights are rounded to this, so that counting sorts them


def felzenszwalb(rgb: Array, scale: float = 200, sigma: float = 0.5, min_size: int = 10) -> tuple[Array, int]:
    """Labels and their count. The grid is 4-connected, or a checkerboard would join at its corners."""
    smooth: Array = rgb.astype(np.float32)
    if sigma:
        smooth = cv2.GaussianBlur(smooth, (0, 0), sigma)
    labels, count = _merge_pixels(smooth.reshape(-1, 3), rgb.shape[1], scale, min_size)
    return labels.reshape(rgb.shape[:2]), count


@kernel
def _merge_pixels(pixels: Array, width: int, scale: float, min_size: int) -> tuple[Array, int]:
    total = len(pixels)
    absent = 442 * LEVELS_PER_UNIT  # past the longest distance in RGB
    levels = np.empty(2 * total, np.uint16)  # edge 2p goes right from pixel p, and 2p + 1 goes down
    starts = np.zeros(absent + 2, np.uint32)
    for row in range(0, total, width):
        for pixel in range(row, row + width):
            for down in range(2):
                other, level = pixel + (width if down else 1), absent
                if other < (total if down else row + width):
                    squares = np.float32(0)
                    for channel in range(3):
                        squares += (pixels[pixel, channel] - pixels[other, channel]) ** 2
                    level = int(np.sqrt(squares) * np.float32(LEVELS_PER_UNIT) + np.float32(0.5))
                levels[2 * pixel + down] = level
                starts[level + 1] += 1
    starts = np.cumsum(starts)
    present = starts[absent]
    order = np.empty(2 * total, np.int32)
    for edge in range(2 * total):
        order[starts[levels[edge]]] = edge
        starts[levels[edge]] += 1

    parents, sizes = np.arange(total, dtype=np.int32), np.ones(total, np.int32)
    limits = np.full(total, scale, np.float32)
    for only_small in (False, True):
        kept = 0  # the second pass needs only the edges that the first one refused
        for edge in order[:present]:
            a = find_root(parents, edge >> 1)
            b = find_root(parents, (edge >> 1) + (width if edge & 1 else 1))
            if a == b:
                continue
            weight = levels[edge] / LEVELS_PER_UNIT
            if min(sizes[a], sizes[b]) < min_size if only_small else weight < min(limits[a], limits[b]):
                if sizes[a] < sizes[b]:
                    a, b = b, a
                parents[b] = a
                sizes[a] += sizes[b]
                limits[a] = weight + scale / sizes[a]
            else:
                order[kept] = edge
                kept += 1
        present = kept
    return number_roots(parents)
