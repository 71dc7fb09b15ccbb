import csv
import os
import threading
from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt

from attrstudio.attributes.settings import LearnSettings
from attrstudio.features.networks import siglip2, weights
from attrstudio.gui.common.deep_dialog import DeepDialog
from attrstudio.gui.library import findings, picture_view
from attrstudio.gui.library import workspace as workspace_module
from attrstudio.gui.library.indexer import remember_folders, remembered_folders
from attrstudio.gui.library.workspace import LibraryWorkspace
from attrstudio.images.overlay import Look, OverlayStyle
from attrstudio.images.picture import Picture
from attrstudio.library import library as library_module
from tests.gui.user_input import PATIENCE, click_tile, colour_at, drop
from tests.library import towers

LEFT, Key, Modifier = Qt.MouseButton.LeftButton, Qt.Key, Qt.KeyboardModifier
REAL_MISSING = weights.missing


@dataclass
class Paint:
    """A model of whatever is bright in one channel."""

    channel: int
    threshold: float = 0.05
    networks: tuple = ()

    def score(self, picture):
        return float(self.detect(picture).labels.mean())

    def detect(self, picture):
        labels = (picture.pixels()[..., self.channel] > 200) * 1
        return SimpleNamespace(labels=labels, likelihood=np.array([0.0, 1.0]))


@pytest.fixture
def seen(monkeypatch, tmp_path):
    for module in (library_module, findings):
        monkeypatch.setattr(module, "fingerprint", repr)
    return towers.stand_in(monkeypatch, tmp_path / "cache")


@pytest.fixture
def photos(tmp_path, seen):
    return towers.fill(tmp_path / "photos")


@pytest.fixture
def open_tab(session, show, settle):
    def open_tab(*folders):
        tab = show(LibraryWorkspace(session))
        if folders:
            tab.take_files(list(folders))
        settle()
        return tab

    return open_tab


@pytest.fixture
def tab(open_tab, photos):
    return open_tab(photos)


@pytest.fixture
def search(qtbot, tab, settle):
    def search(text):
        tab.query.setText(text)
        qtbot.keyClick(tab.query, Key.Key_Return)
        settle()
        return shown(tab)

    return search


@pytest.fixture
def trigger(tab, settle):
    def trigger(identifier):
        tab.action_set[identifier].trigger()
        settle()

    return trigger


def stems(tab, numbers):
    return [tab.hits.findings.contents.picture(number).path.stem for number in numbers]


def shown(tab):
    return [tile.picture.path.stem for tile in tab.pictures.grid.tiles]


def selected(tab):
    return stems(tab, tab.hits.selection)


def table(tab):
    cells = tab.table.cells
    return {
        header: [cells.index(row, column).data() for row in range(cells.rowCount())]
        for column, header in enumerate(cells.headers)
    }


def learn(session, model):
    attribute = SimpleNamespace(model=model, settings=LearnSettings(), missing_cues=())
    return session.add_run(session.study.id, attribute, None)


def drag(qtbot, widget, *points):
    points = [QPointF(point).toPoint() for point in points]
    qtbot.mousePress(widget, LEFT, pos=points[0])
    for point in points[1:]:
        qtbot.mouseMove(widget, point)
    qtbot.mouseRelease(widget, LEFT, pos=points[-1])


def test_a_dropped_folder_is_searched_in_a_project_with_no_attribute(qtbot, photos, window, session, settle):
    window.welcome.search_button.click()
    settle()
    tab = window.workspace("library")
    assert tab.empty.isVisible() and "Drop a folder" in tab.empty.hint.text()
    drop(window, photos)
    settle()
    qtbot.keyClicks(window.focusWidget(), "red and striped\r")
    settle()
    assert shown(tab)[:2] == ["together", "apart"] and tab.count.text() == "12 pictures"
    assert session.project.is_empty
    window.resize(1024, 700)
    tab.action_set["filter"].trigger()
    settle()
    assert tab.minimumSizeHint().width() <= tab.width() and tab.minimumSizeHint().height() <= tab.height()


def test_it_is_searched_while_indexing_and_goes_on_after_a_restart(
    monkeypatch, qtbot, photos, seen, session, show, open_tab, settle
):
    tower, turns = siglip2.run_siglip2, threading.Semaphore(8)
    monkeypatch.setattr(siglip2, "run_siglip2", lambda rgb: turns.acquire(timeout=60) and tower(rgb))
    monkeypatch.setattr("attrstudio.gui.library.hits._LEAST_PAUSE", 0)
    tab = show(LibraryWorkspace(session))
    tab.take_files([photos])
    qtbot.waitUntil(lambda: len(seen) == 8, timeout=PATIENCE)
    qtbot.waitUntil(lambda: bool(shown(tab)) or (tab.indexer.progressed.emit() and False), timeout=PATIENCE)
    assert "still indexing" in tab.count.text()
    session.jobs.cancel_all()
    turns.release(99)
    settle()
    done = len(shown(tab))
    assert 0 < done < 12 and tab.retry.text() == "Resume" and tab.retry.isVisible()
    seen.clear()
    assert len(shown(open_tab())) == 12 and len(seen) == 12 - done


@pytest.mark.unix
def test_any_folder_name_is_remembered(tmp_path):
    folders = [tmp_path / name for name in ("a b, c", "@100%", os.fsdecode(b"\xff"), "é")]
    for count in (0, 1, 4):
        remember_folders(folders[:count])
        assert remembered_folders() == folders[:count]


def test_a_missing_drive_is_said_and_loses_nothing(tab, photos, seen, trigger, search, settle):
    away = photos.rename(photos.with_name("away"))
    trigger("update")
    assert tab.trouble.isVisible() and f"Cannot find {photos}." in tab.trouble.text()
    assert search("red and striped")[0] == "together"
    away.rename(photos)
    seen.clear()
    tab.retry.click()
    settle()
    assert not tab.trouble.isVisible() and len(shown(tab)) == 12 and not seen


def test_the_networks_are_asked_for_before_anything_is_measured(monkeypatch, photos, seen, open_tab, settle):
    monkeypatch.setattr(weights, "missing", REAL_MISSING)
    tab = open_tab(photos)
    tab.findChild(DeepDialog).reject()
    settle()
    assert "network" in tab.empty.title.text() and not seen and remembered_folders() == [photos]
    tab.action_set["update"].trigger()
    settle()
    monkeypatch.setattr(weights, "missing", lambda names: ())
    tab.findChildren(DeepDialog)[-1].accept()
    settle()
    assert len(shown(tab)) == 12


def test_a_mistyped_query_is_marked_and_the_hits_stay(tab, search):
    before = search("red")
    assert search("🙂 <b>red not blue") == before
    message = tab.query.message
    assert tab.query.selectedText() == "not" and message.isVisible()
    assert "before this" in message.text() and "&lt;b&gt;red" in message.text()
    assert search("blue")[0].startswith("blue") and not message.isVisible()


def test_the_chosen_hit_shows_where_each_term_lies(qtbot, tab, search, settle):
    search("red and striped")
    click_tile(qtbot, tab.pictures.grid, 1)
    settle()
    assert tab.panel.title.text() == "apart.png"
    assert [tile.caption for tile in tab.panel.terms.tiles] == ["whole query", "red", "striped"]
    for place, sides in ((1, [True, False]), (2, [False, True])):
        click_tile(qtbot, tab.panel.terms, place)
        settle()
        found = tab.panel.viewer.detection
        assert found.foreground[found.labels][112, [56, 168]].tolist() == sides
    grid = tab.pictures.grid
    tab.session.set_style(OverlayStyle(look=Look.SPOTLIGHT))
    settle()
    lit = grid.thumbnail(grid.tiles[0])
    assert max(colour_at(lit, 0.5, 0.05)) < 85 and colour_at(lit, 0.25, 0.52) == towers.PAINTS["red"]
    tab.action_set["overlays"].trigger()
    settle()
    assert colour_at(grid.thumbnail(grid.tiles[0]), 0.5, 0.05) == (150, 150, 150)


def test_an_attribute_is_a_term_by_its_shown_run(tab, session, search, settle):
    red = learn(session, Paint(0))
    assert search("Attribute and striped")[:2] == ["together", "apart"]
    learn(session, Paint(2))
    settle()
    assert shown(tab)[0] == "blue-striped"
    session.select_run(red)
    settle()
    assert shown(tab)[0] == "together"


def test_more_like_a_hit_a_region_and_a_dropped_picture(qtbot, tab, search, trigger, settle, tmp_path):
    click_tile(qtbot, tab.pictures.grid, shown(tab).index("blue"))
    trigger("more_like_this")
    assert shown(tab)[:2] == ["blue", "blue-striped"] and tab.example.text() == "Like blue.png"
    click_tile(qtbot, tab.pictures.grid, shown(tab).index("apart"))
    settle()
    viewer = tab.panel.viewer
    drag(qtbot, viewer, viewer.to_widget(0.95, 0.75), viewer.to_widget(0.55, 0.25))
    settle()
    assert shown(tab)[0] == "striped" and tab.example.text() == "Like a part of apart.png"
    tab.take_files([towers.paint(tmp_path / "new.png", right="green")])
    settle()
    assert shown(tab)[0] == "green"
    tab.example.click()
    settle()
    assert shown(tab)[0] == "apart" and not tab.example.isVisible()


def test_a_dropped_file_that_is_no_picture_is_explained(tab, settle, tmp_path):
    (text := tmp_path / "notes.txt").write_text("words")
    tab.take_files([text])
    settle()
    assert "notes.txt" in tab.session.notices[-1].text and tab.hits.question.example is None


def test_the_table_sorts_filters_and_exports(
    monkeypatch, qtbot, tab, session, search, trigger, settle, tmp_path
):
    def sort(column):
        header = tab.table.horizontalHeader()
        qtbot.mouseClick(header.viewport(), LEFT, pos=QPoint(header.sectionPosition(column) + 20, 8))
        settle()

    def filtered():
        qtbot.wait(200)
        settle()
        return sorted(shown(tab))

    learn(session, Paint(2))
    search("striped")
    trigger("table")
    assert list(table(tab)) == ["Picture", "Folder", "Score", "striped", "attribute"]
    sort(4)
    assert table(tab)["Picture"][:2] == ["blue.png", "blue-striped.png"]
    assert table(tab)["attribute"][:3] == ["0.15", "0.11", "0.00"]
    sort(0)
    assert table(tab)["Picture"] == sorted(table(tab)["Picture"])
    sort(0)
    assert table(tab)["Picture"][0] == "together.png"
    trigger("filter")
    tab.filters.text.setText("PLAIN")
    assert filtered() == list("01234") and tab.count.text() == "5 of 12 pictures"
    tab.filters.text.clear()
    tab.filters.column.setCurrentText("attribute")
    tab.filters.low.setValue(0.11)
    assert filtered() == ["blue", "blue-striped"]
    monkeypatch.setattr(workspace_module, "ask_new_file", lambda *_: tmp_path / "out.csv")
    trigger("export_table")
    rows = list(csv.DictReader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines()))
    assert list(rows[0]) == ["path", "score", "striped", "attribute"]
    assert [os.path.split(row["path"])[1] for row in rows] == table(tab)["Picture"]
    assert float(rows[0]["attribute"]) == pytest.approx(48 * 40 / 112**2)
    tab.filters.low.setValue(0)
    tab.filters.only_matches.click()
    search("not attribute")
    assert len(filtered()) == 10 and "blue" not in shown(tab)
    trigger("filter")
    assert len(shown(tab)) == 12


def test_the_views_share_one_selection(monkeypatch, qtbot, tab, photos, trigger, settle, tmp_path):
    def click(row, modifier):
        place = tab.table.visualRect(tab.table.cells.index(row, 0)).center()
        qtbot.mouseClick(tab.table.viewport(), LEFT, modifier, place)

    trigger("table")
    click(1, Modifier.NoModifier)
    click(3, Modifier.ShiftModifier)
    click(2, Modifier.ControlModifier)
    assert selected(tab) == ["blue-striped", "green"]
    assert [picture.path.stem for picture in tab.pictures.grid.selected_pictures()] == selected(tab)
    towers.paint(photos / "a-first.png", "green", "blue")
    trigger("update")
    assert selected(tab) == ["blue-striped", "green"] and len(shown(tab)) == 13
    monkeypatch.setattr(workspace_module, "ask_new_file", lambda *_: tmp_path / "chosen")
    trigger("export_pictures")
    assert sorted(path.stem for path in (tmp_path / "chosen").iterdir()) == selected(tab)
    click(0, Modifier.NoModifier)
    qtbot.keyClick(tab.table, Key.Key_Down, Modifier.ShiftModifier)
    assert selected(tab) == ["a-first", "apart"]


def test_pages(monkeypatch, qtbot, tab, search, trigger):
    monkeypatch.setattr(picture_view, "PAGE", 5)
    search("red")
    for _ in range(3):
        trigger("next_page")
    assert shown(tab) == stems(tab, tab.hits.order[10:]) and tab.pictures.place.text() == "11 to 12 of 12"
    click_tile(qtbot, tab.pictures.grid, 1)
    assert selected(tab) == shown(tab)[1:]
    assert search("green")[0] == "green"


def test_the_map_is_coloured_hovered_and_lassoed(qtbot, tab, search, trigger, settle):
    search("green")
    trigger("map")
    canvas = tab.map.canvas

    def colour(place):
        return colour_at(canvas.image, *((canvas.points[place] + 0.25) / canvas.size().toTuple()))

    assert colour(0)[0] > 1.5 * colour(0)[1] and colour(11)[0] < colour(11)[1]  # pink, and grey
    tab.map.colour_by.setCurrentText("Folder")
    settle()
    assert [name for name, _ in tab.map.legend.colouring.classes] == ["photos", "plain"]
    assert [colour(place) == colour(0) for place in range(12)] == [not s.isdigit() for s in shown(tab)]
    qtbot.mouseMove(canvas, QPointF(*canvas.points[0]).toPoint())
    settle()
    assert colour_at(canvas.preview, 0.25, 0.5) == towers.PAINTS["green"]
    heights = np.sort(canvas.points[:, 1])
    low = heights[np.diff(heights).argmax()] + 4
    right = canvas.width() - 1
    drag(qtbot, canvas, QPointF(1, 1), QPointF(right, 1), QPointF(right, low), QPointF(1, low))
    assert selected(tab) == [stem for stem, (_, y) in zip(shown(tab), canvas.points, strict=True) if y < low]


def test_sending_is_one_step_of_undo(qtbot, tab, photos, session, fill, search, trigger, settle):
    together, apart = (Picture.from_file(photos / f"{name}.png") for name in ("together", "apart"))
    both = together.digest, apart.digest
    fill(negative=[apart], test=[together])
    session.edit_study("Decide", lambda study: study.decided({apart.digest: "negative"}))
    before = session.study
    search("red and striped")
    tab.pictures.grid.setFocus()
    qtbot.keyClick(tab.pictures.grid, Key.Key_Right, Modifier.ShiftModifier)
    qtbot.keyClick(tab.pictures.grid, Key.Key_P, Modifier.AltModifier)
    settle()
    assert (session.study.inputs().positive, session.study.negative, session.study.test) == (both, (), ())
    session.undo()
    assert session.study == before
    for side in ("negative", "test"):
        trigger(f"to_{side}")
        assert set(session.study.side(side)) == set(both) and session.study.decisions == before.decisions
        session.undo()
    with qtbot.waitSignal(session.workspace_requested, check_params_cb=lambda name: name == "review"):
        trigger("to_review")
    study = session.study
    assert (study.positive, study.negative, study.review.position) == (both[:1], both[1:], both[0])
    assert study.decisions == {together.digest: "unsure", apart.digest: "negative"}
    session.undo()
    assert session.study == before
