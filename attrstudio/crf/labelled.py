"""Measure labelled pictures, keeping no more than training needs, however many there are."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from attrstudio.base.arrays import Array
from attrstudio.base.errors import UnreadableImage
from attrstudio.base.executor import Executor
from attrstudio.base.jobs import Observer, counted
from attrstudio.crf.labels import LabelImage
from attrstudio.crf.model import UNLABELLED
from attrstudio.crf.strokes import Stroke, class_counts, held_by_strokes
from attrstudio.crf.views import FeatureGroup, SuperpixelFeatures, classifier_inputs, measure
from attrstudio.images.find import Skipped, attempt
from attrstudio.images.picture import Picture

MAX_ROWS = 40_000  # superpixels for the classifier, shared evenly among the pictures
MAX_NODES = 110_000  # in entire pictures, for the CRF's few hundred weights


@dataclass(frozen=True)
class LabelledPicture:
    """A picture with a label image, strokes or both. Strokes outrank the label image."""

    picture: Picture
    label_image: LabelImage | None = None
    strokes: tuple[Stroke, ...] = ()

    def counts(self, regions: Array, classes: int) -> Array:
        """regions × classes, in pixels."""
        areas = np.bincount(regions.ravel())
        counts = np.zeros((len(areas), classes), np.int64)
        if self.label_image:
            painted = self.label_image.painted((regions.shape[1], regions.shape[0]))
            counts = class_counts(regions, painted, classes)
        if self.strokes:
            held = held_by_strokes(self.strokes, regions, classes)
            chosen = held != UNLABELLED
            counts[chosen] = np.eye(classes, dtype=int)[held[chosen]] * areas[chosen, None]
        return counts


@dataclass(frozen=True)
class TrainingPicture:
    number: int  # among the usable pictures
    measured: SuperpixelFeatures
    counts: Array  # superpixels × classes, in pixels

    @property
    def labels(self) -> Array:
        """A superpixel with just a sliver labelled counts as unlabelled, unless all labels are slivers."""
        covered = self.counts.sum(1) / self.measured.regions.areas
        return np.where(covered >= 0.25 * covered.max(), self.counts.argmax(1), UNLABELLED)


@dataclass(frozen=True)
class TrainingData:
    """Sampled superpixels of all pictures for the classifier, and some entire pictures for the CRF."""

    crf_pictures: tuple[TrainingPicture, ...]  # as many as MAX_NODES allows
    groups: list[FeatureGroup]  # a row for each sampled superpixel
    shares: Array  # rows × classes
    origins: Array  # rows × 2: the picture's number, and the superpixel's
    pixels: Array  # usable pictures × classes: how many pixels are labelled so
    skipped: tuple[Skipped, ...]


def measure_training_data(
    labelled: Sequence[LabelledPicture],
    classes: int,
    deep: bool,
    rng: np.random.Generator,
    observer: Observer,
    executor: Executor,
) -> TrainingData:
    quota = max(2, MAX_ROWS // max(1, len(labelled)))
    # In random order, so that the first pictures are a fair sample.
    labelled = [labelled[index] for index in rng.permutation(len(labelled))]
    pictures: list[TrainingPicture] = []
    rows: list[list[FeatureGroup]] = []
    shares, origins, skipped = [np.zeros((0, classes))], [np.zeros((0, 2), int)], []
    pixels: list[Array] = []
    results = zip(
        labelled,
        executor.map(partial(attempt, partial(measure, deep=deep)), [each.picture for each in labelled]),
        strict=True,
    )
    for item, measured in counted(results, len(labelled), "Measuring pictures", observer):
        if isinstance(measured, Skipped):
            skipped.append(measured)
            continue
        try:
            counts = item.counts(measured.regions.labels, classes)
        except UnreadableImage as error:
            skipped.append(Skipped(str(error.path), error.reason))
            continue
        if not counts.any():
            skipped.append(
                Skipped(str(item.picture.path), "no part of it is labelled with any of the classes")
            )
            continue
        example = TrainingPicture(len(pixels), measured, counts)
        if sum(len(each.counts) for each in pictures) < MAX_NODES:
            pictures.append(example)
        chosen = rng.permutation(np.flatnonzero(example.labels != UNLABELLED))[:quota]
        inputs = classifier_inputs(measured)
        rows.append([replace(group, values=group.values[chosen].astype(np.float16)) for group in inputs])
        shares.append(counts[chosen] / counts[chosen].sum(1, keepdims=True))
        origins.append(np.c_[np.full(len(chosen), len(pixels)), chosen])
        pixels.append(counts.sum(0))
    groups = [replace(g[0], values=np.vstack([part.values for part in g])) for g in zip(*rows, strict=True)]
    totals = np.array(pixels).reshape(-1, classes)
    return TrainingData(
        tuple(pictures), groups, np.vstack(shares), np.vstack(origins), totals, tuple(skipped)
    )
