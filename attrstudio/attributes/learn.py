"""Learn an attribute by either method."""

from collections.abc import Mapping
from functools import partial

import numpy as np
from sklearn.metrics import roc_auc_score

from attrstudio.attributes.attribute import Attribute
from attrstudio.attributes.contract import Report, Snapshot
from attrstudio.attributes.learners import LEARNERS
from attrstudio.attributes.settings import LearnSettings
from attrstudio.attributes.training import Learnt, TrainingSet, measured_set
from attrstudio.attributes.verdicts import beats_chance, deal_folds
from attrstudio.base.arrays import Array
from attrstudio.base.executor import LOCAL, Executor
from attrstudio.base.jobs import Observer, Progress, ignore, span
from attrstudio.datasets.labelled import LabelledSet
from attrstudio.features.duplicates import duplicate_groups
from attrstudio.features.networks import weights
from attrstudio.features.working import working
from attrstudio.images.find import Skipped
from attrstudio.images.picture import Picture

_FOLDS = 4
_DEVIATIONS, _DEVIATIONS_IN_SAMPLE = 2.2, 3.2  # scores of fitted pictures must stand further from chance


def learn(
    labelled: LabelledSet,
    settings: LearnSettings,
    observer: Observer = ignore,
    *,
    name: str = "attribute",
    executor: Executor = LOCAL,
) -> Attribute:
    history: list[Snapshot] = []

    def record(progress: Progress) -> None:
        if progress.snapshot is not None:
            history.append(progress.snapshot)
        observer(progress)

    training, skipped = measured(labelled, settings, executor, span(observer, 0, 0.5))
    groups = group_numbers(training, None, span(observer, 0.5, 0.52))
    # Copies of one picture cannot check each other.
    apart = all(len(set(groups[training.positive == side])) > 1 for side in (True, False))
    folds = deal_folds(training, groups if apart else np.arange(len(groups)), _FOLDS, settings.seed)
    learnt = LEARNERS[settings.method].learn(training, folds, settings, span(record, 0.52, 1))
    digests = tuple(picture.digest for picture in training.subset(training.own).pictures)
    report = _report(training, learnt, apart)
    return Attribute(
        name, learnt.models[0], learnt.models[1:], settings, report, tuple(history), digests, skipped
    )


def generated_pictures(
    labelled: LabelledSet, settings: LearnSettings
) -> tuple[tuple[Picture, ...], tuple[Picture, ...]]:
    """The generated negatives and the pasted positives, to show to the user."""
    training, _ = measured_set(labelled, settings, _decode, LOCAL, ignore)
    pasted = LEARNERS[settings.method].pasted_positives(training, settings)
    return training.subset(~training.own).pictures, pasted


def _decode(picture: Picture) -> None:
    working(picture)


def measured(
    labelled: LabelledSet, settings: LearnSettings, executor: Executor, observer: Observer
) -> tuple[TrainingSet, tuple[Skipped, ...]]:
    weights.require(settings.networks)
    measure = partial(LEARNERS[settings.method].measure, settings)
    return measured_set(labelled, settings, measure, executor, observer)


def group_numbers(
    training: TrainingSet, groups: Mapping[str, int] | None, observer: Observer = ignore
) -> Array:
    """A number per picture, shared within each group; without `groups`, shared by near duplicates."""
    groups = groups or duplicate_groups(training.subset(training.own).pictures, observer)
    return np.array([groups.get(picture.digest, -1 - row) for row, picture in enumerate(training.pictures)])


def _report(training: TrainingSet, learnt: Learnt, held_out: bool) -> Report:
    positive, own = training.positive, training.own
    negatives = int((own & ~positive).sum())
    judged = own if negatives else np.ones_like(own)
    auc = float(roc_auc_score(positive[judged], learnt.scores[judged]))
    separates = beats_chance(auc, positive[judged], _DEVIATIONS if held_out else _DEVIATIONS_IN_SAMPLE)
    notes = []
    if not separates:
        notes.append(
            "Nothing was found that separates the two sets, so do not rely on this model. "
            "Check the folders, or add pictures."
        )
    if not negatives:
        notes.append("There were no negative pictures, so it was learnt against generated ones only.")
    counts = int(positive.sum()), negatives, int((~own).sum()), learnt.pasted
    return Report(*counts, auc, held_out, learnt.wrong_share, separates, (*notes, *learnt.notes))
