from dataclasses import replace
from functools import partial

import numpy as np
import pytest

from attrstudio.base.jobs import Cancelled
from attrstudio.crf.inference import sum_product
from attrstudio.crf.model import UNLABELLED, Graph, Weights, potentials
from attrstudio.crf.training import Example, Likelihood, fit
from tests.crf.exact import exact, labellings

CHAIN = np.array([(0, 1), (2, 1), (2, 3), (3, 4)], np.int32)
LOOPS = np.array([(0, 1), (2, 1), (2, 3), (3, 4), (4, 0), (1, 3)], np.int32)
TIGHT = partial(sum_product, tolerance=1e-12)


def graph_on(pairs, rng, classes=3):
    edges = np.c_[np.ones(len(pairs)), rng.normal(size=len(pairs))]
    return Graph(rng.normal(size=(5, classes, 1)), rng.normal(size=(5, 1)), pairs, edges)


def sampled(weights, count, hidden=0.0):
    rng, examples = np.random.default_rng(0), []
    for _ in range(count):
        graph = graph_on(CHAIN, rng, 2)
        states, log_weights = labellings(potentials(graph, weights))
        labels = states[np.argmax(log_weights + rng.gumbel(size=len(states)))]
        examples.append(Example(graph, np.where(rng.random(5) < hidden, UNLABELLED, labels)))
    return examples


TRUTH = Weights(np.array([1.2]), np.array([[0.5, -0.5]]), np.array([0.8, -0.6]), np.zeros(0))
ZERO = TRUTH.with_vector(np.zeros(5))


@pytest.mark.parametrize(("pairs", "solver"), [(CHAIN, TIGHT), (LOOPS, TIGHT), (LOOPS, exact)])
def test_the_gradient_matches_finite_differences(pairs, solver):
    rng = np.random.default_rng(3)
    prior = Weights(np.ones(1), np.zeros((1, 3)), np.zeros(2), np.zeros(6))
    examples = [Example(graph_on(pairs, rng), rng.integers(low, 3, 5)) for low in (0, -1, -1)]
    likelihood = Likelihood(examples, prior, 0.7, solver)
    at = rng.normal(0, 0.5, 12)
    slopes = [
        (likelihood.at(at + nudge)[0].objective - likelihood.at(at - nudge)[0].objective) / 2e-5
        for nudge in np.eye(12) * 1e-5
    ]
    np.testing.assert_allclose(likelihood.at(at)[1], slopes, atol=1e-6)


def test_unlabelled_nodes_are_summed_out():
    graph = graph_on(CHAIN, np.random.default_rng(4), 2)
    states, log_weights = labellings(potentials(graph, TRUTH))
    chance = np.exp(log_weights)[(states[:, 0] == 1) & (states[:, 3] == 0)].sum() / np.exp(log_weights).sum()
    step, _ = Likelihood([Example(graph, np.array([1, -1, -1, 0, -1]))], TRUTH, 1.0).at(TRUTH.vector())
    assert 2 * step.objective == pytest.approx(np.log(chance))


@pytest.mark.parametrize("hidden", [0.0, 0.25])
def test_known_parameters_are_recovered_from_samples(hidden):
    steps = fit(sampled(TRUTH, 400, hidden), ZERO, strength=0.1, tolerance=1e-6)
    np.testing.assert_allclose(steps[-1].weights.vector(), TRUTH.vector(), atol=0.2)
    np.testing.assert_allclose(steps[-1].expected, steps[-1].empirical, atol=2e-3)
    assert np.all(np.diff([step.objective for step in steps]) >= 0)


def test_without_labels_the_prior_stays():
    steps = fit(sampled(TRUTH, 3, hidden=1.0), TRUTH)
    np.testing.assert_array_equal(steps[-1].weights.vector(), TRUTH.vector())


def test_it_reports_its_steps_and_can_be_cancelled():
    seen = []

    def observer(progress):
        seen.append(progress)
        if progress.snapshot and len(progress.snapshot) == 3:
            raise Cancelled

    with pytest.raises(Cancelled):
        fit(sampled(TRUTH, 10), ZERO, observer)
    assert [len(progress.snapshot) for progress in seen if progress.snapshot] == [1, 2, 3]
    assert seen[-1].snapshot[0].inference_calls == 10
    assert np.all(np.diff([progress.fraction for progress in seen]) >= 0)


def test_the_objective_never_falls_even_where_inference_jumps():
    def jumpy(field, messages):
        beliefs = exact(field)
        free = np.isfinite(field.unary).all()
        return replace(beliefs, log_z=beliefs.log_z + 3 * (free and abs(field.coupling).max() > 0.8))

    steps = fit(sampled(TRUTH, 20), ZERO, solver=jumpy)
    assert len(steps) > 1 and np.all(np.diff([step.objective for step in steps]) >= 0)
