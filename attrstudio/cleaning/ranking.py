"""Which labels to doubt, why, and which pictures can be settled together.

The model's verdict is the starting point. Each decision then counts as a vote on its look-alikes,
which moves the ranking at once, long before learning has caught up.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from attrstudio.base.arrays import Array
from attrstudio.cleaning.decisions import EXCLUDE, POSITIVE, Decisions
from attrstudio.cleaning.judge import Judgement
from attrstudio.cleaning.review_set import ReviewEntry, ReviewSet

PAGE = 30  # pictures that can be checked at a glance
ALIKE = 0.35  # the similarity from which two pictures are look-alikes
SUSPECT = 0.5
_VOTE = 2.0  # the weight of a decision on an identical picture; the model's verdict has 1
_MAX_VOTES = 4.0  # so that many look-alikes never silence the model
# A label weighs so much that another class needs to fit about as well to reach even this probability.
_DOUBT, _JUNK = 0.03, 0.3
_FAULTY = 0.99  # a rule found the fault, and a rule can be wrong


@dataclass(frozen=True, eq=False)
class SuspectRanking:
    review_set: ReviewSet
    judgement: Judgement
    decisions: Decisions  # those that it was made with
    chances: Array  # entries × (classes + 1): the probability of each true class and, last, of none
    votes: Array  # per entry: the column of `chances` that its decision votes for, or −1

    @cached_property
    def suspicion(self) -> Array:
        """Per entry: the probability that its label is wrong."""
        return 1 - self.chances[np.arange(len(self.chances)), self.review_set.given].astype(float)

    @cached_property
    def suggested(self) -> Array:
        """Per entry: the number of the class that it looks like, or the number of classes for junk."""
        found, rivals = self.review_set, self.chances.copy()
        rivals[np.arange(len(rivals)), found.given] = 0
        rivals[rivals[:, -1] < _JUNK, -1] = 0
        best = rivals.max(axis=1)
        doubted = self.suspicion > SUSPECT
        if not found.is_attribute:
            doubted |= (best > _DOUBT) & (best > self.suspicion / 2)  # one rival stands out
        return np.where(
            found.faulty, len(found.classes), np.where(doubted, rivals.argmax(axis=1), found.given)
        )

    @cached_property
    def proposed(self) -> Array:
        """As `suggested`, but a label that is likelier right than wrong stands. One key acts on this."""
        found = self.review_set
        return np.where(found.faulty | (self.suspicion > SUSPECT), self.suggested, found.given)

    def of(self, entry: ReviewEntry) -> float:
        return self.of_label(entry, entry.label)

    def of_label(self, entry: ReviewEntry, label: str) -> float:
        found = self.review_set
        return 1 - float(self.chances[found.places[entry.digest], found.numbers[label]])

    def suggestion(self, entry: ReviewEntry) -> str:
        """The class that it looks like, which may be its own, or to exclude it."""
        return (*self.review_set.classes, EXCLUDE)[self.suggested[self.review_set.places[entry.digest]]]

    def proposal(self, entry: ReviewEntry) -> str:
        return (*self.review_set.classes, EXCLUDE)[self.proposed[self.review_set.places[entry.digest]]]

    def likelihoods(self, entry: ReviewEntry) -> dict[str, float]:
        """The likeliest class first. What they lack to 1 is the probability of no class."""
        chances = self.chances[self.review_set.places[entry.digest], :-1]
        return {self.review_set.classes[n]: float(chances[n]) for n in np.argsort(-chances, kind="stable")}

    def suspects(self) -> list[ReviewEntry]:
        """All entries, the most doubtful first. Of a picture in two classes, one label must be wrong."""
        order = np.lexsort((-self.suspicion, ~self.review_set.straddling))
        return [self.review_set.entries[place] for place in order.tolist()]

    def junk(self) -> list[ReviewEntry]:
        """Faulty files, each fault together, and then what belongs to no class."""
        places = np.flatnonzero(self.proposed == len(self.review_set.classes))
        entries = [self.review_set.entries[p] for p in places[np.argsort(-self.chances[places, -1])].tolist()]
        return sorted(entries, key=lambda e: (e.readable, not e.problem, e.problem.partition(":")[0]))

    def undecided(self, decisions: Decisions | None = None) -> Array:
        """Per entry: whether it is readable and has no decision."""
        found, left = self.review_set, self.review_set.readable.copy()
        made = self.decisions if decisions is None else decisions
        left[[found.places[digest] for digest in made if digest in found.places]] = False
        return left

    def confusion(self, decisions: Decisions | None = None) -> Array:
        """Classes × (classes + 1) counts of undecided pictures, given by proposed; last is junk."""
        count, left = len(self.review_set.classes), self.undecided(decisions)
        cells = (self.review_set.given * (count + 1) + self.proposed)[left]
        return np.bincount(cells, minlength=count * (count + 1)).reshape(count, count + 1)

    def evidence(self, entry: ReviewEntry, count: int = 4) -> dict[str, list[ReviewEntry]]:
        """The nearest believable pictures of its given class and then of the suggested one, but no copies."""
        found, place = self.review_set, self.review_set.places[entry.digest]
        usable = (found.best == np.arange(len(found.best))) & (found.best != found.best[place])
        usable &= np.where(self.votes < 0, self.suggested, self.votes) == found.given
        shown = {}
        for name in dict.fromkeys((entry.label, self.suggestion(entry))):
            if name != EXCLUDE:
                members = usable & (found.given == found.numbers[name]) & entry.readable
                shown[name] = [found.entries[near] for near in self._by_likeness(place, members)[:count]]
        return shown

    def look_alikes(self, entry: ReviewEntry, decisions: Decisions) -> list[ReviewEntry]:
        """The entry, and undecided ones of its folder that look like it and probably share its fate."""
        same_fate = self.proposed == self.proposed[self.review_set.places[entry.digest]]
        return self._page(entry, decisions, same_fate, ALIKE)

    def more_like(self, entry: ReviewEntry, decisions: Decisions) -> list[ReviewEntry]:
        """The entry, and the undecided ones of its folder that look most like it, whatever the model says."""
        return self._page(entry, decisions, np.ones(len(self.chances), bool), -np.inf)

    def _by_likeness(self, place: int, allowed: Array, least: float = -np.inf) -> Array:
        places, embeddings = np.flatnonzero(allowed), self.review_set.embeddings
        # Gathering rows copies them, which only pays for a small part of the set.
        few = 4 * len(places) < len(allowed)
        similarity = (
            embeddings[places] @ embeddings[place] if few else (embeddings @ embeddings[place])[places]
        )
        order = np.argsort(-similarity, kind="stable")
        return places[order[similarity[order] >= least]]

    def _page(
        self, entry: ReviewEntry, decisions: Decisions, allowed: Array, least: float
    ) -> list[ReviewEntry]:
        found, place = self.review_set, self.review_set.places[entry.digest]
        allowed = allowed & self.undecided(decisions) & (found.given == found.given[place])
        allowed[place] = False
        return [
            entry,
            *(found.entries[near] for near in self._by_likeness(place, allowed, least)[: PAGE - 1]),
        ]

    def reason(self, entry: ReviewEntry, *, verdict: bool = True) -> str:
        """A sentence or two for the annotator, with the model's verdict or without it."""
        if not entry.readable:
            return entry.problem
        judged = self._verdict(entry) if verdict else ""
        sentences = entry.problem, self._copies(entry), judged, self._neighbours(entry)
        return " ".join(filter(None, sentences))

    def _copies(self, entry: ReviewEntry) -> str:
        versions = self.review_set.versions(entry)
        others = [file for version in versions for file in version.files if file is not entry.files[0]]
        for picture, label in others:
            if label != entry.label:
                where = f"among the {label}s" if self.review_set.is_attribute else f"filed under {label}"
                return f"It is also {where}, as {picture.name}."
        if not others:
            return ""
        more = f" and {len(others) - 1} more" if len(others) > 1 else ""
        smaller = "smaller " if entry.pixels < versions[0].pixels else ""
        return f"It is a {smaller}copy of {others[0][0].name}{more}."

    def _verdict(self, entry: ReviewEntry) -> str:
        if judged := self.judgement.held_out.get(entry.digest):
            sees = judged.score > judged.model.threshold
            finding = "finds the attribute" if sees else "finds too little of the attribute"
            link = "and" if sees == (entry.label == POSITIVE) else "but"
            return f"Labelled {entry.label}, {link} the model {finding} (score {judged.score:.2f})."
        if entry.digest not in self.judgement.likelihoods:
            return ""
        suggestion = self.suggestion(entry)
        if suggestion == entry.label:
            return f"Filed under {entry.label}, and looks like it."
        link = "looks like" if self.of(entry) > SUSPECT else "but might be"
        like = "none of the classes" if suggestion == EXCLUDE else suggestion
        return f"Filed under {entry.label}, {link} {like}."

    def _neighbours(self, entry: ReviewEntry) -> str:
        found, place = self.review_set, self.review_set.places[entry.digest]
        votes = self.votes[found.neighbours[place][_closeness(found.similarity[place]) > 0.25]]
        counts = np.bincount(votes[votes >= 0], minlength=len(found.classes) + 1)
        if counts[most := counts.argmax()] <= counts[found.given[place]]:
            return ""
        alikes = f"{counts[most]} look-alike{'s' * int(counts[most] > 1)}"
        if found.is_attribute:
            return f"You decided {'against' if entry.label == POSITIVE else 'for'} the attribute on {alikes}."
        if most == len(found.classes):
            return f"You excluded {alikes}."
        return f"You filed {alikes} under {found.classes[most]}."


def rank(found: ReviewSet, judgement: Judgement, decisions: Decisions) -> SuspectRanking:
    """chances = (the model's + the weight of votes for each class) / (1 + the weight of all votes).

    A decision votes on the pictures that have it among their nearest neighbours. It weighs `_VOTE` ·
    closeness², where closeness rises from 0 at the similarity `ALIKE` to 1 at 1. An entry's votes are
    scaled down to weigh at most `_MAX_VOTES` together.
    """
    shape = len(found.entries), len(found.classes) + 1
    chances = np.zeros(shape, np.float32) if judgement.chances is None else judgement.chances.copy()
    unjudged = np.flatnonzero(~chances.any(axis=1))
    junk = np.where(found.readable, _FAULTY * found.unfit, 1)[unjudged]
    chances[unjudged, found.given[unjudged]], chances[unjudged, -1] = 1 - junk, junk
    votes = _votes(found, decisions)
    # No look-alike makes a faulty file sound.
    rows, columns = np.nonzero((votes >= 0)[found.neighbours] & ~found.unfit[:, None])
    weights = _VOTE * _closeness(found.similarity[rows, columns]) ** 2
    weights *= _MAX_VOTES / np.maximum(np.bincount(rows, weights), _MAX_VOTES)[rows]
    np.add.at(chances, (rows, votes[found.neighbours[rows, columns]]), weights)
    chances /= chances.sum(axis=1, keepdims=True)
    # Copies belong to one class together.
    copies = np.flatnonzero((np.bincount(found.best)[found.best] > 1) & ~found.unfit)
    _, group, sizes = np.unique(found.best[copies], return_inverse=True, return_counts=True)
    means = np.zeros((len(sizes), shape[1]), np.float32)
    np.add.at(means, group, chances[copies] / sizes[group, None])
    chances[copies] = means[group]
    return SuspectRanking(found, judgement, decisions, chances, votes)


def _closeness(similarity: Array) -> Array:
    return np.maximum(similarity - ALIKE, 0) / (1 - ALIKE)


def _votes(found: ReviewSet, decisions: Decisions) -> Array:
    votes = np.full(len(found.entries), -1)
    for digest, decision in decisions.items():
        if (place := found.places.get(digest)) is None:
            continue
        entry = found.entries[place]
        if decision in found.numbers:
            votes[place] = found.numbers[decision]
        # A copy or a faulty file is excluded whatever it shows.
        elif decision == EXCLUDE and not entry.problem and entry.original not in found.duplicates:
            votes[place] = 1 - found.given[place] if found.is_attribute else len(found.classes)
    return votes
