import csv
import threading
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication

from attrstudio.attributes import learn as learning
from attrstudio.attributes.settings import LearnSettings
from attrstudio.gui.common.generated import GeneratedDialog
from attrstudio.gui.common.pixels import to_image
from attrstudio.gui.shell.demo import NAMES
from attrstudio.images.find import find_pictures
from attrstudio.images.output import save_pixels
from attrstudio.project.file import read_state
from attrstudio.project.state import Study
from tests.gui.user_input import PATIENCE, click_tile, colour_at, drop
from tests.project.pictures import plain

LEFT, CONTROL = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.ControlModifier
TINT = ("cast",)  # three flat colours on grey, with no black among them, look like a colour cast
QUICK = LearnSettings(method="paper", clutter=False, accept=TINT)
RED, BLUE, GREEN = (215, 25, 30), (30, 60, 210), (40, 160, 60)


def scene(colour, seed):
    """A patch of the colour on the left and one of green on the right, at an odd width."""
    random = np.random.default_rng(seed)
    rgb = np.full((72, 97, 3), random.integers(150, 230), float)
    top, left = random.integers(6, 24), random.integers(4, 16)
    rgb[top : random.integers(46, 66), left : random.integers(38, 50)] = colour
    rgb[random.integers(6, 24) : random.integers(46, 66), 62:88] = GREEN
    return np.clip(rgb + random.normal(0, 3, rgb.shape), 0, 255).astype(np.uint8)


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    root = tmp_path_factory.mktemp("sets") / "red"
    sets = {"positive": [RED] * 8, "negative": [BLUE] * 8, "test": [BLUE, RED, BLUE, RED]}
    for side, (name, colours) in enumerate(sets.items()):
        for index, colour in enumerate(colours):
            save_pixels(scene(colour, 100 * side + index), root / name / f"{index}.png")
    return {name: root / name for name in sets}


@pytest.fixture
def ready(window, session, settle, fill, folders):
    fill(**{side: find_pictures([folder]).pictures for side, folder in folders.items()})
    session.change_settings(QUICK)
    settle()
    return window.workspace("learn")


@pytest.fixture
def learnt(ready, session, settle):
    session.learn()
    settle()
    return ready


@pytest.fixture
def pause(monkeypatch):
    """Hold the real learner at the first report that `pause.when` accepts, until `pause.gate` is set."""
    real = learning.learn

    def held(labelled, settings, observer, **options):
        def observe(progress):
            observer(progress)
            if held.when(progress) and not held.gate.is_set():
                held.reached.set()
                held.gate.wait(60)

        return real(labelled, settings, observe, **options)

    held.gate, held.reached = threading.Event(), threading.Event()
    monkeypatch.setattr(learning, "learn", held)
    yield held
    held.gate.set()


def enabled(window):
    names = "learn", "cancel", "save_model", "export"
    return [name for name in names if window.menus.action_set[name].isEnabled()]


@pytest.mark.parametrize("method", ["Refined", "Paper"])
def test_drop_folders_learn_and_see_the_attribute(qtbot, window, session, settle, folders, method):
    assert enabled(window) == []
    for side, folder in folders.items():
        assert drop(window.sidebar.set_views[side], folder) == Qt.DropAction.CopyAction
    settle()
    assert [set_view.count.text() for set_view in window.sidebar.set_views.values()] == ["", "8", "8", "4"]
    assert session.study.name == "red"
    session.change_settings(LearnSettings(accept=TINT))
    controls, learn = window.sidebar.controls, window.workspace("learn")
    qtbot.mouseClick(next(item for item in controls.method.buttons if item.text() == method), LEFT)
    qtbot.mouseClick(controls.learn_button, LEFT)
    settle()

    model = session.model
    assert model.method == method.lower()
    assert learn.headline.sentence.text() == model.sentence
    assert "red" in model.sentence.lower()
    assert f"{session.attribute.report.auc:.2f}" in learn.headline.score.text()
    assert model.cues
    learn.action_set["switch_view"].trigger()
    for drawn, cue in zip(learn.panels.distributions.plot.data.cues, model.cues, strict=True):
        assert np.array_equal(drawn.foreground, cue.foreground)
    objective = session.attribute.history[-1].curves[0].values
    assert tuple(learn.panels.curves[0].plot.data.series[0].y) == objective
    assert {tile.picture.name for tile in learn.strip.tiles[:2]} == {"1.png", "3.png"}
    assert [tile.badge.startswith("✓") for tile in learn.strip.tiles] == [True, True, False, False]

    learn.action_set["switch_view"].trigger()
    fit = learn.results.plots.fit.plot
    qtbot.waitUntil(lambda: bool(fit.data and fit.data.series[0].y[-1] == objective[-1]))
    assert learn.results.viewer.isVisible()
    qtbot.keyClick(window, Qt.Key.Key_P)
    click_tile(qtbot, learn.strip, 0)
    learn.results.overlay_bar.look.setCurrentText("On black")
    settle()
    viewer = learn.results.viewer
    assert viewer.isVisible()
    assert colour_at(viewer.image, 0.28, 0.5) != (0, 0, 0)
    assert colour_at(viewer.image, 0.77, 0.5) == (0, 0, 0)
    qtbot.keyPress(learn.results.grid, Qt.Key.Key_H)
    assert colour_at(viewer.image, 0.77, 0.5) == pytest.approx(GREEN, abs=15)
    qtbot.keyRelease(learn.results.grid, Qt.Key.Key_H)
    assert colour_at(viewer.image, 0.77, 0.5) == (0, 0, 0)
    assert enabled(window) == ["learn", "save_model", "export"]


def test_plots_and_overlays_show_while_it_learns(qtbot, window, session, ready, pause, settle):
    pause.when = lambda progress: progress.snapshot is not None
    with qtbot.waitSignal(session.snapshot_taken, timeout=PATIENCE) as taken:
        qtbot.keyClick(window, Qt.Key.Key_L, CONTROL)
    assert ready.headline.sentence.text().startswith("Guess so far: ")
    qtbot.waitUntil(ready.results.plots.fit.plot.view.isVisible)
    assert not ready.panels.distributions.plot.data  # a hidden view catches up when it shows
    ready.action_set["switch_view"].trigger()
    assert len(ready.panels.distributions.plot.data.cues) == len(taken.args[0].model.cues)
    ready.action_set["switch_view"].trigger()
    grid = ready.results.grid
    tile = grid.tiles[1]
    qtbot.waitUntil(lambda: grid.thumbnail(tile) is not None, timeout=PATIENCE)
    assert grid.thumbnail(tile) != to_image(tile.picture.pixels())
    assert session.model is None
    assert enabled(window) == ["cancel"]
    pause.gate.set()
    window.close()
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("attrstudio:")]
    assert not read_state(session.document.folder)[0].study.runs


@pytest.mark.parametrize("fraction", [0, 0.3, 0.6, 0.9])
@pytest.mark.slow
def test_cancelling_keeps_the_model_and_the_next_run_works(
    qtbot, window, session, learnt, pause, settle, fraction
):
    before = session.model
    pause.when = lambda progress: progress.fraction >= fraction
    job = session.learn()
    qtbot.waitUntil(pause.reached.is_set, timeout=PATIENCE)
    qtbot.keyClick(window, Qt.Key.Key_Escape)
    pause.gate.set()
    settle()
    assert (job.outcome, learnt.headline.sentence.text()) == ("cancelled", before.sentence)
    assert session.model is before
    assert enabled(window) == ["learn", "save_model", "export"]
    session.learn()
    settle()
    assert session.run.number == 2


def test_too_few_pictures_give_a_message_and_leave_the_window_usable(window, session, learnt, settle):
    before = session.model
    session.edit_study("Remove", lambda study: study.removed("positive", study.positive[2:]))
    session.learn()
    settle()
    assert [notice.level for notice in session.notices] == ["error"]
    assert session.model is before
    assert enabled(window) == ["learn", "save_model", "export"]
    session.undo()
    session.learn()
    assert not window.notices.banners


def test_a_changed_label_or_file_makes_the_run_out_of_date(tmp_path, window, session, ready, fill, settle):
    fill(negative=[extra := plain(tmp_path / "extra.png", 1)])
    session.learn()
    settle()
    assert not window.tabs.stale.isVisible()
    session.edit_study("Flip", lambda study: study.decided({study.positive[0]: "negative"}))
    assert window.tabs.stale.isVisible()
    session.undo()
    assert not window.tabs.stale.isVisible()
    new = plain(extra.path, 2)
    window.watcher.check()
    settle()
    assert session.study.negative[-1] == new.digest
    assert window.tabs.stale.isVisible()


def test_a_model_that_separates_nothing_is_not_presented_as_good(session, learnt, settle):
    report = replace(session.attribute.report, separates=False, wrong_share=0.3, notes=("<b>Beware.</b>",))
    session.add_run(session.study.id, replace(session.attribute, report=report), None)
    headline = learnt.headline
    assert headline.sentence.text() == "Nothing separates the two sets."
    assert (headline.notes.text(), headline.notes.textFormat()) == ("<b>Beware.</b>", Qt.TextFormat.PlainText)
    assert "30%" in headline.wrong.text()


def test_a_pasted_or_dropped_picture_shows_its_overlay(qtbot, tmp_path, window, session, learnt, settle):
    QGuiApplication.clipboard().setImage(to_image(rgb := scene(RED, 999)))
    qtbot.keyClick(window, Qt.Key.Key_V, CONTROL)
    settle()
    QGuiApplication.clipboard().clear()
    viewer = learnt.results.viewer
    assert np.array_equal(viewer.picture.pixels(), rgb)
    assert viewer.isVisible()
    assert viewer.detection.present
    save_pixels(scene(BLUE, 998), tmp_path / "blue.png")
    drop(window, tmp_path / "blue.png")
    settle()
    assert (viewer.picture.name, viewer.detection.present, len(session.study.test)) == ("blue.png", False, 6)


def test_runs_survive_reopening_and_models_and_results_leave_as_files(
    tmp_path, window, session, learnt, settle
):
    scores = [tile.badge for tile in learnt.strip.tiles]
    for step in (
        lambda: window.models.save(tmp_path / "red.attr"),
        lambda: window.models.export(tmp_path / "out"),
        lambda: window.projects.save_as(tmp_path / "red.attrstudio"),
        window.projects.new,
        lambda: drop(window, tmp_path / "red.attrstudio"),
    ):
        step()
        settle()
    assert [tile.badge for tile in learnt.strip.tiles] == scores
    assert enabled(window) == ["learn", "save_model", "export"]
    rows = list(csv.DictReader((tmp_path / "out/scores.csv").read_text("utf-8-sig").splitlines()))
    assert [row["present"] for row in rows] == ["0", "1", "0", "1"]
    with Image.open(tmp_path / "out" / rows[1]["mask"]) as mask:
        assert (mask.size, mask.getpixel((27, 36))) == ((97, 72), 255)
    sentence = session.model.sentence
    drop(window, tmp_path / "red.attr")
    settle()
    assert (len(session.project.studies), session.model.sentence) == (2, sentence)
    assert enabled(window) == ["save_model"]


def test_generated_pictures_can_be_seen_and_switched_off(window, session, ready, settle):
    session.change_settings(LearnSettings())
    window.menus.action_set["generated"].trigger()
    settle()
    dialog = window.findChild(GeneratedDialog)
    assert [name for name, grid in dialog.grids.items() if grid.tiles] == ["clutter", "augment"]
    for switch in dialog.switches.values():
        switch.click()
    assert session.study.settings == LearnSettings(clutter=False, augment=False)


def test_every_attribute_that_is_due_is_learnt_in_turn(window, session, learnt, settle):
    red, first = session.study, session.run
    blue = Study("blue", positive=red.negative, negative=red.positive, settings=QUICK)
    session.edit("Add", lambda project: project.with_new([Study("empty"), blue]))
    window.menus.action_set["learn_all"].trigger()
    settle()
    assert [study.run and study.run.number for study in session.project.studies] == [first.number, None, 1]
    assert (session.attribute.name, session.run.inputs.positive) == ("blue", red.negative)


def test_one_click_on_the_welcome_screen_gives_a_result(qtbot, window, session, settle, monkeypatch):
    monkeypatch.setattr(window.demo, "count", 6)
    qtbot.mouseClick(window.welcome.demo_button, LEFT)
    settle()
    assert tuple(study.name for study in session.project.studies) == NAMES
    assert window.workspace("learn").strip.tiles[0].badge
    assert "generated" in window.status.remark.text()
    window.close()
    assert not session.document.folder.exists()
