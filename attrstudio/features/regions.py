"""Statistics of regions. `labels` is always height × width: each pixel's region, from 0 to `count` − 1."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from attrstudio.base.arrays import Array
from attrstudio.base.compiled import kernel


@dataclass(frozen=True)
class Regions:
    """What segments and superpixels have in common."""

    labels: Array  # working height × width, uint16
    areas: Array  # per region, its share of the picture
    centres: Array  # regions × 2: x and y, in working pixels
    colours: Array  # regions × 3: mean CIELAB
    pairs: Array  # pairs × 2: touching regions, the lower first
    borders: Array  # per pair, its border's length in pixels

    @classmethod
    def of(cls, labels: Array, moments: Array, lab: Array, *further_fields: Array) -> Self:
        """From the labels, their `region_moments`, and the height × width × 3 CIELAB picture."""
        areas, centres = moments[:, 0] / labels.size, moments[:, 1:3].copy()
        colours = region_means(labels, len(moments), lab)
        return cls(labels, areas, centres, colours, *adjacency(labels), *further_fields)


@kernel
def region_means(labels: Array, count: int, values: Array) -> Array:
    """count × channels means of a height × width × channels array."""
    sums = np.zeros((count, values.shape[2]))
    areas = np.zeros(count)
    for y in range(labels.shape[0]):
        for x in range(labels.shape[1]):
            areas[labels[y, x]] += 1
            for channel in range(values.shape[2]):
                sums[labels[y, x], channel] += values[y, x, channel]
    return (sums / np.maximum(areas, 1).reshape(-1, 1)).astype(np.float32)


@kernel
def region_moments(labels: Array, count: int) -> Array:
    """count × 6: area, mean x and y, and the central moments xx, yy and xy over the area.

    All are in pixels or square pixels. A pixel is a unit square whose centre has whole coordinates.
    """
    moments = np.zeros((count, 6))
    for y in range(labels.shape[0]):
        start = 0
        for x in range(1, labels.shape[1] + 1):
            if x == labels.shape[1] or labels[y, x] != labels[y, start]:
                row, length, middle = moments[labels[y, start]], x - start, (start + x - 1) / 2
                row[0] += length
                row[1] += length * middle
                row[2] += length * y
                row[3] += length * (middle * middle + length * length / 12)
                row[4] += length * (y * y + 1 / 12)
                row[5] += length * middle * y
                start = x
    for row in moments:
        row[1:] /= max(row[0], 1)
        row[3] -= row[1] * row[1]
        row[4] -= row[2] * row[2]
        row[5] -= row[1] * row[2]
    return moments


@kernel
def adjacency(labels: Array) -> tuple[Array, Array]:
    """The touching pairs (pairs × 2, lower region first, sorted), and each one's border in pixel sides."""
    height, width = labels.shape
    keys = np.empty(2 * height * width, np.int64)
    lengths = np.empty(2 * height * width, np.int32)
    recent = np.full(4096, -1, np.int64)  # where a pair was last counted, which leaves little to sort
    found = 0
    for y in range(height):
        for x in range(width):
            here = np.int64(labels[y, x])
            for other in (
                np.int64(labels[y, min(x + 1, width - 1)]),
                np.int64(labels[min(y + 1, height - 1), x]),
            ):
                if other != here:
                    key = min(here, other) << 32 | max(here, other)
                    slot = (min(here, other) * 61 + max(here, other)) & 4095
                    if recent[slot] < 0 or keys[recent[slot]] != key:
                        recent[slot], keys[found], lengths[found] = found, key, 0
                        found += 1
                    lengths[recent[slot]] += 1
    pairs = np.empty((found, 2), np.int32)
    borders = np.zeros(found, np.int32)
    count, previous = 0, -1
    for index in np.argsort(keys[:found]):
        if keys[index] != previous:
            previous = keys[index]
            pairs[count, 0], pairs[count, 1] = previous >> 32, previous & 0xFFFFFFFF
            count += 1
        borders[count - 1] += lengths[index]
    return pairs[:count].copy(), borders[:count].copy()


@kernel
def find_root(parents: Array, node: int) -> int:
    """The representative of a node in a union-find forest. It shortens the path in `parents` as it goes."""
    while parents[node] != node:
        parents[node] = parents[parents[node]]
        node = parents[node]
    return node


@kernel
def number_roots(parents: Array) -> tuple[Array, int]:
    """Each node's tree, numbered from 0 in order of first appearance, and the number of trees."""
    numbers = np.full(len(parents), -1, np.int32)
    count = 0
    for node in range(len(parents)):
        root = find_root(parents, node)
        if numbers[root] < 0:
            numbers[root] = count
            count += 1
        numbers[node] = numbers[root]
    return numbers, count


@kernel
def sample_cells(cells: Array, points: Array) -> Array:
    """points × channels, interpolated bilinearly from rows × columns × channels cells.

    `points` is points × 2: x and y as shares of the width and height.
    """
    rows, columns, channels = cells.shape
    values = np.empty((len(points), channels), np.float32)
    for index in range(len(points)):
        x = min(max(points[index, 0] * columns - 0.5, 0), columns - 1)
        y = min(max(points[index, 1] * rows - 0.5, 0), rows - 1)
        left, top = int(x), int(y)
        right, bottom, u, v = min(left + 1, columns - 1), min(top + 1, rows - 1), x - left, y - top
        for c in range(channels):
            above = (1 - u) * cells[top, left, c] + u * cells[top, right, c]
            values[index, c] = (1 - v) * above + v * (
                (1 - u) * cells[bottom, left, c] + u * cells[bottom, right, c]
            )
    return values
