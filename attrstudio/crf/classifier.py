"""Kernel ridge regression from a superpixel to each class's share, whose outputs are the CRF's node scores.

It has a closed form, so the scores of pictures that were held out cost almost nothing more. The CRF is
trained on those: on scores of pictures that the classifier has seen, its edges would learn to do nothing.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import scipy.linalg

from attrstudio.base.arrays import Array
from attrstudio.base.executor import Threads
from attrstudio.base.jobs import Observer, counted, span
from attrstudio.crf.views import FeatureGroup, squared_distances

FOLDS = 5
LANDMARKS = 2000
_CHUNK = 2000


@dataclass(frozen=True)
class Projection:
    mean: Array
    axes: Array  # values × kept axes


@dataclass(frozen=True)
class Classifier:
    projections: tuple[Projection, ...]  # one per group
    landmarks: Array  # the projected rows that a new row is compared with
    coefficients: Array  # landmarks × classes

    def similarity(self, groups: Sequence[FeatureGroup]) -> Array:
        """rows × landmarks: the kernel's values."""
        return gaussian_kernel(project(groups, self.projections), self.landmarks)

    def predict(self, groups: Sequence[FeatureGroup]) -> Array:
        """rows × classes."""
        return self.similarity(groups) @ self.coefficients


def gaussian_kernel(first: Array, second: Array) -> Array:
    """m × n values of exp(−|a − b|² / 2), for the rows a of an m × d array and b of an n × d one."""
    distances = squared_distances(first, second)
    distances *= -0.5
    return np.exp(distances, out=distances)


def fit_projections(groups: Sequence[FeatureGroup]) -> tuple[Projection, ...]:
    """Principal axes, half whitened, and scaled so that a projected row's mean square length is 1."""
    total = np.linalg.norm([group.weight for group in groups])
    projections = []
    for group in groups:
        values = group.values[:: 1 + len(group.values) // 15_000].astype(np.float32)
        mean = values.mean(0)
        variances, axes = np.linalg.eigh((values - mean).T @ (values - mean) / len(values))
        variances, axes = np.maximum(variances[-group.axes :], 0), axes[:, -group.axes :]
        # The floor keeps axes along which a few rows happen not to vary from being blown up.
        gains = (variances + 1e-3 * variances[-1] + 1e-8) ** -0.25
        gains *= group.weight / total / np.sqrt((variances * gains**2).sum() + 1e-4)
        projections.append(Projection(mean, (axes * gains).astype(np.float32)))
    return tuple(projections)


def project(groups: Sequence[FeatureGroup], projections: Sequence[Projection]) -> Array:
    """rows × the kept axes of all groups."""
    return np.hstack([(g.values - p.mean) @ p.axes for g, p in zip(groups, projections, strict=True)])


def fit_classifier(
    groups: Sequence[FeatureGroup],
    targets: Array,
    importance: Array,
    folds: Array,
    ridge: float,
    rng: np.random.Generator,
    observer: Observer,
) -> tuple[Classifier, Array]:
    """The classifier, and `FOLDS` × landmarks × classes coefficients, each learnt without that fold.

    `targets` is rows × classes; `importance` and `folds` have a value per row. With K the kernel between
    rows and landmarks, L that among the landmarks and W the importance over its mean, the coefficients c
    solve (KᵀWK + ridge · L + 0.001 · I) c = KᵀW · targets.
    """
    from sklearn.model_selection import PredefinedSplit  # slow to load, and applying a model needs none of it

    stage = "Fitting the classifier"
    projections = fit_projections(groups)

    def rows(chosen: Array) -> list[FeatureGroup]:
        return [replace(group, values=group.values[chosen]) for group in groups]

    chosen = rng.choice(len(targets), min(LANDMARKS, len(targets)), False, importance / importance.sum())
    classifier = Classifier(projections, project(rows(chosen), projections), np.zeros(0))
    roots = np.sqrt(importance / importance.mean()).astype(np.float32)[:, None]

    def moments(chunk: Array) -> tuple[int, Array, Array]:
        similarity = classifier.similarity(rows(chunk)) * roots[chunk]
        # In single precision the products' rounding would swamp the ridge.
        wide = similarity.astype(float)
        return folds[chunk[0]], wide.T @ wide, wide.T @ (targets[chunk] * roots[chunk])

    members = [held_out for _, held_out in PredefinedSplit(folds).split()]
    chunks = [each[start : start + _CHUNK] for each in members for start in range(0, len(each), _CHUNK)]
    grams = np.zeros((FOLDS + 1, len(chosen), len(chosen)))  # the last stays 0: it leaves nothing out
    sums = np.zeros((FOLDS + 1, len(chosen), targets.shape[1]))
    for fold, gram, total in counted(
        Threads().map(moments, chunks), len(chunks), stage, span(observer, 0, 0.8)
    ):
        grams[fold] += gram
        sums[fold] += total
    landmarks = classifier.landmarks.astype(float)
    system = grams.sum(0) + ridge * gaussian_kernel(landmarks, landmarks) + 1e-3 * np.eye(len(chosen))

    def solve(fold: int) -> Array:
        cholesky = scipy.linalg.cho_factor(system - grams[fold], overwrite_a=True)
        return scipy.linalg.cho_solve(cholesky, sums.sum(0) - sums[fold]).astype(np.float32)

    solved = list(counted(Threads().map(solve, range(FOLDS + 1)), FOLDS + 1, stage, span(observer, 0.8, 1)))
    return replace(classifier, coefficients=solved[-1]), np.array(solved[:-1])
