"""Keep as few cues as serve, and find what each of them is worth."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from attrstudio.attributes.refined import constants
from attrstudio.attributes.refined.additive import contributions_of, sigmoid
from attrstudio.attributes.refined.held_out import Folds
from attrstudio.attributes.refined.objective import Objective, OnStep, Solution
from attrstudio.base.arrays import Array


def fewest_cues(folds: Folds, full: Solution) -> tuple[Solution, list[Solution]]:
    """The smallest solution within noise of the best on held-out pictures, and one as small for each fold.

    Every fold drops cues by itself, so a held-out picture has a say in their number but not in their choice.
    """
    objective, on_step = folds.objective, folds.progress.allow_cancel
    solution, by_fold = full, folds.fit(full, constants.FOLD_ITERATIONS, 0.65)
    best, least = objective.losses(folds.covered(by_fold)), constants.LEAST_KEPT * objective.gain(full)
    sizes = [size for size in constants.CUE_COUNTS if size < len(full.weights)]
    for step, size in enumerate(sizes):
        folds.progress.begin("Choosing cues", 0.73 + 0.15 * step / len(sizes))
        fewer = folds.refit(partial(shrunk, size=size), by_fold)
        losses = objective.losses(folds.covered(fewer))
        if size < constants.MOST_CUES and (losses - best).sum() > _noise(objective, losses - best):
            break
        smaller = shrunk(objective, solution, on_step, size)
        if objective.gain(smaller) < least:
            break
        solution, by_fold, best = smaller, fewer, min(best, losses, key=np.sum)
    return solution, by_fold


def _noise(objective: Objective, differences: Array) -> float:
    """The standard error of the pictures' sum."""
    return float(differences[objective.included].std() * objective.included.sum() ** 0.5)


def log_odds_by_cue(objective: Objective, solution: Solution) -> Array:
    """regions × (each cue's contribution, then the log odds)."""
    log_odds, scales = objective.log_odds(solution)
    parts = contributions_of(objective.bags.columns, objective.effects(solution.weights), scales)
    return np.array([*parts.values(), log_odds]).T


def shrunk(objective: Objective, solution: Solution, on_step: OnStep, size: int) -> Solution:
    """Drop, one by one, the cue that the others can best stand in for, and fit the rest again.

    This is least squares on the cues' contributions, in the regions that decide: those of the positives that
    fire, and those of the negatives that come close.
    """
    parts, keys, bags = log_odds_by_cue(objective, solution), list(solution.weights), objective.bags
    chances, positive = sigmoid(parts[:, -1]) + 1e-9, objective.positive[bags.bag_of]
    included = objective.included[bags.parents][bags.bag_of]
    sides = chances * (positive & included), np.sqrt(chances) * (~positive & included)
    weights = sum(side / (side.sum() or 1) for side in sides) + 1e-12
    weights = (weights / np.sum(weights)).astype(np.float32)
    centred = (parts - weights @ parts) * np.sqrt(weights)[:, None]  # np.cov would take five times as long
    spread = centred.T @ centred + 1e-4 * np.eye(len(keys) + 1)
    kept = list(range(len(keys)))
    while True:
        inverse = np.linalg.inv(spread[np.ix_(kept, kept)])
        factors = inverse @ spread[kept, -1]
        if len(kept) <= size:
            break
        kept.pop(int((factors**2 / inverse.diagonal()).argmin()))
    start = {keys[i]: factor * solution.weights[keys[i]] for i, factor in zip(kept, factors, strict=True)}
    return refitted(objective, start, on_step)


def refitted(objective: Objective, weights: dict[str, Array], on_step: OnStep) -> Solution:
    return objective.fit(tuple(weights), objective.rebiased(weights), constants.PRUNING_ITERATIONS, on_step)


def by_gain(objective: Objective, solution: Solution, on_step: OnStep) -> tuple[Solution, dict[str, float]]:
    """Without the cues that gain nothing, and with the others in the order of what is lost without each."""

    def gain_of(keys: set[str]) -> float:
        trial = Solution(0.0, {key: each for key, each in solution.weights.items() if key in keys})
        return objective.best_bias(objective.log_odds(trial)[0])[1]

    while solution.weights:
        whole = gain_of({*solution.weights})
        gains = {key: whole - gain_of(solution.weights.keys() - {key}) for key in solution.weights}
        order = sorted(gains, key=lambda key: -gains[key])
        if gains[order[-1]] >= constants.CUE_CHARGE:
            weights = {key: solution.weights[key] for key in order}
            return Solution(solution.bias, weights), {key: gains[key] for key in order}
        solution = refitted(objective, {key: solution.weights[key] for key in order[:-1]}, on_step)
    return solution, {}


def evidence_shares(folds: Folds, by_fold: Sequence[Solution]) -> dict[str, float]:
    """Each cue's share of how far held-out positives' firing regions lie above the negatives' near misses.

    The folds' solutions must have the same cues.
    """
    objective, bags = folds.objective, folds.objective.bags
    parts = folds.by_region(by_fold, log_odds_by_cue)
    chances, positive = sigmoid(parts[:, -1]) + 1e-9, objective.positive[bags.bag_of]
    judged = objective.judged[bags.bag_of]
    firing, close = chances * (positive & judged), np.sqrt(chances) * (~positive & judged)
    lifts = np.maximum((firing / firing.sum() - close / close.sum()) @ parts[:, :-1], 0)
    return dict(zip(by_fold[0].weights, (lifts / (lifts.sum() or 1)).tolist(), strict=True))
