"""How well scores tell positives from negatives, with bootstrap intervals.

scikit-learn takes a second to load, so it is imported where it is used.
"""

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
class Curves:
    """Each has a point for every distinct score, from the highest to the lowest."""

    scores: Array  # one per picture
    positive: Array  # bool, likewise

    def roc(self) -> tuple[Array, Array]:
        """False alarm rates and detection rates, from (0, 0) to (1, 1)."""
        from sklearn.metrics import roc_curve

        return roc_curve(self.positive, self.scores, drop_intermediate=False)[:2]

    def precision_recall(self) -> tuple[Array, Array]:
        """Recalls and precisions, as the staircase whose area is the AP."""
        from sklearn.metrics import precision_recall_curve

        precision, recall, _ = precision_recall_curve(self.positive, self.scores)
        return np.repeat(recall[::-1], 2)[1:-1], np.repeat(precision[-2::-1], 2)


def equal_error_rate(false_alarms: Array, detections: Array) -> float:
    """The detection rate where a ROC's misses equal its false alarms, as in the paper: higher is better."""
    return float(np.interp(1, detections + false_alarms, detections))


def _estimate(value: float, resampled: Array) -> Estimate:
    return Estimate(float(value), *np.percentile(resampled, (2.5, 97.5)).tolist())


def ranking_estimates(scores: Array, positive: Array) -> tuple[Estimate, ...]:
    """AUC, EER and AP. Each side is resampled apart, so that no resample lacks one."""
    from sklearn.metrics import average_precision_score, roc_auc_score

    eer = equal_error_rate(*Curves(scores, positive).roc())
    figures = roc_auc_score(positive, scores), eer, average_precision_score(positive, scores)
    random, ranks = np.random.default_rng(0), np.unique(-scores, return_inverse=True)[1] + 1
    # Sorted, so that the intervals do not depend on the pictures' order.
    sides = np.sort(ranks[positive]), np.sort(ranks[~positive])
    resampled = [_figures_of_ranks(*(_draw(side, random) for side in sides)) for _ in range(RESAMPLES)]
    return tuple(map(_estimate, figures, np.transpose(resampled)))


def _figures_of_ranks(*sides: Array) -> tuple[float, ...]:
    """AUC, EER and AP from the positives' ranks and the negatives', where 1 is the highest score.

    For the bootstrap alone: scikit-learn's checks of its input would make that over twenty times as slow.
    """
    hits, alarms = (np.bincount(side, minlength=max(map(np.max, sides)) + 1).cumsum() for side in sides)
    roc, precisions = (alarms / alarms[-1], hits / hits[-1]), hits / np.maximum(hits + alarms, 1)
    return np.trapezoid(*roc[::-1]), equal_error_rate(*roc), np.diff(hits) @ precisions[1:] / hits[-1]


def auc_of_ranks(positives: Array, negatives: Array) -> float:
    """From each side's ranks, where 1 is the highest score. A tie counts half."""
    hits = np.bincount(positives, minlength=negatives.max() + 1)
    return float((hits.cumsum() - hits / 2)[negatives].mean() / len(positives))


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
