"""Region statistics, outlines and superpixels."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from skimage import measure

from tests.kernels.lookup import compiled

SEEDS = st.integers(0, 9999)


def scattered(rng):
    return rng.permutation(np.arange(90) % 7).reshape(9, 10).astype(np.uint16)


@given(SEEDS)
def test_means_and_moments_equal_the_libraries(seed):
    rng = np.random.default_rng(seed)
    labels, values = scattered(rng), rng.random((9, 10, 2), np.float32)
    means = compiled("region_means")(labels, 7, values)
    assert means[:, 1] == pytest.approx(ndimage.mean(values[..., 1], labels, range(7)))
    for row, region in zip(
        compiled("region_moments")(labels, 7), measure.regionprops(labels + 1), strict=True
    ):
        central = region.moments_central / region.area
        moments = central[0, 2] + 1 / 12, central[2, 0] + 1 / 12, central[1, 1]
        assert row == pytest.approx([region.area, *region.centroid[::-1], *moments], abs=1e-6)


@pytest.mark.parametrize("count", [7, 300])  # many regions make pairs collide in the kernel's table
def test_adjacency_counts_the_touching_pixels(count):
    labels = np.random.default_rng(0).integers(0, count, (90, 100), np.uint16)
    ends = np.r_[labels[1:].flat, labels[:, 1:].flat], np.r_[labels[:-1].flat, labels[:, :-1].flat]
    touching = np.sort(ends, 0).T
    expected = np.unique(touching[touching[:, 0] != touching[:, 1]], axis=0, return_counts=True)
    assert all(map(np.array_equal, compiled("adjacency")(labels), expected))


@given(SEEDS)
def test_cells_are_sampled_bilinearly(seed):
    rng = np.random.default_rng(seed)
    cells, points = rng.random((9, 10, 2), np.float32), rng.random((5, 2), np.float32)
    places = (points[:, ::-1] * (9, 10) - 0.5).T
    expected = ndimage.map_coordinates(cells[..., 1], places, order=1, mode="nearest")
    assert compiled("sample_cells")(cells, points)[:, 1] == pytest.approx(expected, abs=1e-5)


@given(SEEDS)
def test_a_forest_s_roots_are_found_and_numbered(seed):
    rng = np.random.default_rng(seed)
    names, parents = rng.permutation(20), np.arange(20)
    for index in np.flatnonzero(rng.random(20) < 0.8):
        parents[names[index]] = names[rng.integers(index + 1)]
    roots = parents
    for _ in parents:
        roots = parents[roots]
    shortened = parents.copy()
    assert [compiled("find_root")(shortened, node) for node in range(20)] == roots.tolist()
    order = list(dict.fromkeys(roots))
    numbers, count = compiled("number_roots")(parents)
    assert (numbers.tolist(), count) == ([order.index(root) for root in roots], len(order))


@given(SEEDS)
def test_the_majority_is_the_commonest_other_label(seed):
    rng = np.random.default_rng(seed)
    labels, others = scattered(rng), scattered(rng)
    expected = [np.bincount(others[labels == label]).argmax() for label in range(7)]
    assert compiled("_majority")(labels, 7, others).tolist() == expected


def outline_sums(points):
    """A closed outline's points, bent points, and length under the fine and the coarse ruler."""
    count = len(points)
    arm, rulers = min(8, count // 4), (min(4, max(1, count // 8)), min(16, count // 4))
    path = points @ (1, 1j)
    turns = np.angle((np.roll(path, -arm) - path) / (path - np.roll(path, arm)))
    return np.array(
        [count, (abs(turns) > 0.5).sum(), *(abs(path - np.roll(path, r)).sum() / r for r in rulers)]
    )


@pytest.mark.parametrize("count", [4, 21, 90])
def test_an_outline_adds_its_bends_and_lengths(count):
    points, sums = np.random.default_rng(0).normal(size=(2, count)).cumsum(1).astype(np.float32), np.ones(4)
    compiled("_add_outline")(*points, sums)
    assert sums == pytest.approx(1 + outline_sums(points.T), rel=1e-5)


@given(SEEDS)
def test_outlines_are_those_of_marching_squares(seed):
    smooth = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=(30, 40)), 2)
    labels = np.digitize(smooth, np.quantile(smooth, [0.3, 0.6])).astype(np.uint16)
    for label, found in enumerate(compiled("outline_measures")(labels, 3)):
        outlines = measure.find_contours(np.pad(labels == label, 1), 0.5, fully_connected="low")
        points, bent, fine, coarse = sum(outline_sums(outline[:-1]) for outline in outlines)
        assert found == pytest.approx([fine, bent / points, 1 + np.log(fine / coarse) / np.log(4)], rel=1e-4)


def pixel_rows(lab, stride):
    y, x = np.indices(lab.shape[:2])
    return np.dstack([lab, x, y])[::stride, ::stride]


def nearest_centres(lab, stride, centres, step, compactness):
    """SLIC's distance to each centre whose window holds the pixel."""
    pixels = pixel_rows(lab, stride)[:, :, None]
    apart = (pixels - centres) ** 2
    distances = apart[..., :3].sum(-1) + (compactness / step) ** 2 * apart[..., 3:].sum(-1)
    low, high = ((centres[:, 3:] + side * 1.15 * step) // stride for side in (-1, 1))
    within = ((low <= pixels[..., 3:] / stride) & (pixels[..., 3:] / stride <= high)).all(-1)
    return np.where(within, distances, np.inf).argmin(-1), within.any(-1)


@pytest.mark.parametrize("stride", [1, 2])
def test_a_pixel_joins_the_nearest_centre_in_reach_or_else_its_neighbour(stride):
    rng = np.random.default_rng(0)
    lab = rng.random((30, 40, 3), np.float32) * 40
    centres = rng.random((9, 5), np.float32) * np.float32([40, 40, 40, 40, 30])
    tiles = compiled("_tiled")(lab, stride)
    expected, reached = nearest_centres(lab, stride, centres, 7.0, 18.0)
    assert not reached.all()
    for y, x in np.argwhere(~reached):
        expected[y, x] = expected[y, x - 1] if x else expected[y - 1, x] if y else 0
    owners = compiled("_assign")(tiles, *expected.shape, stride, centres, 7.0, 18.0)
    np.testing.assert_array_equal(owners, expected)


@pytest.mark.parametrize("seed", range(3))
def test_slic_is_three_rounds_of_local_k_means(seed):
    lab = ndimage.gaussian_filter(
        np.random.default_rng(seed).random((36, 48, 3), np.float32) * 400, (2, 2, 0)
    )
    step = np.sqrt(36 * 48 / 13)  # irrational, so that no window ends exactly on a pixel
    centres = pixel_rows(lab, 1)[6::12, 6::12].reshape(-1, 5)
    for _ in range(3):
        owners = nearest_centres(lab, 2, centres, step, 18)[0]
        centres = np.array([pixel_rows(lab, 2)[owners == index].mean(0) for index in range(12)])
    owners = nearest_centres(lab, 1, centres, step, 18)[0]
    labels, count = compiled("_slic")(lab, 13, 18.0)
    assert count == 12
    np.testing.assert_array_equal(np.array(list(dict.fromkeys(owners.flat)))[labels], owners)
