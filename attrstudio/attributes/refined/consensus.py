"""How well each positive is borne out by positives that do not look like it.

Wrong labels come in clusters, and a cluster vouches for itself across ordinary folds. So the positives are
clustered by their look, each cluster teaches a model of its own, and a picture is judged by the others'.
"""

from collections.abc import Callable

import numpy as np

from attrstudio.attributes.refined.catalogue import CUES
from attrstudio.attributes.refined.objective import Objective
from attrstudio.attributes.training import TrainingSet
from attrstudio.base.arrays import Array
from attrstudio.features.clusters import k_means

_FEWEST_POSITIVES = 30
_PER_CLUSTER = 8
_CLUSTER_COUNTS = (5, 8, 11)  # one clustering may split the junk badly, so several are averaged
_MOST_PICTURES = 80  # a side, for each model


def _clusters(objective: Objective, positives: Array, count: int, rng: np.random.Generator) -> Array:
    bags = objective.bags
    textures = [key for key in bags.columns if CUES[key].family == "texture"] or list(bags.columns)
    sums = [np.add.reduceat(bags.columns[key], bags.starts[:-1], dtype=np.float32) for key in textures]
    features = (np.column_stack(sums) / np.diff(bags.starts)[:, None])[positives]
    centres = k_means(features, count, rng, restarts=5)
    nearest = ((centres**2).sum(axis=1) - 2 * features @ centres.T).argmin(axis=1)
    return np.unique(nearest, return_inverse=True)[1]


def support(
    objective: Objective,
    training: TrainingSet,
    negatives: Array,
    keys: tuple[str, ...],
    seed: int,
    beat: Callable[[object], None],
) -> Array | None:
    """Each positive's log covered share by the other clusters' models; None if there are too few to tell."""
    positives = np.flatnonzero(training.positive)
    if len(positives) < _FEWEST_POSITIVES:
        return None
    rng, supports = np.random.default_rng(seed), []
    for most in _CLUSTER_COUNTS:
        clusters = _clusters(objective, positives, min(len(positives) // _PER_CLUSTER, most), rng)
        others = clusters != np.arange(clusters.max() + 1)[:, None]
        if len(others) < 2:
            return None
        covered = []
        for outside in others:
            included = np.zeros_like(negatives)
            for side in (positives[~outside], np.flatnonzero(negatives)):
                included[rng.permutation(side)[:_MOST_PICTURES]] = True
            covered.append(
                objective.covered(objective.restricted(included).fit(keys, None, 20, beat))[positives]
            )
        # A cluster of junk teaches a model that finds little elsewhere, so it gets little say.
        reach = np.average(np.sqrt(covered), axis=1, weights=others)
        says = (np.bincount(clusters) * reach**4)[:, None] * others
        supports.append(np.average(np.log(covered), axis=0, weights=says))
    return np.mean(supports, axis=0)
