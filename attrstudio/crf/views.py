"""What a segmenter sees of a picture: colour and texture, or a pretrained network's cues."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array

from attrstudio.base.arrays import Array
from attrstudio.features.descriptors import class_superpixels, descriptors
from attrstudio.features.superpixels import Superpixels, measure_superpixels
from attrstudio.features.working import working
from attrstudio.images.overlay import resize_labels
from attrstudio.images.picture import Picture

DEEP_SUPERPIXELS = 900  # deep cues are right often enough that the superpixels' size limits them
_HISTOGRAM_WEIGHTS = (1.5, 1, 1, 1, 1)  # colour, and each kind of texture
_LAYER_WEIGHTS = (0.6, 1)
_NEAR = 18.0  # the σ of a superpixel's surroundings, in working pixels


@dataclass(frozen=True)
class SuperpixelFeatures:
    """A picture's superpixels, and what is measured on each."""

    regions: Superpixels
    deep: bool
    families: tuple[Array, ...]  # the network's layers, or else histograms; a row per superpixel


@dataclass(frozen=True)
class FeatureGroup:
    """Values that are reduced together, one row per superpixel."""

    values: Array
    weight: float  # against the other groups
    axes: int  # how many principal axes are kept


def measure(picture: Picture, deep: bool) -> SuperpixelFeatures:
    if deep:
        regions = measure_superpixels(working(picture).lab, DEEP_SUPERPIXELS)
        return SuperpixelFeatures(regions, True, _pool_network(picture, regions))
    return SuperpixelFeatures(class_superpixels(picture), False, tuple(vars(descriptors(picture)).values()))


def classifier_inputs(measured: SuperpixelFeatures) -> tuple[FeatureGroup, ...]:
    """The network's two layers, or else each histogram, its surroundings' mean, and the position."""
    regions, families = measured.regions, [each.astype(np.float32) for each in measured.families]
    if measured.deep:
        return tuple(
            FeatureGroup(layer, weight, 160) for layer, weight in zip(families, _LAYER_WEIGHTS, strict=True)
        )
    around = _surroundings(regions)
    pooled = zip((*families, *(around @ each for each in families)), 2 * _HISTOGRAM_WEIGHTS, strict=True)
    # Between square roots of histograms, Euclidean distance is Hellinger's.
    groups = (FeatureGroup(np.sqrt(each), weight, 48) for each, weight in pooled)
    x, y = (regions.centres / np.array(regions.labels.shape[::-1], np.float32)).T
    return (*groups, FeatureGroup(np.c_[y, abs(x - 0.5)], 1.0, 2))


def dissimilarity(measured: SuperpixelFeatures) -> Array:
    """superpixels × superpixels. Colour and texture each add 1 for an average pair of this picture."""

    def relative(values: Array) -> Array:
        distances = squared_distances(values, values)
        return distances / (distances.mean() + 1e-3)

    if measured.deep:
        colour = np.sqrt(relative(measured.regions.colours))
        return colour + relative(measured.families[0].astype(np.float32))
    colour, *textures = (relative(np.sqrt(each, dtype=np.float32)) for each in measured.families)
    return colour + np.mean(textures, 0)


def squared_distances(first: Array, second: Array) -> Array:
    """m × n squared Euclidean distances between the rows of an m × d and an n × d array."""
    distances = first @ (-2 * second.T)
    distances += (first**2).sum(1)[:, None]
    distances += (second**2).sum(1)
    return np.maximum(distances, 0, out=distances)


def _surroundings(regions: Superpixels) -> Array:
    """superpixels × superpixels weights, by area and a Gaussian of distance. Each row sums to 1."""
    # The floor spares the product with the histograms from denormal numbers, which are slow.
    closeness = np.exp(-np.minimum(squared_distances(regions.centres, regions.centres) / (2 * _NEAR**2), 20))
    closeness *= regions.areas
    return closeness / closeness.sum(1, keepdims=True)


def _pool_network(picture: Picture, regions: Superpixels) -> tuple[Array, ...]:
    """For the middle and the late layer, superpixels × channels: the mean of the cells that each overlaps."""
    from attrstudio.features.networks.dinov2 import exact_dinov2_features

    found = exact_dinov2_features(picture)
    rows, columns = found.late.shape[:2]
    cells = np.arange(rows * columns, dtype=np.int32).reshape(rows, columns)
    cells = resize_labels(cells, (regions.labels.shape[1], regions.labels.shape[0]))
    counts = np.ones(cells.size, np.float32)
    overlap = coo_array((counts, (regions.labels.ravel(), cells.ravel()))).tocsr()
    areas = overlap.sum(1)[:, None]
    layers = (layer.reshape(rows * columns, -1).astype(np.float32) for layer in (found.middle, found.late))
    return tuple((overlap @ layer / areas).astype(np.float16) for layer in layers)
