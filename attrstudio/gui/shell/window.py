"""The main window. It assembles parts that do not know each other."""

from pathlib import Path

from PySide6.QtCore import QByteArray, QEvent, QSize, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QGuiApplication, QKeyEvent
from PySide6.QtWidgets import QMainWindow, QStackedWidget

from attrstudio.gui.common.preferences import preferences, splitter
from attrstudio.gui.common.session import Session
from attrstudio.gui.common.viewer import Viewer
from attrstudio.gui.common.widgets import column, holder
from attrstudio.gui.common.workspace import Workspace
from attrstudio.gui.shell.demo import Demo
from attrstudio.gui.shell.importer import Importer, dropped_paths
from attrstudio.gui.shell.menus import Menus
from attrstudio.gui.shell.models import MODEL_SUFFIX, ModelFiles
from attrstudio.gui.shell.notices import Notices, StatusBar
from attrstudio.gui.shell.projects import Projects
from attrstudio.gui.shell.sidebar import Sidebar
from attrstudio.gui.shell.tabs import WORKSPACES, Tabs
from attrstudio.gui.shell.watcher import PictureWatcher
from attrstudio.gui.shell.welcome import Welcome
from attrstudio.project.document import is_project

_REHEARSAL_MS = 30
_ROOMY = QSize(1440, 860)


class MainWindow(QMainWindow):
    def __init__(self, session: Session, log: Path | None = None) -> None:
        super().__init__()
        self.setAcceptDrops(True)
        self.session, self.log = session, log
        self.projects = Projects(session, self)
        self.watcher = PictureWatcher(session, self)
        self.importer = Importer(session, self)
        self.models = ModelFiles(session, self)
        self.demo = Demo(session, self.projects)
        self.sidebar = Sidebar(session, self.importer)
        self.tabs = Tabs(session)
        self.notices = Notices(session)
        self.welcome = Welcome(self.projects, self.demo)
        self.status = StatusBar(session)
        self.setStatusBar(self.status)

        self._studio = splitter("sidebar", (self.sidebar, 264), (self.tabs, 1000), pinned=True)
        self._studio.setHandleWidth(1)
        self._pages = QStackedWidget()
        self._pages.addWidget(self.welcome)
        self._pages.addWidget(self._studio)
        self.setCentralWidget(holder(column((self._pages, 1), self.notices, spacing=0)))
        self.menus = Menus(self)

        self.welcome.begun.connect(self.show_studio)
        self.tabs.loaded.connect(lambda: QTimer.singleShot(_REHEARSAL_MS, self, self._rehearse))
        self.projects.opened.connect(self._resume)
        self.tabs.bar.currentChanged.connect(lambda: preferences().setValue("workspace", self.tabs.name))
        self.projects.opened.connect(self.notices.clear)
        self.projects.opened.connect(self.watcher.check)
        self.projects.changed.connect(self._show_title)
        self.importer.started.connect(self.show_studio)
        self.importer.tried.connect(self._show_picture)
        for zone in self.sidebar.zones.values():
            zone.grid.opened.connect(self._show_picture)
        session.project_changed.connect(self._project_changed)
        session.workspace_requested.connect(self.open_workspace)
        self._show_title()
        self._project_changed()
        self._restore_geometry()

    def show_studio(self) -> None:
        if self._pages.currentWidget() is not self._studio:
            self._pages.setCurrentWidget(self._studio)
            self.sidebar.attributes.setFocus()

    def open_workspace(self, name: str) -> None:
        self.show_studio()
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
            study = self.session.study
            self.importer.add("test" if study.positive or study.runs else "positive", paths)

    def paste(self) -> None:
        clipboard = QGuiApplication.clipboard()
        if paths := dropped_paths(clipboard.mimeData()):
            self.take_files(paths)
        elif not (image := clipboard.image()).isNull():
            self.importer.keep_image(image, self.take_files)
        else:
            self.session.notify("There is no picture on the clipboard.")

    def hide_overlays(self, hidden: bool) -> None:
        for viewer in self.findChildren(Viewer):
            viewer.set_overlay_hidden(hidden)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if dropped_paths(event.mimeData()) or event.mimeData().hasImage():
            event.setDropAction(Qt.DropAction.CopyAction)
            event.accept()

    def dropEvent(self, event: QDropEvent) -> None:
        self.importer.take_drop(event, self.take_files)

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

    def _rehearse(self) -> None:
        """A first layout and paint are slow, so they are done unseen while the welcome screen shows."""
        if self._pages.currentWidget() is self.welcome:
            self._studio.resize(self._pages.size())
            self._studio.grab()

    def _resume(self) -> None:
        """Someone who was reviewing goes on reviewing."""
        name = str(preferences().value("workspace"))
        self.open_workspace(name if name in WORKSPACES and not self.session.project.is_empty else "Learn")

    def _show_picture(self) -> None:
        if self.tabs.name != "Inspect":
            self.open_workspace("Learn")

    def _restore_geometry(self) -> None:
        room = self.screen().availableSize()
        self.resize(_ROOMY.boundedTo(room * 0.9))
        if isinstance(geometry := preferences().value("layout/window"), QByteArray):
            self.restoreGeometry(geometry)
        elif self.size() != _ROOMY:
            self.setWindowState(Qt.WindowState.WindowMaximized)

    def _project_changed(self) -> None:
        self.status.set_standing(self.demo.remark)
        if not self.session.project.is_empty:
            self.show_studio()

    def _show_title(self) -> None:
        self.setWindowTitle(f"{self.session.document.name}[*] – attrstudio")
        self.setWindowModified(self.projects.failing)
