import threading
from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtWidgets import QDialog, QFileDialog, QMenu

from attrstudio.attributes.settings import LearnSettings
from attrstudio.demo.sets import demo_set
from attrstudio.evaluation.manifest import gather, read_manifest
from attrstudio.gui.common.truth import choose_tests
from attrstudio.gui.evaluate.workspace import EvaluateWorkspace
from attrstudio.images.find import find_pictures
from attrstudio.images.output import save_pixels
from attrstudio.project.file import read_state, write_state
from attrstudio.project.segment import Correction
from attrstudio.project.state import RUNS_KEPT
from tests.evaluation.toy import ToyModel, banded, toy_attribute

LEFT = Qt.MouseButton.LeftButton


@pytest.fixture
def folder(tmp_path):
    for name, reds in {
        "Positives/a.png": (1, 1, 1, 1), "Positives/b.png": (1, 0, 0, 0),
        "negative/c.png": (1, 1, 1, 0), "negative/d.png": (0, 0, 0, 0),
    }.items():  # fmt: skip
        banded(tmp_path / "test" / name, *reds)
    save_pixels(np.tile(np.arange(40) < 20, (30, 1)), tmp_path / "test/masks/b.png")
    return tmp_path / "test"


@pytest.fixture
def evaluate(session, fill, show, settle, folder, tmp_path):
    positive, negative = banded(tmp_path / "p.png", 1, 0, 1, 0), banded(tmp_path / "n.png", 0, 0.4, 0, 0)
    fill(positive=[positive], negative=[negative])
    session.add_run(session.study.id, toy_attribute([positive, negative]), session.study.inputs())
    workspace = show(EvaluateWorkspace(session))
    assert workspace.empty.isVisible()
    workspace.take_files([folder])
    settle()
    return workspace


def figures(workspace):
    items = map(workspace.table.topLevelItem, range(workspace.table.topLevelItemCount()))
    return {item.text(0): [item.text(column)[:5] for column in range(1, 6)] for item in items}


def mistakes(workspace):
    return [[tile.picture.name for tile in grid.tiles] for grid in workspace.curves.grids]


def test_a_dropped_test_folder_is_evaluated_and_undo_forgets_it(evaluate, session, settle):
    assert figures(evaluate) == {"Run 1: refined": ["0.750", "0.500", "0.833", "0.500", "0.500"]}
    assert mistakes(evaluate) == [["c.png"], ["b.png"]]
    assert not evaluate.warning.isVisible()
    session.undo()
    settle()
    assert evaluate.empty.isVisible()
    assert (evaluate.action_set["export"].isEnabled(), evaluate.action_set["evaluate"].text()) == (
        False,
        "Cross-validate",
    )


def test_dragging_the_threshold_changes_the_mistakes_and_a_click_inspects_one(evaluate, session, qtbot):
    view = evaluate.curves.scores.plot.view

    def at(score):
        return view.mapFromScene(view.plotItem.vb.mapViewToScene(QPointF(score, 0.1)))

    qtbot.mouseMove(view.viewport(), at(0.5) + QPoint(0, 5))
    qtbot.wait(20)
    qtbot.mouseMove(view.viewport(), at(0.5))
    qtbot.mousePress(view.viewport(), LEFT, pos=at(0.5))
    for score in (0.4, 0.2, 0.1):
        qtbot.wait(20)  # pyqtgraph drops moves that come too quickly
        qtbot.mouseMove(view.viewport(), at(score))
    qtbot.mouseRelease(view.viewport(), LEFT, pos=at(0.1))
    qtbot.waitUntil(lambda: mistakes(evaluate) == [["c.png"], []])
    assert evaluate.curves.roc.plot.data.point == (0.5, 1)
    assert session.model.threshold == 0.5
    for _ in range(2):
        qtbot.keyClick(evaluate, Qt.Key.Key_BracketRight)
    qtbot.waitUntil(lambda: mistakes(evaluate) == [[], ["b.png"]])
    grid = evaluate.curves.grids[1]
    with qtbot.waitSignal(session.workspace_requested) as request:
        qtbot.mouseClick(grid.viewport(), LEFT, pos=grid.visualRect(grid.model().index(0, 0)).center())
    assert (request.args, session.picture.name) == (["inspect"], "b.png")


def test_runs_and_an_edited_model_stand_side_by_side(evaluate, session, settle, qtbot):
    session.add_run(session.study.id, toy_attribute(model=ToyModel(("blue",))), None, "blue")
    session.set_override(ToyModel(()))
    settle()
    assert [row[0] for row in figures(evaluate).values()] == ["0.750", "0.250", "0.500"]
    assert len(evaluate.curves.roc.plot.data.series) == 3
    table = evaluate.table
    qtbot.mouseClick(table.viewport(), LEFT, pos=table.visualItemRect(table.topLevelItem(0)).center())
    settle()
    assert (session.run.number, mistakes(evaluate)) == (1, [["c.png"], ["b.png"]])
    box = table.visualItemRect(table.topLevelItem(1))
    qtbot.mouseClick(table.viewport(), LEFT, pos=QPoint(box.left() + 14, box.center().y()))
    settle()
    assert [series.label for series in evaluate.curves.roc.plot.data.series] == ["Run 1: refined"]


def test_a_training_picture_among_the_tests_is_named(evaluate, settle, tmp_path):
    evaluate.take_files([tmp_path / "p.png"])
    menu = next(menu for menu in evaluate.findChildren(QMenu) if menu.isVisible())
    menu.actions()[0].trigger()
    menu.close()
    settle()
    assert evaluate.warning.isVisible()
    assert "also among the training pictures (p.png)" in evaluate.warning.text()


def test_a_chosen_threshold_is_kept_as_a_new_run(evaluate, session, settle, qtbot):
    assert not evaluate.action_set["keep_threshold"].isEnabled()
    evaluate.curves.set_threshold(0.1)
    qtbot.keyClick(evaluate, Qt.Key.Key_K)
    settle()
    assert [run.label for run in session.study.runs] == ["refined", "refined, threshold 0.1"]
    assert session.model.threshold == session.attribute.history[-1].model.threshold == 0.1
    assert "chosen on the test pictures" in evaluate.warning.text() and mistakes(evaluate)[1] == []
    assert not evaluate.action_set["keep_threshold"].isEnabled() and not session.study.is_stale(session.run)


def test_a_threshold_from_cross_validation_is_kept_with_its_figures(evaluate, session, settle, monkeypatch):
    folds = replace(evaluate.curves.focus)
    monkeypatch.setattr("attrstudio.evaluation.evaluate.cross_validate", lambda *_: folds)
    for action in evaluate.action_set.pick("forget_tests", "evaluate"):
        action.trigger()
        settle()
    evaluate.curves.set_threshold(0.1)
    evaluate.action_set["keep_threshold"].trigger()
    settle()
    assert session.model.threshold == evaluate.curves.focus.threshold == 0.1
    assert "cross-validated scores" in evaluate.warning.text()


def test_decisions_and_corrections_never_reach_the_figures(evaluate, session, settle, show, folder):
    before, digest = figures(evaluate), session.study.truth.positive[1]
    session.edit_study("Decide", lambda study: study.decided({digest: "exclude"}))
    session.edit_study(
        "Correct",
        lambda study: replace(
            study, corrections={digest: Correction(mask=(folder / "masks/b.png").read_bytes())}
        ),
    )
    fresh = show(EvaluateWorkspace(session))
    settle()
    assert figures(fresh) == before


def test_after_a_cancel_or_a_failure_it_can_start_again(evaluate, session, settle, folder):
    gate = threading.Event()

    class Slow(ToyModel):
        def detect(self, picture):
            gate.wait(60)
            return super().detect(picture)

    session.add_run(session.study.id, toy_attribute(model=Slow()), None, "slow")
    assert not evaluate.action_set["evaluate"].isEnabled()
    session.jobs.cancel_all()
    gate.set()
    settle()
    assert evaluate.action_set["evaluate"].isEnabled()
    (folder / "negative").rename(folder / "away")
    evaluate.action_set["evaluate"].trigger()
    settle()
    assert "only negative" in evaluate.empty.hint.text()
    (folder / "away").rename(folder / "negative")
    evaluate.action_set["evaluate"].trigger()
    settle()
    assert figures(evaluate)["Run 2: slow"][0] == "0.750"


def test_one_export_holds_the_report_the_plots_and_the_manifest(
    evaluate, session, settle, tmp_path, monkeypatch
):
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(tmp_path))
    evaluate.action_set["export"].trigger()
    settle()
    out = tmp_path / "attribute evaluation"
    for name in (
        "report.html",
        "contact-sheet.png",
        "plots/roc.svg",
        "plots/scores.csv",
        "plots/distributions.pdf",
    ):
        assert (out / name).stat().st_size > 100
    training, test = gather(read_manifest(out / "manifest.json"), out)
    assert ([p.name for p in training.pictures], len(test.pictures), len(test.masks)) == (
        ["p.png", "n.png"],
        4,
        1,
    )
    assert session.notices[-1].level == "success"


def test_without_test_pictures_it_cross_validates_when_asked(
    session, fill, show, settle, tmp_path, monkeypatch
):
    monkeypatch.setattr("attrstudio.attributes.learn.learn", lambda *_, **__: toy_attribute())
    pictures = [banded(tmp_path / f"{n}.png", n & 1, n >> 1 & 1, n >> 2, n >> 2) for n in range(8)]
    fill(positive=pictures[4:], negative=pictures[:4])
    session.add_run(session.study.id, toy_attribute(pictures), session.study.inputs())
    workspace = show(EvaluateWorkspace(session))
    settle()
    assert not workspace.evaluator.results
    workspace.action_set["evaluate"].trigger()
    settle()
    assert workspace.basis.text().startswith("Cross-validated on 4 positive and 4 negative")
    assert mistakes(workspace) == [[], ["4.png"]]


@pytest.mark.slow
def test_one_action_makes_the_paper_s_ablation(session, fill, show, settle):
    scenes = demo_set("striped", count=8, tests=3)
    fill(
        positive=find_pictures([scenes.positive]).pictures, negative=find_pictures([scenes.negative]).pictures
    )
    session.learn(LearnSettings(method="paper", clutter=False))
    workspace = show(EvaluateWorkspace(session))
    workspace.take_files([scenes.test_positive.parent])
    settle()
    for _ in range(2):
        workspace.action_set["ablate"].trigger()
        settle()
    assert [(run.settings.layout, run.settings.geometry) for run in session.study.runs] == [
        (True, True),
        (False, True),
        (True, False),
    ]
    assert len(workspace.curves.roc.plot.data.series) == 3
    assert not any(cue.active for cue in workspace.compared()[2][0].attribute.model.cues)


def answer(workspace, qtbot, text):
    dialog = next(dialog for dialog in workspace.findChildren(QDialog) if dialog.isVisible())
    qtbot.keyClicks(dialog.focusWidget(), text)
    qtbot.keyClick(dialog.focusWidget(), Qt.Key.Key_Return)


def test_a_named_run_shows_its_name_is_saved_and_outlives_later_runs(evaluate, session, qtbot, tmp_path):
    qtbot.keyClick(evaluate.table, Qt.Key.Key_F2)
    answer(evaluate, qtbot, " <b>best</b> ")
    assert list(figures(evaluate)) == [evaluate.curves.roc.plot.data.series[0].label] == ["<b>best</b>"]
    evaluate.hide()
    for seed in range(RUNS_KEPT + 1):  # the first of them has the named run's pictures and settings
        attribute = replace(toy_attribute(), settings=LearnSettings(seed=seed))
        session.add_run(session.study.id, attribute, session.study.inputs())
    assert [run.number for run in session.study.runs] == [1, *range(3, RUNS_KEPT + 3)]

    write_state(tmp_path, session.project, session.document.pictures)
    assert read_state(tmp_path)[0].study.runs[0].title == "<b>best</b>"
    session.undo()
    assert session.study.runs[0].title == "Run 1: refined"


def test_two_overlays_stand_side_by_side_with_disagreements_first(evaluate, session, settle, qtbot):
    assert not evaluate.comparison.isVisible()
    session.add_run(session.study.id, toy_attribute(model=ToyModel(threshold=0.1)), None, "eager")
    settle()
    assert evaluate.comparison.sentence.text().startswith("AUC differs by +0.000, on too few pictures")
    qtbot.keyClick(evaluate, Qt.Key.Key_S)
    settle()
    view = evaluate.comparison.side_by_side
    assert view.isVisible() and not evaluate.curves.isVisible()
    assert [tile.picture.name for tile in view.grid.tiles if tile.badge] == ["b.png"]
    assert [viewer.detection.present for viewer in view.viewers] == [True, False]
    assert [text.text() for text in view.verdicts] == [
        "Yes (0.25): right, IoU 0.50",
        "No (0.25): a miss, IoU 0.50",
    ]
    evaluate.action_set["baselines"].trigger()
    assert "without its training pictures" in session.notices[-1].text


def test_seeds_and_baselines_join_the_table_when_asked(
    evaluate, session, settle, qtbot, tmp_path, monkeypatch
):
    monkeypatch.setattr("attrstudio.attributes.learn.learn", lambda *_: toy_attribute())
    evaluate.action_set["baselines"].trigger()
    evaluate.action_set["seeds"].trigger()
    answer(evaluate, qtbot, "2")
    settle()
    titles = ["Run 1: refined", "mean of 2 seeds", "Baseline: colour histogram"]
    assert [title.strip() for title in figures(evaluate)] == titles
    assert evaluate.comparison.other.currentText() == titles[2]
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / "table"), ""))
    evaluate.action_set["export.tex"].trigger()
    settle()
    assert r"mean of 2 seeds & 0.750 $\pm$ 0.000" in (tmp_path / "table.tex").read_text("utf-8")
    choose_tests(session, {"positive": [tmp_path / "p.png"]})
    settle()
    assert list(figures(evaluate)) == titles[:1]
