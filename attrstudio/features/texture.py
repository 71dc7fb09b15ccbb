"""Local texture at several scales, unchanged by rotation and, but for `contrast`, by lighting.

Each level of a pyramid is measured alike, so a pattern gives the same values at whichever level fits it.
"""

import cv2
import numpy as np

from attrstudio.base.arrays import Array
from attrstudio.base.compiled import kernel
from attrstudio.features.periodicity import periodicity
from attrstudio.features.regions import sample_cells

SCALES = 6
SCALE_STEP = 1.6
MEASURES = (
    "contrast", "alignment", "local_alignment", "wide_alignment", "right_angles", "two_sidedness", "evenness",
    "wide_evenness", "crispness", "blobs", "saddles", "one_polarity", "skew", "fineness", "finer_detail",
    "finer_alignment", "periodicity", "alternation", "continuity", "order", "lattice",
)  # fmt: skip
_CELL = 4
_NOISE = 0.5  # gradients of about this size, in ΔE a pixel, say nothing about direction


def texture_at(lab: Array, points: Array) -> Array:
    """points × `SCALES` × `MEASURES`, around the points. Each is scaled to about 0 to 1, but not clipped.

    `lab` is height × width × 3 CIELAB, and `points` is points × 2: x and y in its pixels. Each scale's
    level is about `SCALE_STEP` times smaller than the one before.
    """
    level = _strongest_channel(lab)
    height, width = level.shape
    relative = ((points + 0.5) / (width, height)).astype(np.float32)
    result = np.empty((len(points), SCALES, len(MEASURES)), np.float32)
    nears, wides = [], []
    for scale in range(SCALES):
        size = [max(8, round(side / SCALE_STEP**scale / 8) * 8) for side in (width, height)]
        level = cv2.GaussianBlur(cv2.resize(level, size), (5, 5), 0.8 if scale else 0.6)
        cells = _cell_sums(cv2.copyMakeBorder(level, 1, 1, 1, 1, cv2.BORDER_REFLECT_101))
        near = cv2.GaussianBlur(cells, (7, 7), 1.5)
        wide = cv2.GaussianBlur(np.ascontiguousarray(cells[..., :4]), (13, 13), 3.2)
        nears.append(sample_cells(near, relative).T)
        wides.append(sample_cells(wide, relative).T)
        result[:, scale, -5:] = sample_cells(periodicity(level), relative)
    result[..., :-5] = _combined(np.stack(nears, axis=1), np.stack(wides, axis=1)).T
    return result


def _strongest_channel(lab: Array) -> Array:
    """Height × width: the CIELAB mix that changes most, so that stripes of one lightness still show."""
    steps = (lab[2::4, 2::4] - lab[:-2:4, :-2:4]).reshape(-1, 3)
    axis = np.linalg.eigh((steps.T @ steps).astype(np.float64))[1][:, -1]
    return cv2.transform(lab, axis[None].astype(np.float32))


@kernel
def _cell_sums(padded: Array) -> Array:
    """Means over 4 × 4 cells of a level that is padded by one pixel: height / 4 × width / 4 × 16.

    With g the gradient in ΔE a pixel, θ its direction and H the Hessian, the channels are:
    0 |g|; 1 the square of channel 0; 2, 3 |g| cos 2θ and |g| sin 2θ; 4, 5 the same for 4θ;
    6, 7 g itself; 8 |g|²; 9 the length of channels 2 and 3; 10 the sum of H's squared entries;
    11, 12 the positive and the negative part of 2 det H (blobs and saddles); 13 channel 11 with the
    sign of trace H; 14 trace H · |trace H|; 15 the root of channel 10.
    """
    height, width = padded.shape[0] - 2, padded.shape[1] - 2
    cells = np.zeros((height // _CELL, width // _CELL, 16), np.float32)
    half, tiny, two = np.float32(0.5), np.float32(1e-4), np.float32(2)
    for row in range(height // _CELL):
        sums = np.zeros((16, width), np.float32)
        for y in range(row * _CELL, (row + 1) * _CELL):
            up, here, down = padded[y], padded[y + 1], padded[y + 2]
            for x in range(width):
                gx, gy = half * (here[x + 2] - here[x]), half * (down[x + 1] - up[x + 1])
                size = np.sqrt(gx * gx + gy * gy) + tiny
                cos2, sin2 = (gx * gx - gy * gy) / size, two * gx * gy / size
                sums[0, x] += size
                sums[2, x] += cos2
                sums[3, x] += sin2
                sums[4, x] += (cos2 * cos2 - sin2 * sin2) / size
                sums[5, x] += two * cos2 * sin2 / size
            for x in range(width):
                gx, gy = half * (here[x + 2] - here[x]), half * (down[x + 1] - up[x + 1])
                sums[6, x] += gx
                sums[7, x] += gy
                sums[8, x] += gx * gx + gy * gy
            for x in range(width):
                xx, yy = (
                    here[x] + here[x + 2] - two * here[x + 1],
                    up[x + 1] + down[x + 1] - two * here[x + 1],
                )
                xy = half * half * (up[x] + down[x + 2] - up[x + 2] - down[x])
                energy, determinant = xx * xx + yy * yy + two * xy * xy, two * (xx * yy - xy * xy)
                blob = max(determinant, np.float32(0))
                sums[10, x] += energy
                sums[11, x] += blob
                sums[12, x] += blob - determinant
                sums[13, x] += blob if xx + yy > 0 else -blob
                sums[14, x] += (xx + yy) * abs(xx + yy)
        for column in range(width // _CELL):
            cell = cells[row, column]
            for channel in range(15):
                for x in range(_CELL):
                    cell[channel] += sums[channel, column * _CELL + x] / np.float32(_CELL * _CELL)
            cell[1], cell[9] = cell[0] * cell[0], np.sqrt(cell[2] * cell[2] + cell[3] * cell[3])
            cell[15] = np.sqrt(cell[10])
    return cells


def _combined(near: Array, wide: Array) -> Array:
    """All but the last five `MEASURES`, × scales × points.

    `near` is 16 × scales × points, the channels of `_cell_sums` blurred a little; `wide` has its first four
    channels, blurred more.
    """
    size, curvature = near[0] + _NOISE / 2, near[10] + _NOISE**2 / 2
    alignment = np.hypot(near[2], near[3]) / size
    finer_size, finer_alignment = (
        np.vstack([size[0] / 1.2, size[:-1]]),
        np.vstack([alignment[0], alignment[:-1]]),
    )
    return np.array(
        [
            np.log(size / 0.25) / np.log(100),
            alignment,
            near[9] / size,
            np.hypot(wide[2], wide[3]) / (wide[0] + _NOISE / 2),
            (np.hypot(near[4], near[5]) / size - alignment + 0.6) / 1.4,
            1 - np.hypot(near[6], near[7]) / size - _NOISE / 2 / size,
            near[0] ** 2 / (near[1] + _NOISE**2 / 4),
            wide[0] ** 2 / (wide[1] + _NOISE**2 / 4),
            1 - near[1] / (near[8] + 1e-6),
            near[11] / curvature / 0.6,
            near[12] / curvature / 0.6,
            np.abs(near[13]) / (near[11] + 0.05 * curvature),
            np.abs(near[14]) / curvature,
            near[15] / size / 2.4,
            0.6 + np.log(finer_size / size) / 1.5,
            finer_alignment,
        ]
    )
