"""Felzenszwalb and Huttenlocher's segmentation, and its repairs."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from scipy.sparse.csgraph import connected_components
from skimage import graph

from tests.kernels.lookup import compiled

SEEDS = st.integers(0, 9999)
apart = np.linalg.norm


def same_partition(a, b):
    return len(set(zip(a.ravel(), b.ravel(), strict=True))) == len(np.unique(a)) == len(np.unique(b))


def random_pairs(rng, count, share):
    return np.argwhere(np.triu(rng.random((count, count)) < share, 1)).astype(np.int32, order="C")


def plain_felzenszwalb(rgb, scale, min_size):
    height, width = rgb.shape[:2]
    pixels, labels = rgb.reshape(-1, 3).astype(float), np.arange(height * width)
    pairs = [
        (p, q) for p in labels for q in (p + 1, p + width) if q < len(labels) and (q % width or q != p + 1)
    ]
    weights = [round(apart(pixels[p] - pixels[q]) * 8) / 8 for p, q in pairs]
    inner = np.zeros(len(labels))
    for only_small in (False, True):
        for edge in np.argsort(weights, kind="stable"):
            a, b = labels[list(pairs[edge])]
            sizes = np.array([(labels == a).sum(), (labels == b).sum()])
            joins = (
                sizes.min() < min_size if only_small else weights[edge] < min(inner[[a, b]] + scale / sizes)
            )
            if a != b and joins:
                labels[labels == b], inner[a] = a, weights[edge]
    return labels


@given(SEEDS)
def test_merging_pixels_equals_the_plain_algorithm(seed):
    rgb = np.random.default_rng(seed).integers(0, 90, (9, 11, 3)).astype(np.float32)
    labels, count = compiled("_merge_pixels")(rgb.reshape(-1, 3), 11, 61.3, 3)
    assert same_partition(labels, plain_felzenszwalb(rgb, 61.3, 3))
    assert set(labels) == set(range(count))


def test_the_colour_distance_is_euclidean():
    assert compiled("_distance")(np.float32([1, 2, 3]), np.float32([3, 5, -3])) == pytest.approx(7)


@pytest.mark.parametrize("seed", range(5))
def test_a_sliver_is_thin_and_between_two_neighbours_in_colour(seed):
    rng = np.random.default_rng(seed)
    pairs, colours = random_pairs(rng, 60, 0.1), rng.random((60, 3), np.float32) * np.float32([100, 30, 30])
    areas, borders = rng.integers(1, 200, 60), rng.integers(1, 40, len(pairs), np.int32)
    lengths = np.zeros((60, 60))
    lengths[*pairs.T] = lengths[*pairs.T[::-1]] = borders
    thin = areas < 1.04 * lengths.sum(1)

    def is_sliver(here):
        main = (lengths[here] * np.where(thin, 0.3, 1)).argmax()
        near, far = apart(colours[here] - colours[main]), apart(colours[here] - colours, axis=1)
        across = apart(colours[main] - colours, axis=1)
        between = (near + far < 1.2 * across) & (np.minimum(near, far) > 0.05 * across)
        return thin[here] and (between & (lengths[here] >= 0.08 * lengths[here].sum())).any()

    expected = [is_sliver(here) for here in range(60)]
    assert 0 < sum(expected) < thin.sum()
    assert compiled("_slivers")(areas, colours, pairs, borders).tolist() == expected


@given(SEEDS)
def test_slivers_dissolve_three_pixels_deep_into_the_nearest_colour(seed):
    rng = np.random.default_rng(seed)
    labels, slivers = rng.integers(0, 30, (12, 14), np.int32), np.arange(30) > 2
    colours, lab = rng.random((30, 3), np.float32), rng.random((12, 14, 3), np.float32)
    expected = labels
    for _ in range(3):
        padded = np.pad(expected, 1, "edge")
        around = np.array([padded[:-2, 1:-1], padded[2:, 1:-1], padded[1:-1, :-2], padded[1:-1, 2:]])
        distances = np.where(slivers[around], np.inf, apart(colours[around] - lab, axis=-1))
        nearest = np.take_along_axis(around, distances.argmin(0)[None], 0)[0]
        expected = np.where(slivers[expected] & ~slivers[nearest], nearest, expected)
    np.testing.assert_array_equal(compiled("_dissolve")(labels, slivers, colours, lab), expected)


@given(SEEDS)
def test_groups_join_while_their_mean_colours_are_alike_or_one_is_a_crumb(seed):
    rng = np.random.default_rng(seed)
    areas, colours = rng.integers(1, 50, 25), rng.random((25, 3), np.float32) * 14
    remaining, pairs = rng.integers(0, 20, 25), random_pairs(rng, 25, 0.2)
    pairs = pairs[(remaining[pairs] > 0).all(1)]  # a dissolved segment touches nothing
    groups = np.arange(25)
    for pair in sorted(pairs, key=lambda pair: apart(colours[pair[0]] - colours[pair[1]])):
        both = [groups == groups[member] for member in pair]
        first, second = (np.average(colours[group], 0, areas[group]) for group in both)
        if apart(first - second) < 6 or min(remaining[group].sum() for group in both) < 4:
            groups[both[1]] = groups[pair[0]]
    numbers, count = compiled("_join_alike")(areas, colours, pairs, remaining.copy())
    assert same_partition(numbers[remaining > 0], groups[remaining > 0])
    assert count == len(set(groups[remaining > 0]))


@pytest.mark.parametrize("seed", range(5))
def test_neighbours_join_along_a_long_border_without_an_edge(seed):
    rng = np.random.default_rng(seed)
    labels = np.arange(20, dtype=np.uint16).reshape(4, 5).repeat(13, 0).repeat(12, 1)
    lab = rng.normal(0, 1.65, (*labels.shape, 3)).astype(np.float32)
    steps = {}
    for y, x in np.ndindex(49, 57):
        for line in (np.s_[y + 1, x : x + 4], np.s_[y : y + 4, x + 1]):
            if labels[line][1] != labels[line][2]:
                steps.setdefault(tuple(labels[line][1:3]), []).append(apart(lab[line][0] - lab[line][3]))
    links = np.zeros((20, 20))
    for pair, sizes in steps.items():
        links[pair] = len(sizes) >= 12 and np.mean(sizes) < 3.5
    count, expected = connected_components(links, directed=False)
    numbers, found = compiled("_join_shading")(labels, 20, np.array(sorted(steps), np.int32), lab)
    assert 1 < found == count < 20
    assert same_partition(numbers, expected)


@pytest.mark.parametrize("seed", range(5))
def test_a_pixel_goes_to_the_nearest_large_core_within_its_segment(seed):
    smooth = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=(50, 60)), 2.5)
    labels = (smooth > np.median(smooth)).astype(np.uint16)
    cores, core_count = ndimage.label(ndimage.minimum_filter(labels, 5) == ndimage.maximum_filter(labels, 5))
    found, count = compiled("_grow_cores")(labels, 2, cores, core_count + 1)
    large = [cores == core for core in range(1, core_count + 1) if (cores == core).sum() >= 30]
    walks = np.array(
        [
            graph.MCP(np.where(labels == labels[core][0], 1, -1), fully_connected=False).find_costs(
                np.argwhere(core)
            )[0]
            for core in large
        ]
    )
    numbers, reached = np.array([found[core][0] for core in large]), np.isfinite(walks).any(0)
    assert len(set(numbers)) == len(large) == count > 2
    assert ((walks == walks.min(0)) & (numbers[:, None, None] == found)).any(0)[reached].all()
    np.testing.assert_array_equal(found[~reached], labels[~reached])
