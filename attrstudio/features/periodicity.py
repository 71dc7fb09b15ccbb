"""How a picture repeats itself, from its local autocorrelation."""

import cv2
import numpy as np

from attrstudio.base.arrays import Array
from attrstudio.base.compiled import kernel

_REACH = 11
_FAINT = 1.0  # ΔE


def _shifts() -> tuple[Array, Array]:
    """Shifts in a half disc, as shifts × 2 (dy and dx in pixels), and pairs × 2 indices into them.

    A pair is an even shift and the one half as long. The first shift is zero.
    """
    long = [
        (dy, dx)
        for dy in range(0, _REACH + 1, 2)
        for dx in range(-_REACH + 1, _REACH, 2)
        if (dy, dx) > (0, 0) and 3 < np.hypot(dy, dx) <= _REACH
    ]
    halves = [(dy // 2, dx // 2) for dy, dx in long]
    shifts = [(0, 0), *sorted({*long, *halves})]
    return np.array(shifts), np.array(
        [[shifts.index(s) for s in pair] for pair in zip(long, halves, strict=True)]
    )


_SHIFTS, _WHOLE_AND_HALF = _shifts()
_DIRECTIONS = np.exp(2j * np.arctan2(*_SHIFTS[_WHOLE_AND_HALF[:, 0]].T)).astype(np.complex64)
_IS_FAR = np.hypot(*_SHIFTS[_WHOLE_AND_HALF[:, 0]].T) >= 8


def periodicity(level: Array) -> Array:
    """height / 8 × width / 8 × 5 measures, for the 8 × 8 cells of a height × width level in ΔE.

    With r(d) the local autocorrelation at a shift d of 3 to 11 pixels, and "far" meaning 8 or more:

    - periodicity: the largest min(r(d), r(d) − r(d / 2));
    - alternation: minus the lowest r(d) or r(d / 2), at least 0;
    - continuity: the largest min(r(d), r(d / 2)) over far shifts, at least 0;
    - order: the root mean square of r over far shifts, rescaled;
    - lattice: the periodicity across the most periodic direction, less the continuity, rescaled.
    """
    detail = level - cv2.blur(cv2.blur(level, (5, 5)), (5, 5))
    # Levelled, so that one strong edge does not drown a faint pattern beside it.
    detail /= cv2.sqrt(cv2.blur(detail * detail, (9, 9)) + np.float32(_FAINT**2))
    padded = cv2.copyMakeBorder(detail, 0, _REACH, _REACH, _REACH, cv2.BORDER_CONSTANT)
    products = cv2.GaussianBlur(_products(padded, _SHIFTS), (5, 5), 1.0)
    return _summarise(products, _WHOLE_AND_HALF, _IS_FAR, _DIRECTIONS)


@kernel
def _products(padded: Array, shifts: Array) -> Array:
    """rows × columns × shifts: each cell's mean product with the shifted level, over 4 of its 8 rows."""
    height, width = padded.shape[0] - _REACH, padded.shape[1] - 2 * _REACH
    products = np.empty((height // 8, width // 8, len(shifts)), np.float32)
    sums = np.empty(width, np.float32)
    for row in range(height // 8):
        for index in range(len(shifts)):
            dy, left = shifts[index, 0], np.uint64(_REACH + shifts[index, 1])
            y, origin = 8 * row, np.uint64(_REACH)
            for x in range(np.uint64(width)):
                a, b = x + origin, x + left
                sums[x] = (
                    padded[y, a] * padded[y + dy, b]
                    + padded[y + 2, a] * padded[y + 2 + dy, b]
                    + padded[y + 5, a] * padded[y + 5 + dy, b]
                    + padded[y + 7, a] * padded[y + 7 + dy, b]
                )
            for column in range(np.uint64(width // 8)):
                total = np.float32(0)
                for x in range(np.uint64(8)):
                    total += sums[column * np.uint64(8) + x]
                products[row, column, index] = total / np.float32(32)
    return products


@kernel
def _summarise(products: Array, whole_and_half: Array, is_far: Array, directions: Array) -> Array:
    """rows × columns × 5: the measures of `periodicity`, from the smoothed `_products`."""
    summary = np.empty((products.shape[0], products.shape[1], 5), np.float32)
    rebounds, far = np.empty(len(is_far), np.float32), 0
    for each in is_far:  # with numba's `sum`, loading this kernel would import SciPy, which slows the start
        far += each
    for row in range(products.shape[0]):
        for column in range(products.shape[1]):
            cell = products[row, column]
            scale = np.float32(1) / (cell[0] + np.float32(0.05))
            lowest = continuity = order = np.float32(0)
            best = 0
            for index in range(len(is_far)):
                whole, half = cell[whole_and_half[index, 0]] * scale, cell[whole_and_half[index, 1]] * scale
                rebounds[index] = min(whole, whole - half)  # alike at a whole period, and unlike half way
                best = index if rebounds[index] > rebounds[best] else best
                lowest = min(lowest, whole, half)
                if is_far[index]:
                    continuity = max(continuity, min(whole, half))
                    order += whole * whole
            across = np.float32(0)
            for index in range(len(is_far)):
                if (directions[index] * np.conj(directions[best])).real < -0.3:
                    across = max(across, rebounds[index])
            summary[row, column, 0], summary[row, column, 1] = rebounds[best], -lowest
            summary[row, column, 2] = continuity
            summary[row, column, 3] = np.sqrt(order / far) / 0.65
            summary[row, column, 4] = (across - continuity + 0.8) / 1.5
    return summary
