"""What each of a segmenter's classifiers sees of a picture."""

from dataclasses import dataclass, fields

import cv2
import numpy as np

from attrstudio.base.arrays import Array
from attrstudio.features.descriptors import Descriptors, class_superpixels, descriptors
from attrstudio.features.superpixels import Superpixels
from attrstudio.images.picture import Picture

PLAIN, DEEP = "colour and texture", "deep cues"
_WEIGHTS = (1.5, 1, 1, 1, 1)  # of the colour histogram, and of each of texture's
_NEAR = 18.0  # the σ of a superpixel's surroundings, in working pixels


@dataclass(frozen=True)
class Measured:
    regions: Superpixels
    histograms: Descriptors
    deep: tuple[Array, ...]  # per layer of the network, superpixels × channels; or empty


@dataclass(frozen=True)
class Block:
    """Values that are reduced together, one row per superpixel."""

    values: Array
    weight: float  # against the view's other blocks
    axes: int  # how many principal axes are kept


def measure(picture: Picture, deep: bool) -> Measured:
    regions = class_superpixels(picture)
    return Measured(regions, descriptors(picture), _pool_network(picture, regions) if deep else ())


def view(measured: Measured, name: str) -> tuple[Block, ...]:
    regions = measured.regions
    if name == DEEP:
        return tuple(
            Block(layer.astype(np.float32), w, 160) for layer, w in zip(measured.deep, (0.6, 1), strict=True)
        )
    histograms, around = _histograms(measured), _surroundings(regions)
    pooled = (*histograms, *(around @ each for each in histograms))
    # Between square roots of histograms, Euclidean distance is Hellinger's.
    blocks = (Block(np.sqrt(each), weight, 48) for each, weight in zip(pooled, 2 * _WEIGHTS, strict=True))
    x, y = (regions.centres / np.array(regions.labels.shape[::-1], np.float32)).T
    return (*blocks, Block(np.c_[y, abs(x - 0.5)], 1.0, 2))


def unlikeness(measured: Measured) -> Array:
    """superpixels × superpixels. Colour and texture each add 1 for an average pair of this picture."""

    def relative(distances: Array) -> Array:
        return distances / (distances.mean() + 1e-3)

    roots = [np.sqrt(each) for each in _histograms(measured)]
    colour, *textures = (relative(squared_distances(each, each)) for each in roots)
    return colour + np.mean(textures, 0)


def _histograms(measured: Measured) -> list[Array]:
    return [getattr(measured.histograms, item.name).astype(np.float32) for item in fields(Descriptors)]


def squared_distances(first: Array, second: Array) -> Array:
    distances = first @ (-2 * second.T)
    distances += (first**2).sum(1)[:, None]
    distances += (second**2).sum(1)
    return np.maximum(distances, 0, out=distances)


def _surroundings(regions: Superpixels) -> Array:
    # The floor spares the product with the histograms from denormal numbers, which are slow.
    closeness = np.exp(-np.minimum(squared_distances(regions.centres, regions.centres) / (2 * _NEAR**2), 20))
    closeness *= regions.areas
    return closeness / closeness.sum(1, keepdims=True)


def _pool_network(picture: Picture, regions: Superpixels) -> tuple[Array, ...]:
    """Each superpixel's mean of the cells that it overlaps."""
    from attrstudio.features.deep.network import deep_features

    found = deep_features(picture)
    rows, columns = found.late.shape[:2]
    cells = np.arange(rows * columns, dtype=np.int32).reshape(rows, columns)
    cells = cv2.resize(cells, regions.labels.shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)
    keys = regions.labels.astype(np.int64) * (rows * columns) + cells
    overlap = np.bincount(keys.ravel(), minlength=len(regions.areas) * rows * columns).reshape(
        -1, rows * columns
    )
    shares = (overlap / overlap.sum(1, keepdims=True)).astype(np.float32)
    layers = (layer.reshape(rows * columns, -1).astype(np.float32) for layer in (found.middle, found.late))
    return tuple((shares @ layer).astype(np.float16) for layer in layers)
