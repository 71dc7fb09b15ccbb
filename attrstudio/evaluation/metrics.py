"""How well scores tell positives from negatives, with bootstrap intervals."""

from dataclasses import dataclass

import numpy as np

from attrstudio.base.arrays import Array

RESAMPLES = 1000


@dataclass(frozen=True)
class Estimate:
    """A figure with its 95% interval."""

    value: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.value:.3f} ({self.low:.2f}–{self.high:.2f})"


@dataclass(frozen=True)
class RocCounts:
    """How many positives and negatives lie at or above each distinct score, from none to all."""

    hits: Array
    alarms: Array

    @classmethod
    def of(cls, scores: Array, positive: Array) -> "RocCounts":
        levels = _levels(scores)
        return cls.of_levels(levels[positive], levels[~positive], levels.max() + 1)

    @classmethod
    def of_levels(cls, positives: Array, negatives: Array, count: int) -> "RocCounts":
        return cls(*(np.bincount(side, minlength=count).cumsum() for side in (positives, negatives)))

    def roc(self) -> tuple[Array, Array]:
        """False alarm rates and detection rates."""
        return self.alarms / self.alarms[-1], self.hits / self.hits[-1]

    def precision_recall(self) -> tuple[Array, Array]:
        """Recalls and precisions, as the staircase whose area is the AP."""
        recall = self.hits / self.hits[-1]
        return np.repeat(recall, 2)[1:-1], np.repeat(self._precisions(), 2)

    def auc(self) -> float:
        alarms, hits = self.roc()
        return float(np.trapezoid(hits, alarms))

    def eer(self) -> float:
        """The detection rate where misses equal false alarms, as in the paper: higher is better."""
        alarms, hits = self.roc()
        return float(np.interp(1, hits + alarms, hits))

    def average_precision(self) -> float:
        return float(np.diff(self.hits) @ self._precisions() / self.hits[-1])

    def _precisions(self) -> Array:
        return self.hits[1:] / np.maximum(self.hits + self.alarms, 1)[1:]


def _levels(scores: Array) -> Array:
    """1 for the highest score, 2 for the next, and so on."""
    return np.unique(-scores, return_inverse=True)[1] + 1


def _estimate(value: float, resampled: Array) -> Estimate:
    return Estimate(value, *np.percentile(resampled, (2.5, 97.5)).tolist())


def ranking_estimates(scores: Array, positive: Array) -> tuple[Estimate, ...]:
    """AUC, EER and AP. Each side is resampled apart, so that no resample lacks one."""

    def figures(ranking: RocCounts) -> tuple[float, ...]:
        return ranking.auc(), ranking.eer(), ranking.average_precision()

    random, levels = np.random.default_rng(0), _levels(scores)
    # Sorted, so that the intervals do not depend on the pictures' order.
    positives, negatives = np.sort(levels[positive]), np.sort(levels[~positive])
    resampled = [
        figures(RocCounts.of_levels(_draw(positives, random), _draw(negatives, random), levels.max() + 1))
        for _ in range(RESAMPLES)
    ]
    return tuple(map(_estimate, figures(RocCounts.of(scores, positive)), np.transpose(resampled)))


def mean_estimate(values: Array) -> Estimate:
    random, values = np.random.default_rng(0), np.sort(values)
    return _estimate(float(values.mean()), np.array([_draw(values, random).mean() for _ in range(RESAMPLES)]))


def _draw(values: Array, random: np.random.Generator) -> Array:
    return values[random.integers(len(values), size=len(values))]


@dataclass(frozen=True)
class Verdicts:
    """The yeses and noes at one threshold."""

    hits: int
    misses: int
    false_alarms: int
    rejections: int

    @classmethod
    def of(cls, said_yes: Array, positive: Array) -> "Verdicts":
        rejections, false_alarms, misses, hits = np.bincount(2 * positive + said_yes, minlength=4).tolist()
        return cls(hits, misses, false_alarms, rejections)

    @property
    def recall(self) -> float:
        return self.hits / (self.hits + self.misses)

    @property
    def false_alarm_rate(self) -> float:
        return self.false_alarms / (self.false_alarms + self.rejections)

    @property
    def precision(self) -> float:
        return self.hits / (self.hits + self.false_alarms) if self.hits + self.false_alarms else 1.0

    @property
    def balanced_accuracy(self) -> float:
        return (self.recall + 1 - self.false_alarm_rate) / 2
