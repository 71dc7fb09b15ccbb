"""Learn an attribute by either method."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from attrstudio.attributes.attribute import Attribute
from attrstudio.attributes.contract import Report, Snapshot
from attrstudio.attributes.deep import learner as deep
from attrstudio.attributes.deep.words import from_words_alone
from attrstudio.attributes.learners import LEARNERS
from attrstudio.attributes.recordings import in_stretches, with_recordings_joined
from attrstudio.attributes.refined.bags import with_ranges
from attrstudio.attributes.report import (
    build_report,
    report_on_answers,
    report_on_recordings,
    wrong_share_curve,
)
from attrstudio.attributes.settings import LearnSettings
from attrstudio.attributes.shortcuts.search import find_shortcuts, made_alike
from attrstudio.attributes.training import TrainingSet, measured_set
from attrstudio.attributes.unsorted import with_guesses
from attrstudio.attributes.verdicts import deal_folds
from attrstudio.base.arrays import Array
from attrstudio.base.errors import AttrstudioError
from attrstudio.base.executor import LOCAL, Executor
from attrstudio.base.jobs import Observer, Progress, ignore, span
from attrstudio.datasets.labelled import LabelledSet
from attrstudio.features.cues.own import missing_sentence
from attrstudio.features.duplicates import duplicate_groups
from attrstudio.features.networks import weights
from attrstudio.features.working import working
from attrstudio.images.find import Skipped
from attrstudio.images.picture import Picture

_FOLDS = 4
_WORDS_ALONE_NOTE = "It knows the words alone, so its threshold is rough. Add pictures, sorted or not."


def learn(
    labelled: LabelledSet,
    settings: LearnSettings,
    observer: Observer = ignore,
    *,
    name: str = "attribute",
    executor: Executor = LOCAL,
) -> Attribute:
    """If something else than the attribute tells the sides apart, it is learnt again with them made alike."""
    weights.require(settings.networks)
    if missing := [cue.name for cue in settings.cues if cue.function is None]:
        raise AttrstudioError(missing_sentence(missing))
    if labelled.unsorted and not settings.words and not labelled.positives:
        raise AttrstudioError("Unsorted pictures need words that say what to look for.")
    if settings.words and labelled.unsorted:
        labelled, guessed, unreadable = with_guesses(
            labelled, settings.words, span(observer, 0, 0.4), executor
        )
        if guessed:
            learnt = _learn(labelled, settings, span(observer, 0.4, 1), name, executor, guessed)
            return replace(learnt, skipped=(*learnt.skipped, *unreadable))
        observer = span(observer, 0.4, 1)
    if settings.words and not labelled.positives:
        if settings.cues:
            raise AttrstudioError("Your own cues need pictures to be learnt from, not words alone.")
        observer(Progress("Done", 1.0, snapshot=(snapshot := from_words_alone(settings.words))))
        report = Report(0, 0, 0, 0, None, False, None, True, (_WORDS_ALONE_NOTE,))
        return Attribute(name, snapshot.model, (), settings, report, (snapshot,), (), ())
    shortcuts = find_shortcuts(labelled, settings.accept, span(observer, 0, 0.05), executor)
    # The same edits whatever the seed, or it would decide between cue families that nearly tie.
    alike, originals = made_alike(labelled, shortcuts, 0, span(observer, 0.05, 0.06))
    plain = _learn(labelled, settings, span(observer, 0.06, 0.5 if originals else 1), name, executor)
    if not originals:
        return replace(plain, report=replace(plain.report, shortcuts=shortcuts))
    fair = _learn(alike, settings, span(observer, 0.5, 1), name, executor)
    if not fair.report.separates:  # it may then be the attribute
        note = f"With the sets made alike, nothing told them apart (AUC {fair.report.auc:.2f})."
        observer(Progress("Done", 1.0, snapshot=plain.history[-1]))
        return replace(
            plain, report=replace(plain.report, shortcuts=shortcuts, notes=(*plain.report.notes, note))
        )
    report = replace(fair.report, shortcuts=shortcuts, auc_with_shortcuts=plain.report.auc)
    return replace(fair, report=report, trained_on=plain.trained_on, skipped=plain.skipped)


def _learn(
    labelled: LabelledSet,
    settings: LearnSettings,
    observer: Observer,
    name: str,
    executor: Executor,
    guessed: Collection[str] = (),
) -> Attribute:
    history: list[Snapshot] = []

    def record(progress: Progress) -> None:
        if progress.snapshot is not None:
            history.append(progress.snapshot)
        observer(progress)

    start = 0.1 if settings.deep else 0.5  # of learning proper; the networks take most of the time
    quick = partial(
        LEARNERS[settings.method].measure,
        settings.without_networks(),
    )
    training, skipped = measured_set(labelled, settings, quick, executor, span(observer, 0, start))
    training = replace(training, guessed=guessed)
    settings = replace(settings, cues=with_ranges(settings.cues, training, span(observer, start, start)))
    groups = group_numbers(training, None, span(observer, start, start + 0.02))
    if (stretches := in_stretches(training, groups, _FOLDS)) is not None:
        groups = stretches
    # Copies of one picture cannot check each other.
    apart = all(len(set(groups[training.positive == side])) > 1 for side in (True, False))
    groups = groups if apart else np.arange(len(groups))
    folds, learning = deal_folds(training, groups, _FOLDS, settings.seed), span(record, start + 0.02, 1)
    if settings.deep:
        learnt = deep.learn(training, folds, groups, settings, learning, executor)
    else:
        learnt = LEARNERS[settings.method].learn(training, folds, settings, learning)
    digests = tuple(picture.digest for picture in training.subset(training.own).pictures)
    report = report_on_answers(training, learnt) if guessed else build_report(training, learnt, apart)
    if stretches is not None and not guessed:
        report = report_on_recordings(training, learnt)
    if report.wrong_share is not None:
        history[-1] = replace(
            history[-1], curves=(history[-1].curves[0], wrong_share_curve(training, learnt, folds))
        )
    return Attribute(
        name,
        learnt.models[0],
        learnt.models[1:],
        settings,
        report,
        tuple(history),
        digests,
        skipped,
        learnt.resembles,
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
    groups = with_recordings_joined(groups, training.pictures)
    return np.array([groups.get(picture.digest, -1 - row) for row, picture in enumerate(training.pictures)])
