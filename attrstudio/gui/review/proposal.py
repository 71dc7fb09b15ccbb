"""What the keys will do to the pictures in view. It is fixed when they appear, whatever is learnt later."""

from collections.abc import Sequence
from typing import NamedTuple

from attrstudio.cleaning.decisions import EXCLUDE, FLIP, KEEP, UNSURE, opposite
from attrstudio.cleaning.ranking import SuspectRanking
from attrstudio.cleaning.review_set import ReviewEntry


class Proposal(NamedTuple):
    ranking: SuspectRanking
    entries: Sequence[ReviewEntry]
    moves: dict[str, str]  # by digest, the decision that flipping makes; empty if flipping means nothing
    action: str | None  # the one that Enter takes

    @property
    def labels(self) -> set[str]:
        return {label for entry in self.entries for label in entry.labels}


def is_judged(ranking: SuspectRanking, entry: ReviewEntry) -> bool:
    return entry.digest in ranking.judgement.likelihoods


def kept_on_page(entry: ReviewEntry) -> str:
    """The decision that keeps it. A page does not ask which of a file's two classes is meant."""
    return entry.label if len(entry.labels) == 1 else UNSURE


def for_picture(ranking: SuspectRanking, entry: ReviewEntry) -> Proposal:
    """Flipping moves it to the likeliest other class, or to the other one that its file lies in."""
    found, suggestion = ranking.review_set, ranking.suggestion(entry)
    likeliest = ranking.likelihoods(entry) if is_judged(ranking, entry) else ()
    candidates = suggestion, *sorted(entry.labels), *likeliest, *found.classes[:2] * found.is_attribute
    other = next((name for name in candidates if name not in (entry.label, EXCLUDE)), None)
    action: str | None = {entry.label: KEEP, EXCLUDE: EXCLUDE}.get(ranking.proposal(entry), FLIP)
    if action == KEEP and not is_judged(ranking, entry):
        action = None  # nothing speaks for its label
    return Proposal(ranking, [entry], {entry.digest: other} if other else {}, action)


def for_page(ranking: SuspectRanking, entries: Sequence[ReviewEntry]) -> Proposal:
    suggested = {entry.digest: ranking.proposal(entry) for entry in entries}
    doubted = sum(suggested[entry.digest] != entry.label for entry in entries)
    action = FLIP if 2 * doubted > len(entries) else KEEP
    if set(suggested.values()) == {EXCLUDE}:
        action = EXCLUDE
    if ranking.review_set.is_attribute:
        return Proposal(ranking, entries, {entry.digest: opposite(entry.label) for entry in entries}, action)
    return Proposal(ranking, entries, suggested if action == FLIP else {}, action)
