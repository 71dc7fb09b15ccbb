"""Turn a solution into a model, with the distributions that show what it has learnt."""

import numpy as np

from attrstudio.attributes.refined.additive import ByCue, sigmoid
from attrstudio.attributes.refined.bags import Bags
from attrstudio.attributes.refined.model import RefinedModel
from attrstudio.attributes.refined.objective import Objective, Solution
from attrstudio.base.arrays import Array
from attrstudio.features.cues.registry import cue_of


def build_model(objective: Objective, solution: Solution, spare: ByCue | None = None) -> RefinedModel:
    """`spare` holds the weights of cues that are not active."""
    bags, fitted = objective.bags, objective.effects({**(spare or {}), **solution.weights})
    log_odds, scales = objective.log_odds(solution)
    chances, positive = sigmoid(log_odds), objective.positive[bags.bag_of]
    in_picture = bags.bag_of < len(objective.training.pictures)
    return RefinedModel(
        tuple(bags.columns),
        tuple(solution.weights),
        fitted | {key: axes @ fitted[key] for key, axes in bags.projections.items() if key in fitted},
        solution.bias,
        float(np.median(log_odds[~positive])),
        objective.best_cut(objective.coverage(chances)),
        _distributions(bags, fitted, chances * positive, scales),
        _distributions(bags, fitted, (~positive & in_picture).astype(np.float32), scales),
        {},
        own=bags.own,
    )


def _distributions(bags: Bags, effects: ByCue, weights: Array, scale_weights: Array) -> Array:
    """cues × bins; each row sums to 1."""
    totals = bags.totals(bags.columns, weights, scale_weights)
    rows = [
        cue_of(key).histogram(column, effects.get(key), weights, totals[key])
        for key, column in bags.columns.items()
    ]
    shares = np.array(rows) + 1e-9
    return (shares / shares.sum(axis=1, keepdims=True)).astype(np.float32)
