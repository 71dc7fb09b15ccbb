"""Whether a picture has the attribute: matched filters, learnt from folder labels alone.

A filter is w = (Σ + λI)⁻¹ (μ₊ − μ₋), where Σ is the covariance of the negatives' cells. Nobody says which
cells show the attribute, so μ₊ starts as the mean of all the positives' cells, and then becomes the mean of
those that the filter likes best: multiple-instance learning. μ₋ is halfway from the negatives' mean to
their own best cells. A picture's evidence is the mean response of its best cells.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from attrstudio.attributes.deep import constants
from attrstudio.attributes.deep.filters import Filter, top_mean
from attrstudio.attributes.deep.layers import Layer
from attrstudio.attributes.folds import training_masks
from attrstudio.base.arrays import Array


@dataclass(frozen=True)
class Pooling:
    title: str
    ridge: float  # λ, as a multiple of the mean variance
    mined: float  # the share of a picture's cells that it learns from
    pooled: float  # the share that it scores by


PEAK, BROAD = Pooling("at its peak", 1, 0.02, 0.01), Pooling("over a broad area", 10, 0.15, 0.1)


@dataclass(frozen=True)
class Background:
    """Of some cells."""

    mean: Array  # channels
    covariance: Array  # channels × channels

    def solver(self, ridge: float) -> Callable[[Array], Array]:
        """Multiplies by (Σ + λI)⁻¹."""
        damped = self.covariance.copy()
        damped.flat[:: len(damped) + 1] += ridge * damped.trace() / len(damped) + 1e-6
        factor = cho_factor(damped.T, overwrite_a=True, check_finite=False)
        return lambda difference: cho_solve(factor, difference, check_finite=False)


@dataclass(frozen=True)
class FittedFilter:
    pooling: Pooling
    filter: Filter  # on all pictures; 0 at the negatives' mean cell, in their standard deviations
    held_out: Array  # per picture: its evidence by the filter that never saw it


def backgrounds(cells: Sequence[Array], included: Array) -> list[Background]:
    """For each row of `included`, sets × pictures, of an even sample of those pictures' cells × channels."""
    kinds, kind_of = np.unique(included.T, axis=0, return_inverse=True)
    sums: list[tuple[Any, ...]] = []
    for kind in np.flatnonzero(kinds.any(axis=1)):
        steps = {
            row: max(1, len(cells[row]) // constants.BACKGROUND_CELLS)
            for row in np.flatnonzero(kind_of == kind).tolist()
        }
        sample = np.concatenate([cells[row][row % step :: step] for row, step in steps.items()])
        sums.append((kinds[kind], sample.T @ sample, sample.sum(axis=0), len(sample)))
    found = []
    for index in range(len(included)):
        products, total, count = (sum(each[part] for each in sums if each[0][index]) for part in (1, 2, 3))
        mean = np.asarray(total / count)
        found.append(Background(mean, products / count - np.outer(mean, mean)))
    return found


def fit_filters(
    layer: Layer,
    cells: Sequence[Array],
    inside: Sequence[Array | None],
    positive: Array,
    folds: Array,
    poolings: Sequence[Pooling],
    allow_cancel: Callable[[], object],
) -> list[FittedFilter]:
    """A filter for each pooling. All folds are fitted at once, so that the cells are read less often.

    Per picture: its `cells`, cells × channels; which of them lie `inside` its mask, if it has one; its label;
    and its fold, numbered from 0.
    """
    included = np.array([*training_masks(folds), np.ones(len(folds), bool)])
    grounds = backgrounds(cells, included & ~positive)
    solvers = [ground.solver(pooling.ridge) for pooling in poolings for ground in grounds]
    sides = included & positive, included & ~positive
    # From here on, a row for each pooling and fold.
    weights = sides[0] / sides[0].sum(1, keepdims=True) - sides[1] / sides[1].sum(1, keepdims=True) / 2
    weights = np.tile(weights.astype(np.float32), (len(poolings), 1))
    means = np.tile([ground.mean for ground in grounds], (len(poolings), 1))
    mined = np.repeat([pooling.mined for pooling in poolings], len(grounds))

    def solved(sums: Array) -> Array:
        return np.array(
            [solve(each) for solve, each in zip(solvers, sums - means / 2, strict=True)], np.float32
        )

    candidates = [each if mask is None else each[mask] for each, mask in zip(cells, inside, strict=True)]
    directions = solved(weights @ np.array([each.mean(axis=0) for each in candidates]))
    for _ in range(constants.MINING_ROUNDS):
        sums = np.zeros_like(means)
        for column, each in enumerate(candidates):
            allow_cancel()
            responses = directions @ each.T
            counts = np.clip(np.round(mined * len(cells[column])).astype(int), 1, len(each))
            best = responses >= np.sort(responses)[np.arange(len(counts)), -counts, None]
            sums += (best * (weights[:, column] / best.sum(axis=1)).astype(np.float32)[:, None]) @ each
        directions = solved(sums)

    fitted = []
    for pooling, by_fold in zip(poolings, np.split(directions, len(poolings)), strict=True):
        filters = [
            Filter(layer.key, w, -float(w @ ground.mean)).scaled(
                max(w @ ground.covariance @ w, 1e-12) ** -0.5
            )
            for w, ground in zip(by_fold, grounds, strict=True)
        ]
        held_out = [
            top_mean(each @ filters[fold].direction, pooling.pooled) + filters[fold].offset
            for each, fold in zip(cells, folds, strict=True)
        ]
        fitted.append(FittedFilter(pooling, filters[-1], np.array(held_out)))
    return fitted
