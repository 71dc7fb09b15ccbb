"""Generated negatives and pasted positives help the refined learner, but must not decide for it."""

import numpy as np
import pytest

from attrstudio.attributes.learn import learn
from attrstudio.attributes.settings import LearnSettings
from attrstudio.attributes.verdicts import best_threshold
from attrstudio.datasets.labelled import LabelledSet
from attrstudio.images.picture import Picture
from tests.attributes.shapes import COLOURS, SIDE, X, Y, accuracy, pictures


def ball_on_grass(present, seed):
    """The picture, and the ball's mask. Both sides have the grass and a blue band."""
    rng = np.random.default_rng([seed, present])
    ball = present & (np.hypot(X - rng.uniform(25, 100), Y - rng.uniform(25, 50)) < 24)
    rgb = np.where(ball[..., None], COLOURS["red"], (115, 155, 105))
    rgb[90:120, rng.integers(60) :][:, :60] = COLOURS["blue"]
    return Picture.from_pixels(np.clip(rgb + rng.normal(0, 5, rgb.shape), 0, 255), f"ball {seed}"), ball


def test_generated_negatives_do_not_outvote_five_of_the_users():
    sides = ([ball_on_grass(present, seed)[0] for seed in range(5)] for present in (True, False))
    attribute = learn(LabelledSet.binary(*sides), LearnSettings())
    model = attribute.model
    assert attribute.report.auc == 1
    picture, ball = ball_on_grass(True, 100)
    mask = model.detect(picture).mask(picture.pixels(), (SIDE, SIDE))
    assert model.sentence.startswith("Red regions")
    assert (mask & ball).sum() / (mask | ball).sum() > 0.85
    assert not model.detect(ball_on_grass(False, 100)[0]).present


def test_a_threshold_heeds_the_weights_of_the_negatives():
    scores, positive = np.array([0.1, 0.1, 0.1, 0.5, 0.3, 0.7, 0.7]), np.arange(7) >= 4
    assert best_threshold(scores, positive) == pytest.approx(0.2)
    assert best_threshold(scores, positive, np.array([1, 1, 1, 3, 1, 1, 1])) == pytest.approx(0.6)


@pytest.mark.slow
def test_the_seed_has_no_say_in_which_families_are_chosen():
    sides = LabelledSet.binary(pictures("stripes", True, 10), pictures("stripes", False, 10))
    first, second = (learn(sides, LearnSettings(clutter=False, seed=seed)) for seed in (0, 1))
    assert first.history[-1].candidates == second.history[-1].candidates
    assert first.model.bias != second.model.bias  # the pasted positives differ, and are learnt from
    assert min(accuracy(each.model, "stripes") for each in (first, second)) >= 0.85
