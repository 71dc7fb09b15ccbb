"""Measure the outlines of all regions, holes included, by walking along the cracks between pixels."""

import numpy as np

from attrstudio.base.arrays import Array
from attrstudio.base.compiled import kernel

_FINE, _COARSE = 4, 16  # the two rulers, in cracks
_ARM = 8  # cracks on either side of a point whose bend is measured
_BENT = np.cos(0.5)


@kernel
def outline_measures(labels: Array, count: int) -> Array:
    """count × 3, from height × width labels: perimeter in pixels, curvedness and fractal dimension.

    Curvedness is the share of outline points that bend by over 0.5 radians (the paper's C / P, figure 2c).
    The dimension is the divider method's, 1 + log(fine / coarse) / log 4, from the outline's length by the
    two rulers. The perimeter is the fine length.
    """
    height, width = labels.shape
    padded = np.full((height + 2, width + 2), -1, np.int32)
    padded[1:-1, 1:-1] = labels
    flat, stride = padded.ravel(), width + 2
    steps = np.array([1, stride, -1, -stride])  # east, south, west, north
    step_x, step_y = np.array([1, 0, -1, 0]), np.array([0, 1, 0, -1])
    walked = np.zeros(len(flat), np.bool_)  # whether the crack above a pixel has been
    xs, ys = np.empty(2 * len(flat), np.float32), np.empty(2 * len(flat), np.float32)
    sums = np.zeros((count, 4))
    for start in range(stride, len(flat) - stride):
        label = flat[start]
        if label < 0 or walked[start] or flat[start - stride] == label:
            continue
        pixel, heading, length, x, y = start, 0, 0, 0, 0
        while length == 0 or pixel != start or heading != 0:  # with the region on the right
            walked[pixel] |= heading == 0
            xs[length], ys[length] = x + step_x[heading] / 2, y + step_y[heading] / 2
            x, y, length = x + step_x[heading], y + step_y[heading], length + 1
            ahead, left = pixel + steps[heading], (heading + 3) & 3
            if flat[ahead] != label:
                heading = (heading + 1) & 3
            elif flat[ahead + steps[left]] == label:
                pixel, heading = ahead + steps[left], left
            else:
                pixel = ahead
        _add_outline(xs[:length], ys[:length], sums[label])
    measures = np.empty((count, 3), np.float32)
    for label in range(count):
        points, bent, fine, coarse = sums[label]
        measures[label, 0], measures[label, 1] = fine, bent / points
        measures[label, 2] = 1 + np.log(fine / coarse) / np.log(_COARSE / _FINE)
    return measures


@kernel
def _add_outline(xs: Array, ys: Array, sums: Array) -> None:
    """Add a closed outline to its region's four sums: points, bent points, fine length, coarse length."""
    length = len(xs)
    arm, fine, coarse = min(_ARM, length // 4), min(_FINE, max(1, length // 8)), min(_COARSE, length // 4)
    sums[0] += length
    for here in range(length):  # negative indices wrap round
        middle = here - arm
        ax, ay = xs[here] - xs[middle], ys[here] - ys[middle]
        bx, by = xs[middle] - xs[middle - arm], ys[middle] - ys[middle - arm]
        sums[1] += ax * bx + ay * by < _BENT * np.sqrt((ax * ax + ay * ay) * (bx * bx + by * by))
        sums[2] += np.sqrt((xs[here] - xs[here - fine]) ** 2 + (ys[here] - ys[here - fine]) ** 2) / fine
        sums[3] += np.sqrt((xs[here] - xs[here - coarse]) ** 2 + (ys[here] - ys[here - coarse]) ** 2) / coarse
