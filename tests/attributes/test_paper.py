from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from attrstudio.attributes.learn import learn
from attrstudio.attributes.paper.elements import Form, elements_of
from attrstudio.attributes.paper.geometry import shape_values
from attrstudio.attributes.paper.rules import FIRST_RULES, Rules
from attrstudio.attributes.settings import LearnSettings
from attrstudio.attributes.summary import summary
from attrstudio.datasets.labelled import LabelledSet
from attrstudio.features.segments import measure_segments, segments
from attrstudio.images.picture import Picture
from tests.attributes.shapes import accuracy, learnt, overlap, pictures


def structure(kind):
    found = summary(learnt(kind, "paper"))
    return found["arity"], found["appearance"], found["adjacent"]


def peak(model, key):
    """The likeliest value of a learnt distribution."""
    values, log_chances = model.learnt_function(key)
    return values[log_chances.argmax()]


def test_a_colour_is_unary_and_specific_with_nothing_active():
    model = learnt("red", "paper").model
    assert structure("red") == ("unary", "specific", None)
    assert model.active == ()
    assert model.sentence == "Red segments, of any shape."
    (swatch,) = [swatch for swatch in model.swatches if swatch.chosen]
    red, green, blue = swatch.patches[0].mean(axis=(0, 1))
    assert red > 2 * max(green, blue)
    assert overlap(model, "red") > 0.9


def test_round_is_unary_and_general_with_shape_active():
    model = learnt("round", "paper").model
    assert structure("round") == ("unary", "general", None)
    assert {"compactness", "elongation"} & set(summary(learnt("round", "paper"))["active"])
    assert peak(model, "compactness") > 0.8
    assert overlap(model, "round") > 0.8


def test_stripes_are_adjacent_elongated_parallel_pairs_of_like_area():
    model = learnt("stripes", "paper").model
    assert structure("stripes") == ("binary", "general", True)
    assert max(peak(model, "first.elongation"), peak(model, "second.elongation")) < 0.3
    assert max(peak(model, "first.curvedness"), peak(model, "second.curvedness")) < 0.4
    for cue in model.cues[-2:]:
        assert cue.foreground.argmax() == len(cue.foreground) // 2


def test_dots_are_small_round_segments_on_a_large_one():
    model = learnt("dots", "paper").model
    assert structure("dots") == ("binary", "general", True)
    dot, ground = ("first", "second") if peak(model, "layout.relative_area") < 0 else ("second", "first")
    assert abs(peak(model, "layout.relative_area")) > 2.5
    assert peak(model, f"{dot}.elongation") > 0.7
    assert peak(model, f"{dot}.curvedness") > 0.7
    assert peak(model, f"{ground}.compactness") < 0.3
    assert overlap(model, "dots") > 0.7


def test_a_black_and_white_checkerboard_is_binary_and_specific():
    assert structure("checkerboard") == ("binary", "specific", True)
    chosen = {swatch.title for swatch in learnt("checkerboard", "paper").model.swatches if swatch.chosen}
    assert chosen == {"black", "white"}


def test_a_pair_that_never_touches_needs_no_adjacency():
    assert structure("apart") == ("binary", "specific", False)


@pytest.mark.parametrize("kind", ["red", "round", "stripes", "dots", "checkerboard", "apart"])
def test_new_pictures_are_recognised(kind):
    assert accuracy(learnt(kind, "paper").model, kind) >= 0.85


def test_a_region_score_is_the_sum_of_its_parts():
    """Against log (Π Φ / β), from the segment's own measurements."""
    model, picture = learnt("round", "paper").model, pictures("round", True, 1, 1000)[0]
    assert model.active
    for region, values in enumerate(shape_values(segments(picture))[:20]):
        chances = [
            cue.foreground[np.digitize(value, cue.edges[1:-1])]
            for cue, value in zip(model.cues, values, strict=True)
            if cue.active
        ]
        why = model.explain(picture, region)
        assert why.total == pytest.approx(np.log(np.prod(chances) / model.beta))
        assert why.baseline + sum(term.contribution for term in why.terms) == pytest.approx(why.total)


def test_the_ablation_switches_hold_back_their_cues():
    for switch, barred in (("layout", "layout."), ("geometry", "")):
        attribute = learnt("stripes", "paper", **{switch: False})
        active = [f.key for step in attribute.history for f in step.model.cues if f.active]
        assert not any(key.startswith(barred) for key in active)
        assert bool(active) == (switch == "layout")


def bands(lightness):
    """Upright segments of one width."""
    labels = np.tile(np.arange(len(lightness)).repeat(6), (40, 1))
    lab = np.zeros((*labels.shape, 3), np.float32)
    lab[..., 0] = np.array(lightness)[labels]
    return measure_segments(labels, len(lightness), lab)


def test_a_pattern_needs_many_stripes_and_not_two_broad_bands():
    def score(model, count):
        rgb = np.full((128, 128, 3), (30, 165, 60), np.uint8)
        rgb[:48] = np.where(np.arange(48)[:, None, None] * count // 48 % 2, 245, 15)
        return model.score(Picture.from_pixels(rgb, f"{count} stripes"))

    # With no cue active, both pictures hold the same area of the same two appearances.
    model = replace(learnt("stripes", "paper").model, active=(), beta=0.5)
    assert score(model, 8) > 2 * score(model, 2)
    assert score(replace(model, rules=FIRST_RULES), 8) < 1.3 * score(replace(model, rules=FIRST_RULES), 2)


@pytest.mark.parametrize(
    ("rules", "appearances", "marked"),
    [(Rules(), [0, 1] * 4, 5), (Rules(), [0, 1, 0, 2] * 2, 3), (FIRST_RULES, [0, 1] * 4, 2)],
)
def test_a_pattern_spreads_three_segments_within_its_own_appearances(rules, appearances, marked):
    spread = rules.spread_out(bands([10, 90] * 4), np.array(appearances), np.arange(8) < 2)
    assert spread.tolist() == (np.arange(8) < marked).tolist()


def test_a_ball_is_marked_and_not_the_ground_with_a_hole_in_it():
    def ball(seed):
        return np.hypot(*(np.mgrid[:96, :128] - np.array([25, 30 + 9 * seed])[:, None, None])) < 21

    def picture(seed, present):
        rgb = np.full((96, 128, 3), (120, 150, 110))
        rgb[56:90, 5 + 7 * seed : 55 + 7 * seed] = 45, 70, 200
        rgb[ball(seed) & present] = 210, 35, 35
        return Picture.from_pixels(rgb + np.random.default_rng(seed).normal(0, 3, rgb.shape), f"{seed}")

    sides = ([picture(seed, present) for seed in range(6)] for present in (True, False))
    model = learn(LabelledSet.binary(*sides), LearnSettings("paper", clutter=False)).model
    marked = model.detect(new := picture(7, True)).mask(new.pixels())
    assert (marked & ball(7)).sum() / (marked | ball(7)).sum() > 0.85


@given(st.integers(0, 999), st.sampled_from(["single", "adjacent", "any"]), st.sampled_from([None, 0]))
def test_inference_equals_trying_every_appearance(seed, kind, first):
    rng, found = np.random.default_rng(seed), segments(pictures("red", False, 4)[seed % 4])
    looks = rng.integers(3, size=len(found.areas))
    elements = elements_of(found, looks, kind, FIRST_RULES).allowed_by(Form(kind, first), FIRST_RULES)
    chances, beta = rng.uniform(0.01, 1, len(elements.members)).astype(np.float32), 0.4

    def log_ratio(appearance):
        rows = (looks[elements.members] == appearance).all(axis=1) & (chances > beta)
        total = 0
        for segment in np.unique(elements.members[rows]):
            holds = rows[:, None] & (elements.members == segment)
            best = chances[holds.any(axis=1)].max()
            total += found.areas[segment] * min(elements.claims[holds].sum(), 1) * np.log(best / beta)
        return total

    expected = max(map(log_ratio, product(range(3), repeat=2)))
    assert elements.foreground(chances, beta)[0][0] == pytest.approx(expected, rel=1e-3)
