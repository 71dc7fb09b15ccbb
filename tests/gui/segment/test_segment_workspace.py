import json
import threading
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import Qt

from attrstudio.attributes import corrections
from attrstudio.attributes import learn as learning
from attrstudio.base.jobs import Progress
from attrstudio.crf.segmenter import SEGMENTER_FILE
from attrstudio.demo.pasture import lecture_example
from attrstudio.gui.common.pixels import to_array
from attrstudio.gui.segment import classes as classes_module
from attrstudio.gui.segment.annotation import View
from attrstudio.gui.segment.dialogs import LabelImagesDialog
from attrstudio.gui.segment.workspace import SegmentWorkspace
from attrstudio.images.picture import Picture
from attrstudio.project.document import Document
from tests.crf.scenes import COLOURS, NAMES, scene, write_set
from tests.evaluation.toy import banded, toy_attribute

LEFT = Qt.MouseButton.LeftButton
SKY, GROUND = ((0.1, 0.1), (0.9, 0.1)), ((0.1, 0.9), (0.9, 0.9))


@pytest.fixture
def workspace(session, show):
    return show(SegmentWorkspace(session))


@pytest.fixture
def folders(tmp_path):
    return write_set(tmp_path)


@pytest.fixture
def paint(qtbot, workspace, settle):
    def paint(*points, release=True):
        viewer = workspace.paint_view.viewer
        places = [viewer.to_widget(*point).toPoint() for point in points]
        qtbot.mousePress(viewer, LEFT, pos=places[0])
        for place in places[1:]:
            qtbot.mouseMove(viewer, place)
        if release:
            qtbot.mouseRelease(viewer, LEFT, pos=places[-1])
        settle()

    return paint


def shown(workspace, x, y, viewer=None):
    pixels = to_array((viewer or workspace.paint_view.viewer).image)
    return pixels[int(y * len(pixels)), int(x * pixels.shape[1]), :3].astype(int)


def compared(workspace):
    return {pane.caption.text(): pane for pane in workspace.paint_view.panes.values() if pane.isVisible()}


def enabled(workspace):
    return {name for name, action in workspace.action_set.items() if action.isEnabled()}


def press(qtbot, workspace, key):
    workspace.paint_view.viewer.setFocus()
    qtbot.keyClick(workspace.paint_view.viewer, key)


def test_the_picture_follows_the_brush_and_undo_takes_it_back(
    qtbot, workspace, session, settle, paint, folders
):
    assert not any(action.isEnabled() for action in workspace.action_set.pick("train", "export", "brush"))
    workspace.take_files([folders[0]])
    settle()
    plain = shown(workspace, 0.1, 0.7)
    paint(*SKY)
    press(qtbot, workspace, "2")
    paint(*GROUND, release=False)
    assert shown(workspace, 0.1, 0.7)[2] > plain[2] + 50  # the second class is blue
    assert len(session.project.segment.strokes[workspace.picture.digest]) == 1
    qtbot.mouseRelease(workspace.paint_view.viewer, LEFT)
    settle()
    strokes = session.project.segment.strokes[workspace.picture.digest]
    assert [stroke.label for stroke in strokes] == [0, 1]
    np.testing.assert_allclose(strokes[1].points[0], GROUND[0], atol=0.005)
    session.undo()
    settle()
    np.testing.assert_array_equal(shown(workspace, 0.1, 0.7), plain)


def test_strokes_train_a_model_that_is_kept_exported_and_goes_stale(
    qtbot, workspace, session, settle, paint, folders, tmp_path
):
    workspace.take_files([folders[0]])
    settle()
    paint(*SKY)
    press(qtbot, workspace, "T")
    settle()
    assert "only one class" in session.notices[-1].text and "train" in enabled(workspace)
    for key in "2S":
        press(qtbot, workspace, key)
    paint(*GROUND)
    paint((0.5, 0.9))
    press(qtbot, workspace, "T")
    settle()
    assert {"train", "export", "save_model"} <= enabled(workspace)
    assert "Out of date" not in workspace.status.text()
    workspace.classes.export(tmp_path / "out")
    settle()
    exported = sorted((tmp_path / "out/labels").iterdir())
    labels, truth = np.asarray(Image.open(exported[3])), scene(3)[1]
    assert len(exported) == 6 and (labels == truth)[truth < 2].mean() > 0.9
    paint((0.5, 0.5))
    assert "Out of date" in workspace.status.text()

    state, weights = session.project.segment, workspace.classes.segmenter.weights.vector()
    session.document.save_as(tmp_path / "kept.attrstudio")
    session.document.close()
    session.set_document(Document.new())
    assert workspace.picture is None and workspace.classes.segmenter is None
    session.set_document(Document.open(tmp_path / "kept.attrstudio"))
    settle()
    assert session.project.segment == state
    np.testing.assert_array_equal(workspace.classes.segmenter.weights.vector(), weights)


def test_label_images_train_a_model_with_plots_and_views(workspace, session, settle, folders, tmp_path):
    (folders[1] / "5.png").unlink()
    workspace.action_set["add_labelled"].trigger()
    dialog = workspace.findChild(LabelImagesDialog)
    for line, path in zip((dialog.images, dialog.labels, dialog.classes), folders, strict=True):
        line.setText(str(path))
    dialog.add_button.click()
    settle()
    assert "5.png is missing" in session.notices[-1].text
    assert tuple(workspace.class_list.item(row).text() for row in range(3)) == NAMES
    workspace.action_set["train"].trigger()
    settle()
    history = workspace.classes.segmenter.history
    assert workspace.plots.objective.plot.data.series[0].y.tolist() == [step.objective for step in history]
    assert workspace.plots.gradient.plot.data.series[0].y[-1] == history[-1].gradient_norm
    assert workspace.plots.weights.plot.data.bars[0].label == "colour and texture"
    assert len(workspace.plots.moments.plot.table()[1]) == len(history[-1].empirical)
    assert workspace.status.text().startswith("Held-out pixels right: CRF")
    workspace.plots.moments.export(tmp_path / "moments.svg")
    assert "agreement" in (tmp_path / "moments.svg").read_text()

    workspace.action_set["plots"].trigger()
    assert not workspace.plots.isVisible()
    workspace.paint_view.view.setCurrentText(View.PROBABILITY)
    workspace.class_list.setCurrentRow(1)
    settle()
    assert (
        shown(workspace, 0.1, 0.9).argmax() == 0 and shown(workspace, 0.1, 0.1).argmax() == 2
    )  # jet's two ends
    workspace.paint_view.view.setCurrentText(View.UNCERTAINTY)
    settle()
    assert shown(workspace, 0.1, 0.9).argmax() == 2
    workspace.paint_view.view.setCurrentText(View.COMPARISON)
    settle()
    assert list(compared(workspace)) == ["CRF", "Without edges"]
    for pane in compared(workspace).values():
        assert shown(workspace, 0.5, 0.5, pane.viewer).argmax() == COLOURS[2].argmax()

    workspace.class_list.item(0).setText("<b>ciel</b>")
    settle()
    workspace.classes.save_model(tmp_path / "saved.crf")
    settle()
    assert SEGMENTER_FILE.load(tmp_path / "saved.crf").classes[0].name == "<b>ciel</b>"
    workspace.action_set["remove_class"].trigger()
    assert workspace.classes.segmenter is None and len(session.project.segment.label_files.codes) == 2
    workspace.take_files([tmp_path / "saved.crf"])
    settle()
    assert workspace.class_list.count() == 3 and workspace.classes.segmenter


def test_cancelling_keeps_the_old_model_and_the_lecture_shows_three_models(
    workspace, session, settle, monkeypatch
):
    monkeypatch.setattr(
        classes_module, "lecture_example", lambda observer: lecture_example(observer, count=3)
    )
    workspace.action_set["example"].trigger()
    settle()
    assert [bar.label for bar in workspace.plots.weights.plot.data.bars] in (
        ["greenness", "agreement"],
        ["agreement", "greenness"],
    )
    model = workspace.classes.segmenter
    workspace.paint_view.view.setCurrentText(View.COMPARISON)
    settle()
    panes = compared(workspace)
    assert list(panes) == ["CRF", "Without edges", "MRF"] and "MRF" in workspace.status.text()
    assert len({to_array(pane.viewer.image).tobytes() for pane in panes.values()}) == 3
    crf, unary, mrf = (" ".join(label.text() for label in pane.notes) for pane in panes.values())
    assert f"{model.weights.edges[0]:.2f}" in crf and crf.endswith(f" {model.history[-1].inference_calls}")
    assert f"{model.unary_weights.scores[0]:.2f}" in unary and unary.endswith(" 0")
    assert f"{model.joint.agreement:.2f}" in mrf and mrf.endswith(f" {model.joint.inference_calls}")

    def endless(*arguments):
        while True:
            arguments[-1](Progress("Measuring", 0.0))
            threading.Event().wait(0.01)

    monkeypatch.setattr(classes_module, "train_segmenter", endless)
    workspace.action_set["train"].trigger()
    assert "train" not in enabled(workspace)
    workspace.classes.trainer.job.cancel()
    settle()
    assert (
        workspace.classes.segmenter is model
        and "train" in enabled(workspace)
        and workspace.plots.objective.plot.data
    )
    workspace.take_files([Path(__file__).parents[2] / "data/lecture-1.crf"])  # it has no MRF to show
    settle()
    assert list(compared(workspace)) == ["CRF", "Without edges"]


def test_strokes_follow_their_class_when_another_is_removed(workspace, session, settle, paint, folders):
    workspace.take_files([folders[0] / "0.png"])
    settle()
    paint(*SKY)
    workspace.action_set["add_class"].trigger()
    paint(*GROUND)
    workspace.class_list.setCurrentRow(0)
    workspace.action_set["remove_class"].trigger()
    state = session.project.segment
    assert [state.classes[stroke.label].name for stroke in state.strokes[workspace.picture.digest]] == [
        "class 3"
    ]
    assert "remove_class" not in enabled(workspace)
    settle()


@pytest.mark.parametrize("orientation", [3, 6])
def test_brush_and_export_agree_on_a_turned_photo(workspace, settle, paint, qtbot, tmp_path, orientation):
    image = Image.fromarray(np.rot90(scene(0)[0], {3: 2, 6: 1}[orientation]))
    image.getexif()[0x0112] = orientation
    image.save(tmp_path / "turned.jpg", exif=image.getexif(), quality=95)
    workspace.take_files([tmp_path / "turned.jpg"])
    settle()
    paint(*SKY)
    press(qtbot, workspace, "X")
    paint(*GROUND)
    workspace.classes.export(tmp_path / "out")
    settle()
    labels, truth = np.asarray(Image.open(next((tmp_path / "out/labels").iterdir()))), scene(0)[1]
    assert (labels == truth)[truth < 2].mean() > 0.9


def test_an_attributes_mask_is_corrected_stored_and_exported(
    qtbot, workspace, session, settle, paint, fill, tmp_path, monkeypatch
):
    pictures = [banded(tmp_path / f"{n}.png", 1, 0, 0, 0.3) for n in range(3)]
    fill(test=pictures)
    workspace.set_mode(1)
    session.add_run(session.study.id, toy_attribute(), session.study.inputs())
    settle()
    before = session.model.detect(pictures[0]).mask(pictures[0].pixels(), (40, 30))

    def stored(picture):
        return corrections.open_mask(session.study.corrections[picture.digest].mask, (40, 30))

    paint((0.88, 0.05), (0.88, 0.95))
    assert stored(pictures[0])[:, [3, 35]].all() and not stored(pictures[0])[:, 15].any()
    np.testing.assert_array_equal(
        session.model.detect(pictures[0]).mask(pictures[0].pixels(), (40, 30)), before
    )
    assert session.study.positive == (pictures[0].digest,) and pictures[0].digest not in session.study.test
    assert session.study.is_stale(session.run) and "left the test set" in session.notices[-1].text
    session.undo()
    assert not session.study.corrections and not session.study.positive
    session.redo()
    settle()
    press(qtbot, workspace, Qt.Key.Key_PageDown)
    settle()
    press(qtbot, workspace, Qt.Key.Key_Return)
    settle()
    assert workspace.picture == pictures[2] and (stored(pictures[1]) == before).mean() > 0.95

    kept, given = session.study.corrections, []
    monkeypatch.setattr(
        learning, "learn", lambda labelled, *_, name: given.append(labelled) or toy_attribute()
    )
    press(qtbot, workspace, "T")
    settle()
    assert given[0].masks.keys() == kept.keys() and not session.study.is_stale(session.run)
    session.set_override(replace(session.model, active=("blue",)))
    settle()
    assert session.study.corrections == kept
    workspace.masks.export(tmp_path / "out")
    settle()
    assert len(json.loads((tmp_path / "out/corrected-masks.json").read_bytes())["annotations"]) == 2
    session.document.save_as(tmp_path / "kept.attrstudio")
    session.document.close()
    session.set_document(Document.open(tmp_path / "kept.attrstudio"))
    settle()
    assert session.study.corrections == kept


def test_a_box_marks_a_thing_without_a_model_and_wiping_leaves_a_negative_one(
    qtbot, workspace, session, settle, paint, fill, tmp_path
):
    rgb = np.full((90, 120, 3), (40, 110, 50), np.uint8)
    rgb[30:60, 40:80] = 220, 40, 40
    Image.fromarray(rgb).save(tmp_path / "block.png")
    fill(negative=[picture := Picture.from_file(tmp_path / "block.png")])
    workspace.set_mode(1)
    settle()
    press(qtbot, workspace, "R")
    paint((0.8, 0.8), (0.5, 0.5), (0.2, 0.2))
    mask = corrections.open_mask(session.study.inputs().corrected[picture.digest], (120, 90))
    assert (mask == (rgb[..., 0] > 100)).mean() > 0.99 and not session.study.negative
    session.undo()

    session.add_run(session.study.id, toy_attribute(), None)
    fill(negative=[alarm := banded(tmp_path / "alarm.png", 1, 1, 1, 0)])
    press(qtbot, workspace, Qt.Key.Key_PageDown)
    press(qtbot, workspace, "X")
    settle()
    paint((0.1, 0.1), (0.3, 0.9))
    assert session.study.corrections[alarm.digest].mask and not session.study.positive


def test_added_pictures_come_into_sight_and_can_be_removed_together(qtbot, workspace, settle, tmp_path):
    for folder, count in (("many", 30), ("more", 2)):
        for number in range(count):
            last = banded(tmp_path / folder / f"{folder}{number}.png", 0, 1, 0, 0)
        workspace.take_files([tmp_path / folder])
        settle()
    grid = workspace.grid
    assert workspace.picture.path.name == "more0.png" and grid.tiles[-1].picture.digest == last.digest
    end = grid.visualRect(grid.model().index(31))
    assert grid.viewport().rect().contains(end)
    qtbot.mouseClick(grid.viewport(), LEFT, Qt.KeyboardModifier.ShiftModifier, end.center())
    qtbot.waitUntil(grid.hasFocus)
    qtbot.keyClick(grid, Qt.Key.Key_Backspace)  # a Mac's delete key
    assert len(grid.tiles) == 30
