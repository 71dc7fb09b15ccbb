"""The repairs that a segmentation of a real photo needs before its shapes mean anything.

They are not in the paper. Throughout, `labels` is height × width, `lab` is height × width × 3 CIELAB,
`colours` is segments × 3 mean CIELAB, `areas` are in pixels, and `pairs` and `borders` are from
`adjacency`.
"""

import cv2
import numpy as np

from attrstudio.base.arrays import Array
from attrstudio.base.compiled import kernel
from attrstudio.features.regions import adjacency, find_root, number_roots, region_means

_SLIVER_WIDTH = 2.6  # pixels
_SAME_COLOUR = 6.0  # ΔE
_SHADING_STEP, _SHADING_BORDER = 3.5, 12  # mean ΔE over three pixels; border length
_NECK = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (5, 5))
_SMALLEST_CORE = 30  # pixels


def repaired(labels: Array, count: int, lab: Array) -> tuple[Array, int]:
    """Dissolve the slivers that blurred edges leave, join shades of one surface, and cut thin necks.

    Returns the new labels and their count.
    """
    colours = region_means(labels, count, lab)
    areas = np.bincount(labels.ravel(), minlength=count)
    labels = _dissolve(labels, _slivers(areas, colours, *adjacency(labels)), colours, lab)
    numbers, count = _join_alike(
        areas, colours, adjacency(labels)[0], np.bincount(labels.ravel(), None, count)
    )
    labels = numbers.astype(np.uint16).take(labels)
    numbers, count = _join_shading(labels, count, adjacency(labels)[0], lab)
    labels = numbers.astype(np.uint16).take(labels)
    inside = cv2.erode(labels, _NECK) == cv2.dilate(labels, _NECK)
    core_count, cores = cv2.connectedComponents(inside.view(np.uint8), connectivity=4)
    return _grow_cores(labels, count, cores, core_count)


@kernel
def _grow_cores(labels: Array, count: int, cores: Array, core_count: int) -> tuple[Array, int]:
    """Share a segment out among its cores, so that squares which touch at a corner come apart.

    `cores` is height × width: the connected parts of the eroded segments, numbered from 1. Returns the new
    labels and their count.
    """
    height, width = labels.shape
    old, core_of = labels.ravel(), cores.ravel()
    sizes = np.bincount(core_of)
    numbers, taken = np.full(core_count, -1, np.int32), np.zeros(count, np.bool_)
    new = np.full(len(old), -1, np.int32)
    for pixel, core in enumerate(core_of):
        if core and sizes[core] >= _SMALLEST_CORE:
            if numbers[core] < 0:
                numbers[core] = count if taken[old[pixel]] else old[pixel]
                count += taken[old[pixel]]
                taken[old[pixel]] = True
            new[pixel] = numbers[core]
    split = np.zeros(len(taken), np.bool_)
    for pixel in range(len(old)):
        split[old[pixel]] |= new[pixel] >= len(taken)
    queue, end = np.empty(len(old), np.int32), 0
    for pixel in range(len(old)):
        if new[pixel] >= 0 and split[old[pixel]]:
            queue[end] = pixel
            end += 1
    head = 0
    while head < end:
        pixel, head = queue[head], head + 1
        for other in (pixel - 1, pixel + 1, pixel - width, pixel + width):
            beside = 0 <= other < len(old) and new[other] < 0 and old[other] == old[pixel]
            if beside and abs(other % width - pixel % width) <= 1:
                new[other], queue[end] = new[pixel], other
                end += 1
    for pixel in range(len(old)):
        if new[pixel] < 0:
            new[pixel] = old[pixel]
    return new.reshape(height, width), count


@kernel
def _distance(first: Array, second: Array) -> float:
    """ΔE between two CIELAB colours."""
    return np.sqrt((first[0] - second[0]) ** 2 + (first[1] - second[1]) ** 2 + (first[2] - second[2]) ** 2)


@kernel
def _slivers(areas: Array, colours: Array, pairs: Array, borders: Array) -> Array:
    """Per segment, whether it is thin with a colour between its main neighbour's and another's."""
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
    """Each segment's new number, and their count, once neighbours of one colour are joined.

    The colours of whole groups are compared as they grow, so that a gradient does not chain into one.
    `areas` are from before the slivers were dissolved, and `remaining` from after.
    """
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


@kernel
def _join_shading(labels: Array, count: int, pairs: Array, lab: Array) -> tuple[Array, int]:
    """Each segment's new number, and their count, once neighbours with no edge between them are joined.

    Those are the bands into which smooth shading falls.
    """
    height, width = labels.shape
    keys = pairs[:, 0].astype(np.int64) * count + pairs[:, 1]
    steps, lengths = np.zeros(len(pairs)), np.zeros(len(pairs))
    for y in range(1, height - 2):
        for x in range(1, width - 2):
            for dy, dx in ((0, 1), (1, 0)):
                here, there = np.int64(labels[y, x]), np.int64(labels[y + dy, x + dx])
                if here != there:
                    pair = np.searchsorted(keys, min(here, there) * count + max(here, there))
                    steps[pair] += _distance(lab[y - dy, x - dx], lab[y + 2 * dy, x + 2 * dx])
                    lengths[pair] += 1
    parents = np.arange(count)
    for a, b in pairs[(lengths >= _SHADING_BORDER) & (steps < _SHADING_STEP * lengths)]:
        parents[find_root(parents, a)] = find_root(parents, b)
    return number_roots(parents)
