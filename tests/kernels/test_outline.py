"""The bilateral grid of the dense CRF, and the networks' unit cells."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster.vq import kmeans2
from scipy.spatial.distance import cdist

from tests.kernels.lookup import compiled

SEEDS = st.integers(0, 9999)


@given(SEEDS)
def test_the_nearest_colours_are_those_of_a_distance_matrix(seed):
    rng = np.random.default_rng(seed)
    lab, colours = rng.random((7, 19, 3), np.float32), rng.random((5, 3), np.float32)
    expected = cdist(lab.reshape(-1, 3), colours).argmin(axis=1).reshape(7, 19)
    np.testing.assert_array_equal(compiled("_nearest_colours")(lab, colours), expected)


@given(SEEDS)
def test_the_main_colours_are_scipys_k_means_from_the_same_start(seed):
    rng = np.random.default_rng(seed)
    sample, draws = rng.random((60, 3), np.float32), rng.random(4)
    start = compiled("_main_colours")(sample, draws, 0)
    expected = kmeans2(sample.astype(float), start.astype(float), 2, minit="matrix")[0]
    assert compiled("_main_colours")(sample, draws, 2) == pytest.approx(expected, abs=1e-5)


@given(SEEDS)
def test_a_sample_with_few_colours_gives_each_of_them_once(seed):
    rng = np.random.default_rng(seed)
    colours = rng.random((3, 3), np.float32)
    found = compiled("_main_colours")(colours.repeat([40, 1, 5], axis=0), rng.random(8), 2)
    assert sorted(found.tolist()) == sorted(colours.tolist())


@given(SEEDS)
def test_a_slice_is_each_colours_plane_resized(seed):
    rng = np.random.default_rng(seed)
    table, nearest = rng.random((3, 4, 4), np.float32), rng.integers(0, 4, (11, 17), np.uint8)
    expected = np.take_along_axis(cv2.resize(table, (17, 11)), nearest[..., None], axis=2)[..., 0]
    assert compiled("_slice_grid")(table, nearest) == pytest.approx(expected, abs=1e-4)


@given(SEEDS)
def test_unit_rows_equal_numpys(seed):
    rows = np.random.default_rng(seed).normal(0, 30, (4, 21)).astype(np.float16)
    halves = np.arange(2**16, dtype=np.uint16).view(np.float16).astype(np.float32)
    expected = rows / np.linalg.norm(rows.astype(float), axis=1, keepdims=True)
    assert compiled("_unit_rows")(rows.view(np.uint16), halves) == pytest.approx(expected, abs=1e-6)
