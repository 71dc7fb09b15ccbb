"""The likelihood of noisy folder labels, and its maximisation.

A bag's covered share c is the mean probability of its regions. It shows the attribute with probability
c / (c + half), and its label is wrong with a fixed probability whatever it shows.
"""

import copy
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.optimize import Bounds, OptimizeResult, minimize, minimize_scalar

from attrstudio.attributes.refined.additive import Pullback, log_odds_of, sigmoid
from attrstudio.attributes.refined.bags import Bags
from attrstudio.attributes.refined.catalogue import CUES
from attrstudio.attributes.training import TrainingSet
from attrstudio.base.arrays import Array
from attrstudio.features.cues import HUE_STRENGTHS, HUES

# A positive should be well covered, while a little cover already counts against a negative.
_HALF_POSITIVE, _HALF_NEGATIVE = 0.3, 0.03
_WRONG_POSITIVE, _WRONG_NEGATIVE, _WRONG_TRUSTED = 0.25, 0.03, 0.005
_AROUND_PASTED = 0.5  # the weight of a negative's second appearance, as a pasting's host
_PRIOR = 0.01  # precision of the weights, against one picture's log likelihood
_WARM_UP = 6  # iterations
_DEEP_SPREAD = 3.0  # of a deep cue's effect, against a named cue's


@cache
def _smooth_curves(circular: bool) -> Array:
    """256 × few: a Gaussian process's leading eigenfunctions, so that small weights mean a smooth effect."""
    if circular:
        hues, strengths = np.repeat(np.arange(HUES) / HUES, len(HUE_STRENGTHS)), np.tile(HUE_STRENGTHS, HUES)
        apart = np.sin(np.pi * (hues[:, None] - hues)) / np.pi
        covariance = 1.5**2 * np.exp(-((apart / 0.06) ** 2) / 2) * np.outer(strengths, strengths)
    else:
        x = np.linspace(-1, 1, 256)
        covariance = np.outer(x, x) + 0.7**2 * np.exp(-(((x[:, None] - x) / 0.6) ** 2) / 2)
    covariance -= covariance.mean(axis=0) + covariance.mean(axis=1)[:, None] - covariance.mean()
    variances, curves = np.linalg.eigh(covariance)
    count = 16 if circular else 6
    return (curves[:, -count:] * np.sqrt(variances[-count:])).astype(np.float32)


def _basis(key: str, column: Array) -> Array:
    """From a cue's weights to its effect, which is zero on average."""
    if CUES[key].family == "deep":
        return _DEEP_SPREAD * np.eye(column.shape[1], dtype=np.float32)
    curves, counts = _smooth_curves(key == "hue"), np.bincount(column.ravel()[::7], minlength=256)
    return curves - (counts @ curves / counts.sum()).astype(np.float32)


@dataclass(frozen=True)
class Solution:
    bias: float
    weights: dict[str, Array]  # by active cue

    def blended(self, other: "Solution", share: float) -> "Solution":
        """A weighted mean of the log odds of two solutions that have no cue in common."""
        weights = {key: (1 - share) * w for key, w in self.weights.items()}
        weights |= {key: share * w for key, w in other.weights.items()}
        return Solution((1 - share) * self.bias + share * other.bias, weights)


class Objective:
    """Over the bags of the `included` pictures, with the two sides weighing the same."""

    def __init__(self, bags: Bags, training: TrainingSet, included: Array) -> None:
        self.bags, self.positive = bags, training.positive[bags.parents]
        self._is_picture = np.arange(len(bags.parents)) < len(training.pictures)
        self._half = np.where(self.positive, _HALF_POSITIVE, _HALF_NEGATIVE)
        self._wrong = np.where(self.positive, _WRONG_POSITIVE, _WRONG_NEGATIVE)
        self._wrong[training.trusted[bags.parents]] = _WRONG_TRUSTED
        self._sizes = np.diff(bags.starts)
        self._bases = {key: _basis(key, column) for key, column in bags.columns.items()}
        self._weigh(included)

    def restricted(self, included: Array) -> "Objective":
        other = copy.copy(self)
        other._weigh(included)
        return other

    def _weigh(self, included: Array) -> None:
        weights = included[self.bags.parents] * np.where(self._is_picture | self.positive, 1, _AROUND_PASTED)
        sides = self.positive, ~self.positive
        self.count = max(1, min(int(np.count_nonzero(weights[side & self._is_picture])) for side in sides))
        for side in sides:
            weights[side] /= 2 * weights[side].sum() or 1
        self._weights = weights
        self._guessing = min(self.loss(np.full(len(weights), share)) for share in np.geomspace(1e-5, 0.3, 12))

    def effects(self, weights: dict[str, Array]) -> dict[str, Array]:
        return {key: self._bases[key] @ w.astype(np.float32) for key, w in weights.items()}

    def log_odds(self, solution: Solution) -> tuple[Array, Array]:
        """Per region, with its weights over the scales."""
        total, scales = log_odds_of(self.bags.columns, self.effects(solution.weights), self.bags.starts[-1])
        return total + np.float32(solution.bias), scales

    def coverage(self, chances: Array) -> Array:
        return np.add.reduceat(chances, self.bags.starts[:-1]) / self._sizes + 1e-6

    def covered(self, solution: Solution) -> Array:
        return self.coverage(sigmoid(self.log_odds(solution)[0]))

    def loss(self, covered: Array) -> float:
        return float(self._weights @ -np.log(self._likelihoods(covered)))

    def gain(self, solution: Solution, covered: Array | None = None) -> float:
        """The mean log likelihood above that of guessing, less the prior's charge on the weights."""
        loss = self.loss(self.covered(solution) if covered is None else covered)
        return self._guessing - loss - self._penalty(solution)

    def best_bias(self, log_odds: Array) -> tuple[float, float]:
        """The shift that fits these log odds best, and the gain with it."""
        usual = -float(np.quantile(log_odds[::11], 0.9))
        best = minimize_scalar(
            lambda bias: self.loss(self.coverage(sigmoid(log_odds + np.float32(bias)))),
            bounds=(usual - 6, usual + 4),
            options={"xatol": 0.1},
        )
        return float(best.x), self._guessing - float(best.fun)

    def rebiased(self, weights: dict[str, Array]) -> Solution:
        return Solution(self.best_bias(self.log_odds(Solution(0.0, weights))[0])[0], weights)

    def loss_and_gradient(self, solution: Solution) -> tuple[float, Array]:
        """The gradient is by the bias, and then by each cue's weights."""
        log_odds, scales = self.log_odds(solution)
        chances = sigmoid(log_odds)
        covered = self.coverage(chances)
        rises = np.where(self.positive, 1, -1) * (1 - self._wrong) * self._half / (covered + self._half) ** 2
        by_bag = -self._weights * rises / self._likelihoods(covered) / self._sizes
        by_region = np.repeat(by_bag.astype(np.float32), self._sizes) * chances * (1 - chances)
        back = Pullback(by_region, scales)
        parts = [
            back.to(key, self.bags.columns[key]) @ self._bases[key] + _PRIOR / self.count * weights
            for key, weights in solution.weights.items()
        ]
        return self.loss(covered) + self._penalty(solution), np.concatenate([[by_region.sum()], *parts])

    def fit(
        self,
        keys: Sequence[str],
        start: Solution | None,
        iterations: int,
        on_step: Callable[[Solution], object],
    ) -> Solution:
        """L-BFGS, from `start` or from nothing."""
        if start is None:
            # A free bias would at first run off to "absent everywhere", where no gradient is left.
            start = self._descend(keys, Solution(-3.0, {}), _WARM_UP, on_step, lowest_bias=-3.0)
            iterations -= _WARM_UP
        return self._descend(keys, start, iterations, on_step)

    def _descend(
        self,
        keys: Sequence[str],
        start: Solution,
        iterations: int,
        on_step: Callable[[Solution], object],
        lowest_bias: float = -np.inf,
    ) -> Solution:
        parts = [start.weights.get(key, np.zeros(self._bases[key].shape[1])) for key in keys]
        ends = np.cumsum([1, *map(len, parts)])
        compact = self._without_weightless_bags(keys)

        def unpack(x: Array) -> Solution:
            return Solution(float(x[0]), {key: x[ends[i] : ends[i + 1]].copy() for i, key in enumerate(keys)})

        def callback(intermediate_result: OptimizeResult) -> None:
            on_step(unpack(intermediate_result.x))

        result = minimize(
            lambda x: compact.loss_and_gradient(unpack(x)),
            np.concatenate([[start.bias], *parts]),
            jac=True,
            method="L-BFGS-B",
            bounds=Bounds(np.r_[lowest_bias, np.full(ends[-1] - 1, -np.inf)], np.inf),
            callback=callback,
            options={"maxiter": iterations, "ftol": 2e-5},
        )
        return unpack(result.x)

    def _without_weightless_bags(self, keys: Sequence[str]) -> "Objective":
        other, kept = copy.copy(self), self._weights > 0
        if kept.any() and not kept.all():
            other.bags = self.bags.subset(kept, keys)
            other.positive, other._half, other._wrong = (
                self.positive[kept],
                self._half[kept],
                self._wrong[kept],
            )
            other._weights, other._sizes = self._weights[kept], self._sizes[kept]
        return other

    def _likelihoods(self, covered: Array) -> Array:
        agrees = np.where(self.positive, covered, self._half) / (covered + self._half)
        return self._wrong + (1 - self._wrong) * agrees

    def _penalty(self, solution: Solution) -> float:
        return float(_PRIOR / self.count / 2 * sum(w @ w for w in solution.weights.values()))
