"""The deep learner, on stand-ins for the networks."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import logit

from attrstudio.attributes.file import load_attribute, save_attribute
from attrstudio.attributes.learn import learn
from attrstudio.attributes.settings import FAMILIES, LearnSettings
from attrstudio.attributes.summary import summary_text
from attrstudio.base.jobs import Cancelled
from attrstudio.datasets.labelled import LabelledSet
from attrstudio.images.picture import Picture
from tests.deep.stand_ins import overlap, scene, scenes, stand_in

ONLY_DEEP = LearnSettings(deep=True, without=FAMILIES, clutter=False)


@pytest.fixture(scope="module", autouse=True)
def networks(tmp_path_factory):
    with pytest.MonkeyPatch.context() as monkeypatch:
        stand_in(monkeypatch, tmp_path_factory.mktemp("cache"))
        yield


def sides(kind, count=8, side=200):
    return LabelledSet.binary(scenes(kind, True, count, side=side), scenes(kind, False, count, side=side))


def is_right(model, kind, side=200):
    return all(
        (model.score(picture) > model.threshold) == present
        for present in (True, False)
        for picture in scenes(kind, present, 3, 100, side)
    )


@pytest.fixture(scope="module")
def striped():
    """A fifth of the positives are wrong."""
    positives = scenes("striped", True, 12) + scenes("striped", False, 3, 50)
    return learn(LabelledSet.binary(positives, scenes("striped", False, 15)), ONLY_DEEP)


def test_it_says_whether_and_where_despite_wrong_labels(striped):
    assert is_right(striped.model, "striped")
    assert overlap(striped.model, "striped") > 0.93
    low, high = striped.report.wrong_range
    assert low <= 0.2 <= high < 0.5  # the exact 95% interval of 3 in 15 reaches 0.48
    assert striped.history[-1].curves[1].values[-1] == striped.report.wrong_share


def test_a_no_has_an_empty_mask_and_a_cool_overlay(striped):
    picture = scene("striped", False, 100)[0]
    found = striped.model.detect(picture)
    assert not (found.present or found.foreground.any() or found.mask(picture.pixels()).any())
    assert found.likelihoods(picture.pixels()).max() < 0.5
    striped_one = scene("striped", True, 100)[0]
    assert not striped.model.with_threshold(1.0).detect(striped_one).mask(striped_one.pixels()).any()


@pytest.mark.parametrize("present", [True, False])
def test_the_parts_of_a_region_add_up_to_what_is_detected(striped, present):
    picture = scene("striped", present, 101)[0]
    found = striped.model.detect(picture)
    for region in np.argsort(found.likelihood)[[0, len(found.likelihood) // 2, -30, -1]]:
        why = striped.model.explain(picture, region)
        parts = sum(part.contribution for part in (*why.terms, *why.steps)) + why.baseline
        assert parts == pytest.approx(logit(found.likelihood[region]), abs=0.01)


def test_painting_out_the_regions_ranked_first_lowers_the_score_more_than_others(striped):
    picture, rng = scene("striped", True, 102)[0], np.random.default_rng(0)
    found = striped.model.detect(picture)
    count = int(found.foreground.sum())

    def without(regions):
        rgb = np.where(np.isin(found.labels, regions)[..., None], picture.pixels()[0, 0], picture.pixels())
        return striped.model.score(Picture.from_pixels(rgb, "painted out"))

    at_random = [without(rng.permutation(len(found.likelihood))[:count]) for _ in range(3)]
    assert without(np.argsort(-found.likelihood)[:count]) < min(at_random) - 0.2


def test_a_saved_model_gives_the_same_results(striped, tmp_path):
    save_attribute(striped, tmp_path / "m.attr")
    again, picture = load_attribute(tmp_path / "m.attr"), scene("striped", True, 100)[0]
    assert again.model.score(picture) == striped.model.score(picture)
    assert overlap(again.model, "striped") == overlap(striped.model, "striped")
    assert [swatch.patches.shape[1:] for swatch in again.model.swatches] == [(96, 96, 3)] * 2


def test_five_and_five_pictures_are_enough_with_one_network(monkeypatch, tmp_path):
    stand_in(monkeypatch, tmp_path, without=["siglip2"])
    attribute = learn(sides("striped", 5), ONLY_DEEP)
    assert attribute.model.networks == ("dinov2",) and "DINOv2 alone" in attribute.report.notes[-1]
    assert is_right(attribute.model, "striped")


def test_a_colour_keeps_the_simpler_model_which_shows_while_the_networks_run():
    seen = []
    attribute = learn(sides("red"), LearnSettings(deep=True, clutter=False, augment=False), seen.append)
    assert (attribute.model.title, attribute.model.networks) == ("colour", ())
    assert "left out" in attribute.report.notes[-1]
    assert not next(each.snapshot for each in seen if each.snapshot).model.networks
    assert np.all(np.diff([each.fraction for each in seen]) >= 0)


@pytest.mark.slow
def test_small_things_are_looked_at_closer_and_masks_sharpen_them():
    labelled = sides("specks", 6, 360)
    attribute = learn(labelled, ONLY_DEEP)
    assert "close up" in attribute.model.title and "close up" in attribute.report.notes[0]
    masks = {
        picture.digest: Picture.from_pixels(np.dstack([mask * 255] * 3), "mask")
        for picture, mask in (scene("specks", True, seed, 360) for seed in range(4))
    }
    taught = learn(replace(labelled, masks=masks), ONLY_DEEP)
    assert taught.report.masks == 4 and is_right(taught.model, "specks", 360)
    assert overlap(taught.model, "specks", 360) > 0.75 and overlap(attribute.model, "specks", 360) > 0.3


def test_a_mask_that_marks_nothing_or_has_another_shape_is_listed():
    labelled = sides("striped", 4)
    masks = [Picture.from_pixels(pixels, "mask") for pixels in (np.zeros((50, 50, 3)), np.ones((20, 50, 3)))]
    attribute = learn(
        replace(labelled, masks=dict(zip((p.digest for p in labelled.positives), masks, strict=False))),
        ONLY_DEEP,
    )
    assert sorted(each.reason[:10] for each in attribute.skipped) == ["it is 50 ×", "the mask m"]
    assert attribute.report.masks == 0


def test_cancelling_stops_the_networks_too():
    def cancel(progress):
        if progress.fraction > 0.2:
            raise Cancelled

    with pytest.raises(Cancelled):
        learn(sides("striped"), ONLY_DEEP, cancel)


def test_a_word_and_a_heap_give_a_model_but_no_accuracy():
    heap = scenes("striped", True, 6) + scenes("striped", False, 14)
    attribute = learn(LabelledSet(unsorted=tuple(heap)), replace(ONLY_DEEP, words="striped"))
    report = attribute.report
    assert (report.auc, report.wrong_share, report.positives, report.negatives) == (None, None, 0, 0)
    assert report.guessed > 10 and "unknown" in summary_text(attribute)
    assert is_right(attribute.model, "striped") and overlap(attribute.model, "striped") > 0.9
    assert "siglip2-text" not in attribute.model.networks


def test_only_answers_count_as_labels():
    sets = scenes("striped", True, 9), scenes("striped", False, 12)
    labelled = replace(LabelledSet.binary(sets[0][:5], sets[1][:5]), unsorted=(*sets[0], *sets[1]))
    report = learn(labelled, replace(ONLY_DEEP, words="striped")).report
    assert (report.positives, report.negatives, report.auc) == (5, 5, 1)


def test_a_word_alone_gives_a_model_that_can_be_saved(tmp_path):
    save_attribute(learn(LabelledSet(), LearnSettings(words="striped")), tmp_path / "m.attr")
    model = load_attribute(tmp_path / "m.attr").model
    assert model.sentence == "Regions that match “striped”."
    assert model.score(scene("striped", True, 0)[0]) > model.score(scene("striped", False, 0)[0])
