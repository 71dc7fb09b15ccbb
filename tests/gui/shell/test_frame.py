"""What surrounds the work: notices, lists that pop up, full screen, and the demo's first moments."""

import threading

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QCompleter, QFileDialog, QLabel, QLineEdit

from attrstudio.gui.common import theme
from attrstudio.gui.shell import demo
from attrstudio.gui.shell.notices import SAVING
from attrstudio.images.overlay import Look


def on_show(window):
    return [banner.accessibleName() for banner in window.notices.banners.values() if banner.isVisible()]


def test_a_tab_shows_its_latest_notice_and_unsaved_changes_show_everywhere(qtbot, window, session, settle):
    window.show_workspaces()
    session.notify("Not saved", "error", topic=SAVING)
    for number in range(6):
        session.fail(f"Error {number}")
    settle()
    assert on_show(window) == ["Not saved", "Error 5"]
    session.fail("On the way to Inspect")
    window.open_workspace("inspect")
    settle()
    assert on_show(window) == ["Not saved", "On the way to Inspect"]
    window.notices.dismiss("On the way to Inspect")
    assert on_show(window) == ["Not saved"]
    window.open_workspace("learn")
    window.notices.dismiss("Error 5")
    assert on_show(window) == ["Not saved", "Error 4"]


@pytest.mark.parametrize("mode", ["light", "dark"])
def test_lists_that_pop_up_have_a_background(show, tmp_path, mode):
    theme.apply(mode)
    dialog = show(QFileDialog(None, "", str(tmp_path), options=QFileDialog.Option.DontUseNativeDialog))
    completer = dialog.findChild(QLineEdit).completer()
    assert isinstance(completer, QCompleter)
    for popup in (completer.popup(), dialog.findChild(QComboBox, "fileTypeCombo").view()):
        popup.setFixedSize(100, 200)
        assert popup.grab().toImage().pixelColor(50, 190) == theme.colour("surface")


@pytest.mark.parametrize("state", [Qt.WindowState.WindowMaximized, Qt.WindowState.WindowNoState])
def test_leaving_full_screen_restores_the_window(window, state):
    window.setWindowState(state)
    window.menus.action_set["full_screen"].trigger()
    assert window.isFullScreen()
    window.menus.action_set["full_screen"].trigger()
    assert window.windowState() == state


def test_the_menu_and_its_key_choose_the_overlay(window, session):
    window.menus.action_set["look_WIPE"].trigger()
    window.menus.action_set["next_look"].trigger()
    assert session.style.look == Look.ON_BLACK and window.menus.action_set["look_ON_BLACK"].isChecked()


def test_the_demo_asks_for_nothing_while_it_makes_its_scenes(qtbot, window, session, settle, monkeypatch):
    gate = threading.Event()
    monkeypatch.setattr(demo, "_make", lambda *_: gate.wait(60))

    def words():
        return " ".join(label.text() for label in window.findChildren(QLabel) if label.isVisible())

    window.demo.start()
    qtbot.waitUntil(lambda: window.demo.preparing, timeout=60_000)
    assert "Making the demo's pictures" in words() and "folder" not in words()
    window.status.cancel()
    gate.set()
    settle()
    assert window.sidebar.isVisible()
