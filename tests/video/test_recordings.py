from types import SimpleNamespace

import numpy as np
import pytest

from attrstudio.attributes.background import foreground_masks
from attrstudio.attributes.learn import group_numbers
from attrstudio.attributes.recordings import in_stretches
from attrstudio.attributes.report import build_report
from attrstudio.attributes.training import Learnt, TrainingSet
from attrstudio.images.frames import frame_name
from attrstudio.images.picture import Picture
from tests.video.clips import scene


def recorded(letter, pixels):
    return [Picture.from_pixels(rgb, frame_name("camera", letter * 8, n / 8)) for n, rgb in enumerate(pixels)]


@pytest.mark.parametrize(("letters", "whole"), [("ab", False), ("abcd", False), ("abcdef", True)])
def test_recordings_stay_whole_or_in_unbroken_stretches(letters, whole):
    rng = np.random.default_rng(0)
    pictures = [p for each in letters for p in recorded(each, rng.integers(0, 255, (8, 32, 32, 3)))]
    order, everyone = rng.permutation(len(pictures)), np.ones(len(pictures), bool)
    training = TrainingSet(tuple(pictures[row] for row in order), order // 8 % 2 == 0, everyone, ~everyone)
    groups = group_numbers(training, None)
    stretches = in_stretches(training, groups, 4)
    assert (stretches is None) == whole
    for numbers, length in [(groups, 8), *[(stretches, 2)] * (not whole)]:
        assert ((numbers[:, None] == numbers) == (order[:, None] // length == order // length)).all()


def test_a_missed_recording_counts_as_one_picture_in_the_report():
    rng = np.random.default_rng(0)
    photos = [Picture.from_pixels(rgb, "photo.jpg") for rgb in rng.integers(0, 255, (79, 2, 2, 3))]
    pictures = (*photos, *recorded("a", rng.integers(0, 255, (30, 2, 2, 3))))
    positive, everyone = np.arange(109) >= 40, np.ones(109, bool)
    scores = np.r_[rng.uniform(0.1, 0.2, 40), rng.uniform(0.8, 0.9, 39), rng.uniform(0.05, 0.1, 30)]
    learnt = Learnt((SimpleNamespace(method="refined"),), scores)
    report = build_report(TrainingSet(pictures, positive, everyone, ~everyone), learnt, held_out=True)
    assert report.auc == pytest.approx(39 / 40) and report.wrong_share < 0.1


def test_a_still_camera_shows_where_the_thing_is_and_a_moved_one_does_not():
    scenes = [scene(10 * index) for index in range(3)]
    positives, ground = recorded("a", [rgb for rgb, _ in scenes]), scene(0, False)[0]
    masks = foreground_masks(positives, recorded("b", [ground]))
    for picture, (_, truth) in zip(positives, scenes, strict=True):
        assert (masks[picture.digest] & truth).sum() > 0.75 * (masks[picture.digest] | truth).sum()
    assert not foreground_masks(positives, recorded("b", [255 - ground]))
    assert not foreground_masks(positives, [Picture.from_pixels(ground, "photo.jpg")])
