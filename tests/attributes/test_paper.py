from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from attrstudio.attributes.paper.elements import Form, elements_of
from attrstudio.attributes.paper.geometry import shape_values
from attrstudio.attributes.summary import summary
from attrstudio.features.segments import segments
from tests.attributes.shapes import accuracy, learnt, overlap, pictures


def structure(kind):
    found = summary(learnt(kind, "paper"))
    return found["arity"], found["appearance"], found["adjacent"]


def centre(model, key):
    """The mean of a learnt distribution."""
    cue = next(cue for cue in model.cues if cue.key == key)
    return cue.foreground @ (cue.edges[:-1] + cue.edges[1:]) / 2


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
    assert centre(model, "compactness") > 0.8
    assert overlap(model, "round") > 0.8


def test_stripes_are_adjacent_elongated_parallel_pairs_of_like_area():
    model = learnt("stripes", "paper").model
    assert structure("stripes") == ("binary", "general", True)
    assert max(centre(model, "first.elongation"), centre(model, "second.elongation")) < 0.3
    assert max(centre(model, "first.curvedness"), centre(model, "second.curvedness")) < 0.4
    for cue in model.cues[-2:]:
        assert cue.foreground.argmax() == len(cue.foreground) // 2


def test_dots_are_small_round_segments_on_a_large_one():
    model = learnt("dots", "paper").model
    assert structure("dots") == ("binary", "general", True)
    dot, ground = ("first", "second") if centre(model, "layout.relative_area") < 0 else ("second", "first")
    assert abs(centre(model, "layout.relative_area")) > 2.5
    assert centre(model, f"{dot}.elongation") > 0.7
    assert centre(model, f"{dot}.curvedness") > 0.7
    assert centre(model, f"{ground}.compactness") < 0.3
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


@given(st.integers(0, 999), st.sampled_from(["single", "adjacent", "any"]), st.sampled_from([None, 0]))
def test_inference_equals_trying_every_appearance(seed, kind, first):
    rng, found = np.random.default_rng(seed), segments(pictures("red", False, 4)[seed % 4])
    looks = rng.integers(3, size=len(found.areas))
    elements = elements_of(found, looks, kind).allowed_by(Form(kind, first))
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
