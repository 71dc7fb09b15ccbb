"""What holds for both methods."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from attrstudio import AttrstudioError
from attrstudio.attributes.file import fingerprint, load_attribute, save_attribute
from attrstudio.attributes.learn import learn
from attrstudio.attributes.out_of_fold import out_of_fold
from attrstudio.attributes.settings import METHODS, LearnSettings
from attrstudio.base.jobs import Cancelled
from attrstudio.datasets.labelled import LabelledSet
from attrstudio.images.find import Skipped
from attrstudio.images.picture import Picture
from tests.attributes.shapes import accuracy, learnt, pictures

pytestmark = pytest.mark.parametrize("method", METHODS)
RED, OTHER = pictures("red", True, 6), pictures("red", False, 8)


def quick(method, **settings):
    return LearnSettings(method=method, **{"clutter": False, "augment": False} | settings)


def test_a_detection_is_consistent(method):
    model, picture = learnt("stripes", method).model, pictures("stripes", True, 1, 1000)[0]
    found = model.detect(picture)
    assert 0 <= found.score == model.score(picture) <= 1
    assert found.present
    assert not model.detect(pictures("stripes", False, 1, 1000)[0]).present
    assert len(found.likelihood) == len(found.foreground) == found.labels.max() + 1
    assert 0 <= found.likelihood.min() <= found.likelihood.max() <= 1
    assert found.mask(picture.pixels(), (50, 30)).shape == (30, 50)
    assert len(model.swatch_of(picture)) == len(found.likelihood)
    for cue in model.cues:
        assert cue.foreground.sum() == pytest.approx(1, abs=1e-4)
        assert cue.background.sum() == pytest.approx(1, abs=1e-4)
        assert len(model.values(picture, cue.key)) == len(found.likelihood)


def test_an_explanation_names_the_active_cues_and_agrees_with_the_detection(method):
    """Each method's own tests add up the parts."""
    model, picture = learnt("stripes", method).model, pictures("stripes", True, 1, 1000)[0]
    regions = np.flatnonzero(model.detect(picture).likelihood > 0.5)[:8]
    assert len(regions)
    for region in regions:
        why = model.explain(picture, int(region))
        assert why.total > 0
        assert {term.key for term in why.terms if term.contribution} == {
            c.key for c in model.cues if c.active
        }


def test_switching_a_cue_off_and_on_again_restores_the_score(method):
    attribute, picture = learnt("stripes", method), pictures("stripes", True, 1, 1000)[0]
    model, key = attribute.model, attribute.history[-1].activations[0].key
    without = model.with_cue(key, False)
    assert without.score(picture) != model.score(picture)
    assert without.with_cue(key, True).score(picture) == pytest.approx(model.score(picture), abs=1e-4)


def test_the_replay_ends_on_the_model(method):
    attribute = learnt("stripes", method)
    last = attribute.history[-1]
    assert fingerprint(last.model) == fingerprint(attribute.model)
    assert {each.key for each in last.activations} == {f.key for f in attribute.model.cues if f.active}
    assert last.candidates[0].leading
    assert attribute.runners_up


def test_the_model_depends_on_content_and_seed_not_on_order(method):
    models = [
        learn(LabelledSet.binary(RED[::step], OTHER[::step]), quick(method, augment=True)).model
        for step in (1, -1)
    ]
    assert fingerprint(models[0]) == fingerprint(models[1])


def test_progress_never_falls_and_every_stage_can_be_cancelled(method):
    seen = []
    learn(LabelledSet.binary(RED, OTHER), quick(method), seen.append)
    assert np.diff([progress.fraction for progress in seen]).min() > -1e-9
    assert seen[-1].fraction == pytest.approx(1)
    for stage in {progress.stage for progress in seen}:

        def cancel(progress, stage=stage):
            if progress.stage == stage:
                raise Cancelled

        with pytest.raises(Cancelled):
            learn(LabelledSet.binary(RED, OTHER), quick(method), cancel)


def test_sets_that_do_not_differ_are_said_not_to(method):
    report = learn(
        LabelledSet.binary(pictures("red", False, 16, 100), pictures("red", False, 16)), quick(method)
    ).report
    assert not report.separates
    assert "Nothing was found that separates" in report.notes[0]
    assert learnt("red", method).report.separates


@pytest.mark.slow
def test_five_positives_against_many(method):
    assert (
        accuracy(learn(LabelledSet.binary(RED[:5], pictures("red", False, 120)), quick(method)).model, "red")
        >= 0.9
    )


@pytest.mark.slow
def test_without_negatives_it_learns_against_generated_ones_and_says_so(method):
    attribute = learn(LabelledSet.binary(pictures("stripes", True, 12), ()), quick(method, clutter=True))
    assert "generated" in attribute.report.notes[-1]
    assert attribute.report.generated_negatives > 0 == attribute.report.negatives
    scores = [
        [attribute.model.score(p) for p in pictures("stripes", side, 8, 1000)] for side in (True, False)
    ]
    assert np.median(scores[0]) > max(scores[1])


@pytest.mark.parametrize(
    ("positives", "negatives", "cause"),
    [
        ((), OTHER, "there are 0"),
        (RED[:2], OTHER, "there are 2"),
        (RED[:1] * 5, OTHER, "there is 1"),
        (RED, RED, "are the same"),
        (RED, (), "negative pictures"),
    ],
)
def test_too_little_to_learn_from_names_the_cause(method, positives, negatives, cause):
    with pytest.raises(AttrstudioError, match=cause):
        learn(LabelledSet.binary(positives, negatives), quick(method))


def test_unreadable_and_two_sided_pictures_are_listed(method, tmp_path):
    (tmp_path / "gone.jpg").write_bytes(b"soon gone")
    gone = Picture.from_file(tmp_path / "gone.jpg")
    gone.path.unlink()
    attribute = learn(LabelledSet.binary([*RED, gone, OTHER[0]], OTHER), quick(method))
    assert {item.reason for item in attribute.skipped} == {
        "it is both positive and negative",
        "no such file or directory",
    }
    assert (attribute.report.positives, attribute.report.negatives) == (6, 7)


def test_flat_and_tiny_pictures_give_finite_results(method):
    shapes = [(1, 1), (2, 900), (40, 40), (700, 3)]
    sides = [
        [Picture.from_pixels(np.full((*s, 3), rgb), "flat") for s in shapes]
        for rgb in ((250, 0, 0), (9, 9, 9))
    ]
    for model in (
        learn(LabelledSet.binary(*sides), quick(method, augment=True)).model,
        learnt("stripes", method).model,
    ):
        for picture in sides[0] + sides[1]:
            found = model.detect(picture)
            assert np.isfinite([found.score, *found.likelihood]).all()


def test_wrong_labels_are_the_most_suspect(method):
    wrong = {*pictures("red", False, 3, 500), *pictures("red", True, 1, 500)}
    positives = pictures("red", True, 16) + pictures("red", False, 3, 500)
    held_out = out_of_fold(
        LabelledSet.binary(positives, pictures("red", False, 24) + pictures("red", True, 1, 500)),
        quick(method),
    )
    assert set(sorted(held_out, key=lambda digest: -held_out[digest].suspicion)[:4]) == {
        p.digest for p in wrong
    }


def test_a_saved_model_gives_the_same_results(method, tmp_path):
    odd = Skipped("caf\udce9.jpg", "damaged")
    attribute = replace(learnt("stripes", method), name="rayé", skipped=(odd,))
    save_attribute(attribute, tmp_path / "m.attr")
    loaded, picture = load_attribute(tmp_path / "m.attr"), pictures("stripes", True, 1, 1000)[0]
    assert (loaded.name, loaded.report, len(loaded.history)) == (
        "rayé",
        attribute.report,
        len(attribute.history),
    )
    assert np.array_equal(loaded.model.detect(picture).likelihood, attribute.model.detect(picture).likelihood)


def test_a_file_of_version_1_still_opens_and_recognises(method):
    attribute = load_attribute(Path(__file__).parents[1] / f"data/{method}-1.attr")
    assert attribute.model.method == method
    assert attribute.history[-1].model.sentence == attribute.model.sentence
    assert accuracy(attribute.model, "stripes") >= 0.85


@given(data=st.data())
def test_a_damaged_file_is_refused_or_unchanged(method, tmp_path_factory, data):
    source = Path(__file__).parents[1] / f"data/{method}-1.attr"
    content, path = bytearray(source.read_bytes()), tmp_path_factory.mktemp("damaged") / "m.attr"
    position = data.draw(st.integers(0, len(content) - 1) | st.integers(len(content) - 900, len(content) - 1))
    content[position] ^= data.draw(st.integers(1, 255))
    path.write_bytes(content[: data.draw(st.sampled_from([None, position]))])
    try:
        model = load_attribute(path).model
    except AttrstudioError as error:
        assert "m.attr" in str(error)
    else:
        assert fingerprint(model) == fingerprint(load_attribute(source).model)
