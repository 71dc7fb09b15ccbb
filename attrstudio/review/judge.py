"""Ask the learner what it makes of each picture, given the decisions so far."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from attrstudio.attributes.out_of_fold import OutOfFoldScore, out_of_fold
from attrstudio.attributes.settings import LearnSettings
from attrstudio.base.executor import LOCAL, Executor
from attrstudio.base.jobs import Observer, ignore
from attrstudio.datasets.labelled import LabelledSet
from attrstudio.images.picture import Picture
from attrstudio.review.decisions import EXCLUDE, LABELS, NEGATIVE, POSITIVE, Decisions
from attrstudio.review.review_set import ReviewSet


@dataclass(frozen=True, eq=False)
class Judgement:
    """By digest. Pictures that were excluded or are unreadable are absent."""

    held_out: Mapping[str, OutOfFoldScore] = field(default_factory=dict)
    presence: Mapping[str, float] = field(default_factory=dict)  # the probability of having the attribute


def judge(
    found: ReviewSet,
    decisions: Decisions,
    settings: LearnSettings,
    observer: Observer = ignore,
    executor: Executor = LOCAL,
) -> Judgement:
    """Each picture is judged by a model that saw neither it nor a copy of it."""
    found.check_distinct()
    sets: dict[str, list[Picture]] = {POSITIVE: [], NEGATIVE: []}
    trusted = {digest for digest, decision in decisions.items() if decision in LABELS}
    for entry in found.entries:
        if entry.readable and decisions.get(entry.digest) != EXCLUDE:
            sets[decisions[entry.digest] if entry.digest in trusted else entry.label].append(entry.picture)
    groups = {entry.digest: entry.original for entry in found.entries}
    labelled = LabelledSet.binary(sets[POSITIVE], sets[NEGATIVE], trusted=trusted)
    held_out = out_of_fold(labelled, settings, observer, groups=groups, executor=executor)
    positives = {picture.digest for picture in sets[POSITIVE]}
    presence = {
        digest: 1 - judged.suspicion if digest in positives else judged.suspicion
        for digest, judged in held_out.items()
    }
    return Judgement(held_out, presence)
