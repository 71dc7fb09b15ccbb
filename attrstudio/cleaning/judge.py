"""Ask a model what it makes of each picture, given the decisions so far."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from attrstudio.attributes.out_of_fold import OutOfFoldScore, out_of_fold
from attrstudio.attributes.settings import LearnSettings
from attrstudio.base.arrays import Array
from attrstudio.base.errors import AttrstudioError
from attrstudio.base.executor import LOCAL, Executor
from attrstudio.base.jobs import Observer, ignore
from attrstudio.cleaning.classifier import classify
from attrstudio.cleaning.decisions import EXCLUDE, Decisions
from attrstudio.cleaning.review_set import ReviewSet
from attrstudio.datasets.labelled import NEGATIVE, POSITIVE, LabelledSet
from attrstudio.images.picture import Picture


@dataclass(frozen=True, eq=False)
class Judgement:
    """Unfit pictures are not judged, nor are those that were excluded from an attribute."""

    held_out: Mapping[str, OutOfFoldScore] = field(default_factory=dict)  # by digest; of an attribute only
    likelihoods: Mapping[str, int] = field(default_factory=dict)  # each judged digest's place in the set
    # Entries × (classes + 1): the probability of each true class and, last, of none. Zero if not judged.
    chances: Array | None = None
    decisions: Decisions = field(default_factory=dict)  # those that it knew of


def judge(
    found: ReviewSet,
    decisions: Decisions,
    settings: LearnSettings,
    observer: Observer = ignore,
    executor: Executor = LOCAL,
) -> Judgement:
    """Each picture is judged by a model that saw neither it nor a copy of it. Junk teaches nothing."""
    found.check_distinct()
    labels = {}
    for place, entry in enumerate(found.entries):
        decision = decisions.get(entry.digest)
        if entry.readable and decision in found.numbers:
            labels[place] = decision
        elif not found.unfit[place] and decision != EXCLUDE:
            labels[place] = entry.label
    if found.is_attribute:
        held_out, chances = _attribute(found, labels, decisions, settings, observer, executor)
    else:
        held_out, chances = {}, _classes(found, labels, decisions, observer)
    judged = {found.entries[place].digest: place for place in np.flatnonzero(chances.any(axis=1)).tolist()}
    return Judgement(held_out, judged, chances, dict(decisions))


def _attribute(
    found: ReviewSet,
    labels: Mapping[int, str],
    decisions: Decisions,
    settings: LearnSettings,
    observer: Observer,
    executor: Executor,
) -> tuple[dict[str, OutOfFoldScore], Array]:
    """An attribute may cover a small part of a picture, so the learner of regions judges it."""
    sets: dict[str, list[Picture]] = {POSITIVE: [], NEGATIVE: []}
    for place, label in labels.items():
        sets[label].append(found.entries[place].picture)
    trusted = {digest for digest, decision in decisions.items() if decision in sets}
    groups = {entry.digest: entry.original for entry in found.entries}
    labelled = LabelledSet.binary(sets[POSITIVE], sets[NEGATIVE], trusted=trusted)
    held_out = out_of_fold(labelled, settings, observer, groups=groups, executor=executor)
    chances = np.zeros((len(found.entries), 3), np.float32)
    for digest, judged in held_out.items():
        own = found.numbers[labels[place := found.places[digest]]]
        chances[place, [own, 1 - own]] = 1 - judged.suspicion, judged.suspicion
    return held_out, chances


def _classes(found: ReviewSet, labels: Mapping[int, str], decisions: Decisions, observer: Observer) -> Array:
    """Copies count as one picture, the best of them, which has all their labels."""
    given = np.zeros((len(found.entries), len(found.classes)), np.float32)
    undecided, decided = given.copy(), given.copy()
    for place, entry in enumerate(found.entries):
        best, own = found.best[place], [found.numbers[name] for name in entry.labels]
        if decisions.get(entry.digest) in found.numbers and place in labels:
            decided[best, found.numbers[labels[place]]] = 1
        elif place in labels:
            undecided[best, own] = 1
        if not entry.problem:
            given[best, own] = 1
    targets = np.where(decided.any(axis=1, keepdims=True), decided, undecided)
    if min(np.count_nonzero(each.any(axis=0)) for each in (given, targets)) < 2:
        raise AttrstudioError("Labels can only be judged where at least two classes have usable pictures.")
    given, targets = (each / each.sum(axis=1, keepdims=True).clip(1) for each in (given, targets))
    return classify(found, given, targets, observer)[found.best] * ~found.faulty[:, None]
