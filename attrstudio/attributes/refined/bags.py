"""What the refined learner fits: bags of sampled regions, each bag with one doubtful label."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import cv2
import numpy as np

from attrstudio.attributes.refined import constants
from attrstudio.attributes.refined.augment import Pasting, pasted
from attrstudio.attributes.refined.pooling import attention
from attrstudio.attributes.refined.scaled import ScaledColumns
from attrstudio.attributes.training import TrainingSet
from attrstudio.base.arrays import Array
from attrstudio.base.executor import LOCAL
from attrstudio.base.jobs import Observer, counted
from attrstudio.features.cues.cue import VectorCue
from attrstudio.features.cues.own import OwnCue
from attrstudio.features.cues.registry import cue_of, read_cues
from attrstudio.features.regions import region_means
from attrstudio.features.superpixels import superpixels
from attrstudio.images.picture import Picture


@dataclass(frozen=True)
class Bags:
    """The training set's pictures come first. Each pasting then adds its inside and its outside.

    Last come the regions inside and outside the user's masks, each a bag of its own.
    """

    columns: dict[str, Array]  # by cue: a row per region
    scaled: ScaledColumns  # holds those of the scaled cues
    starts: Array  # each bag's first row, and the end
    regions: Array  # each row's superpixel
    parents: Array  # the picture of the training set whose label, or mask, a bag's label comes from
    positive: Array  # each bag's label
    marked: Array  # whether a mask gave it
    projections: dict[str, Array]  # from a vector cue's values to its principal components
    own: tuple[OwnCue, ...]  # those of the cues that are the user's

    @cached_property
    def bag_of(self) -> Array:
        return np.repeat(np.arange(len(self.parents)), np.diff(self.starts))

    def totals(self, keys: Collection[str], weights: Array, scale_weights: Array) -> dict[str, Array]:
        """By cue, the gradient by its effect of the regions' log odds, summed with these weights."""
        scaled = self.scaled.totals(self.scaled.among(keys), weights, scale_weights)
        return scaled | {
            key: cue_of(key).gradient(self.columns[key], weights) for key in keys if key not in scaled
        }

    def subset(self, kept: Array, keys: Sequence[str]) -> "Bags":
        """Its `columns` lack the scaled cues, which `scaled` reads where they are."""
        rows, starts = np.flatnonzero(kept[self.bag_of]), np.r_[0, np.diff(self.starts)[kept].cumsum()]
        columns = {key: self.columns[key].take(rows, axis=0) for key in keys if key not in self.scaled.places}
        by_bag = self.parents[kept], self.positive[kept], self.marked[kept]
        return Bags(
            columns, self.scaled.subset(rows), starts, self.regions[rows], *by_bag, self.projections, self.own
        )


def inside_shares(picture: Picture, mask: Array) -> Array:
    """The share of each superpixel that lies in a mask of any size."""
    regions = superpixels(picture)
    shares = cv2.resize(mask.astype(np.float32), regions.labels.shape[::-1], interpolation=cv2.INTER_AREA)
    return region_means(regions.labels, len(regions.areas), shares[..., None])[:, 0]


def _sides(picture: Picture, mask: Array) -> tuple[Array, Array]:
    """Each superpixel's weight as an example of the mask's inside, and of its outside."""
    areas, inside = superpixels(picture).areas, inside_shares(picture, mask)
    return areas * inside**constants.INSIDE_POWER, areas * (inside < constants.OUTSIDE_SHARE)


def _sample(weights: Array, count: int) -> Array:
    """Regions drawn evenly through the picture, each in proportion to its weight."""
    totals = np.cumsum(weights)
    return np.searchsorted(totals, (np.arange(count) + 0.5) / count * totals[-1])


def make_bags(
    training: TrainingSet,
    pastings: Sequence[Pasting],
    keys: tuple[str, ...],
    observer: Observer,
    own: tuple[OwnCue, ...] = (),
) -> Bags:
    share = constants.MOST_REGIONS // len(training.pictures)
    count = int(np.clip(share, constants.FEWEST_REGIONS_PER_PICTURE, constants.REGIONS_PER_PICTURE))
    projections = _projections(training, tuple(key for key in keys if isinstance(cue_of(key), VectorCue)))

    def bag(picture: Picture, weights: Array, size: int, parent: int) -> tuple[dict[str, Array], Array, int]:
        rows = _sample(weights, size)
        columns = read_cues(picture, keys, rows, own)
        for key, projection in projections.items():
            columns[key] = columns[key] @ projection
        return columns, rows, parent

    def bags_of(source: int | Pasting) -> list[tuple[dict[str, Array], Array, int]]:
        if isinstance(source, int):
            picture = training.pictures[source]
            return [bag(picture, attention(superpixels(picture)), count, source)]
        picture, mask = pasted(training, source)
        inside, outside = _sides(picture, mask)
        return [
            bag(picture, inside, count // 2, source.positive),
            bag(picture, outside, count, source.negative),
        ]

    marks = [
        (bag(picture, weights, constants.REGIONS_PER_MASK, index), label)
        for index, picture, mask in masked_pictures(training)
        for weights, label in zip(_sides(picture, mask), (True, False), strict=True)
        if weights.any()
    ]
    total = len(training.pictures) * count + len(pastings) * (count // 2 + count)
    total += len(marks) * constants.REGIONS_PER_MASK
    scaled = ScaledColumns.empty([key for key in keys if cue_of(key).scaled], total)
    columns = dict(zip(scaled.places, scaled.values, strict=True))
    regions, starts, parents = np.empty(total, int), [0], []
    sources: list[int | Pasting] = [*range(len(training.pictures)), *pastings]
    parts = counted(LOCAL.map(bags_of, sources), len(sources), "Gathering regions", observer)
    # Filled as they come, since joining and freeing very many small arrays at once would stall the window.
    for values, rows, parent in chain(chain.from_iterable(parts), (each for each, _ in marks)):
        place = slice(starts[-1], starts[-1] + len(rows))
        for key, column in values.items():
            if key not in columns:
                columns[key] = np.empty((total, *column.shape[1:]), column.dtype)
            columns[key][place] = column
        regions[place] = rows
        starts.append(place.stop)
        parents.append(parent)
    whole = len(parents) - len(marks)
    repeats = [1] * whole + [constants.REGIONS_PER_MASK] * len(marks)
    labels = [*training.positive[parents[:whole]], *(label for _, label in marks)]
    return Bags(
        {key: columns[key] for key in keys},
        scaled,
        np.r_[starts[:whole], starts[whole] : total + 1],
        regions,
        np.repeat(parents, repeats),
        np.repeat(labels, repeats),
        np.arange(sum(repeats)) >= whole,
        projections,
        own,
    )


def masked_pictures(training: TrainingSet) -> list[tuple[int, Picture, Array]]:
    """Each with its index and its mask."""
    masks = training.masks
    return [(i, each, masks[each.digest]) for i, each in enumerate(training.pictures) if each.digest in masks]


def with_ranges(own: Sequence[OwnCue], training: TrainingSet, observer: Observer) -> tuple[OwnCue, ...]:
    """The cues, each with the range that its values have in the training set."""
    pictures = _first_of_each_side(training)
    means = (
        counted(LOCAL.map(cue.means, pictures), len(pictures), "Measuring your cues", observer) for cue in own
    )
    return tuple(cue.with_range_of(np.concatenate([*each])) for cue, each in zip(own, means, strict=True))


def _first_of_each_side(training: TrainingSet) -> list[Picture]:
    sides = (np.flatnonzero(training.positive == side) for side in (True, False))
    return [training.pictures[i] for side in sides for i in side[: constants.COMPONENT_PICTURES]]


def _projections(training: TrainingSet, keys: tuple[str, ...]) -> dict[str, Array]:
    """By cue: width × components. They centre the vectors, and give them a total variance of 1."""
    chosen = _first_of_each_side(training)
    read = [read_cues(p, keys, _sample(superpixels(p).areas, constants.COMPONENT_REGIONS)) for p in chosen]
    projections, leading = {}, slice(-constants.COMPONENTS, None)
    for key in keys:
        vectors = np.concatenate([columns[key] for columns in read])
        variances, axes = np.linalg.eigh(np.cov(vectors.T))
        variances, axes = np.maximum(variances[leading], 1e-8), axes[:, leading]
        projections[key] = (axes / np.sqrt(variances.sum())).astype(np.float32)
        projections[key][-1] -= vectors.mean(axis=0) @ projections[key]
    return projections
