"""What a person reads off a model is short and true: its cues, sentence, patches, curves and explanations."""

from dataclasses import replace

import numpy as np
import pytest

from attrstudio.attributes.learn import learn
from attrstudio.attributes.settings import METHODS, LearnSettings
from attrstudio.datasets.labelled import LabelledSet
from tests.attributes.shapes import COLOURS, learnt, pictures


@pytest.mark.parametrize("kind", ["stripes", "dots", "round", "red stripes"])
@pytest.mark.slow
def test_few_cues_are_kept_in_the_order_of_their_gain(kind):
    attribute = learnt(kind, "refined")
    activations = attribute.history[-1].activations
    gains = [each.gain for each in activations]
    assert 1 <= len(gains) <= (12 if kind == "red stripes" else 6)
    assert gains == sorted(gains, reverse=True)
    assert gains[-1] >= 0.001
    assert tuple(each.key for each in activations) == attribute.model.active


def test_only_cues_with_a_real_share_are_named():
    model = learnt("red stripes", "refined", wrong=0).model
    assert sum(model.shares.values()) == pytest.approx(1)
    assert model.sentence.startswith("Red regions ")
    pattern = next(
        cue for key in model.active for cue in model.cues if cue.key == key and cue.group != "Colour"
    )
    sentence = replace(model, shares={pattern.key: 0.9, "hue": 0.1}).sentence
    assert any(end in sentence for end in pattern.ends)
    assert "Red" not in sentence
    assert "any colour" not in sentence
    assert replace(model, shares={pattern.key: 0.05, "hue": 0.95}).sentence == "Red regions."
    assert replace(model, shares=dict.fromkeys(model.active, 0.1)).sentence.startswith("No single cue")


def test_sets_that_do_not_differ_get_no_description():
    sides = LabelledSet.binary(pictures("red", False, 16, 100), pictures("red", False, 16))
    model = learn(sides, LearnSettings(clutter=False, augment=False)).model
    assert model.sentence.startswith(("No cue clearly", "Nothing tells"))


@pytest.mark.slow
def test_the_final_model_alone_shows_large_patches_of_both_sides():
    attribute = learnt("red", "refined")
    model = attribute.model
    strongest, near = model.swatches
    assert (strongest.title, near.title) == ("strongest", "near misses")
    assert strongest.patches.shape[1:] == near.patches.shape[1:] == (96, 96, 3)
    red = [(abs(each.patches - np.array(COLOURS["red"])).max(3) < 20).mean((1, 2)) for each in model.swatches]
    assert red[0].min() > 0.2 > red[1].max()
    assert not any(each.model.swatches for each in attribute.history[:-1])
    yes, no = (pictures("red", present, 1, 1000)[0] for present in (True, False))
    assert np.array_equal(model.swatch_of(yes), model.detect(yes).foreground - 1)
    assert model.swatch_of(no).max() == 1
    assert 0 not in model.swatch_of(no)


def test_the_live_curve_is_the_negatives_covered_share():
    history = learnt("red", "refined").history
    assert {each.curves[1].title for each in history[:-1]} == {"covered share of negatives"}
    model, curve = history[1].model, history[1].curves[1]  # texture, which cannot tell red
    covered = [(score := model.score(p)) / (1 - score) * model.cut for p in pictures("red", False, 20)]
    assert curve.values[-1] == pytest.approx(np.mean(covered), rel=0.3)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.slow
def test_taking_away_the_first_cue_of_an_explanation_costs_more_than_a_random_one(method):
    rng, first, random = np.random.default_rng(0), [], []
    for kind in ("stripes", "dots", "round"):
        model = learnt(kind, method).model
        active = [cue.key for cue in model.cues if cue.active]
        for picture in pictures(kind, True, 8, 1000):
            found = model.detect(picture)
            terms = model.explain(picture, int(found.likelihood.argmax())).terms
            if terms and len(active) > 1:
                ranked_first = max((t for t in terms if t.key in active), key=lambda t: t.contribution).key
                falls = {key: found.score - model.with_cue(key, False).score(picture) for key in active}
                first.append(falls[ranked_first])
                random.append(np.mean([falls[key] for key in rng.choice(active, 10)]))
    assert len(first) >= 8
    assert np.mean(first) > max(np.mean(random), 0)
