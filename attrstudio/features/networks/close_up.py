"""DINOv2's cells at nearly twice the usual resolution, from four overlapping tiles."""

from dataclasses import dataclass
from itertools import product

import cv2
import numpy as np

from attrstudio.base.arrays import Array
from attrstudio.features.networks.dinov2 import DINOV2, PATCH, WIDTH, dinov2_features, run_dinov2
from attrstudio.features.store import stored
from attrstudio.images.picture import Picture

_OVERLAP = 3  # cells


@dataclass(frozen=True)
class CloseUp:
    """Each is rows × columns × 384, float16, in cells that cover the picture evenly."""

    middle: Array
    late: Array


@stored("close-up", DINOV2.version)
def close_up_features(picture: Picture) -> CloseUp:
    """Each tile has as many cells as the whole picture usually has. Where tiles overlap, they are blended."""
    tile = np.array(dinov2_features(picture).late.shape[:2])
    rows, columns = (2 * tile - _OVERLAP).tolist()
    rgb = picture.pixels(2 * PATCH * max(rows, columns))
    shrinks = columns * PATCH < rgb.shape[1]
    rgb = cv2.resize(
        rgb, (columns * PATCH, rows * PATCH), interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_CUBIC
    )
    # A cell at a tile's edge has seen least of its surroundings, so it counts least.
    weight = np.outer(*(np.minimum(np.arange(1, n + 1), np.arange(n, 0, -1)) for n in tile))[..., None]
    sums, weights = np.zeros((2, rows, columns, WIDTH), np.float32), np.zeros((rows, columns, 1), np.float32)
    for top, left in product((0, rows - tile[0]), (0, columns - tile[1])):
        found = run_dinov2(rgb[top * PATCH :, left * PATCH :][: tile[0] * PATCH, : tile[1] * PATCH])
        window = np.s_[..., top : top + tile[0], left : left + tile[1], :]
        sums[window] += weight * np.stack([found.middle, found.late]).astype(np.float32)
        weights[window] += weight
    return CloseUp(*(sums / weights).astype(np.float16))
