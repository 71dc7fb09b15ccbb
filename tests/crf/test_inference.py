import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from attrstudio.crf.inference import sum_product
from attrstudio.crf.model import UNLABELLED, Potentials
from tests.crf.exact import exact


def field_on(pairs, nodes, classes, rng, spread=1.0, table=True):
    pairs = np.array(pairs, np.int32).reshape(-1, 2)
    half = rng.normal(0, spread / 2, (classes, classes)) * table
    return Potentials(
        rng.normal(0, 2, (nodes, classes)), pairs, rng.normal(0, spread, len(pairs)), half + half.T
    )


def grid(side):
    index = np.arange(side * side).reshape(side, side)
    across = np.c_[index[:, :-1].ravel(), index[:, 1:].ravel()]
    return np.r_[across, np.c_[index[:-1].ravel(), index[1:].ravel()]].astype(np.int32)


@st.composite
def trees(draw):
    nodes, classes = draw(st.integers(1, 7)), draw(st.integers(2, 4))
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    names = rng.permutation(nodes)
    pairs = [(names[node], names[rng.integers(node)]) for node in range(1, nodes)]
    field = field_on(pairs, nodes, classes, rng, 2.0, draw(st.booleans()))
    labels = np.where(
        rng.random(nodes) < draw(st.sampled_from([0, 0.4, 1])), rng.integers(0, classes, nodes), -1
    )
    return field.clamped(labels)


def test_enumeration_matches_the_definition():
    field = field_on([(0, 1), (1, 2), (2, 0)], 3, 2, np.random.default_rng(0))
    weights = {}
    for y in itertools.product(range(2), repeat=3):
        total = sum(field.unary[node, y[node]] for node in range(3))
        for (s, t), coupling in zip(field.pairs, field.coupling, strict=True):
            total += field.table[y[s], y[t]] + coupling * (y[s] == y[t])
        weights[y] = np.exp(total)
    z, beliefs = sum(weights.values()), exact(field)
    assert beliefs.log_z == pytest.approx(np.log(z))
    assert beliefs.marginals[1, 0] == pytest.approx(sum(w for y, w in weights.items() if y[1] == 0) / z)
    assert beliefs.agreement[2] == pytest.approx(sum(w for y, w in weights.items() if y[2] == y[0]) / z)


def test_enumeration_refuses_a_large_graph():
    with pytest.raises(ValueError, match="too many"):
        exact(field_on(grid(6), 36, 2, np.random.default_rng(0)))


@given(trees())
def test_sum_product_is_exact_on_trees(field):
    found, truth = sum_product(field, tolerance=1e-12), exact(field)
    assert found.converged
    assert found.log_z == pytest.approx(truth.log_z, abs=1e-8)
    for name in ("marginals", "agreement", "pair_counts"):
        np.testing.assert_allclose(getattr(found, name), getattr(truth, name), atol=1e-8)


def test_weak_loops_are_nearly_exact():
    field = field_on(grid(3), 9, 3, np.random.default_rng(1), 0.4)
    found, truth = sum_product(field), exact(field)
    assert found.log_z == pytest.approx(truth.log_z, abs=0.01)
    np.testing.assert_allclose(found.marginals, truth.marginals, atol=0.005)


def test_it_says_when_it_has_not_converged_and_resumes_from_the_messages():
    field = field_on(grid(8), 64, 3, np.random.default_rng(2))
    assert not sum_product(field, sweeps=1).converged
    settled = sum_product(field, tolerance=1e-10)
    kept = settled.messages.copy()
    resumed = sum_product(field, settled.messages, sweeps=1)
    assert resumed.converged
    np.testing.assert_allclose(resumed.marginals, settled.marginals, atol=1e-8)
    np.testing.assert_array_equal(settled.messages, kept)


def test_extreme_potentials_keep_constraints_and_stay_finite():
    pairs = np.array([(0, leaf) for leaf in range(1, 121)], np.int32)
    labels = np.r_[UNLABELLED, np.arange(120) % 2]
    field = Potentials(np.full((121, 2), -900.0), pairs, np.full(120, 500.0), np.zeros((2, 2))).clamped(
        labels
    )
    beliefs = sum_product(field)
    assert np.isfinite(beliefs.log_z)
    np.testing.assert_allclose(beliefs.marginals[0], 0.5)
    assert beliefs.marginals[1:].argmax(1).tolist() == labels[1:].tolist()
