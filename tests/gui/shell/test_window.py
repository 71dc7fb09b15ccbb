import errno
import hashlib
import os
import subprocess
import sys
import threading
from collections import Counter
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QPalette
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractSlider,
    QApplication,
    QComboBox,
    QHeaderView,
    QPushButton,
    QScrollBar,
)

from attrstudio.attributes.settings import LearnSettings
from attrstudio.base.errors import AttrstudioError
from attrstudio.base.feature_store import user_store
from attrstudio.features.networks import backbone, weights
from attrstudio.features.networks.registry import BACKBONES
from attrstudio.gui import launch
from attrstudio.gui.common import deep_dialog, theme
from attrstudio.gui.common.preferences import preferences
from attrstudio.gui.common.session import Session
from attrstudio.gui.shell import projects
from attrstudio.gui.shell.dialogs import KeyListDialog, SkippedDialog
from attrstudio.gui.shell.settings_dialog import SettingsDialog
from attrstudio.gui.shell.tabs import WORKSPACES
from attrstudio.gui.shell.window import MainWindow
from attrstudio.project.file import read_state
from attrstudio.project.state import describe_settings
from tests.gui.user_input import PATIENCE, click_tile, drop
from tests.project.pictures import contents, digests, folder_of

LEFT, CONTROL = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.ControlModifier
NETWORKS = LearnSettings(deep=True).networks


@pytest.fixture(autouse=True)
def _quick_autosave(monkeypatch):
    monkeypatch.setattr(projects, "AUTOSAVE_MS", 0)


@pytest.fixture
def pictures(tmp_path, window, fill, settle):
    fill(positive=(pictures := folder_of(tmp_path / "photos", 5)))
    settle()
    return pictures


def answer(window, topic):
    window.notices.banners[topic].findChild(QPushButton).click()


def test_pictures_are_moved_and_removed_and_undo_is_autosaved(qtbot, window, session, pictures, settle):
    set_view = window.sidebar.set_views["positive"]
    click_tile(qtbot, set_view.grid, 1)
    set_view.move_selected("test")
    set_view.grid.selectAll()
    qtbot.keyClick(set_view.grid, Qt.Key.Key_Delete)
    settle()
    assert read_state(session.document.folder)[0].study.positive == ()
    assert window.menus.action_set["undo"].text() == "Undo: Remove 4 pictures"
    qtbot.keyClick(window, Qt.Key.Key_Z, CONTROL)
    settle()
    saved = read_state(session.document.folder)[0].study
    assert (len(saved.positive), saved.test, set_view.count.text()) == (4, digests(pictures[1:2]), "4")
    assert all(picture.path.exists() for picture in pictures)


def test_unusable_files_are_listed_and_an_empty_folder_is_named(tmp_path, window, session, settle):
    folder_of(tmp_path / "photos", 2)
    (tmp_path / "photos/page.jpg").write_text("<html>")
    (tmp_path / "empty").mkdir()
    for side, name in (("positive", "photos"), ("test", "empty"), ("negative", "photos")):
        drop(window.sidebar.set_views[side], tmp_path / name)
        settle()
    warnings = [notice.text for notice in session.notices if notice.level == "warning"]
    assert warnings[0] == f"There are no pictures in {tmp_path / 'empty'}."
    assert warnings[1].startswith("Both sets hold 2 pictures")
    assert window.sidebar.skipped.text() == "1 file skipped"
    window.sidebar.skipped.click()
    assert "a web page" in window.findChild(SkippedDialog).text.toPlainText()


def test_attributes_are_added_renamed_and_deleted(qtbot, window, session, pictures):
    qtbot.keyClick(window, Qt.Key.Key_T, CONTROL)
    qtbot.keyClicks(QApplication.focusWidget(), "hip & <i>shiny")
    qtbot.keyClick(QApplication.focusWidget(), Qt.Key.Key_Return)
    qtbot.waitUntil(lambda: session.study.name == "hip & <i>shiny")
    window.menus.action_set["delete"].trigger()
    assert window.sidebar.attributes.count() == 1
    session.undo()
    assert window.sidebar.attributes.currentItem().text() == "hip & <i>shiny"


def test_a_failing_autosave_is_told_once_and_recovers(window, session, pictures, settle, monkeypatch):
    def full(file):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        for name in ("one", "two"):
            session.edit_study("Rename", lambda study, name=name: replace(study, name=name))
            settle()
    assert ["No space" in notice.text for notice in session.notices] == [True]
    assert window.isWindowModified()
    assert read_state(session.document.folder)[0].study.name == "attribute"
    session.undo()
    settle()
    assert not window.isWindowModified()
    assert not window.notices.banners
    assert read_state(session.document.folder)[0].study.name == "one"


def test_the_next_launch_recovers_a_project_that_was_never_closed(qtbot, window, session, pictures, show):
    second = show(MainWindow(Session()))
    preferences().setValue("workspace", "Inspect")  # as earlier versions wrote it
    second.projects.recover()
    assert not second.session.jobs.running  # the first window still has it
    session.document._home.release()  # as the system does for a process that is killed
    with qtbot.waitSignal(second.projects.opened, timeout=PATIENCE):
        second.projects.recover()
    assert (second.session.study.positive, second.tabs.name) == (digests(pictures), "inspect")
    assert projects.recent_projects() == [("Untitled: attribute", session.document.folder)]
    second.close()
    window.projects.recover()
    assert not session.jobs.running


def test_missing_pictures_are_relinked_in_one_step(tmp_path, window, session, pictures, settle):
    (tmp_path / "photos").rename(tmp_path / "moved")
    folder_of(tmp_path / "wrong", 2, first=30)
    window.watcher.check()
    settle()
    before = contents(session.document.folder)
    assert "5 pictures cannot be found" in session.notices[-1].text
    window.watcher.relink(tmp_path / "wrong")
    settle()
    assert contents(session.document.folder) == before
    window.watcher.relink(tmp_path / "moved")
    settle()
    assert "missing" not in window.notices.banners
    assert {p.path.parent.name for p in read_state(session.document.folder)[1].values()} == {"moved"}
    grid = window.sidebar.set_views["positive"].grid
    assert grid.thumbnail(grid.tiles[0]) is not None


def test_a_damaged_project_or_model_leaves_the_open_one_alone(tmp_path, window, session, pictures, settle):
    for name in ("project.state", "model.attr"):
        (tmp_path / name).write_text("nonsense")
        drop(window, tmp_path / name)
        settle()
        assert "is damaged" in session.notices[-1].text
    assert session.study.positive == digests(pictures)


def test_settings_apply_at_once_and_an_impossible_choice_is_explained(window, session, pictures):
    window.sidebar.controls.show_settings()
    dialog = window.findChild(SettingsDialog)
    dialog.controls["seed"].setValue(7)
    next(box for box in dialog.controls["accept"] if box.text() == "blur").click()
    assert describe_settings(session.study.settings) == "refined, accepts sharpness, seed 7"
    assert dialog.sizeHint().height() < 660
    for box in dialog.controls["without"]:
        box.click()
    assert "nothing to learn from" in dialog.error.text()
    assert (session.study.settings.seed, len(session.study.settings.without)) == (7, 4)


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """A stand-in on loopback for Hugging Face. Every network is a file of one megabyte."""
    constants = pytest.importorskip("huggingface_hub.constants")

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.requests += 1
            server.gate.wait(60)
            self.send_response(server.status)
            self.end_headers()
            self.wfile.write(next(content for name, content in server.files.items() if name in self.path))

        def log_message(self, *arguments):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.status, server.gate = 0, 200, threading.Event()
        # huggingface_hub reads its environment once, at import, so its constants are replaced instead.
        address = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setattr(constants, "ENDPOINT", address)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", address + "/{repo_id}/{filename}")
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", True)
        assert pytest.importorskip("huggingface_hub").hf_hub_url("a/b", "c").startswith(address)
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("ATTRSTUDIO_WEIGHTS", str(tmp_path / "weights"))
        server.files = {}
        for number, (name, real) in enumerate(list(BACKBONES.items())):
            # Weights in a folder are told apart by their sizes.
            content = server.files[real.repository] = name.encode().ljust(1_000_000 + number)
            digest = hashlib.sha256(content).hexdigest()
            monkeypatch.setitem(BACKBONES, name, replace(real, sha256=digest, download_bytes=len(content)))
        for module in (backbone, weights):
            monkeypatch.setattr(module, "installed", lambda: True)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.gate.set()
        server.shutdown()


def ask_for_deep_cues(window):
    window.sidebar.controls.deep.click()
    return next(dialog for dialog in window.findChildren(deep_dialog.DeepDialog) if dialog.isVisible())


def test_the_deep_switch_asks_first_and_can_be_cancelled(window, session, settle, hub):
    dialog = ask_for_deep_cues(window)
    settle()
    assert (hub.requests, dialog.download_button.text()) == (0, "Download 2 MB")
    dialog.choices["siglip2"].click()
    assert dialog.download_button.text() == "Download 1 MB"
    dialog.download_button.click()
    dialog.reject()
    hub.gate.set()
    settle()
    assert len(weights.missing(NETWORKS)) == len(NETWORKS)
    assert not (session.study.settings.deep or window.sidebar.controls.deep.isChecked())
    hub.status, dialog = 503, ask_for_deep_cues(window)
    dialog.download_button.click()
    settle()
    assert "Cannot download" in dialog.state.text() and "HTTP 503" in dialog.state.text()
    hub.status = 200
    dialog.download_button.click()
    settle()
    assert session.study.settings.deep and not weights.missing(NETWORKS)
    window.sidebar.controls.method.buttons[1].click()
    assert (session.study.settings.method, session.study.settings.deep) == ("paper", False)


def test_the_second_network_may_fail_or_be_declined(window, session, settle, hub):
    hub.gate.set()
    hub.files[BACKBONES["siglip2"].repository] = b"damaged"
    ask_for_deep_cues(window).download_button.click()
    settle()
    assert session.study.settings.deep and "without one network" in session.notices[-1].text
    window.sidebar.controls.deep.click()
    ask_for_deep_cues(window).cancel_button.click()
    assert session.study.settings.deep and weights.missing(["siglip2"])


def test_the_weights_can_come_from_a_folder(tmp_path, window, session, settle, hub, monkeypatch):
    for repository, content in hub.files.items():
        (folder := tmp_path / "copied" / repository).mkdir(parents=True)
        (folder / backbone.FILE).write_bytes(content)
    monkeypatch.setattr(deep_dialog, "ask_folder", lambda *arguments: tmp_path / "copied")
    ask_for_deep_cues(window).folder_button.click()
    settle()
    assert (session.study.settings.deep, hub.requests) == (True, 0)


def test_the_cache_is_cleared_from_the_menu(tmp_path, window, settle, monkeypatch):
    monkeypatch.setenv("ATTRSTUDIO_CACHE", str(tmp_path))
    user_store().put("entry", {"zeros": np.zeros(3_000_000, np.uint8)})
    window.menus.action_set["clear_cache"].trigger()
    settle()
    assert user_store().get("entry") is None
    assert window.status.remark.text().startswith("Freed 3 MB")


def test_the_theme_and_the_layout_are_remembered(window, session, pictures, show):
    window.menus.action_set["dark_theme"].trigger()
    assert window.palette().color(QPalette.ColorRole.Window).name() == theme.DARK.window
    window.sidebar.parent().moveSplitter(340, 1)
    second = show(MainWindow(Session()), (1280, 720))
    second.show_workspaces()
    assert second.menus.action_set["dark_theme"].isChecked()
    assert second.sidebar.width() == window.sidebar.width() == 340


def test_every_workspace_fits_has_named_controls_and_keys_of_its_own(window, session, pictures, settle):
    window.resize(1024, 700)
    window.menus.action_set["keys"].trigger()
    settle()
    groups = window.findChild(KeyListDialog).groups
    shared = [key for title, keys in groups.items() if not title.startswith("In ") for _, key in keys]
    for name, (title, _) in WORKSPACES.items():
        window.menus.action_set[f"go_to_{name}"].trigger()
        settle()
        keys = Counter(shared + [key for _, key in groups[f"In {title}"]])
        assert [key for key, count in keys.items() if count > 1] == []
        workspace = window.workspace(name)
        assert workspace.isVisible()
        assert workspace.minimumSizeHint().boundedTo(workspace.size()) == workspace.minimumSizeHint(), name
        for kind in (QAbstractButton, QAbstractItemView, QAbstractSlider, QComboBox):
            for widget in window.findChildren(kind):
                if widget.isVisible() and not isinstance(widget, QScrollBar | QHeaderView):
                    assert widget.accessibleName() or (kind is QAbstractButton and widget.text()), (
                        name,
                        widget,
                    )
    assert (window.width(), window.height()) == (1024, 700)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
def test_without_a_display_there_is_a_message(monkeypatch):
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"):
        monkeypatch.delenv(name, raising=False)
    with pytest.raises(AttrstudioError, match="no display"):
        launch.open_window(None)


@pytest.mark.slow
def test_it_starts_at_double_scale_with_no_writable_home_and_outlives_a_fault(tmp_path):
    (tmp_path / "file").touch()
    homes = {f"XDG_{kind}_HOME": str(tmp_path / "file/home") for kind in ("CACHE", "CONFIG", "DATA", "STATE")}
    script = """
import sys
from PySide6.QtCore import QTimer
from attrstudio.gui.shell.application import run
print(sorted({"numba", "sklearn", "scipy", "pyqtgraph"} & set(sys.modules)))
def begin(window):
    window.session.noticed.connect(lambda notice: print(window.devicePixelRatio(), notice.text))
    window.session.noticed.connect(window.close)
    QTimer.singleShot(0, lambda: 1 / 0)
run(begin)
"""
    environment = os.environ | homes | {"QT_SCALE_FACTOR": "2", "TMPDIR": str(tmp_path)}
    done = subprocess.run(
        [sys.executable, "-c", script],
        env=environment,
        capture_output=True,
        text=True,
        timeout=180,
        check=True,
    )
    heavy, notice = done.stdout.splitlines()
    assert heavy == "[]"
    assert notice.startswith("2.0 Something unexpected went wrong (ZeroDivisionError")
