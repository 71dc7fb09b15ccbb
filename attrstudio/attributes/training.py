"""The pictures that a learner is given, and what it hands back."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from attrstudio.attributes.background import foreground_masks
from attrstudio.attributes.contract import Model
from attrstudio.attributes.outline import FINE_SIDE
from attrstudio.attributes.settings import LearnSettings
from attrstudio.base.arrays import Array
from attrstudio.base.errors import AttrstudioError
from attrstudio.base.executor import Executor
from attrstudio.base.jobs import Observer, counted
from attrstudio.datasets.labelled import POSITIVE, LabelledSet
from attrstudio.datasets.masks import read_mask
from attrstudio.images.clutter import clutter
from attrstudio.images.decode import fitted
from attrstudio.images.find import Skipped, attempt
from attrstudio.images.overlay import resize_mask
from attrstudio.images.picture import Picture

FEWEST_POSITIVES = 3
_MOST_MASKS = 100
FEW_NEGATIVES = 10  # below this, the generated ones must also stand in for everyday colours


@dataclass(frozen=True)
class TrainingSet:
    pictures: tuple[Picture, ...]
    positive: Array  # per picture: its label
    own: Array  # the user's, not generated
    trusted: Array  # a person has confirmed the label
    masks: Mapping[str, Array] = field(default_factory=dict)  # of some positives, by digest; none is empty
    guessed: Collection[str] = ()  # digests whose label is no person's

    def subset(self, keep: Array) -> "TrainingSet":
        pictures = tuple(picture for picture, kept in zip(self.pictures, keep, strict=True) if kept)
        return TrainingSet(
            pictures, self.positive[keep], self.own[keep], self.trusted[keep], self.masks, self.guessed
        )


@dataclass(frozen=True)
class Learnt:
    models: tuple[Model, ...]  # best first
    scores: Array  # per picture of the training set, by a model that was fitted without it, or NaN
    pasted: int = 0
    notes: tuple[str, ...] = ()
    resembles: tuple[str, ...] = ()


@dataclass(frozen=True)
class Judged:
    models: Sequence[Model]  # one for each fold, which it never saw
    scores: Array  # per picture, by its fold's model
    evidence: Array  # per picture, on a log scale


def generated_negatives(own_negatives: int, settings: LearnSettings) -> tuple[Picture, ...]:
    if not settings.clutter:
        return ()
    return clutter(30) + (clutter(30, coloured=True) if own_negatives < FEW_NEGATIVES else ())


def measured_set(
    labelled: LabelledSet,
    settings: LearnSettings,
    measure: Callable[[Picture], None],
    executor: Executor,
    observer: Observer,
) -> tuple[TrainingSet, tuple[Skipped, ...]]:
    """Measure each distinct picture once, and set aside those that are unreadable or on both sides."""
    labels, skipped = labelled.labels()
    if skipped and not labels:
        raise AttrstudioError(
            "The positive and the negative pictures are the same. Choose two different sets."
        )
    # Sorted by content, so that names and order do not change the model.
    own = sorted(labels, key=lambda picture: picture.digest)
    yes = {picture for picture in own if labels[picture] == POSITIVE}
    generated = generated_negatives(len(own) - len(yes), settings) if own else ()
    pictures = [*own, *(replace(picture, store=own[0].store) for picture in generated)]
    _check_counts(len(yes), len(pictures) - len(yes))
    attempts = executor.map(partial(attempt, measure), pictures)
    failures = list(counted(attempts, len(pictures), "Measuring pictures", observer))
    masks, unusable = _read_masks(
        labelled, [p for p, failure in zip(pictures, failures, strict=True) if p in yes and not failure]
    )
    training = TrainingSet(
        tuple(pictures),
        np.array([picture in yes for picture in pictures]),
        np.arange(len(pictures)) < len(own),
        np.array([picture.digest in labelled.trusted or picture.digest in masks for picture in pictures]),
        masks,
    ).subset(np.array([failure is None for failure in failures]))
    _check_counts(training.positive.sum(), (~training.positive).sum())
    if settings.method != "paper":  # which takes no masks
        sides = (training.subset(training.positive == side).pictures for side in (True, False))
        training = replace(training, masks=foreground_masks(*sides) | masks)
    return training, (*skipped, *filter(None, failures), *unusable)


def _read_masks(
    labelled: LabelledSet, positives: Sequence[Picture]
) -> tuple[dict[str, Array], list[Skipped]]:
    """Small copies of the first masks, and those that cannot be used."""
    masks, skipped = {}, []
    for picture in [each for each in positives if each.digest in labelled.masks][:_MOST_MASKS]:
        file = labelled.masks[picture.digest]
        mask = attempt(partial(read_mask, picture=picture), file)
        if not isinstance(mask, Skipped):
            mask = resize_mask(mask, fitted((mask.shape[1], mask.shape[0]), min(FINE_SIDE, max(mask.shape))))
        if isinstance(mask, Skipped) or not mask.any():
            skipped.append(
                mask if isinstance(mask, Skipped) else Skipped(str(file.path), "the mask marks nothing")
            )
        else:
            masks[picture.digest] = mask
    return masks, skipped


def _check_counts(positives: int, negatives: int) -> None:
    if positives < FEWEST_POSITIVES:
        raise AttrstudioError(
            f"Learning needs at least {FEWEST_POSITIVES} different, readable positive pictures; "
            f"there {'is' if positives == 1 else 'are'} {positives}."
        )
    if negatives < FEWEST_POSITIVES:
        raise AttrstudioError(
            f"Learning needs at least {FEWEST_POSITIVES} negative pictures, or the generated ones."
        )
