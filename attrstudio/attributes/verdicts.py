"""From training scores to a threshold, and to whether the two sets differ at all."""

import numpy as np

from attrstudio.base.arrays import Array


def best_threshold(scores: Array, positive: Array) -> float:
    """The cut with the best balanced accuracy, midway between two scores. Wrong labels do not move it."""
    levels, level_of = np.unique(scores, return_inverse=True)
    if len(levels) == 1:
        return float(levels[0])
    votes = np.where(positive, -1 / positive.sum(), 1 / (~positive).sum())
    cut = int(np.cumsum(np.bincount(level_of, votes))[:-1].argmax())
    return float(levels[cut : cut + 2].mean())


def area_under_roc(scores: Array, positive: Array) -> float:
    negatives = np.sort(scores[~positive])
    below = sum(np.searchsorted(negatives, scores[positive], side) for side in ("left", "right"))  # type: ignore[call-overload]
    return float(np.mean(below) / (2 * len(negatives)))


def beats_chance(scores: Array, positive: Array, deviations: float) -> bool:
    """Mann and Whitney's test. A few pictures can never reach many deviations, so near perfect passes too."""
    positives, negatives = positive.sum(), (~positive).sum()
    spread = np.sqrt((positives + negatives + 1) / (12 * positives * negatives))
    return bool(area_under_roc(scores, positive) > min(0.5 + deviations * spread, 0.93))
