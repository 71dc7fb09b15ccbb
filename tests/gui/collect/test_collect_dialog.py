import threading

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from attrstudio.gui.collect.dialog import CollectDialog
from tests.collect.services import jpeg, standing_in


@pytest.fixture(autouse=True)
def service(monkeypatch):
    with standing_in(monkeypatch) as service:
        yield service


@pytest.fixture
def dialog(session, show, tmp_path):
    parent = show(QWidget())
    dialog = CollectDialog(session, "positive", parent)
    dialog.folder.setText(str(tmp_path))
    dialog.contact.setText("me@example.org")
    dialog.open()
    yield dialog


def search(qtbot, dialog):
    qtbot.keyClicks(dialog.query, "polka dots")
    qtbot.keyClick(dialog.query, Qt.Key.Key_Return)


def test_a_typed_query_fills_and_names_the_set(qtbot, service, session, dialog, settle):
    service.answer(service.commons(1, 2, service.page(3, thumburl="")))
    assert not dialog.go.isEnabled()
    search(qtbot, dialog)
    settle()
    assert (session.study.name, len(session.study.positive), len(dialog.grid.tiles)) == ("polka dots", 2, 2)
    assert dialog.message.text().startswith("2 pictures for the positive set. 1 result could not be used.")
    assert dialog.message.text().endswith("has no more pictures for “polka dots”.")
    session.undo()
    assert session.study.positive == ()


def test_commons_is_not_searched_without_a_contact(qtbot, service, dialog, settle):
    dialog.contact.clear()
    search(qtbot, dialog)
    settle()
    assert "requires a contact" in dialog.message.text() and dialog.focusWidget() is dialog.contact
    assert not service.requests


def test_openverse_is_disclaimed_when_it_is_chosen(dialog):
    assert not dialog.notice.isVisible()
    dialog.service.setCurrentText("Openverse")
    assert dialog.notice.isVisible()


def test_stop_keeps_what_arrived_and_resume_fetches_the_rest(qtbot, service, session, dialog, settle):
    release = threading.Event()
    service.answer(service.commons(1, 2, 3))
    service.answer(lambda: release.wait(60) and jpeg(2), path="/thumb/2")
    search(qtbot, dialog)
    qtbot.waitUntil(lambda: len(dialog.grid.tiles) == 1, timeout=60_000)
    dialog.go.click()
    settle()
    release.set()
    assert (len(session.study.positive), dialog.go.text()) == (1, "Resume")
    dialog.go.click()
    settle()
    assert (len(session.study.positive), service.downloads().count(1)) == (3, 1)


def test_closing_mid_way_stops_it_and_keeps_what_arrived(qtbot, service, session, dialog, settle):
    release = threading.Event()
    service.answer(service.commons(1, 2, 3))
    service.answer(lambda: release.wait(60) and jpeg(2), path="/thumb/2")
    search(qtbot, dialog)
    qtbot.waitUntil(lambda: 2 in service.downloads(), timeout=60_000)
    dialog.reject()
    settle()
    release.set()
    assert (len(session.study.positive), service.downloads()) == (1, [1, 2])


def test_a_failure_shows_as_plain_text_and_leaves_the_dialog_usable(qtbot, service, dialog, settle):
    service.answer({"error": {"code": "x", "info": "<b>No</b>"}})
    search(qtbot, dialog)
    settle()
    assert dialog.message.text().endswith("<b>No</b>")
    assert dialog.message.textFormat() == Qt.TextFormat.PlainText
    assert dialog.go.isEnabled() and dialog.query.isEnabled()
