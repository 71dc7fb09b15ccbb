"""The true class of each picture of a many-class set, judged by evidence that its own label had no part in.

Several sources each give log odds for every class: a linear probe on each kind of embedding, the labels of
the nearest neighbours, and the classes' names. How much each counts is fitted to the set itself.
"""

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import csr_array
from scipy.special import expit, softmax

from attrstudio.base.arrays import Array
from attrstudio.base.jobs import Observer, counted, ignore
from attrstudio.cleaning.review_set import ReviewSet

_PENALTIES = (1.0, 10.0)  # of the probes, on embeddings of length 1
_VOTERS = 10
_MOST_FITTED = 300_000  # pictures × classes from which the sources' weights are fitted
_BLOCK = 4096
_LOOK_ALIKES = 20  # that the second judge ignores
_SECOND_SHARE = 0.7  # of the verdict, if the second judge predicts the labels as well as the first
# The fit puts disagreement down to ambiguous pictures sooner than to wrong labels, and so finds only about
# half of the errors. These factors, on its weights and its noise, make up for that.
_SHARPENING, _NOISE_FACTOR = 2.0, 1.7
_FAR, _FAR_SLOPE = 3.2, 3.0  # the remoteness at which no class is as likely as some class; log odds a unit


def classify(found: ReviewSet, given: Array, targets: Array, observer: Observer = ignore) -> Array:
    """Entries × (classes + 1): the probability of each true class and, last, of none.

    `given` and `targets` are entries × classes, and hold each label as a share or a row of zeros for none:
    the labels that the set came with, and those to learn from. Every picture is judged as if it still had
    its given label, so that decided pictures show how far the judge can be believed.
    """
    sources = []
    for columns in counted(found.views.values(), len(found.views), "Judging the labels", observer):
        vectors = found.embeddings[:, columns]
        penalties = np.array(_PENALTIES) / len(found.views)
        sources += [_log_odds(each, targets) for each in left_out_ridge(vectors, targets, penalties)]
    teaches = targets.sum(axis=1) > 0
    voters = _neighbours(found, teaches[found.neighbours])
    sources.append(_log_odds(voters @ targets, targets))
    names = []
    if found.words is not None:
        names = [_log_odds(found.words - found.words.mean(axis=1, keepdims=True), targets)]
    chances, gain = _posterior(sources + names, given)
    # Wrong pictures that come as a cluster vouch for each other, so a second judge ignores look-alikes.
    distant = [_log_odds(each, targets) for each in _without_look_alikes(found, targets)]
    second, second_gain = _posterior(distant + names, given)
    chances += _SECOND_SHARE * np.clip(second_gain / max(gain, 1e-6), 0, 1) * (second - chances)
    none = expit(_FAR_SLOPE * (found.remoteness - _FAR))
    return np.column_stack([chances * (1 - none[:, None]), none]).astype(np.float32)


def left_out_ridge(vectors: Array, targets: Array, penalties: Array) -> list[Array]:
    """For each penalty, n × classes: what ridge regression without a row predicts for it.

    That is (ŷ − h y) / (1 − h), where h is the row's leverage. Rows without a target are never fitted to.
    """
    teaches = targets.sum(axis=1, keepdims=True) > 0
    centred = (targets - targets.sum(axis=0) / teaches.sum()) * teaches
    blocks = [slice(start, start + _BLOCK) for start in range(0, len(vectors), _BLOCK)]
    gram = sum((taught := vectors[rows] * teaches[rows]).T @ taught for rows in blocks)
    spreads, axes = np.linalg.eigh(gram)
    inverses = (1 / (spreads[:, None] + penalties)).astype(np.float32)
    moments, predicted = (
        axes.T @ (vectors.T @ centred),
        np.empty((len(penalties), *targets.shape), np.float32),
    )
    for rows in blocks:
        turned = vectors[rows] @ axes
        leverages = turned**2 @ inverses * teaches[rows]
        for index, leverage in enumerate(leverages.T[:, :, None]):
            fitted = turned @ (inverses[:, index, None] * moments)
            predicted[index, rows] = (fitted - leverage * centred[rows]) / (1 - leverage)
    return list(predicted)


def _without_look_alikes(found: ReviewSet, targets: Array) -> list[Array]:
    """For each view, entries × classes: the mean similarity to a class, less the nearest ones."""
    counts, places = targets.sum(axis=0), np.arange(len(targets))
    most = min(_LOOK_ALIKES, int(np.median(counts[counts > 0]) / 3))
    near = np.column_stack([places, found.neighbours[:, :most]])
    real = np.column_stack([np.ones(len(near), bool), np.isfinite(found.similarity[:, :most])])
    pattern = near.ravel(), np.arange(len(near) + 1) * near.shape[1]
    left = (counts - csr_array((real.ravel(), *pattern)) @ targets).clip(1)
    means = []
    for columns in found.views.values():
        vectors = found.embeddings[:, columns]
        similarity = (
            np.column_stack([np.einsum("nd,nd->n", vectors, vectors[each]) for each in near.T]) * real
        )
        means.append(
            (vectors @ (vectors.T @ targets) - csr_array((similarity.ravel(), *pattern)) @ targets) / left
        )
    return means


def _neighbours(found: ReviewSet, allowed: Array) -> csr_array:
    """Entries × entries: averages over the nearest neighbours that are `allowed` and no copies."""
    allowed = allowed & np.isfinite(found.similarity) & (found.best[found.neighbours] != found.best[:, None])
    allowed &= allowed.cumsum(axis=1) <= _VOTERS
    rows, columns = np.nonzero(allowed)
    weights = (1 / allowed.sum(axis=1)[rows]).astype(np.float32)
    return csr_array((weights, (rows, found.neighbours[rows, columns])), shape=(len(allowed),) * 2)


def _log_odds(scores: Array, targets: Array) -> Array:
    """Scores (n × classes) as the log ratio of two normal densities: a class's members', and the others'.

    A column whose members score no higher than the others, such as a meaningless name's, becomes zero.
    """
    others = targets.sum(axis=1, keepdims=True) - targets
    counts = targets.sum(axis=0)
    inside, outside = ((scores * w).sum(axis=0) / w.sum(axis=0).clip(1e-6) for w in (targets, others))
    spreads = [(w * (scores - mean) ** 2).sum(axis=0) for w, mean in ((targets, inside), (others, outside))]
    variance = (spreads[0] / counts.clip(1) + spreads[1] / others.sum(axis=0).clip(1)) / 2
    variance = (variance + variance.mean()) / 2 + 1e-8
    # A class of one or two pictures would only be describing those.
    lead = (inside - outside).clip(0) * (counts - 1).clip(0) / (counts + 1)
    return lead / variance * (scores - outside - lead / 2)


def _posterior(sources: list[Array], targets: Array) -> tuple[Array, float]:
    """n × classes, and how many nats a label is predicted better than by the classes' sizes alone.

    p(true class) = softmax(log size + Σ weight · source). The label is the true class or, with the
    probability `noise`, drawn by the classes' sizes. Weights and noise maximise the labels' likelihood.
    """
    sizes = (targets.sum(axis=0) + 1e-3) / targets.sum()
    rows = np.random.default_rng(0).permutation(np.flatnonzero(targets.any(axis=1)))
    rows = rows[: max(_MOST_FITTED // len(sizes), 1000)]
    sample, labels = np.array([each[rows] for each in sources]), targets[rows]
    by_size = labels @ sizes

    def loss(values: Array) -> tuple[float, Array]:
        weights, noise = values[:-1].astype(np.float32), float(values[-1])
        looks = softmax(np.log(sizes) + np.tensordot(weights, sample, 1), axis=1)
        own = (looks * labels).sum(axis=1)
        likelihood = (1 - noise) * own + noise * by_size
        pull = ((1 - noise) / likelihood)[:, None] * looks * (labels - own[:, None])
        slopes = np.tensordot(sample, pull.astype(np.float32), 2) - weights
        # Weak priors, which matter in a small set: weights near zero, and one label in ten drawn at random.
        prior = np.log(noise) + 9 * np.log1p(-noise) - weights @ weights / 2
        noise_slope = ((by_size - own) / likelihood).sum() + 1 / noise - 9 / (1 - noise)
        return -(np.log(likelihood).sum() + prior) / len(rows), -np.r_[slopes, noise_slope] / len(rows)

    start, bounds = [1 / len(sources)] * len(sources) + [0.1], [(0, 10)] * len(sources) + [(0.002, 0.6)]
    best = minimize(loss, start, jac=True, bounds=bounds, options={"maxiter": 60})
    weights, noise = (_SHARPENING * best.x[:-1]).tolist(), min(_NOISE_FACTOR * float(best.x[-1]), 0.6)
    looks = softmax(np.log(sizes) + sum(w * each for w, each in zip(weights, sources, strict=True)), axis=1)
    chances = looks * ((1 - noise) * targets + noise * (targets @ sizes)[:, None].clip(1e-6))
    return chances / chances.sum(axis=1, keepdims=True), float(-best.fun - np.log(by_size).mean())
