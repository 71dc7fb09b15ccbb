"""Maximise the regularised log conditional likelihood with L-BFGS.

    objective = (Σ log P(y | x) − ½ Σᵢ strengthᵢ · (θᵢ − priorᵢ)²) / labelled nodes
    ∂ log P(y | x) / ∂θ = f(x, y) − E[f(x, Y) | x]

The second is the lecture's gradient: the empirical minus the expected features. Unlabelled nodes are summed
out, so "empirical" is itself an expectation, with the labelled nodes held fixed.
"""

from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import minimize

from attrstudio.base.arrays import Array
from attrstudio.base.executor import Threads
from attrstudio.base.jobs import Observer, Progress, ignore
from attrstudio.crf.inference import sum_product
from attrstudio.crf.model import (
    UNLABELLED,
    Beliefs,
    Graph,
    Potentials,
    Weights,
    expected_features,
    potentials,
)

Solver = Callable[[Potentials, Array | None], Beliefs]


@dataclass(frozen=True)
class Example:
    graph: Graph
    labels: Array  # each node's class, or UNLABELLED


@dataclass(frozen=True)
class Step:
    """The state after one step. All but the weights are per labelled node."""

    weights: Weights
    objective: float
    gradient_norm: float
    empirical: Array  # in the order of `weights.vector()`
    expected: Array
    inference_calls: int  # so far
    unconverged: int  # pictures whose messages had not settled at this step


class Likelihood:
    """The objective. It keeps each picture's last messages, which makes the next inference quick."""

    def __init__(
        self,
        examples: Sequence[Example],
        prior: Weights,
        strength: float | Array,
        solver: Solver = sum_product,
    ) -> None:
        self._examples = [example for example in examples if (example.labels != UNLABELLED).any()]
        self._prior, self._strength, self._solver = prior, strength, solver
        self._labelled = labelled_nodes(examples)
        self._messages: list[tuple[Array | None, Array | None]] = [(None, None)] * len(self._examples)
        self._latest = list(self._messages)
        self._calls = 0

    def keep_messages(self) -> None:
        """Start from the last evaluation's messages from now on.

        With strong edges the messages have several fixed points. If they were kept from steps that the
        line search rejects, the objective would depend on the path taken, and the search would fail.
        """
        self._messages = list(self._latest)

    def at(self, vector: Array, tick: Callable[[], None] = lambda: None) -> tuple[Step, Array]:
        """The state and the gradient. `tick` is called after every picture."""
        weights = self._prior.with_vector(vector)
        total, unconverged = 0.0, 0
        empirical, expected = np.zeros((2, len(vector)))
        results = Threads().map(lambda index: self._infer(index, weights), range(len(self._examples)))
        with closing(results):  # type: ignore[type-var]
            for log_likelihood, held, free, converged in results:
                total, unconverged = total + log_likelihood, unconverged + (not converged)
                empirical += held
                expected += free
                tick()
        # Holding a fully labelled picture leaves nothing to infer, so that call is not counted.
        self._calls += sum(1 + bool((example.labels == UNLABELLED).any()) for example in self._examples)
        offset = vector - self._prior.vector()
        objective = (total - (self._strength * offset) @ offset / 2) / self._labelled
        gradient = (empirical - expected - self._strength * offset) / self._labelled
        norm = float(np.linalg.norm(gradient))
        empirical, expected = empirical / self._labelled, expected / self._labelled
        return Step(weights, float(objective), norm, empirical, expected, self._calls, unconverged), gradient

    def _infer(self, index: int, weights: Weights) -> tuple[float, Array, Array, bool]:
        graph, labels = self._examples[index].graph, self._examples[index].labels
        field = potentials(graph, weights)
        held = self._solver(field.clamped(labels), self._messages[index][0])
        free = self._solver(field, self._messages[index][1])
        self._latest[index] = _compact(held.messages), _compact(free.messages)
        return (
            held.log_z - free.log_z,
            expected_features(graph, held, weights),
            expected_features(graph, free, weights),
            held.converged and free.converged,
        )


def _compact(messages: Array | None) -> Array | None:
    """Single precision, since every picture's messages are kept."""
    return None if messages is None else messages.astype(np.float32)


def _mean_squares(examples: Sequence[Example], weights: Weights) -> Array:
    """Each feature's sum of squares per node, which is roughly the objective's curvature along its weight."""
    total = np.zeros(len(weights.vector()))
    for example in examples:
        graph = example.graph
        beliefs = sum_product(potentials(graph, weights).clamped(example.labels), sweeps=1)
        squared = replace(graph, scores=graph.scores**2, nodes=graph.nodes**2, edges=graph.edges**2)
        total += expected_features(squared, beliefs, weights)
    return total / max(1, sum(len(example.labels) for example in examples))


def restraint(examples: Sequence[Example], prior: Weights, share: float) -> Weights:
    """A prior's strength for each weight, as a share of the likelihood's own curvature.

    Superpixels err together, object by object, and loopy inference is overconfident under strong edges:
    left free, the edges drown the evidence. So this pull grows with the labels, where a fixed one would fade.
    """
    return prior.with_vector(share * labelled_nodes(examples) * _mean_squares(examples, prior))


def labelled_nodes(examples: Sequence[Example]) -> int:
    return max(1, sum(int((example.labels != UNLABELLED).sum()) for example in examples))


def fit(
    examples: Sequence[Example],
    prior: Weights,
    observer: Observer = ignore,
    *,
    strength: float | Array = 1.0,
    steps: int = 40,
    tolerance: float = 1e-4,
    solver: Solver = sum_product,
    stage: str = "Learning the weights",
) -> tuple[Step, ...]:
    """Every step from the prior to the learnt weights. The steps so far are each `Progress.snapshot`.

    The weights are drawn toward `prior` by a Gaussian of precision `strength`, so that a few labels
    change them only a little.
    """
    likelihood = Likelihood(examples, prior, strength, solver)
    start = prior.vector()
    # L-BFGS needs far fewer steps when all weights are about equally sensitive.
    scales = 0.2 / np.sqrt(_mean_squares(examples, prior) + strength / labelled_nodes(examples) + 1e-9)
    history: list[Step] = []
    tried: list[Step] = []

    def report(snapshot: tuple[Step, ...] | None = None) -> None:
        observer(Progress(stage, min(1.0, len(history) / (steps + 1)), snapshot=snapshot))

    def accept(_: Array | None = None) -> None:
        if history and tried[-1].objective < history[-1].objective:
            raise StopIteration  # the line search met a jump between fixed points, and gave up
        likelihood.keep_messages()
        history.append(tried[-1])
        report(tuple(history))

    def loss(scaled: Array) -> tuple[float, Array]:
        step, gradient = likelihood.at(start + scaled * scales, report)
        tried.append(step)
        if not history:
            accept()
        return -step.objective, -gradient * scales

    options = {
        "maxiter": steps,
        "maxfun": 2 * steps,
        "maxls": 8,
        "maxcor": 30,
        "ftol": tolerance,
        "gtol": 1e-9,
    }
    minimize(loss, np.zeros(len(start)), jac=True, method="L-BFGS-B", callback=accept, options=options)
    history[-1] = replace(history[-1], inference_calls=tried[-1].inference_calls)
    observer(Progress(stage, 1.0, snapshot=tuple(history)))
    return tuple(history)
