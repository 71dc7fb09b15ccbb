"""Which labels to doubt, why, and which pictures can be settled together.

The model's verdict is the starting point. Each decision then counts as a vote on its look-alikes,
which moves the ranking at once, long before learning has caught up.
"""

from dataclasses import dataclass

import numpy as np

from attrstudio.base.arrays import Array
from attrstudio.review.decisions import EXCLUDE, POSITIVE, UNSURE, Decisions, is_error, opposite
from attrstudio.review.judge import Judgement
from attrstudio.review.review_set import ReviewEntry, ReviewSet

PAGE = 30  # pictures that can be checked at a glance
ALIKE = 0.35  # the similarity from which two pictures are look-alikes
SUSPECT = 0.5
_VOTE = 2.0  # the weight of a decision on an identical picture; the model's verdict has 1
_MAX_VOTES = 4.0  # so that many look-alikes never silence the model


@dataclass(frozen=True, eq=False)
class SuspectRanking:
    review_set: ReviewSet
    judgement: Judgement
    suspicion: Array  # per entry: the probability that its label is wrong
    votes: Array  # entries × 2: how many look-alikes were found to lack and to have the attribute

    def of(self, entry: ReviewEntry) -> float:
        return float(self.suspicion[self.review_set.places[entry.digest]])

    def suspects(self) -> list[ReviewEntry]:
        """All entries, the most doubtful first. Of a picture in both folders, one label must be wrong."""
        order = np.argsort(-self.suspicion, kind="stable")
        entries = [self.review_set.entries[place] for place in order]
        return sorted(entries, key=lambda entry: not self.review_set.straddles(entry))

    def look_alikes(self, entry: ReviewEntry, decisions: Decisions) -> list[ReviewEntry]:
        """The entry, and undecided ones of its folder that look like it and probably share its fate."""
        same_fate = (self.suspicion > SUSPECT) == (self.of(entry) > SUSPECT)
        return self._nearest(entry, decisions, same_fate, ALIKE)

    def more_like(self, entry: ReviewEntry, decisions: Decisions) -> list[ReviewEntry]:
        """The entry, and the undecided ones of its folder that look most like it, whatever the model says."""
        return self._nearest(entry, decisions, np.ones(len(self.suspicion), bool), -np.inf)

    def _nearest(
        self, entry: ReviewEntry, decisions: Decisions, allowed: Array, least: float
    ) -> list[ReviewEntry]:
        found, place = self.review_set, self.review_set.places[entry.digest]
        similarity = found.embeddings @ found.embeddings[place]
        places = np.flatnonzero(allowed & (similarity >= least) & (found.positive == found.positive[place]))
        page = [entry]
        for other in (found.entries[near] for near in places[np.argsort(-similarity[places], kind="stable")]):
            if len(page) == PAGE:
                break
            if other.readable and other is not entry and other.digest not in decisions:
                page.append(other)
        return page

    def reason(self, entry: ReviewEntry) -> str:
        """A sentence or two for the annotator."""
        if not entry.readable:
            return entry.problem
        sentences = entry.problem, self._copies(entry), self._verdict(entry), self._neighbours(entry)
        return " ".join(filter(None, sentences))

    def _copies(self, entry: ReviewEntry) -> str:
        versions = self.review_set.versions(entry)
        others = [file for version in versions for file in version.files if file is not entry.files[0]]
        across = [picture for picture, label in others if label != entry.label]
        if across:
            return f"It is also among the {opposite(entry.label)}s, as {across[0].name}."
        if not others:
            return ""
        more = f" and {len(others) - 1} more" if len(others) > 1 else ""
        smaller = "smaller " if entry.pixels < versions[0].pixels else ""
        return f"It is a {smaller}copy of {others[0][0].name}{more}."

    def _verdict(self, entry: ReviewEntry) -> str:
        judged = self.judgement.held_out.get(entry.digest)
        if judged is None:
            return ""
        sees = judged.score > judged.model.threshold
        finding = "finds the attribute" if sees else "finds too little of the attribute"
        link = "and" if sees == (entry.label == POSITIVE) else "but"
        return f"Labelled {entry.label}, {link} the model {finding} (score {judged.score:.2f})."

    def _neighbours(self, entry: ReviewEntry) -> str:
        lacking, having = self.votes[self.review_set.places[entry.digest]].tolist()
        against, agreeing = (lacking, having) if entry.label == POSITIVE else (having, lacking)
        if against <= agreeing:
            return ""
        verdict = "against" if entry.label == POSITIVE else "for"
        return f"You decided {verdict} the attribute on {against} look-alike{'s' * (against > 1)}."


def rank(found: ReviewSet, judgement: Judgement, decisions: Decisions) -> SuspectRanking:
    """The time grows with entries × decisions, so it belongs on a worker thread.

    presence = (the model's probability + the weight of votes for) / (1 + the weight of all votes). A vote
    weighs `_VOTE` · closeness², where closeness rises from 0 at the similarity `ALIKE` to 1 at 1. An
    entry's votes are scaled down to weigh at most `_MAX_VOTES` together.
    """
    model = np.array([judgement.presence.get(e.digest, float(e.label == POSITIVE)) for e in found.entries])
    voters, has = _voters(found, decisions)
    weights, votes = np.zeros((len(model), 2)), np.zeros((len(model), 2), int)
    for start in range(0, len(voters), 256):  # in blocks, which bounds memory
        places, sides = voters[start : start + 256], np.eye(2, dtype=np.float32)[has[start : start + 256]]
        closeness = np.maximum(found.embeddings @ found.embeddings[places].T - ALIKE, 0) / (1 - ALIKE)
        closeness[places, np.arange(len(places))] = 0
        weights += _VOTE * closeness**2 @ sides
        votes += ((closeness > 0.25) @ sides).astype(int)
    weights *= _MAX_VOTES / np.maximum(weights.sum(axis=1, keepdims=True), _MAX_VOTES)
    presence = (model + weights[:, 1]) / (1 + weights.sum(axis=1))
    for versions in found.duplicates.values():  # copies have the attribute or lack it together
        places = [found.places[version.digest] for version in versions]
        presence[places] = presence[places].mean()
    suspicion = np.where(found.positive, 1 - presence, presence)
    suspicion[[not entry.readable for entry in found.entries]] = 1
    return SuspectRanking(found, judgement, suspicion, votes)


def _voters(found: ReviewSet, decisions: Decisions) -> tuple[list[int], list[int]]:
    """The entries whose decision says something about content, and whether each has the attribute."""
    places, has = [], []
    for digest, decision in decisions.items():
        if digest in found.places and decision != UNSURE:
            entry = found.entry(digest)
            # A copy or a faulty file is excluded whatever it shows.
            if not (decision == EXCLUDE and (entry.problem or entry.original in found.duplicates)):
                places.append(found.places[digest])
                has.append(int((entry.label == POSITIVE) != is_error(decision, entry.label)))
    return places, has
