"""The main window. It assembles parts that do not know each other."""

from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QByteArray, QEvent, QSize, Qt, QTimer
from PySide6.QtGui import (
    QCloseEvent,
    QContextMenuEvent,
    QDragEnterEvent,
    QDropEvent,
    QGuiApplication,
    QKeyEvent,
)
from PySide6.QtWidgets import QMainWindow, QMenu, QWidget

from attrstudio.gui.common import imports
from attrstudio.gui.common.deep_dialog import with_weights
from attrstudio.gui.common.grid import ThumbnailGrid
from attrstudio.gui.common.layout import column, holder, stack
from attrstudio.gui.common.preferences import preferences, splitter
from attrstudio.gui.common.session import Session
from attrstudio.gui.common.viewer import Viewer
from attrstudio.gui.common.widgets import EmptyState
from attrstudio.gui.common.workspace import Workspace
from attrstudio.gui.live.screen import Screen
from attrstudio.gui.shell.automatic_learning import AutomaticLearning
from attrstudio.gui.shell.demo import Demo
from attrstudio.gui.shell.importer import Importer, dropped_paths
from attrstudio.gui.shell.menus import Menus
from attrstudio.gui.shell.models import MODEL_SUFFIX, ModelFiles
from attrstudio.gui.shell.network_offers import NetworkOffers
from attrstudio.gui.shell.notices import Notices, StatusBar
from attrstudio.gui.shell.projects import Projects
from attrstudio.gui.shell.sidebar import Sidebar
from attrstudio.gui.shell.tabs import WORKSPACES, Tabs
from attrstudio.gui.shell.watcher import PictureWatcher
from attrstudio.gui.shell.welcome import Welcome
from attrstudio.gui.shell.wrong_verdicts import WrongVerdicts
from attrstudio.project.document import is_project

_WARM_UP_MS = 30
_PREFERRED_SIZE = QSize(1440, 860)


class MainWindow(QMainWindow):
    def __init__(self, session: Session, log: Path | None = None) -> None:
        super().__init__()
        self.setAcceptDrops(True)
        self.session = session
        self.projects = Projects(session, self)
        self.watcher = PictureWatcher(session, self)
        self.importer = Importer(session, self)
        self.models = ModelFiles(session, self)
        self.demo = Demo(session, self.projects)
        self.sidebar = Sidebar(session, self.importer)
        self.tabs = Tabs(session)
        self.notices = Notices(session, self.tabs)
        self.network_offers = NetworkOffers(session, self)
        self.automatic_learning = AutomaticLearning(session, self)
        self.wrong_verdicts = WrongVerdicts(session, self.tabs, self)
        self.welcome = Welcome(session, self.projects, self.demo)
        self.presentation: QWidget | None = None
        self.status = StatusBar(session)
        self.setStatusBar(self.status)

        self._main_page = splitter("sidebar", (self.sidebar, 264), (self.tabs, 1000), pinned=True)
        self._main_page.setHandleWidth(1)
        self._preparing = EmptyState(
            "Making the demo's pictures…", "They are generated on this computer. Learning starts by itself."
        )
        self._pages = stack(self.welcome, self._main_page, self._preparing)
        self.setCentralWidget(holder(column((self._pages, 1), self.notices, spacing=0)))
        self.menus = Menus(self, session, self.tabs)
        self.menus.fill_file(self.projects, self.models, self.watcher)
        self.menus.fill_edit(self.paste, self.wrong_verdicts.overrule)
        self.menus.fill_attribute(self.sidebar, self.importer, self.status, self.show_workspaces)
        self.menus.fill_view(self.sidebar, self.present, lambda: self.hide_overlays(True))
        self.menus.fill_help(self.demo, log)
        self.menus.refresh()

        self.demo.preparing_changed.connect(self.show_workspaces)
        self.welcome.begun.connect(self.show_workspaces)
        self.welcome.search_requested.connect(lambda: self.open_workspace("library"))
        self.tabs.loaded.connect(lambda: QTimer.singleShot(_WARM_UP_MS, self, self._warm_up))
        self.projects.opened.connect(self._resume)
        self.tabs.bar.currentChanged.connect(lambda: preferences().setValue("workspace", self.tabs.name))
        self.projects.opened.connect(self.notices.clear)
        self.projects.opened.connect(self.watcher.check)
        self.projects.changed.connect(self._show_title)
        self.importer.started.connect(self.show_workspaces)
        self.importer.tests_added.connect(self._show_picture)
        for set_view in self.sidebar.set_views.values():
            set_view.grid.opened.connect(self._show_picture)
        session.project_changed.connect(self._project_changed)
        session.workspace_requested.connect(self.open_workspace)
        self._show_title()
        self._project_changed()
        self._restore_geometry()

    def show_workspaces(self) -> None:
        if self.demo.preparing:
            self._pages.setCurrentWidget(self._preparing)
        elif self._pages.currentWidget() is not self._main_page:
            self._pages.setCurrentWidget(self._main_page)
            self.sidebar.attributes.setFocus()

    def open_workspace(self, name: str) -> None:
        self.show_workspaces()
        self.tabs.open(name)

    def workspace(self, name: str) -> Workspace | None:
        """None until it has been opened and has loaded."""
        return self.tabs.workspaces.get(name)

    def open_path(self, path: Path) -> None:
        """A project or a model."""
        if path.suffix.lower() == MODEL_SUFFIX:
            self.models.open(path)
        else:
            self.projects.open(path)

    def take_files(self, paths: list[Path]) -> None:
        """Files that were dropped or pasted, but not on one of the sets."""
        workspace = self.tabs.current if self.tabs.isVisible() else None
        if len(paths) == 1 and (is_project(paths[0]) or paths[0].suffix.lower() == MODEL_SUFFIX):
            self.open_path(paths[0])
        elif not (workspace and workspace.take_files(paths)):
            for field in (self.welcome.words, self.sidebar.words):
                field.commit()
            self.importer.take(paths)

    def paste(self) -> None:
        clipboard = QGuiApplication.clipboard()
        if paths := dropped_paths(clipboard.mimeData()):
            self.take_files(paths)
        elif not (image := clipboard.image()).isNull():
            self.importer.keep_image(image, self.take_files)
        else:
            self.session.notify("There is no picture on the clipboard.")

    def present(self) -> None:
        """An attribute that has no run yet is learnt while its examples show."""
        session = self.session

        def begin(module: Any, error: str | None) -> None:
            if error:
                session.fail(error)
            elif not self.presentation:
                self.presentation = shown = module.Presentation(session, self, self.demo.remark)
                shown.destroyed.connect(lambda: setattr(self, "presentation", None))
                shown.setScreen(self.screen())
                shown.setGeometry(self.screen().geometry())
                shown.showFullScreen()
                shown.activateWindow()

        def load() -> None:
            session.jobs.submit(partial(imports.load, "gui.present.window"), begin)

        def learn() -> None:
            session.learn()
            load()

        if session.run or session.is_learning_current:
            load()
        elif session.study.can_learn:
            with_weights(session, self, session.study.settings.networks, learn)
        else:
            session.notify("There is nothing to present yet. Add pictures or a word, or watch the demo.")

    def hide_overlays(self, hidden: bool) -> None:
        views: list[Viewer | Screen] = [*self.findChildren(Viewer), *self.findChildren(Screen)]
        for view in views:
            view.set_overlay_hidden(hidden)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if dropped_paths(event.mimeData()) or event.mimeData().hasImage():
            event.setDropAction(Qt.DropAction.CopyAction)
            event.accept()

    def dropEvent(self, event: QDropEvent) -> None:
        self.importer.take_drop(event, self.take_files)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        """For a thumbnail in any tab. The right click has already made it the current one."""
        grid = self.focusWidget()
        if (
            isinstance(grid, ThumbnailGrid)
            and grid.indexAt(grid.viewport().mapFromGlobal(event.globalPos())).isValid()
        ):
            menu = QMenu(self)
            menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
            menu.addAction(self.menus.action_set["wrong"])
            menu.popup(event.globalPos())

    def keyReleaseEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_H and not event.isAutoRepeat():
            self.hide_overlays(False)
        super().keyReleaseEvent(event)

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.ActivationChange:
            self.hide_overlays(False)
            if self.isActiveWindow():
                self.watcher.check_if_due()
        super().changeEvent(event)

    def closeEvent(self, event: QCloseEvent) -> None:
        if not self.projects.finish():
            event.ignore()
            return
        preferences().setValue("layout/window", self.saveGeometry())
        preferences().sync()
        self.hide()
        self.session.jobs.close()
        event.accept()

    def _warm_up(self) -> None:
        """A first layout and paint are slow, so they are done unseen while the welcome screen shows."""
        if self._pages.currentWidget() is self.welcome:
            self._main_page.resize(self._pages.size())
            self._main_page.grab()

    def _resume(self) -> None:
        """Return to the workspace that was last open."""
        name = str(preferences().value("workspace")).lower()  # earlier versions saved the tab's title
        self.open_workspace(name if name in WORKSPACES and not self.session.project.is_empty else "learn")

    def _show_picture(self) -> None:
        if self.tabs.name != "inspect":
            self.open_workspace("learn")

    def _restore_geometry(self) -> None:
        room = self.screen().availableSize()
        self.resize(_PREFERRED_SIZE.boundedTo(room * 0.9))
        if isinstance(geometry := preferences().value("layout/window"), QByteArray):
            self.restoreGeometry(geometry)
        elif self.size() != _PREFERRED_SIZE:
            self.setWindowState(Qt.WindowState.WindowMaximized)

    def _project_changed(self) -> None:
        self.status.set_standing(self.demo.remark)
        if not self.session.project.is_empty:
            self.show_workspaces()

    def _show_title(self) -> None:
        self.setWindowTitle(f"{self.session.document.name}[*] – attrstudio")
        self.setWindowModified(self.projects.failing)
