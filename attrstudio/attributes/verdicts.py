"""From training scores to a threshold, and to whether the two sets differ at all."""

import numpy as np

from attrstudio.attributes.training import TrainingSet
from attrstudio.base.arrays import Array


def best_threshold(scores: Array, positive: Array, weights: Array | int = 1) -> float:
    """The cut with the best balanced accuracy, midway between two scores. Wrong labels do not move it."""
    levels, level_of = np.unique(scores, return_inverse=True)
    if len(levels) == 1:
        return float(levels[0])
    votes = weights * np.where(positive, -1 / (weights * positive).sum(), 1 / (weights * ~positive).sum())
    cut = int(np.cumsum(np.bincount(level_of, votes))[:-1].argmax())
    return float(levels[cut : cut + 2].mean())


def beats_chance(auc: float, positive: Array, deviations: float) -> bool:
    """Mann and Whitney's test. A few pictures can never reach many deviations, so near perfect passes too."""
    positives, negatives = positive.sum(), (~positive).sum()
    spread = np.sqrt((positives + negatives + 1) / (12 * positives * negatives))
    return bool(auc > min(0.5 + deviations * spread, 0.93))


def wrong_share(scores: Array, positive: Array) -> float:
    """The share of positives that lack the attribute.

    Those score like negatives, so they lie below the negatives' upper percentiles as often as negatives do,
    while hardly any true positive does.
    """
    below = scores <= np.quantile(scores[~positive], np.linspace(0.7, 0.9, 9))[:, None]
    return float(min(below[:, positive].mean() / below[:, ~positive].mean(), 1))


def deal_folds(training: TrainingSet, groups: Array, count: int, seed: int) -> Array:
    """Each picture's fold. Every kind of picture is dealt evenly, and a group stays together."""
    kinds = training.positive + 2 * ~training.own
    count = min(count, training.positive.sum())
    sizes, fold_of = np.zeros((4, count)), {}
    shuffled = np.random.default_rng(seed).permutation(len(groups))
    for index in shuffled[np.argsort(~training.positive[shuffled], kind="stable")]:
        if groups[index] not in fold_of:
            fold_of[groups[index]] = sizes[kinds[index]].argmin()
        sizes[kinds[index], fold_of[groups[index]]] += 1
    return np.array([fold_of[group] for group in groups])
