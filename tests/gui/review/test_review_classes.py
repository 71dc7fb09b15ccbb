import shutil

import cv2
import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication

from attrstudio.gui.review import transfer
from attrstudio.gui.review.class_chooser import ClassChooser
from attrstudio.images.output import save_pixels
from attrstudio.project.document import Document
from tests.cleaning.sets import BLUE, RED, blobs
from tests.gui.user_input import click_tile, drop

GREEN = "<b>green & keep"  # it must stay plain text, and sorts first
COLOURS = {GREEN: (30, 200, 60), "blue": BLUE, "red": RED}
ENTER = Qt.Key.Key_Return


@pytest.fixture
def tab(window, settle, tmp_path):
    root = tmp_path / "colours"
    for place, (name, colour) in enumerate(COLOURS.items()):
        for number in range(10):
            save_pixels(blobs(100 * place + number, colour), root / name / f"{place}-{number}.png")
    save_pixels(blobs(500, BLUE), root / "red/misfiled.png")
    save_pixels(np.full((72, 96, 3), 255, np.uint8), root / "red/blank.png")
    save_pixels(cv2.resize(blobs(200, RED), (192, 144)), root / "red/large.png")
    shutil.copy(root / "red/2-1.png", root / "blue/twin.png")
    shutil.copy(root / "red/blank.png", root / "blue/blank.png")
    drop(window, root)
    settle()
    return window.workspace("review")


@pytest.fixture
def press(qtbot):
    return lambda key: qtbot.keyClick(QApplication.focusWidget(), key)


def decided(session):
    return {session.document.pictures[key].path.stem: made for key, made in session.study.decisions.items()}


def counts(window):
    lines = window.sidebar.classes.list
    return [(lines.topLevelItem(n).text(0), lines.topLevelItem(n).text(1)) for n in range(3)]


def test_one_set_is_cleaned_queue_by_queue_and_handed_on(
    tab, window, session, press, settle, tmp_path, qtbot
):
    assert [study.name for study in session.project.studies] == ["colours"] and window.tabs.name == "review"
    assert counts(window) == [(GREEN, "10"), ("blue", "12"), ("red", "13")]
    assert len(tab.queue_cursor.left_in("duplicates")) == 2
    assert tab.single.title.text() == "Filed under blue and red, looks like red"
    assert "left (" in tab.top.status.text()
    press("3")

    press("c")
    table = tab.confusion.table
    cell = table.visualRect(table.model().index(2, 1)).center()
    qtbot.mouseClick(table.viewport(), Qt.MouseButton.LeftButton, pos=cell)
    assert tab.single.title.text() == "Filed under red, looks like blue" and len(tab.queue_cursor.order) == 1
    settle()
    assert [title.text() for title, _ in tab.evidence.rows] == ["Most like it in red", "Most like it in blue"]
    press(ENTER)

    tab.open_queue("problems")
    assert [tile.badge for tile in tab.page.grid.tiles] == ["blank"]
    press("k")
    assert decided(session)["blank"] == "unsure"  # and not the first of its two classes
    session.undo()
    press("p")
    press(ENTER)

    tab.open_queue("duplicates")
    sizes = [tile.caption.partition(",")[0] for tile in tab.copies.cells[1].grid.tiles]
    assert sizes == ["192 × 144", "96 × 72"]
    press("b")
    assert decided(session) == {"2-1": "red", "misfiled": "blue", "blank": "exclude", "2-0": "exclude"}
    assert counts(window) == [(GREEN, "10"), ("blue", "11"), ("red", "10")] and tab.finished.isVisible()

    transfer.export_set(session, tab.ranker.ranking, tmp_path / "clean")
    transfer.export_decisions(session, tab.ranker.ranking, tmp_path / "decisions.csv")
    settle()
    assert (tmp_path / "clean/blue/misfiled.png").exists() and not [*tmp_path.glob("clean/*/blank.png")]
    before = session.study
    while session.study.decisions:
        session.undo()
    drop(window, tmp_path / "decisions.csv")
    settle()
    assert session.study.decisions == before.decisions

    session.document.save_as(tmp_path / "saved.attrstudio")
    copy = Document.open(tmp_path / "saved.attrstudio")
    assert copy.project == session.project
    copy.close(discard=True)


def test_pages_typing_and_the_audit_work_by_class(tab, window, session, press, settle, qtbot):
    tab.open_queue("easy")
    settle()
    page = tab.page.proposal.entries
    assert len({entry.label for entry in page}) == 1
    for row, key in ((0, "x"), (1, "/")):
        click_tile(qtbot, tab.page.grid, row)
        press(key)
    other = "red" if page[0].label == "blue" else "blue"
    qtbot.keyClicks(QApplication.focusWidget(), other[1:])  # "u" is also a key of its own
    press(ENTER)
    click_tile(qtbot, tab.page.grid, 2)
    assert not session.study.decisions
    press(ENTER)
    made = [session.study.decisions[entry.digest] for entry in page]
    assert made == ["exclude", other, "unsure", *[page[0].label] * (len(page) - 3)]
    session.undo()

    tab.open_queue("audit")
    assert not tab.evidence.isVisible() and "left (" not in tab.top.status.text()
    assert tab.single.title.text() == "Which class is it?" and not tab.action_set["accept"].isEnabled()
    before = counts(window)
    while tab.blind:
        assert counts(window) == before
        press("1")
    last = tab.finished.table.topLevelItem(2)
    assert [last.text(n) for n in range(3)] == [GREEN, "0 of 10", "0% to 31%"] and counts(window) != before

    window.open_workspace("learn")
    assert window.tabs.prompt.isVisible() and not window.sidebar.set_views["positive"].isVisible()
    window.tabs.prompt.make.click()
    settle()
    assert (session.study.name, len(session.study.positive)) == (GREEN, 33)
    assert not window.tabs.prompt.isVisible()


def test_of_a_hundred_classes_the_likeliest_are_numbered_and_any_can_be_typed(show, qtbot):
    chooser, chosen = show(ClassChooser()), []
    chooser.chosen.connect(chosen.append)
    names = ["bobcat", "cat", "catfish", *(f"bird {number}" for number in range(97))]
    chooser.show_classes(names, {"bird 50": 0.7, "catfish": 0.2}, "123456789")
    assert chooser.numbered[:3] == ["bird 50", "catfish", "bobcat"]
    for typed in ("CAT", "96 bi", "dog"):
        qtbot.keyClicks(chooser.field, typed)
        qtbot.keyClick(chooser.field, ENTER)
    assert chosen == ["cat", "bird 96"]
