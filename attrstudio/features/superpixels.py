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
    coarse = np.ascontiguousarray(lab[::2, ::2].transpose(2, 0, 1))
    for _ in range(3):
        owners = _assign(coarse, 2, centres, step, compactness)
        sums = np.zeros((len(centres), 6), np.float32)
        for y in range(owners.shape[0]):
            for x in range(owners.shape[1]):
                owner = owners[y, x]
                for channel in range(3):
                    sums[owner, channel] += coarse[channel, y, x]
                sums[owner, 3] += 2 * x
                sums[owner, 4] += 2 * y
                sums[owner, 5] += 1
        for index in range(len(centres)):
            if sums[index, 5]:
                centres[index] = sums[index, :5] / sums[index, 5]
    owners = _assign(np.ascontiguousarray(lab.transpose(2, 0, 1)), 1, centres, step, compactness)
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
def _assign(planes: Array, stride: int, centres: Array, step: float, compactness: float) -> Array:
    """Each pixel's nearest centre, by D² = ΔE² + (compactness · distance / step)².

    `planes` is 3 × height × width CIELAB, of every `stride`th row and column. `centres` is centres × 5:
    CIELAB, then x and y, which like `step` are in the whole picture's pixels. A pixel that no centre
    reaches joins its neighbour.
    """
    height, width = planes.shape[1:]
    owners = np.full((height, width), -1, np.int32)
    nearest = np.full((height, width), 1e30, np.float32)
    weight, reach = np.float32((compactness * stride / step) ** 2), 1.15 * step / stride
    for index in range(len(centres)):
        light, a, b = centres[index, 0], centres[index, 1], centres[index, 2]
        cx, cy = centres[index, 3] / np.float32(stride), centres[index, 4] / np.float32(stride)
        left, right = max(0, int(cx - reach)), min(width, int(cx + reach) + 1)
        for y in range(max(0, int(cy - reach)), min(height, int(cy + reach) + 1)):
            dy = np.float32(y) - cy
            for x in range(np.uint64(left), np.uint64(right)):  # unsigned indices let the loop vectorise
                dl, da, db = planes[0, y, x] - light, planes[1, y, x] - a, planes[2, y, x] - b
                dx = np.float32(x) - cx
                distance = dl * dl + da * da + db * db + weight * (dx * dx + dy * dy)
                closer = distance < nearest[y, x]
                nearest[y, x] = distance if closer else nearest[y, x]
                owners[y, x] = np.int32(index) if closer else owners[y, x]
    for y in range(height):
        for x in range(width):
            if owners[y, x] < 0:
                owners[y, x] = owners[y, x - 1] if x else owners[y - 1, x] if y else 0
    return owners
