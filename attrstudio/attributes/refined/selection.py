"""Which cues of a solution are worth keeping."""

import numpy as np

from attrstudio.attributes.refined import constants
from attrstudio.attributes.refined.additive import contributions_of, sigmoid
from attrstudio.attributes.refined.objective import Objective, OnStep, Solution


def _by_importance(objective: Objective, solution: Solution) -> list[str]:
    """By how far each cue lifts the positives' firing regions above the negatives' near misses."""
    log_odds, scales = objective.log_odds(solution)
    chances, positive = sigmoid(log_odds) + 1e-9, objective.positive[objective.bags.bag_of]
    firing, close = chances * positive, np.sqrt(chances) * ~positive
    towards = firing / firing.sum() - close / close.sum()
    parts = contributions_of(objective.bags.columns, objective.effects(solution.weights), scales)
    return sorted(parts, key=lambda key: -parts[key] @ towards)


def by_gain(objective: Objective, solution: Solution, on_step: OnStep) -> list[str]:
    """A greedy order: next comes whichever of the few most important cues that are left adds most."""
    waiting = _by_importance(objective, solution)
    order: list[str] = []

    def gain_with(key: str) -> float:
        on_step(trial := Solution(0.0, {each: solution.weights[each] for each in (*order, key)}))
        return objective.best_bias(objective.log_odds(trial)[0])[1]

    while waiting:
        order.append(max(waiting[: constants.CUES_TRIED], key=gain_with))
        waiting.remove(order[-1])
    return order


def pruned(objective: Objective, solution: Solution, on_step: OnStep) -> Solution:
    """Drop the least important cues, a few at a time, for as long as the rest make up for them."""
    least = constants.LEAST_KEPT * objective.gain(solution)
    while len(solution.weights) > 1:
        order = _by_importance(objective, solution)
        dropped = order[-max(1, len(order) // constants.PRUNED_ONE_IN) :]
        kept = {key: weights for key, weights in solution.weights.items() if key not in dropped}
        smaller = objective.fit(tuple(kept), objective.rebiased(kept), constants.PRUNING_ITERATIONS, on_step)
        if objective.gain(smaller) < max(
            objective.gain(solution) - constants.CUE_CHARGE * len(dropped), least
        ):
            break
        solution = smaller
    return solution
