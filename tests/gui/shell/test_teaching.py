"""Wrong verdicts, mask files and the offer of networks, through the whole window."""

from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QContextMenuEvent
from PySide6.QtWidgets import QApplication, QMenu, QPushButton

from attrstudio.attributes import learn as learning
from attrstudio.attributes.settings import LearnSettings
from attrstudio.datasets.masks import read_mask
from attrstudio.evaluation.evaluate import assess
from attrstudio.evaluation.manifest import gather, read_manifest, write_manifest
from attrstudio.features.networks import weights
from attrstudio.gui.common.mask_files import add_mask_files
from attrstudio.gui.common.preferences import preferences
from attrstudio.gui.common.session import LEARN_AGAIN
from attrstudio.gui.shell.network_offers import TOPIC
from attrstudio.gui.shell.wrong_verdicts import wrong_verdict_key
from attrstudio.images.output import save_pixels
from attrstudio.project.document import Document
from attrstudio.project.labelled import LabelledDigests
from tests.evaluation.toy import ToyModel, banded, toy_attribute
from tests.gui.user_input import click_tile


@pytest.fixture
def pictures(tmp_path, window, session, fill, settle):
    reds = {"positive": 1, "negative": 0.1, "missed": 0.2, "alarm": 0.9}
    pictures = {name: banded(tmp_path / f"{name}.png", *[red] * 4) for name, red in reds.items()}
    fill(positive=[pictures["positive"]], negative=[pictures["negative"]], test=[*pictures.values()][2:])
    truth = LabelledDigests((pictures["missed"].digest,), (pictures["alarm"].digest,))
    session.amend_study(lambda study: replace(study, truth=truth))
    session.add_run(session.study.id, toy_attribute(), session.study.inputs())
    settle()
    return pictures


@pytest.fixture
def learnt(monkeypatch):
    """The pictures and settings of each learning, which gives the toy model."""
    calls = []

    def learn(labelled, settings, observer, name):
        calls.append((labelled, settings))
        return replace(toy_attribute(), settings=settings)

    monkeypatch.setattr(learning, "learn", learn)
    return calls


def answer(window, topic):
    window.notices.banners[topic].findChild(QPushButton).click()


@pytest.mark.parametrize("tab", ["learn", "inspect", "segment"])
def test_one_key_moves_a_missed_test_picture_to_the_positives(qtbot, window, session, pictures, settle, tab):
    before, missed = session.study, pictures["missed"]
    window.open_workspace(tab)
    settle()
    session.present(missed)
    if tab == "segment":
        window.workspace(tab).set_mode(1)
    settle()
    qtbot.keyClick(window, Qt.Key.Key_W)
    settle()
    inputs = session.study.inputs()
    assert missed.digest in inputs.positive and inputs.trusted == (missed.digest,)
    assert not session.study.is_tested_on(missed.digest) and session.study.is_stale(session.run)
    assert "left the test set" in window.notices.banners[LEARN_AGAIN].accessibleName()
    session.undo()
    assert session.study == before and LEARN_AGAIN not in window.notices.banners


def test_a_wrong_yes_in_the_sidebar_becomes_a_negative(qtbot, window, session, pictures, settle, learnt):
    click_tile(qtbot, window.sidebar.set_views["positive"].grid, 0)
    qtbot.keyClick(window.focusWidget(), Qt.Key.Key_W)
    settle()
    assert session.study.positive == ()
    answer(window, LEARN_AGAIN)
    settle()
    assert pictures["positive"] in learnt[0][0].negatives and not session.study.is_stale(session.run)


def test_a_mistake_is_wrong_at_the_threshold_in_view(qtbot, window, session, pictures, settle):
    window.open_workspace("evaluate")
    settle()
    before, curves = session.study, window.workspace("evaluate").curves
    qtbot.keyClick(window, Qt.Key.Key_W)
    assert session.study == before and "First choose" in window.status.remark.text()
    session.amend_study(lambda s: replace(s, truth=LabelledDigests(s.truth.negative, s.truth.positive)))
    settle()
    curves.set_threshold(0.95)  # so that what the model takes for a yes is a miss
    qtbot.waitUntil(lambda: bool(curves.grids[1].tiles))
    grid = curves.grids[1]
    place = grid.visualRect(grid.model().index(0)).center()
    qtbot.mouseClick(grid.viewport(), Qt.MouseButton.RightButton, pos=place)
    event = QContextMenuEvent(QContextMenuEvent.Reason.Mouse, place, grid.viewport().mapToGlobal(place))
    window.contextMenuEvent(event)
    menu = QApplication.activePopupWidget()
    assert isinstance(menu, QMenu)
    menu.close()
    menu.actions()[0].trigger()
    settle()
    assert pictures["alarm"].digest in session.study.positive


def test_the_key_gives_way_to_one_that_was_chosen_for_review():
    assert wrong_verdict_key() == "W"
    preferences().setValue("review-keys/flip", "W")
    assert wrong_verdict_key() != "W"


def test_mask_files_are_learnt_from_and_written_beside_a_manifest(
    tmp_path, window, session, pictures, settle, learnt
):
    left, positive = np.tile(np.arange(40) < 15, (30, 1)), pictures["positive"]
    for name in ("positive", "stranger"):
        save_pixels(left, tmp_path / f"masks/{name}.png")
    add_mask_files(session, window, tmp_path / "masks")
    settle()
    assert session.study.is_stale(session.run) and len(session.study.skipped) == 1
    answer(window, LEARN_AGAIN)
    settle()
    np.testing.assert_array_equal(read_mask(learnt[0][0].masks[positive.digest], positive), left)

    session.edit_study("Clear", lambda study: study.corrected({positive.digest: None}))
    known = session.document.pictures
    training, test = session.run.inputs.resolved(known), session.study.truth.resolved(known)
    path = tmp_path / "out/manifest.json"
    write_manifest(assess("run", session.attribute, training, test), training, test, path)
    repeated = gather(read_manifest(path), path.parent)[0]
    np.testing.assert_array_equal(read_mask(repeated.masks[positive.digest], positive), left)


def test_a_new_attribute_uses_the_networks_only_if_they_are_here(window, session, monkeypatch):
    assert not session.study.settings.deep
    monkeypatch.setattr(weights, "missing", lambda names: [name for name in names if name != "dinov2"])
    assert Document.new().project.study.settings.deep
    window.sidebar.attributes.add()
    assert window.sidebar.controls.deep.isChecked() and len(session.project.studies) == 1


def test_a_weak_model_offers_the_networks_while_it_is_in_view(
    window, session, pictures, settle, learnt, monkeypatch
):
    monkeypatch.setattr(weights, "missing", lambda names: ())
    strong, attribute = session.run, toy_attribute()
    assert TOPIC not in window.notices.banners
    weak = session.add_run(
        session.study.id, replace(attribute, report=replace(attribute.report, auc=0.6)), None
    )
    assert "weak" in window.notices.banners[TOPIC].accessibleName()
    session.select_run(strong)
    assert TOPIC not in window.notices.banners
    session.select_run(weak)
    settle()
    answer(window, TOPIC)
    settle()
    assert learnt[0][1].deep and session.study.settings.deep and TOPIC not in window.notices.banners


def test_a_model_is_offered_the_networks_that_it_lacks(window, session, pictures, settle, monkeypatch):
    class OneNetwork(ToyModel):
        networks = ("dinov2",)

    attribute = replace(toy_attribute(model=OneNetwork()), settings=LearnSettings(deep=True))
    session.add_run(session.study.id, attribute, None)
    assert "needs DINOv2" in window.notices.banners[TOPIC].accessibleName()
    monkeypatch.setattr(weights, "missing", lambda names: [name for name in names if name != "dinov2"])
    session.model_changed.emit()
    assert "SigLIP 2" in window.notices.banners[TOPIC].accessibleName()
