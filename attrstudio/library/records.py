"""What the index keeps of one picture: a short record that every query reads, and its regions.

Vectors are rotated before they are rounded. That spreads their few large channels over all the others, so one
step size serves every channel. Only `rotated` directions can be compared with them.
"""

import cv2
import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.fft import dct
from scipy.spatial.distance import squareform

from attrstudio.base.arrays import Array
from attrstudio.base.compiled import kernel
from attrstudio.features.networks.siglip2 import PATCH, SIDE, WIDTH, siglip2_features
from attrstudio.features.networks.siglip2_text import unit
from attrstudio.images.picture import Picture
from attrstudio.library.colour_words import COLOURS, pixel_colours, subject_shares
from attrstudio.library.subject import centre_and_edge, subject_weights

VERSION = 2  # raise it whenever a record changes
GRID = SIDE // PATCH  # a map has GRID × GRID cells, which cover the picture evenly
REGION_COUNT = 18
OVERVIEW = np.dtype([("vector", np.int8, WIDTH), ("colours", np.uint8, len(COLOURS))])
# Vectors and colours have four bits a value.
REGIONS = np.dtype(
    [
        ("vectors", np.uint8, (REGION_COUNT, WIDTH // 2)),
        ("labels", np.uint8, GRID * GRID),
        ("colours", np.uint8, (len(COLOURS), GRID * GRID // 2)),
    ]
)
# A rotated unit vector's channels have a standard deviation of 1 / √768. The second step is the best one for
# 16 even levels of a normal distribution (Max 1960).
STEP, _REGION_STEP = 5 / 127 / WIDTH**0.5, 0.335 / WIDTH**0.5
_SIGNS = np.random.RandomState(0).choice(np.array([-1, 1], np.float32), WIDTH)
_LIKENESS = 5  # how sharply two cells' likeness grows with their cosine
_LEAST_SHARE = 0.01  # of a colour; less is as good as none


def rotated(vectors: Array) -> Array:
    """... × 768 float32, with lengths and angles kept."""
    return dct(np.asarray(vectors, np.float32) * _SIGNS, norm="ortho")


def measure(picture: Picture) -> tuple[Array, Array]:
    """The picture's `OVERVIEW` and `REGIONS` records."""
    features = siglip2_features(picture)
    side = 8 * GRID
    rgb = cv2.resize(picture.pixels(2 * side), (side, side), interpolation=cv2.INTER_AREA)
    return overview_record(picture_vector(features.pooled, features.cells), rgb), regions_record(
        features.cells, rgb
    )


def picture_vector(pooled: Array, cells: Array) -> Array:
    """768 values: the whole picture and its likely subject, in equal parts. `cells` are 14 × 14 × 768."""
    cells = unit(cells.reshape(-1, WIDTH))
    apart = unit(cells - cells.mean(axis=0))
    likeness = np.exp(_LIKENESS * apart @ apart.T)
    central, edge = centre_and_edge(GRID, GRID)
    weights = subject_weights(central, likeness @ central, likeness @ edge)
    return unit(unit(pooled) + unit(weights @ cells))


def overview_record(vector: Array, rgb: Array) -> Array:
    """Colours are kept as the logarithm of their share, from 0 for none to 255 for all."""
    record = np.zeros((), OVERVIEW)
    record["vector"] = np.rint(rotated(unit(vector)) / STEP).clip(-127, 127)
    record["colours"] = np.rint(
        255 * np.log1p(subject_shares(rgb) / _LEAST_SHARE) / np.log1p(1 / _LEAST_SHARE)
    )
    return record


def regions_record(cells: Array, rgb: Array) -> Array:
    """Joins like cells (14 × 14 × 768) into regions by Ward's rule. `rgb` has sides divisible by 14."""
    cells = unit(cells.reshape(-1, WIDTH))
    distances = squareform(np.sqrt(np.maximum(2 - 2 * cells @ cells.T, 0)), checks=False)
    labels = fcluster(linkage(distances, "ward"), REGION_COUNT, "maxclust") - 1
    vectors = rotated(unit((labels == np.arange(REGION_COUNT)[:, None]) @ cells))
    named = pixel_colours(rgb) == np.arange(len(COLOURS))[:, None, None]
    shares = named.reshape(len(COLOURS), GRID, -1, GRID, rgb.shape[1] // GRID).mean(axis=(2, 4))
    record = np.zeros((), REGIONS)
    record["vectors"], record["labels"] = _packed(vectors / _REGION_STEP + 7.5), labels
    record["colours"] = _packed(15 * np.sqrt(shares).reshape(len(COLOURS), -1))
    return record


def _packed(values: Array) -> Array:
    """The last axis's first half goes into the bytes' high bits, and its second half into the low ones."""
    high, low = np.split(np.rint(values).clip(0, 15).astype(np.uint8), 2, axis=-1)
    return high << 4 | low


def cell_cosines(regions: Array, direction: Array) -> Array:
    """For n `REGIONS` records and a rotated unit vector, n × 14 × 14 cosines."""
    sums = packed_products(regions["vectors"], direction)
    cosines = (sums - 7.5 * direction.sum()) * np.float32(_REGION_STEP)
    return np.take_along_axis(cosines, regions["labels"], axis=1).reshape(-1, GRID, GRID)


def cell_colours(regions: Array, colour: int) -> Array:
    """For n `REGIONS` records, n × 14 × 14 shares of one of `COLOURS`."""
    packed = regions["colours"][:, colour]
    return (np.hstack([packed >> 4, packed & 15]).reshape(-1, GRID, GRID) / np.float32(15)) ** 2


@kernel
def packed_products(packed: Array, direction: Array) -> Array:
    """The products of pictures × regions × 384 packed bytes with 768 float32 values."""
    half = packed.shape[2]
    first, second = direction[:half], direction[half:]
    sums = np.empty(packed.shape[:2], np.float32)
    row = np.empty(half, np.uint8)  # contiguous, so that the sum vectorises
    for picture in range(packed.shape[0]):
        for region in range(packed.shape[1]):
            for channel in range(half):
                row[channel] = packed[picture, region, channel]
            total = np.float32(0)
            for channel in range(half):
                total += np.float32(np.uint8(row[channel] >> 4)) * first[channel]
                total += np.float32(np.uint8(row[channel] & 15)) * second[channel]
            sums[picture, region] = total
    return sums


@kernel
def row_products(rows: Array, slots: Array, directions: Array) -> Array:
    """Directions × slots: the products of float32 directions with the start of the chosen int8 rows."""
    sums = np.empty((len(directions), len(slots)), np.float32)
    values = np.empty(directions.shape[1], np.float32)
    for number in range(len(slots)):
        row = rows[slots[number]]
        for channel in range(len(values)):
            values[channel] = row[channel]
        for term in range(len(directions)):
            direction, total = directions[term], np.float32(0)
            for channel in range(len(values)):
                total += values[channel] * direction[channel]
            sums[term, number] = total
    return sums
