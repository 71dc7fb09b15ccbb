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
from attrstudio.crf.views import Block, squared_distances

FOLDS = 5
LANDMARKS = 2000
_CHUNK = 2000


@dataclass(frozen=True)
class Projection:
    mean: Array
    axes: Array  # values × kept axes


@dataclass(frozen=True)
class Classifier:
    projections: tuple[Projection, ...]  # one per block
    landmarks: Array  # the projected rows that a new row is compared with
    coefficients: Array  # landmarks × classes

    def likeness(self, blocks: Sequence[Block]) -> Array:
        """rows × landmarks."""
        return gaussian_kernel(project(blocks, self.projections), self.landmarks)

    def predict(self, blocks: Sequence[Block]) -> Array:
        return self.likeness(blocks) @ self.coefficients


def gaussian_kernel(first: Array, second: Array) -> Array:
    distances = squared_distances(first, second)
    distances *= -0.5
    return np.exp(distances, out=distances)


def fit_projections(blocks: Sequence[Block]) -> tuple[Projection, ...]:
    """Principal axes, half whitened, and scaled so that a projected row's mean square length is 1."""
    total = np.linalg.norm([block.weight for block in blocks])
    projections = []
    for block in blocks:
        values = block.values[:: 1 + len(block.values) // 15_000].astype(np.float32)
        mean = values.mean(0)
        variances, axes = np.linalg.eigh((values - mean).T @ (values - mean) / len(values))
        variances, axes = np.maximum(variances[-block.axes :], 0), axes[:, -block.axes :]
        # The floor keeps axes along which a few rows happen not to vary from being blown up.
        gains = (variances + 1e-3 * variances[-1] + 1e-8) ** -0.25
        gains *= block.weight / total / np.sqrt((variances * gains**2).sum() + 1e-4)
        projections.append(Projection(mean, (axes * gains).astype(np.float32)))
    return tuple(projections)


def project(blocks: Sequence[Block], projections: Sequence[Projection]) -> Array:
    return np.hstack([(b.values - p.mean) @ p.axes for b, p in zip(blocks, projections, strict=True)])


def fit_classifier(
    blocks: Sequence[Block],
    targets: Array,
    importance: Array,
    folds: Array,
    ridge: float,
    rng: np.random.Generator,
    observer: Observer,
) -> tuple[Classifier, Array]:
    """The classifier, and for each fold the coefficients that were learnt without it."""
    stage = "Fitting the classifier"
    projections = fit_projections(blocks)

    def rows(chosen: Array) -> list[Block]:
        return [replace(block, values=block.values[chosen]) for block in blocks]

    chosen = rng.choice(len(targets), min(LANDMARKS, len(targets)), False, importance / importance.sum())
    classifier = Classifier(projections, project(rows(chosen), projections), np.zeros(0))
    roots = np.sqrt(importance / importance.mean()).astype(np.float32)[:, None]

    def moments(chunk: Array) -> tuple[int, Array, Array]:
        likeness = classifier.likeness(rows(chunk)) * roots[chunk]
        # In single precision the products' rounding would swamp the ridge.
        wide = likeness.astype(float)
        return folds[chunk[0]], wide.T @ wide, wide.T @ (targets[chunk] * roots[chunk])

    members = [np.flatnonzero(folds == fold) for fold in range(FOLDS)]
    chunks = [each[start : start + _CHUNK] for each in members for start in range(0, len(each), _CHUNK)]
    grams = np.zeros((FOLDS + 1, len(chosen), len(chosen)))  # the last stays 0: it leaves nothing out
    sums = np.zeros((FOLDS + 1, len(chosen), targets.shape[1]))
    for fold, gram, total in counted(
        Threads().map(moments, chunks), len(chunks), stage, span(observer, 0, 0.8)
    ):
        grams[fold] += gram
        sums[fold] += total
    landmarks = classifier.landmarks.astype(float)
    whole = grams.sum(0) + ridge * gaussian_kernel(landmarks, landmarks) + 1e-3 * np.eye(len(chosen))

    def solve(fold: int) -> Array:
        factor = scipy.linalg.cho_factor(whole - grams[fold], overwrite_a=True)
        return scipy.linalg.cho_solve(factor, sums.sum(0) - sums[fold]).astype(np.float32)

    solved = list(counted(Threads().map(solve, range(FOLDS + 1)), FOLDS + 1, stage, span(observer, 0.8, 1)))
    return replace(classifier, coefficients=solved[-1]), np.array(solved[:-1])
