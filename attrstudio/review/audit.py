"""When to stop: the errors found so far, and a random sample of what is left."""

from dataclasses import dataclass
from itertools import accumulate, takewhile

import numpy as np
from scipy.special import betaincinv

from attrstudio.review.decisions import UNSURE, Decisions, is_error
from attrstudio.review.ranking import SuspectRanking
from attrstudio.review.review_set import ReviewEntry, ReviewSet

SAMPLE_SIZE = 40  # with no error among them, the rest has under 9% with 95% confidence


@dataclass(frozen=True)
class ErrorRate:
    seen: int
    errors: int
    low: float  # the 95% interval of the error rate
    high: float

    @property
    def sentence(self) -> str:
        return (
            f"{self.errors} of {self.seen} random pictures had a wrong label. Of the rest, about "
            f"{self.errors / self.seen:.0%} do (95% interval: {self.low:.0%} to {self.high:.0%})."
        )


def errors_found(found: ReviewSet, decisions: Decisions) -> list[int]:
    """After each decision, how many errors had been found. The search is over when this goes flat."""
    made = ((decision, found.entry(key).label) for key, decision in decisions.items() if key in found.places)
    return list(accumulate((is_error(*pair) for pair in made), initial=0))[1:]


def draw_sample(found: ReviewSet, decisions: Decisions, seed: int) -> tuple[str, ...]:
    """Digests of undecided pictures, in random order."""
    rest = sorted(entry.digest for entry in found.entries if entry.readable and entry.digest not in decisions)
    order = np.random.default_rng([seed, len(decisions)]).permutation(len(rest))
    return tuple(rest[place] for place in order[:SAMPLE_SIZE])


def _answered(found: ReviewSet, decisions: Decisions, sample: tuple[str, ...]) -> list[ReviewEntry]:
    """Only the sample's unbroken start counts: later ones may have been picked out as suspects."""
    keys = takewhile(decisions.__contains__, (key for key in sample if key in found.places))
    return list(map(found.entry, keys))


def _rate(answered: list[ReviewEntry], decisions: Decisions) -> ErrorRate:
    """Clopper and Pearson's interval. An unsure answer raises only its upper end.

    For k errors in n, its ends are the 2.5% point of Beta(k, n − k + 1) and the 97.5% point of Beta(k + 1,
    n − k).
    """
    seen = len(answered)
    errors = sum(is_error(decisions[entry.digest], entry.label) for entry in answered)
    most = errors + sum(decisions[entry.digest] == UNSURE for entry in answered)
    low = betaincinv(errors, seen - errors + 1, 0.025) if errors else 0.0
    high = betaincinv(most + 1, seen - most, 0.975) if most < seen else 1.0
    return ErrorRate(seen, errors, float(low), float(high))


def estimate(found: ReviewSet, decisions: Decisions, sample: tuple[str, ...]) -> ErrorRate | None:
    answered = _answered(found, decisions, sample)
    return _rate(answered, decisions) if answered else None


def by_class(found: ReviewSet, decisions: Decisions, sample: tuple[str, ...]) -> dict[str, ErrorRate]:
    """For each given class that the sample has reached, in the classes' order."""
    answered = _answered(found, decisions, sample)
    members = {name: [entry for entry in answered if entry.label == name] for name in found.classes}
    return {name: _rate(entries, decisions) for name, entries in members.items() if entries}


@dataclass(frozen=True)
class ErrorsLeft:
    """Wrong labels and junk among the undecided pictures."""

    expected: int
    low: int
    high: int

    @property
    def sentence(self) -> str:
        errors = "error is" if self.expected == 1 else "errors are"
        return f"About {self.expected:,} {errors} left (probably {self.low:,} to {self.high:,})."


def errors_left(ranking: SuspectRanking, decisions: Decisions, sample: tuple[str, ...] = ()) -> ErrorsLeft:
    left = ranking.suspicion[ranking.undecided(decisions)].sum()
    return ErrorsLeft(round(left), round(left / 2), round(left * 1.5))
