"""Felzenszwalb and Huttenlocher's segmentation, and the repairs that real photos need."""

import cv2
import numpy as np

from attrstudio.base.arrays import Array
from attrstudio.base.compiled import kernel
from attrstudio.features.regions import adjacency, find_root, number_roots, region_means

LEVELS_PER_UNIT = 8  # edge weights are rounded to this, so that counting sorts them
_SLIVER_WIDTH = 2.6  # pixels
_SAME_COLOUR = 6.0  # ΔE


def felzenszwalb(rgb: Array, scale: float = 200, sigma: float = 0.5, min_size: int = 10) -> tuple[Array, int]:
    """Labels and their count. The grid is 4-connected, or a checkerboard would join at its corners."""
    smooth = rgb.astype(np.float32)
    if sigma:
        smooth = cv2.GaussianBlur(smooth, (0, 0), sigma)
    labels, count = _merge_pixels(smooth.reshape(-1, 3), rgb.shape[1], scale, min_size)
    return labels.reshape(rgb.shape[:2]), count


def repaired(labels: Array, count: int, lab: Array) -> tuple[Array, int]:
    """Dissolve the slivers that blurred edges leave, then join neighbours of nearly one colour."""
    colours = region_means(labels, count, lab)
    areas = np.bincount(labels.ravel(), minlength=count)
    labels = _dissolve(labels, _slivers(areas, colours, *adjacency(labels)), colours, lab)
    numbers, count = _join_alike(
        areas, colours, adjacency(labels)[0], np.bincount(labels.ravel(), None, count)
    )
    return numbers[labels], count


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


@kernel
def _distance(first: Array, second: Array) -> float:
    return np.sqrt((first[0] - second[0]) ** 2 + (first[1] - second[1]) ** 2 + (first[2] - second[2]) ** 2)


@kernel
def _slivers(areas: Array, colours: Array, pairs: Array, borders: Array) -> Array:
    """Thin segments whose colour lies between that of their main neighbour and of a wider one."""
    count = len(areas)
    perimeters, longest, main = np.zeros(count), np.zeros(count), np.zeros(count, np.int32)
    for index in range(len(pairs)):
        perimeters[pairs[index, 0]] += borders[index]
        perimeters[pairs[index, 1]] += borders[index]
    thin = (
        2 * areas < _SLIVER_WIDTH * 0.8 * perimeters
    )  # counted along the grid, borders are a fifth too long
    for index in range(len(pairs)):
        for side in range(2):
            here, there = pairs[index, side], pairs[index, 1 - side]
            weight = borders[index] * (0.3 if thin[there] else 1.0)
            if weight > longest[here]:
                longest[here], main[here] = weight, there
    slivers = np.zeros(count, np.bool_)
    for index in range(len(pairs)):
        for side in range(2):
            here, there = pairs[index, side], pairs[index, 1 - side]
            if thin[here] and there != main[here] and borders[index] >= 0.08 * perimeters[here]:
                near, far = (
                    _distance(colours[here], colours[main[here]]),
                    _distance(colours[here], colours[there]),
                )
                across = _distance(colours[main[here]], colours[there])
                slivers[here] |= near + far < 1.2 * across and min(near, far) > 0.05 * across
    return slivers


@kernel
def _dissolve(labels: Array, slivers: Array, colours: Array, lab: Array) -> Array:
    """Give each sliver's pixel to the neighbouring segment that is nearest to it in colour."""
    height, width = labels.shape
    for _ in range(3):
        before, labels = labels, labels.copy()
        for y in range(height):
            for x in range(width):
                if not slivers[before[y, x]]:
                    continue
                nearest = np.inf
                for dy, dx in ((0, 1), (0, -1), (1, 0), (-1, 0)):
                    if 0 <= y + dy < height and 0 <= x + dx < width and not slivers[before[y + dy, x + dx]]:
                        distance = _distance(lab[y, x], colours[before[y + dy, x + dx]])
                        if distance < nearest:
                            nearest, labels[y, x] = distance, before[y + dy, x + dx]
    return labels


@kernel
def _join_alike(areas: Array, colours: Array, pairs: Array, remaining: Array) -> tuple[Array, int]:
    """Compare the colours of whole groups as they grow, so that a gradient does not chain into one."""
    parents, areas, colours = np.arange(len(areas)), areas.astype(np.float64), colours.copy()
    distances = np.array([_distance(colours[pairs[i, 0]], colours[pairs[i, 1]]) for i in range(len(pairs))])
    for index in np.argsort(distances):
        a, b = find_root(parents, pairs[index, 0]), find_root(parents, pairs[index, 1])
        crumb = min(remaining[a], remaining[b]) < 4  # what is left of a sliver
        if a != b and (crumb or _distance(colours[a], colours[b]) < _SAME_COLOUR):
            for channel in range(3):
                colours[a, channel] += (
                    (colours[b, channel] - colours[a, channel]) * areas[b] / (areas[a] + areas[b])
                )
            parents[b] = a
            areas[a] += areas[b]
            remaining[a] += remaining[b]
    for segment in range(len(parents)):
        if remaining[segment] == 0:  # dissolved, so it must not take a number
            parents[segment] = np.argmax(remaining)
    return number_roots(parents)
