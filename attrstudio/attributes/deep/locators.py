"""Learn where the attribute lies: from folder labels, from masks inferred with those, or from true masks."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import compress

import cv2
import numpy as np
from scipy import ndimage

from attrstudio.attributes.deep import constants
from attrstudio.attributes.deep.detectors import Background, FittedFilter, backgrounds
from attrstudio.attributes.deep.evidence import Locator, half_peak
from attrstudio.attributes.deep.filters import Filter, top_mean
from attrstudio.attributes.deep.layers import PARTS, SURFACE, Layer, resized
from attrstudio.attributes.deep.presence import separation
from attrstudio.base.arrays import Array
from attrstudio.images.picture import Picture


def extent(peak_filters: Sequence[FittedFilter], positives: Sequence[Picture]) -> float:
    """The typical share of a picture that gets over halfway to the filters' peak, with its look-alikes."""
    locator = Locator((), for_small_things(peak_filters, positives).own, 0.0, "zero")
    return float(np.median([(each > half_peak(each)).mean() for each in map(locator.log_odds, positives)]))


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


def from_folders(fitted: Sequence[FittedFilter], positive: Array, positives: Sequence[Picture]) -> Locator:
    """A filter that does worse on held-out pictures has often learnt a backdrop, so it gets far less say."""
    weights = np.array([separation(each.held_out, positive) + 1e-3 for each in fitted]) ** constants.SAY_POWER
    kept = weights >= weights.max() / 20
    fitted, weights = list(compress(fitted, kept)), weights[kept]
    filters = tuple(map(_normalised, fitted, [positives] * len(weights), weights / weights.sum()))
    return Locator((), filters, constants.CENTRE_WEIGHT, "between classes")


def from_inferred_masks(first: Locator, positives: Sequence[Picture], surface: float) -> Locator:
    """Folder labels teach where an attribute is clearest. The masks that they give teach its whole extent."""
    masks = [(first.log_odds(picture) > -constants.MARGIN).ravel() for picture in positives]
    usable = [(picture, mask) for picture, mask in zip(positives, masks, strict=True) if 0 < mask.mean() < 1]
    if not usable:
        return first
    parts, middle = (_discriminant(layer, usable) for layer in (PARTS, SURFACE))
    # The middle layer's cells are noisy one by one, so they are shared.
    shared = (middle.scaled(surface), *(each.scaled(constants.FOLDER_SHARE) for each in first.shared))
    own = (parts.scaled(1 - surface),)
    return replace(first, own=own, shared=shared, centre=first.centre * constants.FOLDER_SHARE)


def _discriminant(layer: Layer, masks: Sequence[tuple[Picture, Array]]) -> Filter:
    """Fisher's, with each picture counting once. It gives 0 outside the masks and 1 inside, on average."""
    cells = [(layer.cells(picture).reshape(len(mask), -1), mask) for picture, mask in masks]
    inside, outside = (
        np.mean([each[mask == side].mean(axis=0) for each, mask in cells], 0) for side in (True, False)
    )
    (spread,) = backgrounds([each for each, _ in cells], np.ones((1, len(cells)), bool))
    direction = spread.solver(constants.INFERRED_RIDGE)(inside - outside).astype(np.float32)
    contrast = max(float(direction @ (inside - outside)), 1e-6)
    return Filter(layer.key, direction, -float(direction @ outside)).scaled(1 / contrast)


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
