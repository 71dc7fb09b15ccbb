"""The training pictures that the networks measure."""

from collections.abc import Sequence
from functools import cached_property, partial

import cv2
import numpy as np

from attrstudio.attributes.deep import constants
from attrstudio.attributes.deep.detectors import FittedFilter, Pooling, fit_filters
from attrstudio.attributes.deep.layers import LAYERS, MEANING, Layer, resized, unit
from attrstudio.attributes.deep.presence import unlike_folds
from attrstudio.attributes.training import TrainingSet
from attrstudio.base.arrays import Array
from attrstudio.base.executor import Executor
from attrstudio.base.jobs import Observer, Progress, counted, span
from attrstudio.features.networks.dinov2 import dinov2_features
from attrstudio.features.networks.siglip2 import siglip2_features
from attrstudio.features.vocabulary import resembles
from attrstudio.images.picture import Picture


def _measure(keys: Sequence[str], picture: Picture) -> None:
    for key in keys:
        LAYERS[key].read(picture)


class Sample:
    """People's labels come first, confirmed ones before all. The rest are in the order of their digests."""

    def __init__(
        self, training: TrainingSet, folds: Array, groups: Array, layers: Sequence[Layer], executor: Executor
    ) -> None:
        self._training, self._layers, self._executor = training, layers, executor
        enough = (training.own & ~training.positive).sum() >= constants.FEWEST_OWN_NEGATIVES
        known = training.trusted.copy()
        if training.guessed:
            known |= [picture.digest not in training.guessed for picture in training.pictures]
        order = np.argsort(~known, kind="stable")
        sides = training.positive, ~training.positive & (training.own | (not enough))
        self.rows = np.sort(np.concatenate([order[side[order]][: constants.MOST_PICTURES] for side in sides]))
        self.pictures = [training.pictures[row] for row in self.rows]
        self.positive: Array = training.positive[self.rows]
        self._folds, self._groups = folds[self.rows], groups[self.rows]
        self.is_guessed = bool(training.guessed)
        self.masks = [(p, training.masks[p.digest]) for p in self.pictures if p.digest in training.masks]
        left_out = sum(side.sum() for side in sides) > len(self.rows)
        self.notes = [
            f"The networks learnt from, and were checked on, {len(self.rows)} of the pictures."
        ] * int(left_out)

    @cached_property
    def folds(self) -> Array:
        embeddings = unit(np.array([dinov2_features(picture).pooled for picture in self.pictures]))
        return unlike_folds(embeddings, self.positive, self._folds, self._groups)

    def spread_out(self, values: Array) -> Array:
        """For every picture of the training set; NaN for those outside the sample."""
        result = np.full(len(self._training.pictures), np.nan)
        result[self.rows] = values
        return result

    def fit(
        self, layers: Sequence[Layer], poolings: Sequence[Pooling], observer: Observer
    ) -> list[FittedFilter]:
        """One layer at a time, which bounds memory."""
        stage = "Running the networks" if layers is self._layers else "Looking closer"
        measured = self._executor.map(partial(_measure, [layer.key for layer in layers]), self.pictures)
        list(counted(measured, len(self.pictures), stage, span(observer, 0, 0.9)))
        fitted = []
        for index, layer in enumerate(layers):
            allow_cancel = partial(
                observer, Progress("Checking on unlike pictures", 0.9 + 0.1 * index / len(layers))
            )
            grids = [layer.cells(picture) for picture in self.pictures]
            inside = [self._inside(picture, grid) for picture, grid in zip(self.pictures, grids, strict=True)]
            cells = [grid.reshape(-1, grid.shape[2]) for grid in grids]
            fitted += fit_filters(layer, cells, inside, self.positive, self.folds, poolings, allow_cancel)
            del grids, cells
        return fitted

    def resembles(self) -> tuple[str, ...]:
        """Words for what the positives have, if SigLIP 2 is there to find them."""
        if MEANING not in self._layers:
            return ()
        pooled = np.array([siglip2_features(picture).pooled for picture in self.pictures])
        return resembles(pooled[self.positive], pooled[~self.positive])

    def _inside(self, picture: Picture, grid: Array) -> Array | None:
        if (mask := self._training.masks.get(picture.digest)) is None:
            return None
        shares = resized(mask, grid.shape, cv2.INTER_AREA).ravel()
        return shares >= shares.max() / 2
