"""Findings, learnt functions and notebooks, for every kind of model."""

import io
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from attrstudio import AttributeModel, SegmentationModel
from attrstudio.images.picture import Picture
from tests.attributes.shapes import learnt, scene
from tests.deep import stand_ins

DATA = Path(__file__).parents[1] / "data"
KINDS = "refined", "paper", "networks", "words"


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    """By kind: a model, and pixels with and without its attribute."""
    shapes = [scene("stripes", present, 1000)[0][:, :112] for present in (True, False)]
    sides = [[p.pixels() for p in stand_ins.scenes("striped", each, 5, side=112)] for each in (True, False)]
    with pytest.MonkeyPatch.context() as monkeypatch:
        stand_ins.stand_in(monkeypatch, tmp_path_factory.mktemp("cache"))
        without = "colour", "texture", "shape", "layout", "repetition"
        discs = [side[0] for side in sides]
        yield {
            **{method: (AttributeModel(learnt("stripes", method)), shapes) for method in KINDS[:2]},
            "networks": (AttributeModel.learn(*sides, deep=True, without=without, clutter=False), discs),
            "words": (AttributeModel.learn(words="striped"), discs),
        }


@pytest.mark.parametrize("kind", KINDS)
def test_a_findings_parts_add_up_to_what_the_model_computes(models, kind):
    model, pictures = models[kind]
    for rgb in pictures:
        found, inner, picture = model.detect(rgb), model._attribute.model, Picture.from_pixels(rgb, "")
        assert found.likelihood.shape == found.regions.shape == found.mask.shape == rgb.shape[:2]
        assert np.mean(((found.likelihood > 0.5) & found.present) == found.mask) > 0.999
        assert found.contributions.keys() == {*model.inspect()["active"], "baseline", "context"}
        assert len(found.log_odds) == found.regions.max() + 1
        assert sum(found.contributions.values()) == pytest.approx(found.log_odds, abs=1e-3)
        for region in np.argsort(found.log_odds)[[0, len(found.log_odds) // 2, -1]]:
            why = inner.explain(picture, int(region))
            assert found.log_odds[region] == pytest.approx(why.total, abs=1e-3)
            for term in (term for term in why.terms if term.contribution):
                assert found.contributions[term.key][region] == pytest.approx(term.contribution, abs=1e-3)
    if kind != "words":
        found = model.detect(pictures[0])
        assert np.mean(found.log_odds[found.regions[found.mask]] > 0) > 0.85


@pytest.mark.parametrize("kind", KINDS)
def test_cues_are_arrays_of_the_users_own(models, kind):
    model = models[kind][0]
    for cue in model.cues.values():
        assert cue.keys() == {"active", "values", "log_odds", "edges", "foreground", "background"}
        assert len(cue["values"]) == len(cue["log_odds"])
        assert (np.diff(cue["values"]) > 0).all()
        assert len(cue["edges"]) - 1 == len(cue["foreground"]) == len(cue["background"])
        cue["log_odds"][:] = np.nan
    assert all(np.isfinite(cue["log_odds"]).all() for cue in model.cues.values())


def test_the_learnt_function_of_red_peaks_at_red():
    hue = AttributeModel(learnt("red", "refined")).cues["hue"]
    assert abs((hue["values"][hue["log_odds"].argmax()] + 0.5) % 1 - 0.5) < 0.08


def test_the_papers_learnt_function_gives_its_contributions(models):
    model, (rgb, _) = models["paper"]
    found, key = model.detect(rgb), model.inspect()["active"][0]
    inside = found.contributions[key][np.isfinite(found.log_odds)]
    assert len(inside)
    assert abs(inside[:, None] - model.cues[key]["log_odds"]).min(axis=1).max() < 1e-5


@pytest.mark.parametrize("kind", KINDS)
def test_they_show_themselves_with_the_users_text_escaped(models, kind):
    model, (rgb, _) = models[kind]
    page = AttributeModel(replace(model._attribute, name="<script>"))._repr_html_()
    assert "&lt;script&gt;" in page
    assert "<script>" not in page
    assert ("<rect" in page) == (kind != "words")
    found = model.detect(rgb)
    assert np.array_equal(Image.open(io.BytesIO(found._repr_png_())), found.overlay)
    assert f"score {found.score:.2f}" in found._repr_html_()


def test_a_segmentation_model_takes_pixels_and_shows_itself(tmp_path):
    model, rgb = SegmentationModel.load(DATA / "segmenter-1.crf"), scene("red", True, 0)[0]
    Image.fromarray(rgb).save(tmp_path / "a.png")
    assert np.array_equal(model.segment(rgb), model.segment(tmp_path / "a.png"))
    assert model.classes[0] in model._repr_html_()


def test_importing_and_detecting_load_neither_qt_nor_scikit_learn():
    script = f"""
import sys, attrstudio
assert "numpy" not in sys.modules
import numpy
model = attrstudio.AttributeModel.load({str(DATA / "refined-1.attr")!r})
model._repr_html_(), model.detect(numpy.eye(40))._repr_html_()
assert "sklearn" not in sys.modules
from attrstudio import *
assert "PySide6" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True, cwd=DATA.parents[1])
