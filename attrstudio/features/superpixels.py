"""SLIC superpixels (Achanta et al. 2012): regions of even size that follow edges."""

from dataclasses import dataclass

import numpy as np

from attrstudio.base.arrays import Array
from attrstudio.base.compiled import kernel
from attrstudio.features.regions import Regions, region_moments
from attrstudio.features.store import stored
from attrstudio.features.working import working_lab
from attrstudio.images.picture import Picture

COUNT = 400
COMPACTNESS = 18.0  # the colour difference that weighs as much as one grid step
# A centre reaches too few pixels of a row for a loop to vectorise well, so pixels are kept in square tiles.
_SIDE = 8
_L, _A, _B, _X, _Y, _NEAREST, _OWNER, _END = range(0, 8 * _SIDE**2, _SIDE**2)  # where a tile's planes start


@dataclass(frozen=True)
class Superpixels(Regions):
    """Regions of about even size."""


@stored("superpixels", 1)
def superpixels(picture: Picture) -> Superpixels:
    return measure_superpixels(working_lab(picture), COUNT)


def measure_superpixels(lab: Array, count: int, compactness: float = COMPACTNESS) -> Superpixels:
    """About `count` superpixels of a height × width × 3 CIELAB picture. `compactness` is in ΔE."""
    labels, count = _slic(lab, count, compactness)
    return Superpixels.of(labels, region_moments(labels, count).astype(np.float32), lab)


@kernel
def _slic(lab: Array, count: int, compactness: float) -> tuple[Array, int]:
    """Height × width labels, and their count.

    Centres settle on every second row and column; only the last assignment sees all pixels. A superpixel
    may be in several nearby pieces, which keeps the colours of a fine pattern apart.
    """
    height, width = lab.shape[:2]
    step = max(4.0, np.sqrt(height * width / count))
    rows, columns = max(1, round(height / step)), max(1, round(width / step))
    centres = np.empty((rows * columns, 5), np.float32)
    for index in range(len(centres)):
        y, x = (index // columns + 0.5) * height / rows, (index % columns + 0.5) * width / columns
        centres[index, :3] = lab[int(y), int(x)]
        centres[index, 3], centres[index, 4] = x, y
    coarse = _tiled(lab, 2)
    for _ in range(3):
        owners = _assign(coarse, (height + 1) // 2, (width + 1) // 2, 2, centres, step, compactness)
        sums = np.zeros((len(centres), 6), np.float32)
        for y in range(owners.shape[0]):
            for x in range(owners.shape[1]):
                owner = owners[y, x]
                for channel in range(3):
                    sums[owner, channel] += lab[2 * y, 2 * x, channel]
                sums[owner, 3] += 2 * x
                sums[owner, 4] += 2 * y
                sums[owner, 5] += 1
        for index in range(len(centres)):
            if sums[index, 5]:
                centres[index] = sums[index, :5] / sums[index, 5]
    owners = _assign(_tiled(lab, 1), height, width, 1, centres, step, compactness)
    numbers = np.full(len(centres), -1, np.int32)
    labels = np.empty((height, width), np.uint16)
    count = 0
    for y in range(height):
        for x in range(width):
            if numbers[owners[y, x]] < 0:
                numbers[owners[y, x]] = count
                count += 1
            labels[y, x] = numbers[owners[y, x]]
    return labels, count


@kernel
def _tiled(lab: Array, stride: int) -> Array:
    """Every `stride`th row and column of height × width × 3 CIELAB, as rows × columns of tiles."""
    height, width = -(-lab.shape[0] // stride), -(-lab.shape[1] // stride)
    tiles = np.empty((-(-height // _SIDE), -(-width // _SIDE), _END), np.float32)
    for row in range(tiles.shape[0]):
        for column in range(tiles.shape[1]):
            for at in range(_SIDE**2):
                y, x = row * _SIDE + at // _SIDE, column * _SIDE + at % _SIDE
                source = np.uint64(stride * min(y, height - 1)), np.uint64(stride * min(x, width - 1))
                tiles[row, column, _L + at] = lab[source[0], source[1], 0]
                tiles[row, column, _A + at] = lab[source[0], source[1], 1]
                tiles[row, column, _B + at] = lab[source[0], source[1], 2]
                tiles[row, column, _X + at], tiles[row, column, _Y + at] = x, y
    return tiles


@kernel
def _assign(
    tiles: Array, height: int, width: int, stride: int, centres: Array, step: float, compactness: float
) -> Array:
    """Height × width: each pixel's nearest centre, by D² = ΔE² + (compactness · distance / step)².

    `tiles` are `_tiled` with this `stride`. `centres` is centres × 5: CIELAB, then x and y, which like `step`
    are in the whole picture's pixels. A pixel that no centre reaches joins its neighbour.
    """
    for row in range(tiles.shape[0]):
        for column in range(tiles.shape[1]):
            for at in range(_SIDE**2):
                tiles[row, column, _NEAREST + at], tiles[row, column, _OWNER + at] = 1e30, -1
    weight, reach = np.float32((compactness * stride / step) ** 2), 1.15 * step / stride
    for index in range(len(centres)):
        light, a, b = centres[index, 0], centres[index, 1], centres[index, 2]
        cx, cy = centres[index, 3] / np.float32(stride), centres[index, 4] / np.float32(stride)
        left, right = max(0, int(cx - reach)), min(width - 1, int(cx + reach))
        top, bottom = max(0, int(cy - reach)), min(height - 1, int(cy + reach))
        for row in range(np.uint64(top // _SIDE), np.uint64(bottom // _SIDE + 1)):
            for column in range(np.uint64(left // _SIDE), np.uint64(right // _SIDE + 1)):
                tile = tiles[row, column]
                for at in range(_SIDE**2):
                    dl, da, db = tile[_L + at] - light, tile[_A + at] - a, tile[_B + at] - b
                    x, y, nearest, owner = (
                        tile[_X + at],
                        tile[_Y + at],
                        tile[_NEAREST + at],
                        tile[_OWNER + at],
                    )
                    dx, dy = x - cx, y - cy
                    distance = dl * dl + da * da + db * db + weight * (dx * dx + dy * dy)
                    reached = (x >= np.float32(left)) & (x <= np.float32(right))
                    reached &= (y >= np.float32(top)) & (y <= np.float32(bottom))
                    # A choice would become a masked store, which is slow on some processors.
                    closer = np.float32(reached & (distance < nearest))
                    farther = np.float32(1) - closer
                    tile[_NEAREST + at] = closer * distance + farther * nearest
                    tile[_OWNER + at] = closer * np.float32(index) + farther * owner
    owners = np.empty((height, width), np.int32)
    for y in range(height):
        for x in range(width):
            owner = np.int32(tiles[y // _SIDE, x // _SIDE, _OWNER + y % _SIDE * _SIDE + x % _SIDE])
            owners[y, x] = owner if owner >= 0 else owners[y, x - 1] if x else owners[y - 1, x] if y else 0
    return owners
