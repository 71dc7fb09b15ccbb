"""How many of the positives lack the attribute, judged from held-out scores."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, ndtr

from attrstudio.base.arrays import Array

_PRIOR_PICTURES = 3  # the weight of the negatives' spread as a guess at the positives'
_RIGHT_SHARES = (2 / 3, 0.97)  # of the positives
_LEVEL = 0.8  # the share of the negatives that count as scoring low
_MOST_MISSED = 0.15  # a model under which more true positives score low cannot tell them from wrong ones
_MOST_WRONG = 0.45  # learning assumes that most positives are right
_FEWEST_NEGATIVES = 10
_TAIL = 0.025  # on either side of the range


@dataclass(frozen=True)
class ScoreMixture:
    """Negatives and wrong positives score as one normal distribution, and right positives as another."""

    low: float
    low_spread: float
    high: float
    high_spread: float

    @classmethod
    def fit(cls, evidence: Array, positive: Array) -> "ScoreMixture":
        """By EM, from each picture's evidence on a log scale."""
        values, negatives = evidence[positive], evidence[~positive]
        low, guess = negatives.mean(), (values.var() + negatives.var()) / 8 + 1e-12  # few can agree by chance
        low_spread = np.sqrt(negatives.var() + guess / len(negatives))
        right = (values >= np.median(values)) * 1.0
        for _ in range(20):
            high, share = right @ values / right.sum(), np.clip(right.mean(), *_RIGHT_SHARES)
            squares = right @ (values - high) ** 2 + _PRIOR_PICTURES * low_spread**2
            spread = np.sqrt(squares / (right.sum() + _PRIOR_PICTURES))
            odds = (((values - low) / low_spread) ** 2 - ((values - high) / spread) ** 2) / 2
            right = expit(odds + np.log(share / (1 - share) * low_spread / spread)) + 1e-9
        return cls(float(low), float(low_spread), float(high), float(spread))


def wrong_share_range(evidence: Array, positive: Array) -> tuple[float, float, float] | None:
    """The low end, best guess and high end of a 95% range; None if the model is too weak to know.

    A positive that scores like a negative is either wrong or missed. Wrong ones score low as often as
    negatives do. How often right ones do is read off the upper tail of the mixture, and is uncertain.
    """
    if (~positive).sum() < _FEWEST_NEGATIVES:
        return None
    mixture, level = ScoreMixture.fit(evidence, positive), np.quantile(evidence[~positive], _LEVEL)
    missed = float(ndtr((level - mixture.high) / mixture.high_spread))
    count, below = int(positive.sum()), int((evidence[positive] <= level).sum())
    shares = np.linspace(0, 1, 201)
    rates = np.linspace(0, min(3 * missed + 0.04, 1), 9)[:, None]
    # Given the number of wrong ones, the count below varies less than a binomial's, by about this much.
    means = count * (shares * _LEVEL + (1 - shares) * rates)
    variances = count * (shares * _LEVEL * (1 - _LEVEL) + (1 - shares) * rates * (1 - rates))
    variances += (count * shares) ** 2 * _LEVEL * (1 - _LEVEL) / (~positive).sum() + 0.1
    ends = [ndtr((below + half - means) / np.sqrt(variances)) for half in (-0.5, 0.5)]
    belief = (ends[1] - ends[0] * (below > 0)).mean(axis=0) + 1e-12
    low, high = shares[np.searchsorted(belief.cumsum() / belief.sum(), (_TAIL, 1 - _TAIL))]
    best = float(np.clip((below / count - missed) / (_LEVEL - min(missed, _MOST_MISSED)), 0, high))
    return None if missed > _MOST_MISSED or best > _MOST_WRONG else (min(float(low), best), best, float(high))
