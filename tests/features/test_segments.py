import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from skimage import color, measure, segmentation

from attrstudio.features.codebook import histograms, learn_codebook, patches
from attrstudio.features.felzenszwalb import LEVELS_PER_UNIT, felzenszwalb
from attrstudio.features.regions import adjacency, region_means, region_moments, sample_cells
from attrstudio.features.segments import measure_segments, segments
from attrstudio.features.superpixels import measure_superpixels
from attrstudio.features.working import to_lab
from attrstudio.images.picture import Picture

Y, X = np.mgrid[:120, :160]
SEEDS = st.integers(0, 9999)


def same_partition(a, b):
    return len(set(zip(a.ravel(), b.ravel(), strict=True))) == len(np.unique(a)) == len(np.unique(b))


def two_tone(mask, blur=0):
    rgb = np.where(mask[..., None], (20.0, 20, 20), (235, 235, 235))
    return Picture.from_pixels(ndimage.gaussian_filter(rgb, (blur, blur, 0)), "two tone")


def plain_felzenszwalb(rgb, scale, min_size):
    height, width = rgb.shape[:2]
    pixels, labels = rgb.reshape(-1, 3).astype(float), np.arange(height * width)
    pairs = [
        (p, q) for p in labels for q in (p + 1, p + width) if q < len(labels) and (q % width or q != p + 1)
    ]
    weights = [
        round(np.linalg.norm(pixels[p] - pixels[q]) * LEVELS_PER_UNIT) / LEVELS_PER_UNIT for p, q in pairs
    ]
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
    return labels.reshape(height, width)


@given(SEEDS)
def test_the_segmentation_kernel_equals_the_plain_algorithm(seed):
    rgb = np.random.default_rng(seed).integers(0, 90, (9, 11, 3), np.uint8)
    assert same_partition(felzenszwalb(rgb, 61.3, 0, 3)[0], plain_felzenszwalb(rgb, 61.3, 3))


def test_the_segmentation_kernel_agrees_with_scikit_image_on_flat_colours():
    rgb = np.random.default_rng(0).integers(0, 256, (4, 5, 3), np.uint8).repeat(12, 0).repeat(12, 1)
    assert same_partition(felzenszwalb(rgb, sigma=0)[0], segmentation.felzenszwalb(rgb, 200, 0, 10))


@given(SEEDS)
def test_lab_equals_scikit_images(seed):
    rgb = np.random.default_rng(seed).integers(0, 256, (6, 7, 3), np.uint8)
    rgb[0, :2] = (0, 0, 0), (255, 255, 255)
    assert to_lab(rgb) == pytest.approx(color.rgb2lab(rgb), abs=0.03)


@given(SEEDS)
def test_region_statistics_equal_the_libraries(seed):
    rng = np.random.default_rng(seed)
    labels, values = rng.permutation(np.arange(90) % 7).reshape(9, 10), rng.random((9, 10, 2), np.float32)
    labels = labels.astype(np.uint16)
    assert region_means(labels, 7, values)[:, 1] == pytest.approx(
        ndimage.mean(values[..., 1], labels, range(7))
    )
    for row, region in zip(region_moments(labels, 7), measure.regionprops(labels + 1), strict=True):
        central = region.moments_central / region.area
        moments = central[0, 2] + 1 / 12, central[2, 0] + 1 / 12, central[1, 1]
        assert row == pytest.approx([region.area, *region.centroid[::-1], *moments], abs=1e-6)
    touching = np.sort(
        [np.r_[labels[1:].flat, labels[:, 1:].flat], np.r_[labels[:-1].flat, labels[:, :-1].flat]], 0
    ).T
    expected = np.unique(touching[touching[:, 0] != touching[:, 1]], axis=0, return_counts=True)
    assert all(map(np.array_equal, adjacency(labels), expected))
    points = rng.random((5, 2), np.float32)
    between = ndimage.map_coordinates(
        values[..., 0], (points[:, ::-1] * (9, 10) - 0.5).T, order=1, mode="nearest"
    )
    assert sample_cells(values, points)[:, 0] == pytest.approx(between, abs=1e-5)


def geometry(mask):
    return measure_segments(mask.astype(np.int32), 2, np.zeros((*mask.shape, 3), np.float32))


def test_known_shapes_have_their_known_geometry():
    disc = geometry(np.hypot(X - 80, Y - 60) < 9)
    assert min(disc.elongation[1], disc.compactness[1], disc.curvedness[1]) > 0.95
    bar = geometry((abs(X - 79.5) < 60) & (abs(Y - 59.5) < 6))
    assert bar.elongation[1] == pytest.approx(0.1**2, rel=0.01)
    assert bar.compactness[1] == pytest.approx(4 * np.pi * 1440 / 264**2, rel=0.05)
    assert bar.curvedness[1] < 0.2
    assert bar.areas[1] == pytest.approx(1440 / X.size)
    assert geometry(abs(X - Y) < 5).orientations[1] == pytest.approx(np.pi / 4, abs=0.01)
    assert geometry(60 + 5 * np.sign(np.sin(X)) > Y).fractal[1] > bar.fractal[1] + 0.1


def test_blurred_dots_touch_their_ground():
    found = segments(two_tone(np.hypot(X % 40 - 20, Y % 40 - 20) < 10, blur=0.8))
    assert len(found.areas) == 13
    assert len(found.pairs) == 12


def test_squares_that_join_at_their_corners_come_apart():
    board = ndimage.binary_dilation((X // 40 + Y // 40) % 2 == 0)
    assert len(segments(two_tone(board)).areas) == 12


def test_smooth_shading_is_one_segment():
    ball = np.hypot(X - 80, Y - 60) < 45
    rgb = np.where(ball[..., None], np.dstack([250 - 1.5 * np.hypot(X - 60, Y - 45), 0 * X, 0 * X]), 230)
    assert np.sort(segments(Picture.from_pixels(rgb, "ball")).areas)[-2] == pytest.approx(
        ball.mean(), rel=0.03
    )


def test_superpixels_follow_an_edge_and_are_of_even_size():
    side = np.hypot(X - 80, Y - 60) < 41
    found = measure_superpixels(to_lab(two_tone(side).pixels()), 100)
    assert set(ndimage.mean(side, found.labels, range(len(found.areas)))) == {0, 1}
    assert 80 <= len(found.areas) <= 120
    assert found.areas.max() < 0.025


def test_the_codebook_tells_colours_apart_and_keeps_them():
    picture = Picture.from_pixels(np.where(X[..., None] < 80, (200, 20, 20), (20, 20, 200)), "halves")
    codebook = learn_codebook([patches(picture)], np.ones(1), np.random.default_rng(0))
    assert histograms(codebook.patch_types, patches(picture)).sum(axis=1) == pytest.approx(1)
    found = segments(picture)
    for label in found.labels[0, [0, -1]]:
        appearance = codebook.appearance_of(patches(picture))[label]
        assert codebook.colour(appearance) == pytest.approx(found.colours[label], abs=12)
