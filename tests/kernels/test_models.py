"""The two learners' inner loops, and belief propagation."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist
from scipy.special import logsumexp, softmax

from attrstudio.features.texture import SCALES
from tests.kernels.lookup import compiled

SEEDS = st.integers(0, 9999)


def test_effects_are_looked_up_and_gradients_binned():
    rng = np.random.default_rng(0)
    values, weights = rng.integers(0, 256, 2001, np.uint8), rng.random(2001, np.float32)
    table, total = rng.random(256, np.float32), weights.copy()
    compiled("_add_table")(total, values, table)
    assert_allclose(total, weights + table[values])
    assert_allclose(compiled("_byte_totals")(values, weights), np.bincount(values, weights, 256), rtol=1e-5)


def test_the_affinity_mean_is_a_truncated_gaussian_average():
    rng = np.random.default_rng(0)
    points, areas, values = rng.random((50, 7), np.float32) * 4, rng.random(50, np.float32), rng.random(50)
    distances = cdist(points, points, "sqeuclidean")
    weights = np.exp(-distances / 2) * (distances < 16) * areas
    assert_allclose(
        compiled("_affinity_mean")(points, areas, values), weights @ values / weights.sum(1), 1e-5
    )


@given(SEEDS)
def test_the_best_appearance_is_the_best_of_all_tried_in_turn(seed):
    rng = np.random.default_rng(seed)
    starts, wanted = np.array([0, 30, 60, 90]), np.array([True, False, True])
    picture_of = np.arange(90) // 30
    members = (rng.integers(0, 8, (90, 2)) + 8 * picture_of[:, None]).astype(np.int32)
    appearances = np.column_stack(divmod(np.sort(rng.integers(0, 4, (3, 30))).ravel(), 2)).astype(np.uint8)
    areas, claims = rng.random(24, np.float32), rng.random((90, 2), np.float32) * np.float32(0.7)
    values = np.maximum(rng.normal(0.5, 1, 90), 0).astype(np.float32)
    holds = members[:, :, None] == np.arange(24)  # elements × sides × segments

    def explained(picture, appearance):
        used = (picture_of == picture) & (appearances == appearance).all(1) & (values > 0)
        claimed = (holds * claims[..., None])[used].sum((0, 1))
        offers = holds.any(1) * (values * used)[:, None]
        return areas @ (claimed.clip(max=1) * offers.max(0)), np.where(claimed >= 0.5, offers.argmax(0), -1)

    best = [max((explained(p, a) for a in np.ndindex(2, 2)), key=lambda each: each[0]) for p in (0, 2)]
    totals, owners = compiled("_best_appearance")(areas, members, claims, appearances, starts, values, wanted)
    assert totals == pytest.approx([best[0][0], 0, best[1][0]], rel=1e-4)
    assert owners.tolist() == np.maximum(best[0][1], best[1][1]).tolist()


def test_messages_are_sorted_by_their_sender():
    pairs = np.random.default_rng(0).integers(0, 12, (15, 2), np.int32)
    starts, order = compiled("_outgoing")(pairs, 13)
    assert order.tolist() == np.argsort(pairs.ravel(), kind="stable").tolist()
    assert starts.tolist() == [(pairs < node).sum() for node in range(14)]


@given(SEEDS, st.booleans())
def test_beliefs_on_a_tree_equal_a_sum_over_all_labellings(seed, with_table):
    rng = np.random.default_rng(seed)
    pairs = np.array([rng.permutation([node, rng.integers(node)]) for node in range(1, 5)], np.int32)
    unary, coupling = rng.lognormal(size=(5, 3)), rng.lognormal(size=4)
    half = rng.lognormal(0, 0.5 * with_table, (3, 3))
    table, messages = half * half.T, np.full((8, 3), 1 / 3)
    assert compiled("_propagate")(unary, pairs, coupling, table, messages, 1e-12, 200)
    log_z, marginals, agreement, pair_counts = compiled("_read_beliefs")(
        unary, pairs, coupling, table, messages
    )

    states = np.array(list(itertools.product(range(3), repeat=5)))
    first, second = states[:, pairs[:, 0]], states[:, pairs[:, 1]]
    weights = unary[range(5), states].prod(1) * (table[first, second] * coupling ** (first == second)).prod(1)
    chances, one_hot = weights / weights.sum(), np.eye(3)
    expected = np.sum(chances[:, None, None] * one_hot[states], axis=0)
    assert_allclose(marginals, expected / expected.sum(1, keepdims=True), atol=1e-8)
    assert log_z == pytest.approx(np.log(weights.sum()))
    assert_allclose(agreement, chances @ (first == second))
    assert_allclose(pair_counts, np.einsum("s,sea,seb->ab", chances, one_hot[first], one_hot[second]))


def test_four_tables_at_once_add_what_four_lookups_do():
    rng = np.random.default_rng(0)
    columns, tables = rng.integers(0, 256, (4, 501), np.uint8), rng.random((4, 256), np.float32)
    compiled("_add_four_tables")(total := np.ones(501, np.float32), tuple(columns), tables)
    assert_allclose(total, 1 + np.take_along_axis(tables, columns.astype(int), axis=1).sum(axis=0), rtol=1e-6)


def scaled_cues():
    """Eight of nine cues, and regions in runs that are both longer and shorter than a block."""
    rng = np.random.default_rng(0)
    values, places = (
        rng.integers(0, 256, (9, 900, SCALES), np.uint8),
        rng.permutation(9)[:8].astype(np.uint32),
    )
    rows = np.r_[3, 10:700, 800:900:2, 899].astype(np.uint32)
    return rng, (values, places, rows), values[places][:, rows]


def test_the_mean_odds_are_the_soft_maximum_of_the_summed_tables():
    rng, where, chosen = scaled_cues()
    tables = rng.normal(0, 3, (8, 256)).astype(np.float32)
    sums = sum(table[column] for table, column in zip(tables, chosen, strict=True))
    means, shares = compiled("_mean_odds")(*where, np.exp(tables))
    assert_allclose(np.log(means), logsumexp(sums, 1, 1 / SCALES), atol=1e-4)
    assert_allclose(shares, softmax(sums, 1), atol=1e-5)


def test_scaled_totals_count_all_but_the_lightest_weights():
    rng, where, chosen = scaled_cues()
    weights, shares = rng.standard_normal(len(chosen[0]), np.float32), rng.random(chosen[0].shape, np.float32)
    each = (weights[:, None] * shares).ravel()
    expected = [np.bincount(column.ravel(), each * (abs(each) > 0.125), 256) for column in chosen]
    assert_allclose(
        compiled("_scaled_totals")(*where, weights, shares, np.float32(0.125)), expected, atol=1e-4
    )


def test_weighted_lookups_are_summed_by_row():
    rng, _, (column, *_) = scaled_cues()
    table, weights = rng.random(256, np.float32), rng.random(column.shape, np.float32)
    assert_allclose(
        compiled("_weighted_lookups")(column, table, weights), (table[column] * weights).sum(1), 1e-5
    )
