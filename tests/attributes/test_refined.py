import numpy as np
import pytest
from scipy.special import expit, logsumexp, softmax

from attrstudio.attributes.learn import generated_pictures, learn, measured
from attrstudio.attributes.out_of_fold import out_of_fold
from attrstudio.attributes.refined.additive import contributions_of, log_odds_of
from attrstudio.attributes.refined.bags import make_bags
from attrstudio.attributes.refined.objective import Objective, Solution
from attrstudio.attributes.settings import LearnSettings
from attrstudio.attributes.verdicts import best_threshold, deal_folds, wrong_share
from attrstudio.base.executor import LOCAL
from attrstudio.base.jobs import ignore
from attrstudio.datasets.labelled import LabelledSet
from attrstudio.demo.scenes import scene as demo_scene
from attrstudio.features.cues.registry import read_cues
from attrstudio.images.clutter import clutter
from attrstudio.images.picture import Picture
from tests.attributes.shapes import accuracy, learnt, overlap, pictures, scene

PLAIN = LearnSettings(clutter=False, augment=False)


def families(attribute):
    return set(attribute.model.structure()["families"])


@pytest.mark.parametrize(("kind", "least"), [("red", 0.9), ("dots", 0.75), ("round", 0.7)])
def test_it_recognises_and_covers_the_attribute(kind, least):
    attribute = learnt(kind, "refined")
    assert accuracy(attribute.model, kind) >= 0.9
    assert overlap(attribute.model, kind) > least
    assert ("colour" in families(attribute)) == (kind == "red")


def test_cues_that_spill_over_a_thing_do_not_beat_those_that_fit_it():
    def scenes(present, first):
        return [Picture.from_pixels(demo_scene("round", present, first + n).rgb, "toys") for n in range(12)]

    attribute = learn(LabelledSet.binary(scenes(True, 0), scenes(False, 24)), PLAIN)
    assert "shape" in families(attribute) and "texture" not in families(attribute)


def test_a_mask_covers_both_colours_of_a_pattern_and_little_else():
    rgb, truth = scene("stripes", True, 1000)
    rgb, truth = np.pad(rgb, ((96, 16), (32, 160), (0, 0)), "edge"), np.pad(truth, ((96, 16), (32, 160)))
    rgb[~truth] = 150, 140, 120
    mask = (
        learnt("stripes", "refined", augment=True)
        .model.detect(Picture.from_pixels(rgb, "far"))
        .mask(rgb, (320, 240))
    )
    assert (mask & truth).sum() / (mask | truth).sum() > 0.75


def test_a_colour_is_named():
    assert learnt("red", "refined").model.sentence == "Red regions of any shape or texture."


def test_two_families_combine_where_neither_is_enough():
    attribute = learnt("red stripes", "refined", wrong=0)
    assert {"colour"} < families(attribute)
    assert accuracy(attribute.model, "red stripes") >= 0.9


def test_a_family_can_be_left_out():
    model = learnt("red", "refined", without=("colour",)).model
    assert "Colour" not in {cue.group for cue in model.cues}


def test_the_report_is_held_out_and_finds_the_share_of_wrong_labels():
    report = learnt("red", "refined").report
    assert report.held_out
    assert report.wrong_share == pytest.approx(4 / 20, abs=0.1)
    assert 0.8 < report.auc < 0.98  # the wrong labels count against it


@pytest.mark.slow
def test_generated_negatives_that_show_the_attribute_are_noticed():
    negatives = pictures("red", True, 12)
    attribute = learn(LabelledSet.binary(clutter(50)[30:], negatives), LearnSettings(augment=False))
    assert any("generated negatives seem to show" in note for note in attribute.report.notes)
    assert attribute.model.detect(clutter(30)[0]).present
    assert not learnt("red", "refined", clutter=True).report.notes


def test_the_generated_pictures_can_be_shown_and_switched_off():
    sides = pictures("red", True, 4), pictures("red", False, 12)
    negatives, pasted = generated_pictures(LabelledSet.binary(*sides), LearnSettings())
    assert (len(negatives), len(pasted)) == (30, 16)
    assert generated_pictures(LabelledSet.binary(*sides), PLAIN) == ((), ())


def test_a_cluster_of_junk_does_not_vouch_for_itself():
    junk = pictures("dots", True, 12)
    held_out = out_of_fold(
        LabelledSet.binary(pictures("stripes", True, 28) + junk, pictures("stripes", False, 20)), PLAIN
    )
    worst = sorted(held_out, key=lambda digest: -held_out[digest].suspicion)[: len(junk)]
    assert len(set(worst) & {picture.digest for picture in junk}) >= 10


def test_log_odds_equal_the_plain_sum_with_a_soft_maximum_over_scales():
    rng, keys = np.random.default_rng(0), ("hue", "area", "alignment", "blobs", "order", "skew", "lattice")
    columns = read_cues(pictures("dots", True, 1)[0], keys)
    effects = {key: rng.normal(size=256).astype(np.float32) for key in keys}
    hue, area, *scaled = (effects[key][columns[key]] for key in keys)
    total, scales = log_odds_of(columns, effects, len(hue))
    assert total == pytest.approx(hue + area + logsumexp(sum(scaled), axis=1, b=1 / 6), abs=1e-4)
    choosing = -(scales * np.log(scales * 6)).sum(axis=0)
    assert sum(contributions_of(columns, effects, scales).values()) + choosing == pytest.approx(
        total, abs=1e-4
    )


@pytest.mark.parametrize("kind", ["red", "dots", "red stripes"])
def test_a_region_score_is_the_sum_of_its_parts(kind):
    """Against the model's tables, looked up by hand."""
    model, picture = learnt(kind, "refined").model, pictures(kind, True, 1, 1000)[0]
    columns, found = read_cues(picture, model.active), model.detect(picture)
    for region in range(0, len(found.likelihood), 41):
        parts = {key: model.effects[key][columns[key][region]] for key in model.active}
        by_scale = sum((part for part in parts.values() if part.ndim), np.zeros(6))
        own = model.bias + sum(p for p in parts.values() if not p.ndim) + logsumexp(by_scale, b=1 / 6)
        expected = {key: (part * softmax(by_scale)).sum() for key, part in parts.items()}
        why = model.explain(picture, region)
        given = {term.key: term.contribution for term in why.terms if term.key in parts}
        assert given == pytest.approx(expected, abs=1e-3)
        assert expit(why.total) == pytest.approx(found.likelihood[region], abs=1e-5)
        choice, *later = (step.contribution for step in why.steps)
        assert why.baseline + sum(expected.values()) + choice == pytest.approx(own, abs=1e-3)
        assert own + sum(later) == pytest.approx(why.total, abs=1e-3)


def test_the_gradient_matches_finite_differences():
    training, _ = measured(
        LabelledSet.binary(pictures("dots", True, 4), pictures("dots", False, 4)), PLAIN, LOCAL, ignore
    )
    keys = ("chroma", "alignment", "blobs")
    objective = Objective(make_bags(training, [], keys, ignore), training, training.own)

    def at(x):
        return objective.loss_and_gradient(Solution(x[0], dict(zip(keys, x[1:].reshape(3, 6), strict=True))))

    x = np.r_[-2, np.random.default_rng(0).normal(size=18)]
    differences = [(at(x + step)[0] - at(x - step)[0]) / 0.02 for step in np.eye(19) * 0.01]
    assert at(x)[1] == pytest.approx(differences, abs=2e-4)


def test_verdict_statistics_have_their_known_values():
    scores, positive = np.array([0.1, 0.2, 0.4, 0.2, 0.6, 0.9]), np.arange(6) >= 3
    assert best_threshold(scores, positive) == pytest.approx(0.5)
    scores = np.random.default_rng(0).normal(size=4000) + 6 * (np.arange(4000) < 1400)
    assert wrong_share(scores, np.arange(4000) < 2000) == pytest.approx(0.3, abs=0.02)


def test_folds_are_even_and_keep_groups_together():
    training, _ = measured(
        LabelledSet.binary(pictures("red", True, 8), pictures("red", False, 8)), PLAIN, LOCAL, ignore
    )
    folds = deal_folds(training, np.arange(16), 4, 0)
    assert np.bincount(folds[training.positive]).tolist() == [2, 2, 2, 2]
    folds = deal_folds(training, np.arange(16) // 2, 4, 0)
    assert (folds[::2] == folds[1::2]).all()


def test_positives_that_are_all_near_copies_still_give_a_model():
    rgb = pictures("red", True, 1)[0].pixels()
    copies = [Picture.from_pixels(rgb // 2 * 2 + (np.arange(3) == i), "copy") for i in range(3)]
    attribute = learn(LabelledSet.binary(copies, pictures("red", False, 12)), PLAIN)
    assert attribute.model.detect(copies[0]).present
    assert not attribute.report.held_out
