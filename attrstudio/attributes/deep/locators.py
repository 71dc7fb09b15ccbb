"""Learn where the attribute lies: from folder labels, from masks inferred with those, or from true masks."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import cv2
import numpy as np
from scipy import ndimage

from attrstudio.attributes.deep import constants
from attrstudio.attributes.deep.detectors import Background, FittedFilter, backgrounds
from attrstudio.attributes.deep.evidence import Locator, half_peak
from attrstudio.attributes.deep.filters import Filter, top_mean
from attrstudio.attributes.deep.layers import PARTS, SURFACE, Layer, resized
from attrstudio.base.arrays import Array
from attrstudio.images.picture import Picture

# The middle layer also fires on a backdrop's texture, so it counts less.
_FOLDER_WEIGHTS = {SURFACE.key: 0.5}


def extent(peak_filter: Filter, positives: Sequence[Picture]) -> float:
    """The typical share of a picture that gets over halfway from the negatives' level to its peak."""
    return float(np.median([(values > values.max() / 2).mean() for values in map(peak_filter.on, positives)]))


def blob_share(peak_filter: Filter, positives: Sequence[Picture]) -> float:
    """The share of a picture that the blob round the filter's peak typically covers."""

    def share(values: Array) -> float:
        blobs = ndimage.label(values >= half_peak(values))[0]
        return float((blobs == blobs.flat[values.argmax()]).mean())

    return float(np.median([share(peak_filter.on(picture)) for picture in positives]))


def typical_blob(mask: Array) -> float:
    """The share of the picture that the mask's largest blob covers."""
    return float(np.bincount(ndimage.label(mask)[0][mask]).max() / mask.size)


def _normalised(fitted: FittedFilter, positives: Sequence[Picture], weight: float) -> Filter:
    """Scaled so that the positives' best cells typically get `weight`."""
    typical = np.mean([top_mean(fitted.filter.on(picture), fitted.pooling.pooled) for picture in positives])
    return fitted.filter.scaled(weight / max(float(typical), 1e-3))


def for_small_things(peak_filters: Sequence[FittedFilter], positives: Sequence[Picture]) -> Locator:
    filters = tuple(_normalised(each, positives, 1 / len(peak_filters)) for each in peak_filters)
    return Locator(filters, (), 0.0, "half peak")


def from_folders(broad_filters: Sequence[FittedFilter], positives: Sequence[Picture]) -> Locator:
    weights = np.array([_FOLDER_WEIGHTS.get(each.filter.layer, 1) for each in broad_filters])
    filters = tuple(map(_normalised, broad_filters, [positives] * len(weights), weights / weights.sum()))
    return Locator((), filters, constants.CENTRE_WEIGHT, "between classes")


def from_inferred_masks(first: Locator, positives: Sequence[Picture], negatives: Background) -> Locator:
    """Folder labels teach where an attribute is clearest. Inside against outside the masks that they give
    teaches its whole extent: Fisher's discriminant, with each picture counting once."""
    masks = [(first.log_odds(picture) > -constants.MARGIN).ravel() for picture in positives]
    usable = [(picture, mask) for picture, mask in zip(positives, masks, strict=True) if 0 < mask.mean() < 1]
    if not usable:
        return first
    cells = [(PARTS.cells(picture).reshape(len(mask), -1), mask) for picture, mask in usable]
    inside, outside = (
        np.mean([each[mask == side].mean(axis=0) for each, mask in cells], 0) for side in (True, False)
    )
    rest = outside + constants.NEGATIVES_AS_OUTSIDE * (negatives.mean - outside)
    (spread,) = backgrounds([each for each, _ in cells], np.ones((1, len(cells)), bool))
    direction = spread.solver(constants.INFERRED_RIDGE)(inside - rest).astype(np.float32)
    own = Filter(PARTS.key, direction, -float(direction @ outside)).scaled(
        1 / max(float(direction @ (inside - outside)), 1e-6)
    )
    shared = tuple(each.scaled(constants.FOLDER_SHARE) for each in first.shared)
    return replace(first, own=(own,), shared=shared, centre=first.centre * constants.FOLDER_SHARE)


def from_masks(
    layers: Sequence[Layer], masks: Sequence[tuple[Picture, Array]], allow_cancel: Callable[[], object]
) -> tuple[Locator, list[Locator]]:
    """Ridge regression of each cell's share in the mask. Also, for each mask, a locator that never saw it."""
    shares = [resized(mask, layers[0].read(picture).shape, cv2.INTER_AREA).ravel() for picture, mask in masks]
    # A hairline fills little of any cell, yet those cells are all that there is to learn from.
    shares = [np.minimum(each / np.quantile(each[each > 0], 0.6), 1) for each in shares]
    covered = np.clip(np.concatenate(shares).mean(), 1e-3, 1 - 1e-3)
    folds = np.arange(len(masks)) % 5
    products = np.zeros((folds.max() + 1, *[sum(each.read(masks[0][0]).shape[2] for each in layers) + 2] * 2))
    for fold, (picture, _), share in zip(folds, masks, shares, strict=True):
        allow_cancel()
        cells = [layer.cells(picture).reshape(len(share), -1) for layer in layers]
        weights = share / covered**0.5 + (1 - share) / (1 - covered) ** 0.5
        rows = (np.column_stack([*cells, share, np.ones_like(share)]) * np.sqrt(weights)[:, None]).astype(
            np.float32
        )
        products[fold] += rows.T @ rows

    def fit(sums: Array) -> Locator:
        mean = sums[-1, :-1] / sums[-1, -1]
        covariance = sums[:-1, :-1] / sums[-1, -1] - np.outer(mean, mean)
        direction = Background(mean, covariance[:-1, :-1]).solver(constants.MASK_RIDGE)(covariance[-1, :-1])
        offset = (mean[-1] - mean[:-1] @ direction - 0.5) / len(layers)
        parts = zip(layers, np.split(direction.astype(np.float32), len(layers)), strict=True)
        own = tuple(Filter(layer.key, part, offset).scaled(constants.CONTRAST) for layer, part in parts)
        return Locator(own, (), 0.0, "zero")

    whole = products.sum(axis=0)
    without = [fit(whole - each * (len(products) > 1)) for each in products]
    return fit(whole), [without[fold] for fold in folds]
