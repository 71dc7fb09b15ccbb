"""A family of cues is one file and one line in a list, and saved models know which they need."""

import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from attrstudio import AttrstudioError
from attrstudio.attributes.file import load_attribute, save_attribute
from attrstudio.attributes.learn import learn
from attrstudio.attributes.settings import LearnSettings
from attrstudio.datasets.labelled import LabelledSet
from attrstudio.features.cues.registry import FAMILIES
from attrstudio.features.networks.registry import BACKBONES
from attrstudio.gui.plots.live import LivePanels
from tests.attributes import toy_family
from tests.attributes.shapes import accuracy, pictures
from tests.gui.conftest import session  # noqa: F401 (a fixture)

DATA = Path(__file__).parents[1] / "data"


@pytest.fixture
def toy_file(tmp_path):
    released = FAMILIES.copy()
    FAMILIES.append(toy_family.FAMILY)
    sides = LabelledSet.binary(pictures("red", True, 10), pictures("red", False, 10))
    settings = LearnSettings(
        clutter=False, augment=False, without=("colour", "shape", "layout", "repetition")
    )
    try:
        save_attribute(learn(sides, settings), tmp_path / "toy.attr")
        yield tmp_path / "toy.attr"
    finally:
        FAMILIES[:] = released


def test_a_new_family_reaches_the_model_the_sentence_and_the_plots(toy_file, qtbot, session):  # noqa: F811
    attribute = load_attribute(toy_file)
    assert attribute.model.title == "toy"
    assert attribute.model.sentence.startswith("Regions that are blushing")
    assert accuracy(attribute.model, "red") >= 0.9
    qtbot.addWidget(panels := LivePanels(session))
    panels.resize(960, 400)
    panels.show()
    panels.show_snapshot(attribute.history[-1])
    qtbot.waitUntil(lambda: bool(panels.distributions.plot.parts))
    drawn = [part.item for part in panels.distributions.plot.parts]
    assert [(cue.group, cue.title) for cue in drawn if cue.active] == [("Toy", "redness")]
    assert panels.activations.plot.table()[1][0][0] == "redness"


def test_a_model_whose_cue_has_changed_or_gone_is_refused_by_name(toy_file):
    FAMILIES[-1] = replace(toy_family.FAMILY, version=2)
    with pytest.raises(AttrstudioError, match=r"version 1 of the cue redness, but .* has version 2"):
        load_attribute(toy_file)
    FAMILIES.pop()
    with pytest.raises(AttrstudioError, match="needs the cue redness"):
        load_attribute(toy_file)


def test_a_model_whose_network_has_changed_is_refused_by_name(monkeypatch, tmp_path):
    attribute = load_attribute(DATA / "deep-1.attr")
    monkeypatch.setitem(BACKBONES, "dinov2", replace(BACKBONES["dinov2"], version=99))
    with pytest.raises(AttrstudioError, match="version 1 of the network dinov2"):
        load_attribute(DATA / "deep-1.attr")
    save_attribute(attribute, tmp_path / "later.attr")
    monkeypatch.undo()
    with pytest.raises(AttrstudioError, match="version 99 of the network dinov2"):
        load_attribute(tmp_path / "later.attr")


@pytest.mark.parametrize(
    ("modules", "slow"),
    [("settings", "numpy"), ("apply, file", "sklearn"), ("file", "scipy.special"), ("verdicts", "sklearn")],
)
def test_settings_and_recognition_import_nothing_slow(modules, slow):
    code = f"import sys; from attrstudio.attributes import {modules}; sys.exit({slow!r} in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True, cwd=DATA.parents[1])


@pytest.mark.parametrize(
    ("has_red", "families"), [(True, "colour"), (False, "colour texture shape layout repetition")]
)
def test_one_family_leads_unless_none_explains_much(has_red, families):
    negatives = pictures("red", False, 48)
    positives = pictures("red", True, 24) if has_red else negatives[24:]
    settings = LearnSettings(clutter=False, augment=False)
    leader = learn(LabelledSet.binary(positives, negatives[:24]), settings).history[-1].candidates[0]
    assert leader.leading
    assert set(leader.title.split(" + ")) == set(families.split())
