import numpy as np
import pytest
from scipy import ndimage
from scipy.spatial.distance import cdist
from scipy.special import softmax
from skimage import segmentation

from attrstudio.features.codebook import Patches, histograms, learn_codebook, patches
from attrstudio.features.felzenszwalb import felzenszwalb
from attrstudio.features.segments import measure_segments, segments
from attrstudio.features.superpixels import measure_superpixels
from attrstudio.features.working import to_lab
from attrstudio.images.picture import Picture

Y, X = np.mgrid[:120, :160]


def same_partition(a, b):
    return len(set(zip(a.ravel(), b.ravel(), strict=True))) == len(np.unique(a)) == len(np.unique(b))


def two_tone(mask, blur=0):
    rgb = np.where(mask[..., None], (20.0, 20, 20), (235, 235, 235))
    return Picture.from_pixels(ndimage.gaussian_filter(rgb, (blur, blur, 0)), "two tone")


def test_the_segmentation_kernel_agrees_with_scikit_image_on_flat_colours():
    rgb = np.random.default_rng(0).integers(0, 256, (4, 5, 3), np.uint8).repeat(12, 0).repeat(12, 1)
    assert same_partition(felzenszwalb(rgb, sigma=0)[0], segmentation.felzenszwalb(rgb, 200, 0, 10))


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


def test_a_segment_s_histogram_is_the_mean_of_its_patches_soft_assignments():
    sample = Patches(np.random.default_rng(0).integers(0, 60, (12, 75), np.int8), np.array([0, 5]))
    types = sample.weighted()[[0, 3, 7]]
    shares = softmax(-cdist(sample.weighted(), types, "sqeuclidean") / (2 * 25 * 15**2), axis=1)
    np.testing.assert_allclose(histograms(types, sample), [shares[:5].mean(0), shares[5:].mean(0)], atol=1e-5)


def test_the_codebook_tells_colours_apart_and_keeps_them():
    picture = Picture.from_pixels(np.where(X[..., None] < 80, (200, 20, 20), (20, 20, 200)), "halves")
    codebook = learn_codebook([patches(picture)], np.ones(1), np.random.default_rng(0))
    found = segments(picture)
    for label in found.labels[0, [0, -1]]:
        appearance = codebook.appearance_of(patches(picture))[label]
        assert codebook.colour(appearance) == pytest.approx(found.colours[label], abs=12)
