"""The likelihood of noisy folder labels, and its maximisation."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.optimize import minimize

from attrstudio.attributes.refined.additive import Pullback, log_odds_of, sigmoid
from attrstudio.attributes.refined.bags import Bags
from attrstudio.attributes.refined.catalogue import CUES
from attrstudio.attributes.training import TrainingSet
from attrstudio.base.arrays import Array

from attrstudio.features.cues import HUE_STRENGTHS
class K:
    nhalf=0.03
    half=0.3; steep=1.0; noise=0.25; nnoise=0.03; reg=0.1; length=0.3; curve=0.7; area=0.0; negarea=0.0; deep=3.0; paste=1.0; out=0.5; gen=1.0; iters=40; hue=0.06; hueamp=1.5; col=1.0; tex=1.0; struct=1.0


@cache
def _basis(key: str) -> Array:
    """256 × 8 smooth curves, scaled so that unit normal weights give plausible effects."""
    x = np.linspace(-1, 1, 256)
    apart = np.abs(x[:, None] - x) / 2
    if key == "hue":
        hues, strengths = np.arange(256) // 4 / 64, np.tile(HUE_STRENGTHS, 64)
        covariance = K.hueamp**2 * np.exp(-(np.sin(np.pi * (hues[:, None] - hues)) / np.pi / K.hue) ** 2 / 2) * np.outer(strengths, strengths)
    else:
        covariance = np.outer(x, x) + K.curve**2 * np.exp(-((apart / K.length) ** 2) / 2)
    covariance -= covariance.mean(axis=0) + covariance.mean(axis=1)[:, None] - covariance.mean()
    variances, curves = np.linalg.eigh(covariance)
    size = 16 if key == "hue" else 6
    amp = {"colour": K.col, "texture": K.tex}.get(CUES[key].family, K.struct)
    return (amp * curves[:, -size:] * np.sqrt(np.maximum(variances[-size:], 0))).astype(np.float32)


@dataclass(frozen=True)
class Solution:
    bias: float
    weights: dict[str, Array]  # by active cue
    loss: float = np.inf


class Objective:
    def __init__(self, bags: Bags, training: TrainingSet, included: Array | None = None) -> None:
        self.bags, self._training = bags, training
        self.positive = training.positive[bags.parents]
        is_picture = np.arange(len(bags.parents)) < len(training.pictures)
        weights = np.where(is_picture, np.where(training.own[bags.parents], 1, K.gen), np.where(self.positive, K.paste, K.out))
        if included is not None:
            weights = weights * included[bags.parents]
        self.count = max(1, min((weights * is_picture)[self.positive == s].sum() for s in (True, False)))
        for side in (True, False):
            weights[self.positive == side] /= 2 * weights[self.positive == side].sum() or 1
        self.weights = weights
        self.noise = np.where(training.trusted[bags.parents], 0.005, np.where(self.positive, K.noise, K.nnoise))
        self._sizes = np.diff(bags.starts)
        self._bases = {}
        for key, column in bags.columns.items():
            if CUES[key].family == "deep":
                self._bases[key] = K.deep * np.eye(column.shape[1], dtype=np.float32)
            else:
                shares = np.bincount(column.ravel()[::7], minlength=256).astype(np.float32)
                self._bases[key] = _basis(key) - shares @ _basis(key) / shares.sum()

    def restricted(self, included: Array) -> "Objective":
        return Objective(self.bags, self._training, included)

    def covered(self, solution: Solution) -> Array:
        return self.coverage(sigmoid(self.log_odds(solution)[0]))

    def rebiased(self, weights: dict[str, Array]) -> Solution:
        log_odds = self.log_odds(Solution(0.0, weights))[0]
        biases = -np.quantile(log_odds[::11], 0.9) + np.arange(-6, 3, dtype=np.float32)
        losses = [self.weights @ self.bag_losses(self.coverage(sigmoid(log_odds + bias)))[0] for bias in biases]
        return Solution(float(biases[np.argmin(losses)]), weights)

    def gain(self, solution: Solution) -> float:
        guess = min(self.weights @ self.bag_losses(np.full(len(self.weights), c))[0] for c in np.geomspace(1e-5, 0.3, 8))
        return float(guess - self.evaluate(solution, ())[0])

    def effects(self, weights: dict[str, Array]) -> dict[str, Array]:
        return {key: (self._bases[key] @ w).astype(np.float32) for key, w in weights.items()}

    def log_odds(self, solution: Solution) -> tuple[Array, Array]:
        total, scales = log_odds_of(self.bags.columns, self.effects(solution.weights), self.bags.starts[-1])
        return total + np.float32(solution.bias), scales

    def coverage(self, chances: Array) -> Array:
        return np.add.reduceat(chances, self.bags.starts[:-1]) / self._sizes + 1e-6

    def bag_losses(self, covered: Array) -> tuple[Array, Array]:
        present = 1 / (1 + (np.where(self.positive, K.half, K.nhalf) / covered) ** K.steep)
        agrees = np.where(self.positive, present, 1 - present)
        likelihood = self.noise + (1 - self.noise) * agrees
        slope = np.where(self.positive, -1, 1) * (1 - self.noise) / likelihood * K.steep * present * (1 - present) / covered
        charge = np.where(self.positive, K.area, K.negarea)
        return -np.log(likelihood) + charge * covered, slope + charge

    def evaluate(self, solution: Solution, keys: Sequence[str]) -> tuple[float, float, dict[str, Array]]:
        log_odds, scales = self.log_odds(solution)
        chances = sigmoid(log_odds)
        losses, slopes = self.bag_losses(self.coverage(chances))
        gradient = np.repeat((self.weights * slopes / self._sizes).astype(np.float32), self._sizes) * chances * (1 - chances)
        back = Pullback(gradient, scales)
        prior = K.reg / self.count * 0.1
        gradients = {key: back.to(key, self.bags.columns[key]) @ self._bases[key] + prior * solution.weights.get(key, 0) for key in keys}
        penalty = prior / 2 * sum(w @ w for w in solution.weights.values())
        return float(self.weights @ losses + penalty), float(gradient.sum()), gradients

    def fit(self, keys: Sequence[str], start: Solution | None = None, iterations: int = 0, on_step: Callable[[Solution], None] = lambda s: None) -> Solution:
        start = start or Solution(-2.0, {}, np.inf)
        parts = [start.weights.get(key, np.zeros(self._bases[key].shape[1])) for key in keys]
        cuts = np.cumsum([len(part) for part in parts])[:-1]

        def unpack(x: Array, loss: float = np.inf) -> Solution:
            return Solution(float(x[0]), dict(zip(keys, np.split(x[1:].copy(), cuts), strict=True)), loss)

        def function(x: Array) -> tuple[float, Array]:
            loss, by_bias, gradients = self.evaluate(unpack(x), keys)
            return loss, np.concatenate([[by_bias], *gradients.values()])

        result = minimize(
            function, np.concatenate([[start.bias], *parts]), jac=True, method="L-BFGS-B",
            callback=lambda intermediate_result: on_step(unpack(intermediate_result.x, intermediate_result.fun)),
            options={"maxiter": iterations or K.iters, "ftol": 2e-5},
        )
        return unpack(result.x, result.fun)
