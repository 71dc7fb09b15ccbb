"""Colour, texture, repetition, patches and the CRF's descriptors."""

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage
from scipy.spatial.distance import cdist
from skimage import color, measure

from attrstudio.features import periodicity, working
from tests.kernels.lookup import compiled


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def labels(rng):
    return rng.integers(0, 5, (21, 26), np.uint16)


def by_region(labels, values):
    return np.array([values[labels == label].sum(0) for label in range(labels.max() + 1)])


def triangle(offsets):
    return np.maximum(1 - abs(offsets), 0)


def test_a_table_is_interpolated_linearly(rng):
    table, values = rng.random(4098, np.float32), np.r_[0, rng.random(50, np.float32), 1]
    expected = np.interp(values * 4096, range(4098), table)
    assert_allclose([compiled("_lookup")(table, value) for value in values], expected, atol=1e-6)


def test_lab_equals_scikit_image_s(rng):
    rgb = np.r_[[(0, 0, 0), (255, 255, 255)], rng.integers(0, 256, (1000, 3))].astype(np.uint8)
    assert_allclose(
        compiled("_to_lab")(rgb, working._LINEAR, working._CUBE_ROOT), color.rgb2lab(rgb), atol=0.03
    )


def test_cell_sums_are_means_of_the_derivatives_invariants(rng):
    padded = rng.normal(0, 5, (14, 18)).astype(np.float32)
    gy, gx = np.gradient(padded.astype(float))
    xx, yy = (ndimage.correlate1d(padded, [1, -2, 1], axis) for axis in (1, 0))
    xy, size, angle = np.gradient(gx, axis=0), np.hypot(gx, gy), np.arctan2(gy, gx)
    blob = 2 * (xx * yy - xy**2)

    def mean(values):
        return measure.block_reduce(values[1:-1, 1:-1], 4, np.mean)

    twice, four_times = (mean(size * np.exp(turns * 1j * angle)) for turns in (2, 4))
    energy = mean(xx**2 + yy**2 + 2 * xy**2)
    expected = [
        mean(size), mean(size) ** 2, twice.real, twice.imag, four_times.real, four_times.imag,
        mean(gx), mean(gy), mean(size**2), abs(twice), energy, mean(blob.clip(0)), mean((-blob).clip(0)),
        mean(blob.clip(0) * np.sign(xx + yy)), mean((xx + yy) * abs(xx + yy)), np.sqrt(energy),
    ]  # fmt: skip
    assert_allclose(compiled("_cell_sums")(padded), np.dstack(expected), atol=2e-3)


def test_the_autocorrelation_equals_plain_products(rng):
    level, reach = rng.normal(size=(16, 24)).astype(np.float32), periodicity._REACH
    padded = np.pad(level, ((0, reach), (reach, reach)))
    products = compiled("_products")(padded, periodicity._SHIFTS)
    for index, (dy, dx) in enumerate(periodicity._SHIFTS):
        plain = (level * padded[dy : dy + 16, reach + dx : reach + dx + 24]).reshape(2, 8, 3, 8)
        assert_allclose(products[..., index], plain[:, [0, 2, 5, 7]].mean(axis=(1, 3)), atol=1e-5)


def test_the_autocorrelation_s_summary_equals_plain_extremes(rng):
    products = rng.uniform(-1, 1, (4, 5, 13)).astype(np.float32)
    products[..., 0] = rng.uniform(1, 2, (4, 5))
    shifts, far, angles = np.arange(1, 13).reshape(6, 2), np.arange(6) > 2, rng.uniform(0, np.pi, 6)
    whole, half = (products[..., each] / (products[..., :1] + 0.05) for each in shifts.T)
    rebounds, lower = np.minimum(whole, whole - half), np.minimum(whole, half)
    crossing = np.cos(2 * (angles - angles[rebounds.argmax(2), None])) < -0.3
    continuity = lower[..., far].max(2, initial=0)
    expected = [
        rebounds.max(2),
        -lower.min(2, initial=0),
        continuity,
        np.sqrt((whole[..., far] ** 2).mean(2)) / 0.65,
        (rebounds.max(2, initial=0, where=crossing) - continuity + 0.8) / 1.5,
    ]
    found = compiled("_summarise")(products, shifts, far, np.exp(2j * angles).astype(np.complex64))
    assert_allclose(found, np.dstack(expected), atol=1e-5)


def test_twins_are_a_sum_over_near_and_like_segments(rng):
    forms, centres = rng.uniform(0, 4, (40, 6)), rng.random((40, 2))
    reach, angles, among = rng.random(40), rng.uniform(-1.5, 1.5, 40), rng.permutation(40)[:30]
    unlike, chosen = cdist(forms, forms, "sqeuclidean"), np.isin(range(40), among)
    counted = (cdist(centres, centres) < reach[:, None]) & (unlike < 10) & np.outer(chosen, chosen)
    twins = np.exp(-unlike / 2) * counted * (1 - np.eye(40))
    aligned = twins * np.exp(-(np.sin(angles[:, None] - angles) ** 2) / 0.08) * (forms[:, 1:2] < 3)
    found = compiled("_twins")(forms, centres, reach, angles, among)
    assert_allclose(found, np.c_[twins.sum(1), aligned.sum(1)], atol=1e-9)


def test_patches_are_evenly_spaced_windows_of_each_segment(rng, labels):
    lab, areas = rng.uniform(-90, 90, (*labels.shape, 3)).astype(np.float32), np.bincount(labels.ravel())
    counts = np.r_[1, 4, 7, 30, areas[4]]
    windows = sliding_window_view(np.pad(lab.round(), ((2, 2), (2, 2), (0, 0)), "edge"), (5, 5, 3))
    expected = [
        windows[labels == label][np.ceil((np.arange(count) * area + (area + 1) // 2) / count).astype(int) - 1]
        for label, (area, count) in enumerate(zip(areas, counts, strict=True))
    ]
    found = compiled("_sample")(lab, labels, areas, counts, counts.cumsum() - counts)
    assert_array_equal(found, np.concatenate(expected).reshape(-1, 75))


def test_colours_are_shared_trilinearly_among_bins(rng, labels):
    lab = rng.uniform((0, -90, -90), (99, 90, 90), (*labels.shape, 3)).astype(np.float32)
    light, a, b = np.split(lab, 3, axis=2)
    places = (light / 25, 5), (3 + 3 * a / (abs(a) + 14), 7), (3 + 3 * b / (abs(b) + 18), 7)
    shares = np.einsum("yxi,yxj,yxk->yxijk", *(triangle(place - np.arange(bins)) for place, bins in places))
    assert_allclose(
        compiled("_colour_counts")(labels, 5, lab), by_region(labels, shares).reshape(5, -1), atol=1e-4
    )


@pytest.mark.parametrize("radius", [1, 2, 5])
def test_binary_patterns_compare_eight_points_on_a_circle(rng, labels, radius):
    padded = rng.normal(0, 2, np.add(labels.shape, 2 * radius)).astype(np.float32)
    bins, angles = rng.integers(0, 59, 256), np.arange(8) * np.pi / 4
    windows = sliding_window_view(padded, (2 * radius + 1,) * 2)
    rows, columns = np.round(radius + radius * np.array([np.sin(angles), np.cos(angles)])).astype(int)
    codes = np.packbits(windows[..., rows, columns] > windows[..., radius, radius, None] + 0.7, axis=2)[
        ..., 0
    ]
    found = compiled("_pattern_counts")(labels, 5, padded, radius, bins)
    assert_array_equal(found, by_region(labels, np.eye(59)[bins[codes]]))


def test_gradients_are_counted_by_orientation_and_strength(rng, labels):
    magnitude, angle = rng.uniform(0, 2 * np.pi, (2, *labels.shape)).astype(np.float32)
    strengths = np.float32([0.3, 1, 2, 4, 5])
    points = np.c_[labels.ravel(), (angle.ravel() + np.pi / 16) % np.pi, magnitude.ravel()]
    expected = np.histogramdd(points, (range(6), np.linspace(0, np.pi, 9), [0, *strengths, 9]))[0]
    found = compiled("_gradient_counts")(labels, 5, magnitude, angle, strengths)
    assert_array_equal(found, expected.reshape(5, 48))


def test_energy_is_shared_between_the_two_nearest_directions(rng):
    magnitude, angle = rng.uniform(0, 2 * np.pi, (2, 9, 13)).astype(np.float32)
    turns = np.angle(np.exp(1j * (angle[..., None] - np.arange(8) * np.pi / 4)))
    energies = magnitude[..., None] * triangle(turns * 4 / np.pi)
    expected = measure.block_reduce(energies[:8, :12], (2, 2, 1), np.mean)
    assert_allclose(compiled("_oriented_energies")(magnitude, angle), expected, atol=1e-5)
