"""Turn a solution into a model, with the distributions and patches that show what it has learnt."""

import cv2
import numpy as np

from attrstudio.attributes.refined import constants
from attrstudio.attributes.refined.additive import ByCue, contributions_of, sigmoid
from attrstudio.attributes.refined.bags import Bags
from attrstudio.attributes.refined.model import RefinedModel
from attrstudio.attributes.refined.objective import Objective, Solution
from attrstudio.base.arrays import Array
from attrstudio.features.cues.cue import RegionWeights
from attrstudio.features.cues.registry import cue_of, family_of
from attrstudio.features.superpixels import superpixels
from attrstudio.features.texture import SCALE_STEP
from attrstudio.features.working import working


def build_model(
    objective: Objective, solution: Solution, spare: ByCue | None = None, exemplars: ByCue | None = None
) -> RefinedModel:
    """`spare` holds the weights of cues that are not active."""
    bags, fitted = objective.bags, objective.effects({**(spare or {}), **solution.weights})
    log_odds, scales = objective.log_odds(solution)
    chances, positive = sigmoid(log_odds), objective.positive[bags.bag_of]
    in_picture = bags.bag_of < len(objective.training.pictures)
    if exemplars is None:
        exemplars = _exemplars(objective, {key: fitted[key] for key in solution.weights}, log_odds, scales)
    return RefinedModel(
        tuple(bags.columns),
        tuple(solution.weights),
        fitted | {key: axes @ fitted[key] for key, axes in bags.projections.items() if key in fitted},
        solution.bias,
        float(np.median(log_odds[~positive])),
        objective.best_cut(objective.coverage(chances)),
        _distributions(bags, fitted, RegionWeights(chances * positive, scales)),
        _distributions(bags, fitted, RegionWeights((~positive & in_picture).astype(np.float32), scales)),
        {key: patches for key, patches in exemplars.items() if key in fitted},
    )


def _distributions(bags: Bags, effects: ByCue, weights: RegionWeights) -> Array:
    """cues × bins; each row sums to 1."""
    rows = [cue_of(key).histogram(column, effects.get(key), weights) for key, column in bags.columns.items()]
    shares = np.array(rows) + 1e-9
    return (shares / shares.sum(axis=1, keepdims=True)).astype(np.float32)


def _exemplars(objective: Objective, effects: ByCue, log_odds: Array, scales: Array) -> dict[str, Array]:
    """For the weightiest cues, the positives' regions that fire each most, from different pictures.

    A network's cues come first, since they have nothing but their patches to show.
    """
    bags, positive = objective.bags, objective.positive[objective.bags.bag_of]
    rows = np.flatnonzero(positive & (bags.bag_of < len(objective.training.pictures)))
    rows = rows[log_odds[rows] >= np.quantile(log_odds[rows], constants.FIRING_QUANTILE)]
    parts, exemplars = contributions_of(bags.columns, effects, scales), {}
    rank = {k: (not family_of(k).networks, p[~positive].mean() - p[rows].mean()) for k, p in parts.items()}
    sides = np.full(len(log_odds), constants.PATCH_SIDE)
    if any(cue_of(key).scaled for key in effects):
        sides = constants.FINEST_PATCH_SIDE * SCALE_STEP ** scales.argmax(axis=0)
    for key in sorted(rank, key=rank.__getitem__)[: constants.SWATCHES]:
        ranked = rows[np.argsort(-parts[key][rows], kind="stable")]
        best = ranked[np.sort(np.unique(bags.bag_of[ranked], return_index=True)[1])[: constants.PATCHES]]
        exemplars[key] = np.array([_patch(objective, row, sides[row]) for row in best])
    return exemplars


def _patch(objective: Objective, row: int, side: float) -> Array:
    """The RGB pixels in a square round a region, whose `side` is in working pixels."""
    picture = objective.training.pictures[objective.bags.bag_of[row]]
    rgb, centre = working(picture).rgb, superpixels(picture).centres[objective.bags.regions[row]]
    side, size = int(min(side, *rgb.shape[:2])), (constants.PATCH_SIDE, constants.PATCH_SIDE)
    x, y = np.clip(centre - side / 2, 0, np.array(rgb.shape[1::-1]) - side).astype(int)
    return cv2.resize(rgb[y : y + side, x : x + side], size, interpolation=cv2.INTER_AREA)
