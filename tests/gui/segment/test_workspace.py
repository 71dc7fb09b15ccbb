import json
import threading
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import Qt

from attrstudio.attributes import corrections
from attrstudio.base.jobs import Progress
from attrstudio.crf.segmenter import SEGMENTER_FILE
from attrstudio.demo.pasture import lecture_example
from attrstudio.gui.common.pixels import to_array
from attrstudio.gui.segment import classes as classes_module
from attrstudio.gui.segment.dialogs import LabelImagesDialog
from attrstudio.gui.segment.sheet import COMPARISON, PROBABILITY, UNCERTAINTY
from attrstudio.gui.segment.workspace import SegmentWorkspace
from attrstudio.project.document import Document
from tests.crf.scenes import COLOURS, NAMES, scene, write_set
from tests.evaluation.toy import banded, toy_attribute

LEFT = Qt.MouseButton.LeftButton
SKY, GROUND = ((0.1, 0.1), (0.9, 0.1)), ((0.1, 0.9), (0.9, 0.9))


@pytest.fixture
def space(session, show):
    return show(SegmentWorkspace(session))


@pytest.fixture
def folders(tmp_path):
    return write_set(tmp_path)


@pytest.fixture
def paint(qtbot, space, settle):
    def paint(*points, release=True):
        viewer = space.easel.viewer
        places = [viewer.to_widget(*point).toPoint() for point in points]
        qtbot.mousePress(viewer, LEFT, pos=places[0])
        for place in places[1:]:
            qtbot.mouseMove(viewer, place)
        if release:
            qtbot.mouseRelease(viewer, LEFT, pos=places[-1])
        settle()

    return paint


def shown(space, x, y, viewer=None):
    pixels = to_array((viewer or space.easel.viewer).image)
    return pixels[int(y * len(pixels)), int(x * pixels.shape[1]), :3].astype(int)


def enabled(space):
    return {name for name, action in space.named.items() if action.isEnabled()}


def press(qtbot, space, key):
    space.easel.viewer.setFocus()
    qtbot.keyClick(space.easel.viewer, key)


def test_the_picture_follows_the_brush_and_undo_takes_it_back(qtbot, space, session, settle, paint, folders):
    assert not {"Train", "Export", "Brush"} & enabled(space)
    space.take_files([folders[0]])
    settle()
    plain = shown(space, 0.1, 0.7)
    paint(*SKY)
    press(qtbot, space, "2")
    paint(*GROUND, release=False)
    assert shown(space, 0.1, 0.7)[2] > plain[2] + 50  # the second class is blue
    assert len(session.project.segment.strokes[space.picture.digest]) == 1
    qtbot.mouseRelease(space.easel.viewer, LEFT)
    settle()
    strokes = session.project.segment.strokes[space.picture.digest]
    assert [stroke.label for stroke in strokes] == [0, 1]
    np.testing.assert_allclose(strokes[1].points[0], GROUND[0], atol=0.005)
    session.undo()
    settle()
    np.testing.assert_array_equal(shown(space, 0.1, 0.7), plain)


def test_strokes_train_a_model_that_is_kept_exported_and_goes_stale(
    qtbot, space, session, settle, paint, folders, tmp_path
):
    space.take_files([folders[0]])
    settle()
    paint(*SKY)
    press(qtbot, space, "T")
    settle()
    assert "only one class" in session.notices[-1].text and "Train" in enabled(space)
    for key in "2S":
        press(qtbot, space, key)
    paint(*GROUND)
    paint((0.5, 0.9))
    press(qtbot, space, "T")
    settle()
    assert {"Train", "Export", "Save the segmentation model"} <= enabled(space)
    assert "Out of date" not in space.status.text()
    space.classes.export(tmp_path / "out")
    settle()
    exported = sorted((tmp_path / "out/labels").iterdir())
    labels, truth = np.asarray(Image.open(exported[3])), scene(3)[1]
    assert len(exported) == 6 and (labels == truth)[truth < 2].mean() > 0.9
    paint((0.5, 0.5))
    assert "Out of date" in space.status.text()

    state, weights = session.project.segment, space.classes.segmenter.weights.vector()
    session.document.save_as(tmp_path / "kept.attrstudio")
    session.document.close()
    session.set_document(Document.new())
    assert space.picture is None and space.classes.segmenter is None
    session.set_document(Document.open(tmp_path / "kept.attrstudio"))
    settle()
    assert session.project.segment == state
    np.testing.assert_array_equal(space.classes.segmenter.weights.vector(), weights)


def test_label_images_train_a_model_with_plots_and_views(space, session, settle, folders, tmp_path):
    (folders[1] / "5.png").unlink()
    space.named["Add pictures with label images"].trigger()
    dialog = space.findChild(LabelImagesDialog)
    for line, path in zip((dialog.images, dialog.labels, dialog.classes), folders, strict=True):
        line.setText(str(path))
    dialog.add_button.click()
    settle()
    assert "5.png is missing" in session.notices[-1].text
    assert tuple(space.class_list.item(row).text() for row in range(3)) == NAMES
    space.named["Train"].trigger()
    settle()
    history = space.classes.segmenter.history
    assert space.plots.objective.plot.data.series[0].y.tolist() == [step.objective for step in history]
    assert space.plots.gradient.plot.data.series[0].y[-1] == history[-1].gradient_norm
    assert space.plots.weights.plot.data.bars[0].label == "colour and texture"
    assert len(space.plots.moments.plot.table()[1]) == len(history[-1].empirical)
    assert space.status.text().startswith("Held-out pixels right: CRF")
    space.plots.moments.export(tmp_path / "moments.svg")
    assert "agreement" in (tmp_path / "moments.svg").read_text()

    space.named["Training plots"].trigger()
    assert not space.plots.isVisible()
    space.easel.view.setCurrentText(PROBABILITY)
    space.class_list.setCurrentRow(1)
    settle()
    assert shown(space, 0.1, 0.9).argmax() == 0 and shown(space, 0.1, 0.1).argmax() == 2  # jet's two ends
    space.easel.view.setCurrentText(UNCERTAINTY)
    settle()
    assert shown(space, 0.1, 0.9).argmax() == 2
    space.easel.view.setCurrentText(COMPARISON)
    settle()
    for viewer in (space.easel.viewer, space.easel.unary_viewer):
        assert viewer.isVisible() and shown(space, 0.5, 0.5, viewer).argmax() == COLOURS[2].argmax()

    space.class_list.item(0).setText("<b>ciel</b>")
    settle()
    space.classes.save_model(tmp_path / "saved.crf")
    settle()
    assert SEGMENTER_FILE.load(tmp_path / "saved.crf").classes[0].name == "<b>ciel</b>"
    space.named["Remove the class"].trigger()
    assert space.classes.segmenter is None and len(session.project.segment.label_files.codes) == 2
    space.take_files([tmp_path / "saved.crf"])
    settle()
    assert space.class_list.count() == 3 and space.classes.segmenter


def test_cancelling_keeps_the_old_model_and_the_lecture_shows_both_models(
    space, session, settle, monkeypatch
):
    monkeypatch.setattr(
        classes_module, "lecture_example", lambda observer: lecture_example(observer, count=3)
    )
    space.named["Try the grass and cow example"].trigger()
    settle()
    assert [bar.label for bar in space.plots.weights.plot.data.bars] in (
        ["greenness", "agreement"],
        ["agreement", "greenness"],
    )
    assert space.status.text().count("inference calls") == 2 and "MRF" in space.status.text()
    model = space.classes.segmenter

    def endless(*arguments):
        while True:
            arguments[-1](Progress("Measuring", 0.0))
            threading.Event().wait(0.01)

    monkeypatch.setattr(classes_module, "train_segmenter", endless)
    space.named["Train"].trigger()
    assert "Train" not in enabled(space)
    space.classes.job.cancel()
    settle()
    assert space.classes.segmenter is model and "Train" in enabled(space) and space.plots.objective.plot.data


def test_strokes_follow_their_class_when_another_is_removed(space, session, settle, paint, folders):
    space.take_files([folders[0] / "0.png"])
    settle()
    paint(*SKY)
    space.named["Add a class"].trigger()
    paint(*GROUND)
    space.class_list.setCurrentRow(0)
    space.named["Remove the class"].trigger()
    state = session.project.segment
    assert [state.classes[stroke.label].name for stroke in state.strokes[space.picture.digest]] == ["class 3"]
    assert "Remove the class" not in enabled(space)
    settle()


@pytest.mark.parametrize("orientation", [3, 6])
def test_brush_and_export_agree_on_a_turned_photo(space, settle, paint, qtbot, tmp_path, orientation):
    image = Image.fromarray(np.rot90(scene(0)[0], {3: 2, 6: 1}[orientation]))
    image.getexif()[0x0112] = orientation
    image.save(tmp_path / "turned.jpg", exif=image.getexif(), quality=95)
    space.take_files([tmp_path / "turned.jpg"])
    settle()
    paint(*SKY)
    press(qtbot, space, "X")
    paint(*GROUND)
    space.classes.export(tmp_path / "out")
    settle()
    labels, truth = np.asarray(Image.open(next((tmp_path / "out/labels").iterdir()))), scene(0)[1]
    assert (labels == truth)[truth < 2].mean() > 0.9


def test_an_attributes_mask_is_corrected_stored_and_exported(
    qtbot, space, session, settle, paint, fill, tmp_path
):
    pictures = [banded(tmp_path / f"{n}.png", 1, 0, 0, 0.3) for n in range(3)]
    fill(test=pictures)
    space.set_mode(1)
    assert space.picture is None
    session.add_run(session.study.id, toy_attribute(), None)
    settle()
    before = session.model.detect(pictures[0]).mask((40, 30))

    def stored(picture):
        return corrections.open_mask(session.study.corrections[picture.digest].mask, (40, 30))

    paint((0.88, 0.05), (0.88, 0.95))
    assert stored(pictures[0])[:, [3, 35]].all() and not stored(pictures[0])[:, 15].any()
    np.testing.assert_array_equal(session.model.detect(pictures[0]).mask((40, 30)), before)
    session.undo()
    assert not session.study.corrections
    session.redo()
    settle()
    press(qtbot, space, Qt.Key.Key_PageDown)
    settle()
    press(qtbot, space, Qt.Key.Key_Return)
    settle()
    assert space.picture == pictures[2] and (stored(pictures[1]) == before).mean() > 0.95

    kept = session.study.corrections
    press(qtbot, space, "T")
    settle()
    assert len(session.study.mask_weights) == 6 and space.plots.isVisible()
    session.set_override(replace(session.model, active=("blue",)))
    settle()
    assert session.study.corrections == kept
    space.masks.export(tmp_path / "out")
    settle()
    assert len(json.loads((tmp_path / "out/corrected-masks.json").read_bytes())["annotations"]) == 2
    session.document.save_as(tmp_path / "kept.attrstudio")
    session.document.close()
    session.set_document(Document.open(tmp_path / "kept.attrstudio"))
    settle()
    assert session.study.corrections == kept
