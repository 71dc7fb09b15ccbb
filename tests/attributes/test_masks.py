"""A few masks teach the refined learner. The paper's method ignores them."""

import numpy as np

from attrstudio.attributes.file import fingerprint, load_attribute, save_attribute
from attrstudio.attributes.learn import learn
from attrstudio.attributes.settings import LearnSettings
from attrstudio.datasets.labelled import LabelledSet
from attrstudio.images.picture import Picture
from tests.attributes.shapes import COLOURS, SIDE, X, Y, pictures, scene

PLAIN = LearnSettings(clutter=False, augment=False)


def as_picture(mask):
    return Picture.from_pixels(np.dstack([mask * 255] * 3), "mask")


def ball_on_a_mat(seed):
    """Every positive has a red ball on a larger green mat, so the folders cannot say which is meant."""
    rng = np.random.default_rng(seed)
    apart = np.hypot(X - rng.uniform(50, 78), Y - rng.uniform(50, 78))
    rgb = np.full((SIDE, SIDE, 3), COLOURS["blue"]) + rng.normal(0, 2, (SIDE, SIDE, 3))
    rgb[apart < 48], rgb[apart < 18] = COLOURS["green"], COLOURS["red"]
    return Picture.from_pixels(rgb.clip(0, 255), f"ball {seed}"), apart < 18


def test_masks_say_which_part_of_the_positives_is_meant(tmp_path):
    examples = [ball_on_a_mat(seed) for seed in range(12)]
    rng = np.random.default_rng(0)
    negatives = [
        Picture.from_pixels(COLOURS["blue"] + rng.normal(0, 2, (SIDE, SIDE, 3)), "no") for _ in range(12)
    ]
    picture, ball = ball_on_a_mat(100)

    def overlap(count):
        masks = {each.digest: as_picture(mask) for each, mask in examples[:count]}
        attribute = learn(LabelledSet.binary([each for each, _ in examples], negatives, masks), PLAIN)
        save_attribute(attribute, tmp_path / f"{count}.attr")
        model = load_attribute(tmp_path / f"{count}.attr").model
        assert fingerprint(model) == fingerprint(attribute.model)
        found = model.detect(picture).mask(picture.pixels())
        return (found & ball).sum() / (found | ball).sum()

    assert overlap(0) < 0.4
    assert overlap(1) > 0.8
    assert overlap(4) > 0.85


def test_a_mask_of_the_whole_picture_is_learnt_from():
    positives = pictures("red", True, 6)
    masks = {each.digest: as_picture(np.ones((SIDE, SIDE), bool)) for each in positives[:2]}
    model = learn(LabelledSet.binary(positives, pictures("red", False, 8), masks), PLAIN).model
    assert model.detect(positives[0]).mask(positives[0].pixels()).mean() > 0.5


def test_the_papers_method_says_that_it_ignores_masks():
    sides = pictures("red", True, 6), pictures("red", False, 8)
    masks = {sides[0][0].digest: as_picture(scene("red", True, 0)[1])}
    settings = LearnSettings(method="paper", clutter=False)
    plain, given = (learn(LabelledSet.binary(*sides, each), settings) for each in ({}, masks))
    assert fingerprint(plain.model) == fingerprint(given.model)
    assert [any("masks were not used" in note for note in a.report.notes) for a in (plain, given)] == [
        False,
        True,
    ]
