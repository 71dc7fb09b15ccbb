"""The deep learner's arithmetic, against known answers."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from attrstudio.attributes.deep.detectors import PEAK, backgrounds, fit_filters
from attrstudio.attributes.deep.evidence import between_classes
from attrstudio.attributes.deep.layers import PARTS
from attrstudio.attributes.deep.presence import cut_of, unlike_folds
from attrstudio.attributes.outline import OutlineModel
from attrstudio.attributes.unsorted import guess_labels
from attrstudio.attributes.wrong_labels import wrong_share_range
from attrstudio.features.networks import close_up, dinov2
from attrstudio.images.picture import Picture

SEEDS = st.integers(0, 9999)


@given(SEEDS)
def test_each_background_is_the_mean_and_covariance_of_its_pictures(seed):
    rng = np.random.default_rng(seed)
    cells, included = list(rng.normal(size=(6, 20, 3))), rng.random((3, 6)) < 0.5
    included[:, 0] = True
    for row, found in zip(included, backgrounds(cells, included), strict=True):
        chosen = np.array(cells)[row].reshape(-1, 3)
        assert found.mean == pytest.approx(chosen.mean(axis=0))
        assert found.covariance == pytest.approx(np.cov(chosen.T, bias=True))


def test_a_filter_finds_a_signal_in_two_cells_of_a_hundred_and_never_sees_a_held_out_picture():
    rng = np.random.default_rng(0)
    cells, positive, folds = rng.normal(size=(40, 100, 8)).astype("f4"), np.arange(40) < 20, np.arange(40) % 4
    cells[positive, :2, 3] += 8

    def fit(labels):
        return fit_filters(PARTS, list(cells), [None] * 40, labels, folds, [PEAK], lambda: None)[0]

    fitted = fit(positive)
    assert fitted.filter.direction[3] > 0.97 * np.linalg.norm(fitted.filter.direction)
    assert fitted.held_out[positive].min() > fitted.held_out[~positive].max()
    relabelled = fit(positive ^ (folds == 0))
    assert relabelled.held_out[folds == 0] == pytest.approx(fitted.held_out[folds == 0], abs=1e-3)


def test_like_positives_and_copies_are_held_out_together():
    kinds = np.arange(24) % 4
    embeddings = np.array([(9, 2), (9, -2), (-9, 2), (-9, -2)])[kinds] + np.random.default_rng(0).normal(
        0, 0.1, (24, 2)
    )
    positive, groups = np.arange(24) < 16, np.r_[np.arange(23), 0]
    folds = unlike_folds(embeddings, positive, np.arange(24) // 2 % 4, groups)
    assert [len(set(folds[positive & (kinds == kind)])) for kind in range(4)] == [1] * 4
    assert len(set(folds[positive])) == 4 and folds[23] == folds[0]


def scores(rng, wrong, distance, count=30):
    evidence = rng.normal(size=count + 54)
    evidence[wrong:count] += distance
    return evidence, np.arange(count + 54) < count


def test_wrong_labels_do_not_drag_the_threshold_down():
    cuts = [cut_of(*scores(np.random.default_rng(seed), 9, 3.6), False)[0] for seed in range(20)]
    assert np.mean(cuts) == pytest.approx(1.8, abs=0.2)


@pytest.mark.parametrize("wrong", [0, 3, 6, 10])
def test_the_range_of_wrong_labels_holds_the_truth(wrong):
    ranges = [wrong_share_range(*scores(np.random.default_rng(seed), wrong, 4)) for seed in range(60)]
    low, best, high = np.array([each for each in ranges if each]).T
    assert len(best) > 55 and np.mean((low <= wrong / 30) & (wrong / 30 <= high)) > 0.9
    assert best.mean() == pytest.approx(wrong / 30, abs=0.03) and np.mean(high - low) < 0.33


def test_a_weak_model_cannot_tell_and_blames_no_labels():
    ranges = [wrong_share_range(*scores(np.random.default_rng(seed), 0, 0.8)) for seed in range(60)]
    assert np.mean([each is None for each in ranges]) > 0.85


def test_the_cut_between_classes_finds_a_small_class():
    values = np.r_[np.random.default_rng(0).normal(size=970), np.full(30, 8)]
    assert between_classes(values) == pytest.approx(4, abs=0.1)


def test_an_outline_follows_the_edge_at_a_resolution_above_the_working_size():
    y, x = np.mgrid[:1200, :1600]
    star = np.hypot(x - 800, y - 600) < 330 + 50 * np.sin(14 * np.arctan2(y - 600, x - 800))
    rgb = np.where(star[..., None], (200, 60, 40), (60, 130, 70)).astype(np.uint8)
    coarse = (
        8 * cv2.GaussianBlur(cv2.resize(star.astype("f4"), (23, 17), interpolation=cv2.INTER_AREA), (0, 0), 1)
        - 4
    )
    found = OutlineModel().fit(Picture.from_pixels(rgb, "star"), coarse).log_odds(rgb) > 0
    assert (found ^ star).sum() < 0.02 * star.sum()
    assert ((cv2.resize(coarse, (1600, 1200)) > 0) ^ star).sum() > 0.1 * star.sum()


def test_tiles_are_put_back_where_they_came_from(monkeypatch):
    def means(rgb, exact=False):
        cells = cv2.resize(rgb, (rgb.shape[1] // 14, rgb.shape[0] // 14), interpolation=cv2.INTER_AREA)
        cells = np.tile(cells, 128).astype(np.float16)
        return dinov2.Dinov2Features(cells, cells, cells[0, 0])

    for module in (dinov2, close_up):
        monkeypatch.setattr(module, "run_dinov2", means)
    blocks = np.random.default_rng(0).integers(0, 255, (37, 37, 3))
    found = close_up.close_up_features(Picture.from_pixels(blocks.repeat(14, 0).repeat(14, 1), "blocks"))
    np.testing.assert_array_equal(found.late[..., :3], blocks)


@given(SEEDS, st.integers(6, 40))
def test_guesses_leave_answers_alone_and_fill_both_sides(seed, count):
    rng = np.random.default_rng(seed)
    answers = np.r_[rng.integers(-1, 2, count - 6), np.zeros(6, int)]
    guesses = guess_labels(rng.normal(size=(count, 5)), rng.normal(size=count), answers)
    assert not guesses[answers != 0].any()
    assert min(((guesses + answers) == side).sum() for side in (1, -1)) >= 3


def test_answers_overrule_a_misleading_word():
    rng, truth = np.random.default_rng(0), np.arange(80) % 3 == 0
    vectors = rng.normal(size=(80, 12)) + 5 * np.outer(truth, np.eye(12)[0])
    answers = np.where(np.arange(80) < 24, 2 * truth - 1, 0)
    guesses = guess_labels(vectors, vectors[:, 1], answers)
    assert np.mean(truth[guesses != 0] == (guesses[guesses != 0] == 1)) > 0.9
