"""A user's own cue, from learning to a file that is opened without it."""

import zipfile

import numpy as np
import pytest
from PIL import Image

from attrstudio import AttributeModel, AttrstudioError
from attrstudio.attributes.file import load_attribute
from attrstudio.attributes.learn import learn
from attrstudio.attributes.settings import FAMILIES
from attrstudio.base.tables import read_table
from attrstudio.cli.main import main
from attrstudio.datasets.labelled import LabelledSet
from attrstudio.gui.plots.live import LivePanels
from attrstudio.images.picture import Picture
from tests.attributes.shapes import scene
from tests.deep import stand_ins
from tests.gui.conftest import session  # noqa: F401 (a fixture)

SIDES = [[scene("red", present, seed)[0] for seed in range(6)] for present in (True, False)]
RED, MASK = scene("red", True, 1000)
QUICK = {"clutter": False, "augment": False, "without": FAMILIES}


def blush(rgb):
    return rgb[..., 0].astype(int) - rgb[..., 1:].max(axis=2)


def flat(rgb):
    return np.ones(rgb.shape[:2], bool)


@pytest.fixture(scope="module")
def model():
    return AttributeModel.learn(*SIDES, cues={"blush": blush, "flat": flat}, **QUICK)


@pytest.fixture
def file(model, tmp_path):
    model.save(tmp_path / "m.attr")
    Image.fromarray(RED).save(tmp_path / "red.png")
    return tmp_path / "m.attr"


def test_it_is_learnt_in_its_own_units(model):
    assert model.inspect()["sentence"] == "Regions with high blush."
    assert [(name, cue["active"]) for name, cue in model.cues.items()] == [("blush", True), ("flat", False)]
    found, cue = model.detect(RED), model.cues["blush"]
    assert np.mean(found.mask == MASK) > 0.95
    assert cue["values"][[0, -1]] == pytest.approx([-175, 180], abs=8)
    means = np.bincount(found.regions.ravel(), blush(RED).ravel()) / np.bincount(found.regions.ravel())
    expected = np.interp(means, cue["values"], cue["log_odds"])
    assert found.contributions["blush"] == pytest.approx(expected, abs=0.1)


def test_it_stands_against_the_built_in_cues_and_the_networks(monkeypatch, tmp_path):
    stand_ins.stand_in(monkeypatch, tmp_path)
    model = AttributeModel.learn(*SIDES, cues={"blush": blush}, deep=True, **QUICK | {"without": "colour"})
    assert model.inspect()["active"] == ["blush"]


def test_a_changed_function_is_never_served_old_values(file, tmp_path):
    sign, scores = [1], []
    model = AttributeModel.load(file, cues={"blush": lambda rgb: sign[0] * blush(rgb)})
    for sign[0] in (1, 0):
        model.apply(tmp_path / "red.png", tmp_path / "out", scores_only=True)
        scores.append(float(read_table(tmp_path / "out/scores.csv", ["path"])[0][1]["score"]))
        assert model.detect(tmp_path / "red.png").score == scores[-1]
    assert scores[0] > 0.5 > scores[1]


def test_its_file_names_no_code_and_needs_only_the_active_cue_again(model, file):
    assert b"test_own_cues" not in zipfile.ZipFile(file).read("content.json")
    again = AttributeModel.load(file, cues={"blush": blush})
    assert again.score([RED]) == model.score([RED])
    terms = again._attribute.model.explain(Picture.from_pixels(RED, ""), 0).terms
    assert [term.key for term in terms] == ["blush"]


def test_without_the_function_it_can_be_read_and_says_what_it_needs(file, tmp_path, capsys):
    assert AttributeModel.load(file).cues["blush"]["active"]
    with pytest.raises(AttrstudioError, match="needs the cue 'blush', "):
        AttributeModel.load(file).detect(RED)
    with pytest.raises(AttrstudioError, match="needs the cues 'blush' and 'flat'"):
        learn(LabelledSet(), load_attribute(file).settings)
    main(["inspect", str(file)])
    assert "needs the cue 'blush'" in capsys.readouterr().out
    with pytest.raises(SystemExit):
        main(["apply", str(file), str(tmp_path / "red.png"), "--out", str(tmp_path / "out")])
    assert "needs the cue 'blush'" in capsys.readouterr().err


def test_the_window_plots_it_without_the_function(file, qtbot, session):  # noqa: F811
    qtbot.addWidget(panels := LivePanels(session))
    panels.resize(960, 400)
    panels.show()
    panels.show_snapshot(load_attribute(file).history[-1])
    qtbot.waitUntil(lambda: bool(panels.distributions.plot.parts))
    drawn = [part.item for part in panels.distributions.plot.parts]
    assert [(cue.group, cue.title) for cue in drawn if cue.active] == [("Your own", "blush")]


@pytest.mark.parametrize(
    ("cues", "cause"),
    [
        ({"mine": lambda rgb: rgb}, r"'mine' gave an array of \(128, 128, 3\) .* an array of \(128, 128\)"),
        ({"mine": lambda rgb: None}, "'mine' gave NoneType"),
        ({"mine": lambda rgb: flat(rgb) * np.nan}, "'mine' gave NaN"),
        ({"mine": lambda rgb: 1 / 0}, r"'mine' failed on positive \d: ZeroDivisionError"),
        ({"hue": blush}, "uses the name 'hue'"),
        ({"": blush}, "one line"),
        ([blush], "dictionary"),
    ],
)
def test_a_bad_cue_is_named_with_its_fault(cues, cause):
    with pytest.raises(AttrstudioError, match=cause):
        AttributeModel.learn(SIDES[0][:3], SIDES[1][:3], cues=cues, **QUICK)
