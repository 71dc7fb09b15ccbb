"""Judge each label by models that saw neither its picture nor any that look like it.

Wrong labels come in clusters, and a cluster vouches for itself across ordinary folds. So the positives are
clustered by their look, each cluster teaches a model of its own, and a picture is judged by the others'.
"""

from dataclasses import replace

import numpy as np

from attrstudio.attributes.refined import constants
from attrstudio.attributes.refined.build import build_model
from attrstudio.attributes.refined.held_out import Folds
from attrstudio.attributes.refined.model import score_of
from attrstudio.attributes.refined.objective import Objective, Solution
from attrstudio.attributes.refined.search import FamilySearch, groups_of
from attrstudio.attributes.refined.wording import title_of
from attrstudio.attributes.settings import LearnSettings
from attrstudio.attributes.training import Judged, TrainingSet
from attrstudio.base.arrays import Array
from attrstudio.base.jobs import Observer
from attrstudio.features.clusters import k_means
from attrstudio.features.cues.registry import cue_of


def judge(training: TrainingSet, folds: Array, settings: LearnSettings, observer: Observer) -> Judged:
    training = replace(training, masks={})  # a mask vouches for its label, and teaches nothing here
    search, positive = FamilySearch(training, folds, settings, observer), training.positive
    named = search.best_named()
    search.progress.begin("Comparing look-alikes", 0.62)
    support = _support(search, np.random.default_rng(settings.seed))
    if support is not None:
        included = search.objective.included.copy()
        included[positive] = support >= np.median(support)
        search.objective = search.objective.restricted(included | training.trusted)
    held_out = Folds(search)
    solutions = _by_fold(search, held_out, named)
    covered = held_out.covered(solutions)
    evidence, cut = np.log(covered[: len(folds)]), search.objective.best_cut(covered)
    if support is not None:
        evidence[positive] += constants.SUPPORT_SHARE * (support - evidence[positive])
    models = [replace(build_model(search.objective, each), cut=cut) for each in solutions]
    return Judged(models, score_of(np.exp(evidence), cut), evidence)


def _by_fold(search: FamilySearch, folds: Folds, named: Solution | None) -> list[Solution]:
    """Of the named cues, the deep ones or both. Fitted together, a network leaves the others nothing."""
    parts = [folds.fit(named, constants.ITERATIONS, 0.65)] if named else []
    if search.deep_cues:
        deep = search.try_cues(search.objective, search.deep_cues, None, 0.75)
        parts.append(folds.fit(deep, constants.ITERATIONS, 0.77))
    if named is None or len(parts) == 1:
        return parts[0]
    # In-sample the network beats anything. It knows little of colour, and would blur a colour's mask.
    gains = [search.objective.best_bias(folds.log_odds(part))[1] for part in parts]
    if gains[1] - gains[0] <= (search.charge() if title_of(named.weights) == "colour" else -search.charge()):
        return parts[0]
    return [one.blended(other, constants.DEEP_SHARE_IN_REVIEW) for one, other in zip(*parts, strict=True)]


def _clusters(objective: Objective, positives: Array, count: int, rng: np.random.Generator) -> Array:
    bags = objective.bags
    textures = [key for key in bags.columns if cue_of(key).scaled] or list(bags.columns)
    sums = [np.add.reduceat(bags.columns[key], bags.starts[:-1], dtype=np.float32) for key in textures]
    features = (np.column_stack(sums) / np.diff(bags.starts)[:, None])[positives]
    centres = k_means(features, count, rng, restarts=5)
    nearest = ((centres**2).sum(axis=1) - 2 * features @ centres.T).argmin(axis=1)
    return np.unique(nearest, return_inverse=True)[1]


def _support(search: FamilySearch, rng: np.random.Generator) -> Array | None:
    """Each positive's log covered share by the other clusters' models; None if there are too few to tell."""
    objective, on_step = search.objective, search.progress.allow_cancel
    positive = objective.training.positive
    positives, negatives = np.flatnonzero(positive), np.flatnonzero(objective.included & ~positive)
    if len(positives) < constants.FEWEST_TO_CLUSTER:
        return None
    # With few pictures in a cluster, one group of families carries over to the others best.
    tried = (groups_of(trial.solution.weights) for trial in search.trials)
    keys, supports = next((groups[0] for groups in tried if len(groups) == 1), search.deep_cues), []
    for most in constants.CLUSTER_COUNTS:
        clusters = _clusters(objective, positives, min(len(positives) // constants.PER_CLUSTER, most), rng)
        others = clusters != np.arange(clusters.max() + 1)[:, None]
        if len(others) < 2:
            return None
        covered = []
        for outside in others:
            included = np.zeros_like(positive)
            for side in (positives[~outside], negatives):
                included[rng.permutation(side)[: constants.MOST_PER_SIDE]] = True
            solution = objective.restricted(included).fit(keys, None, constants.CLUSTER_ITERATIONS, on_step)
            covered.append(objective.covered(solution)[positives])
        reach = np.average(np.sqrt(covered), axis=1, weights=others)
        weights = (np.bincount(clusters) * reach**constants.REACH_POWER)[:, None] * others
        supports.append(np.average(np.log(covered), axis=0, weights=weights))
    return np.mean(supports, axis=0)
