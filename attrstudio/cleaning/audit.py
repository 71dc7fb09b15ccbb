"""When to stop: the errors found so far, and a random sample of what is left."""

from dataclasses import dataclass
from itertools import accumulate, dropwhile, takewhile

import numpy as np
from scipy.special import betaincinv, expit, logit, softmax

from attrstudio.base.arrays import Array
from attrstudio.cleaning.decisions import UNSURE, Decisions, is_error
from attrstudio.cleaning.ranking import SuspectRanking
from attrstudio.cleaning.review_set import ReviewEntry, ReviewSet

SAMPLE_SIZE = 40  # with no error among them, the rest has under 9% with 95% confidence
_LEVELS = np.arange(-10, 8.1, 0.25)  # log odds to which suspicions are rounded
_SHIFTS, _SLOPES = np.linspace(-4, 4, 33), np.linspace(0.4, 2, 9)
_SHIFT_SPREAD, _SLOPE_SPREAD = 0.8, 0.3
_HIDDEN = (0, 0.0003, 0.001, 0.003, 0.006, 0.012, 0.025, 0.05)  # equally likely
_BLIND, _BLIND_LOG_ODDS = (0.1, 0.2, 0.35, 0.5, 0.7, 0.9), -5  # so rare that only answers can show them
_MOST_TESTS = 100  # answers on suspects say only so much about the pictures further down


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
    low: int  # the 95% interval
    high: int

    @property
    def sentence(self) -> str:
        errors = "error is" if self.expected == 1 else "errors are"
        return f"About {self.expected:,} {errors} left (95% interval: {self.low:,} to {self.high:,})."


def errors_left(ranking: SuspectRanking, decisions: Decisions, sample: tuple[str, ...] = ()) -> ErrorsLeft:
    """The sum of the suspicions, corrected by how the answers so far and the audit's `sample` bore them out.

    A suspicion p stands for the error rate h + (1 − h) · sigmoid(shift + slope · logit p), where h is the
    share of errors that the judge cannot see. Bayes's rule weighs a grid of these three.
    """
    found, left = ranking.review_set, ranking.undecided(decisions)
    levels = np.searchsorted(_LEVELS[1:] - 0.125, logit(ranking.suspicion.clip(1e-6, 1 - 1e-6)))
    shift, slope, hidden = (each.reshape(-1, 1) for each in np.meshgrid(_SHIFTS, _SLOPES, _HIDDEN + _BLIND))
    rates = (hidden + (1 - hidden) * expit(shift + slope * _LEVELS)).clip(1e-9, 1 - 1e-9)
    belief = -(shift**2 / _SHIFT_SPREAD**2 + (slope - 1) ** 2 / _SLOPE_SPREAD**2).ravel() / 2
    belief += _BLIND_LOG_ODDS * np.isin(hidden.ravel(), _BLIND)

    def per_level(chosen: Array) -> Array:
        return np.bincount(levels[chosen], minlength=len(_LEVELS))

    # An attribute's judge has taken in the answers that it knew of, so they are no test of it.
    known = ranking.judgement.decisions if found.is_attribute else {}
    tests = (ranking.votes >= 0) & ~found.faulty
    tests[[found.places[digest] for digest in (*known, *sample) if digest in found.places]] = False
    wrong = ranking.votes != found.given
    fit = np.log(rates) @ per_level(tests & wrong) + np.log1p(-rates) @ per_level(tests & ~wrong)
    belief += fit * min(1, _MOST_TESTS / max(tests.sum(), 1))
    counts = per_level(left)
    means, variances = rates @ counts, (rates * (1 - rates)) @ counts
    if answered := _answered(found, decisions, sample):
        # The sample was drawn from what is left now and what has been decided since.
        later = dropwhile(lambda digest: digest != answered[0].digest, decisions)
        since = [found.places[digest] for digest in later if digest in found.places]
        mended = (wrong & (ranking.votes >= 0))[since].sum()
        share = ((means + mended) / (left.sum() + len(since))).clip(1e-9, 1 - 1e-9)
        audited = _rate(answered, decisions)
        belief += audited.errors * np.log(share) + (audited.seen - audited.errors) * np.log1p(-share)
    random = np.random.default_rng(0)
    cells = np.searchsorted(softmax(belief).cumsum(), np.linspace(0, 1, 4002)[1:-1])
    draws = random.normal(means[cells], np.sqrt(variances[cells])).clip(0, left.sum())
    low, expected, high = np.quantile(draws, (0.025, 0.5, 0.975)).tolist()
    return ErrorsLeft(round(expected), round(low), round(high))
