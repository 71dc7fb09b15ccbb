"""The likelihood of noisy folder labels, and its maximisation.

A bag's covered share c is the mean probability of its regions. It shows the attribute with probability
c / (c + half), and its label is wrong with a fixed probability whatever it shows.
"""

import copy
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import Bounds, minimize, minimize_scalar

from attrstudio.attributes.refined import constants
from attrstudio.attributes.refined.additive import sigmoid
from attrstudio.attributes.refined.bags import Bags
from attrstudio.attributes.refined.bases import Bases
from attrstudio.attributes.training import TrainingSet
from attrstudio.attributes.verdicts import best_threshold
from attrstudio.base.arrays import Array
from attrstudio.features.cues.registry import cue_of


@dataclass(frozen=True)
class Solution:
    bias: float
    weights: dict[str, Array]  # by active cue

    def blended(self, other: "Solution", share: float) -> "Solution":
        """A weighted mean of the log odds of two solutions that have no cue in common."""
        weights = {key: (1 - share) * w for key, w in self.weights.items()}
        weights |= {key: share * w for key, w in other.weights.items()}
        return Solution((1 - share) * self.bias + share * other.bias, weights)


@dataclass(frozen=True)
class Standing:
    """How well a solution fits."""

    gain: float
    false_cover: float  # the mean covered share of the negative pictures


OnStep = Callable[[Standing], object]


class Objective:
    """Over the bags of the `included` pictures, with the two sides weighing the same."""

    def __init__(self, bags: Bags, training: TrainingSet, included: Array) -> None:
        self.bags, self.positive = bags, bags.positive
        self._is_picture = np.arange(len(bags.parents)) < len(training.pictures)
        self._half = np.where(self.positive, constants.HALF_POSITIVE, constants.HALF_NEGATIVE)
        self._wrong = np.where(self.positive, constants.WRONG_POSITIVE, constants.WRONG_NEGATIVE)
        self._wrong[training.trusted[bags.parents]] = constants.WRONG_TRUSTED
        self._half[bags.marked], self._wrong[bags.marked] = constants.HALF_MARKED, constants.WRONG_MARKED
        self.training, self._sizes = training, np.diff(bags.starts)
        rows = bags.starts[len(training.pictures)]  # not the pastings', which vary with the seed
        self._bases = Bases({key: cue_of(key).basis(column[:rows]) for key, column in bags.columns.items()})
        self._is_added, self._added_weight = ~(self._is_picture & included[bags.parents] | bags.marked), 1.0
        self.judged = self._is_picture & included[bags.parents]  # by bag: the pictures included at first
        self._weigh(included)

    def restricted(self, included: Array) -> "Objective":
        other = copy.copy(self)
        other._weigh(included)
        return other

    def with_added_weight(self, weight: float) -> "Objective":
        """The weight, from 0 to 1, of the pastings and of the pictures that were not included at first."""
        other = copy.copy(self)
        other._added_weight = weight
        return other.restricted(self.included)

    def _weigh(self, included: Array) -> None:
        self.included, is_host = included, ~self._is_picture & ~self.positive
        self._votes = included[self.bags.parents] * np.where(self._is_added, self._added_weight, 1.0)
        # However few the user's negatives are, the generated ones together never outweigh them.
        weights = self._votes * np.where(is_host, constants.HOST_WEIGHT, 1)
        marked = self.bags.marked
        per_mask = constants.MASK_WEIGHT / max(len(self.training.masks), 1) ** 0.5
        weights[marked] = self._votes[marked] * per_mask / constants.REGIONS_PER_MASK
        self._votes[marked] = 0  # one region says nothing of how much of a picture is covered
        generated = ~self.training.own[self.bags.parents]
        own, others = weights[~self.positive & ~generated].sum(), weights[generated].sum()
        if 0 < own < others:
            weights[generated] *= own / others
            self._votes[generated] *= own / others
        sides = self.positive, ~self.positive
        self.count = max(1, min(int(np.count_nonzero(weights[side & self._is_picture])) for side in sides))
        for side in sides:
            weights[side] /= 2 * weights[side].sum() or 1
        self._weights = weights
        self._guessing = min(self.loss(np.full(len(weights), share)) for share in np.geomspace(1e-5, 0.3, 12))

    def effects(self, weights: dict[str, Array]) -> dict[str, Array]:
        return self._bases.effects(weights)

    def log_odds(self, solution: Solution) -> tuple[Array, Array]:
        """Per region, with its weights over the scales."""
        effects, scaled = self.effects(solution.weights), self.bags.scaled
        total, scales = scaled.soft_maximum({key: effects.pop(key) for key in scaled.among(effects)})
        for key, effect in effects.items():
            cue_of(key).add(self.bags.columns[key], effect, total)
        return total + np.float32(solution.bias), scales

    def coverage(self, chances: Array) -> Array:
        """From a probability per region to a covered share per bag, which is never 0."""
        return np.add.reduceat(chances, self.bags.starts[:-1]) / self._sizes + 1e-6

    def covered(self, solution: Solution) -> Array:
        return self.coverage(sigmoid(self.log_odds(solution)[0]))

    def best_cut(self, covered: Array) -> float:
        """From each bag's covered share, the share from which a picture counts as having the attribute."""
        kept = self._votes > 0
        threshold = best_threshold(np.log(covered[kept]), self.positive[kept], self._votes[kept])
        return float(np.clip(np.exp(threshold), *constants.CUT_RANGE))

    def standing(self, solution: Solution) -> Standing:
        covered = self.covered(solution)
        return Standing(self.gain(solution, covered), self._false_cover(covered))

    def losses(self, covered: Array) -> Array:
        """What each picture of the training set adds to the loss, with the bags that come from it."""
        return np.bincount(self.bags.parents, self._weights * -np.log(self._likelihoods(covered)))

    def loss(self, covered: Array) -> float:
        return float(self._weights @ -np.log(self._likelihoods(covered)))

    def gain(self, solution: Solution, covered: Array | None = None) -> float:
        """The mean log likelihood above that of guessing, less the prior's charge on the weights."""
        loss = self.loss(self.covered(solution) if covered is None else covered)
        return self._guessing - loss - self._penalty(solution)

    def separation(self, solution: Solution) -> float:
        """The gain if a little cover spoke for a positive as it speaks against a negative.

        The gain itself rewards cover, and so prefers cues that spill over a thing's edge.
        """
        even = copy.copy(self)
        even._half = np.where(self.bags.marked, self._half, constants.HALF_NEGATIVE)
        even._weigh(self.included)
        log_odds = self.log_odds(solution)[0]
        shifted = (self.coverage(sigmoid(log_odds - np.float32(shift))) for shift in constants.STRICTER)
        return max(even.gain(solution, covered) for covered in shifted)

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
        return self._evaluate(solution)[:2]

    def _evaluate(self, solution: Solution) -> tuple[float, Array, Array]:
        """The loss, its gradient, and each bag's covered share."""
        log_odds, scales = self.log_odds(solution)
        chances = sigmoid(log_odds)
        covered = self.coverage(chances)
        rises = np.where(self.positive, 1, -1) * (1 - self._wrong) * self._half / (covered + self._half) ** 2
        by_bag = -self._weights * rises / self._likelihoods(covered) / self._sizes
        by_region = np.repeat(by_bag.astype(np.float32), self._sizes) * chances * (1 - chances)
        by_weights = self._bases.gradients(self.bags.totals(solution.weights, by_region, scales))
        gradient = np.concatenate([[by_region.sum()], *(by_weights[key] for key in solution.weights)])
        gradient = gradient + constants.PRIOR / self.count * np.concatenate([[0], *solution.weights.values()])
        return self.loss(covered) + self._penalty(solution), gradient, covered

    def fit(self, keys: Sequence[str], start: Solution | None, iterations: int, on_step: OnStep) -> Solution:
        """L-BFGS, from `start` or from nothing."""
        if start is None:
            bias = constants.WARM_UP_BIAS
            start = self._descend(keys, Solution(bias, {}), constants.WARM_UP, on_step, bias)
            iterations -= constants.WARM_UP
        return self._descend(keys, start, iterations, on_step, -np.inf)

    def fit_to_reach(self, keys: Sequence[str], gain: float, iterations: int, on_step: OnStep) -> Solution:
        """From nothing, where such a `gain` is known to exist. Far short of it, warm up for longer."""
        solution = self.fit(keys, None, iterations, on_step)
        if self.gain(solution) >= constants.LEAST_KEPT * gain:
            return solution
        bias, iterations = constants.WARM_UP_BIAS, constants.WARM_ITERATIONS
        warm = self._descend(keys, Solution(bias, {}), iterations, on_step, bias)
        return max(solution, self.fit(keys, warm, iterations, on_step), key=self.gain)

    def _descend(
        self, keys: Sequence[str], start: Solution, iterations: int, on_step: OnStep, lowest_bias: float
    ) -> Solution:
        parts = [start.weights.get(key, np.zeros(self._bases.weight_count(key))) for key in keys]
        ends = np.cumsum([1, *map(len, parts)]).tolist()
        compact = self._without_weightless_bags(keys)

        def unpack(x: Array) -> Solution:
            x = x.copy()  # the optimiser goes on to change it
            return Solution(float(x[0]), {key: x[ends[i] : ends[i + 1]] for i, key in enumerate(keys)})

        def evaluate(x: Array) -> tuple[float, Array]:
            loss, gradient, covered = compact._evaluate(unpack(x))
            standings.append(Standing(self._guessing - loss, compact._false_cover(covered)))
            return loss, gradient

        standings: list[Standing] = []
        result = minimize(
            evaluate,
            np.concatenate([[start.bias], *parts]),
            jac=True,
            method="L-BFGS-B",
            bounds=Bounds(np.r_[lowest_bias, np.full(ends[-1] - 1, -np.inf)], np.inf),
            callback=lambda _: on_step(standings[-1]),
            options={"maxiter": iterations, "ftol": constants.TOLERANCE},
        )
        return unpack(result.x)

    def _without_weightless_bags(self, keys: Sequence[str]) -> "Objective":
        other, kept = copy.copy(self), self._weights > 0
        if kept.any() and not kept.all():
            other.bags, other.positive = self.bags.subset(kept, keys), self.positive[kept]
            other._half, other._wrong = self._half[kept], self._wrong[kept]
            other._weights, other._sizes = self._weights[kept], self._sizes[kept]
            other._is_picture = self._is_picture[kept]
        return other

    def _false_cover(self, covered: Array) -> float:
        weights = self._weights * (self._is_picture & ~self.positive)
        return float(weights @ covered / (weights.sum() or 1))

    def _likelihoods(self, covered: Array) -> Array:
        agrees = np.where(self.positive, covered, self._half) / (covered + self._half)
        return self._wrong + (1 - self._wrong) * agrees

    def _penalty(self, solution: Solution) -> float:
        weights = np.concatenate([[0], *solution.weights.values()])
        return float(constants.PRIOR / self.count / 2 * (weights @ weights))
