"""The menu bar, and when each entry is available."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Qt
from PySide6.QtGui import QAction, QActionGroup
from PySide6.QtWidgets import QMainWindow, QMenu

from attrstudio.base.feature_store import user_store
from attrstudio.base.jobs import Observer
from attrstudio.gui.common import theme
from attrstudio.gui.common.actions import ActionSet
from attrstudio.gui.common.generated import GeneratedDialog
from attrstudio.gui.common.overlay_bar import next_look
from attrstudio.gui.common.preferences import preferences
from attrstudio.gui.common.session import Session
from attrstudio.gui.common.widgets import menu_text
from attrstudio.gui.shell.demo import Demo
from attrstudio.gui.shell.dialogs import KeyListDialog, keys_of, show_about, show_log
from attrstudio.gui.shell.importer import Importer
from attrstudio.gui.shell.models import ModelFiles
from attrstudio.gui.shell.notices import StatusBar
from attrstudio.gui.shell.projects import Projects, recent_projects
from attrstudio.gui.shell.sidebar import Sidebar
from attrstudio.gui.shell.tabs import WORKSPACES, Tabs
from attrstudio.gui.shell.watcher import PictureWatcher
from attrstudio.gui.shell.wrong_verdicts import wrong_verdict_key
from attrstudio.images.overlay import Look

_PICTURE_KEYS = [
    ("Zoom", "Wheel, + or −"),
    ("Fit", "Double click or 0"),
    ("Pan", "Drag"),
    ("Remove from a set", "Del or Backspace"),
]
_PRESENTING_KEYS = [
    ("Next, back", "PgDown, PgUp"),
    ("Play the step again", "Enter"),
    ("Another result", "[ or ]"),
]


class Menus(QObject):
    """The window fills each menu by handing over the parts that its entries need, then calls `refresh`."""

    def __init__(self, window: QMainWindow, session: Session, tabs: Tabs) -> None:
        super().__init__(window)
        self._window, self._session, self._tabs = window, session, tabs
        self.action_set = ActionSet(window)
        self._keys: KeyListDialog | None = None
        self._was_maximised = False
        titles = "&File", "&Edit", "&Attribute", "", "&View", "&Help"
        self._file, self._edit, self._attribute, self._workspace_menu, self._view, self._help = (
            window.menuBar().addMenu(title) for title in titles
        )
        signals = session.project_changed, session.model_changed, session.learning_changed
        for signal in (*signals, session.jobs.changed):
            signal.connect(self.refresh)
        tabs.changed.connect(self._show_workspace_menu)
        tabs.loaded.connect(self._list_keys)
        self._show_workspace_menu()

    def fill_file(self, projects: Projects, models: ModelFiles, watcher: PictureWatcher) -> None:
        session, menu, add = self._session, self._file, partial(self.action_set.add, menu=self._file)

        def can_export() -> object:
            return session.model and (session.study.test or session.study.positive or session.study.unsorted)

        add("new_project", "New project", projects.new, "Ctrl+N")
        add("open_project", "Open project…", projects.open, "Ctrl+O")
        recent = menu.addMenu("Open recent")
        recent.aboutToShow.connect(partial(_fill_recent, recent, projects))
        add("save_project", "Save project", projects.save, "Ctrl+S")
        add("save_project_as", "Save project as…", projects.save_as, "Ctrl+Shift+S")
        add("relink", "Relink missing pictures…", watcher.relink)
        menu.addSeparator()
        add("open_model", "Open model…", models.open, "Ctrl+Shift+O")
        add("save_model", "Save model…", models.save, when=lambda: session.attribute)
        export = add(
            "export", "Export overlays, masks and scores…", models.export, "Ctrl+Shift+X", can_export
        )
        export.setData("Export results")
        menu.addSeparator()
        add("clear_cache", "Clear the cache", self._clear_cache)
        add("quit", "Quit", self._window.close, "Ctrl+Q").setMenuRole(QAction.MenuRole.QuitRole)

    def fill_edit(self, paste: Callable[[], object], overrule: Callable[[], object]) -> None:
        session, add = self._session, partial(self.action_set.add, menu=self._edit)
        add("undo", "Undo", session.undo, "Ctrl+Z", lambda: session.document.history.past).setData("Undo")
        redo = add(
            "redo", "Redo", session.redo, "Ctrl+Shift+Z; Ctrl+Y", lambda: session.document.history.future
        )
        redo.setData("Redo")
        self._edit.addSeparator()
        add("paste", "Paste a picture", paste, "Ctrl+V")
        help = "The model's verdict on this picture is wrong: move it into the right set"
        add("wrong", "This is wrong", overrule, wrong_verdict_key(), help=help).setAutoRepeat(False)

    def fill_attribute(
        self, sidebar: Sidebar, importer: Importer, status: StatusBar, leave_welcome: Callable[[], object]
    ) -> None:
        session, menu, controls = self._session, self._attribute, sidebar.controls
        add = partial(self.action_set.add, menu=menu)

        def in_sidebar(act: Callable[[], object]) -> None:
            leave_welcome()
            self.action_set["sidebar"].setChecked(True)
            act()

        self.action_set["learn"] = controls.learn_action
        menu.addAction(controls.learn_action)
        add(
            "learn_all",
            "Learn every attribute",
            controls.learn_all,
            "Ctrl+Shift+L",
            lambda: not session.learning,
        )
        add("cancel", "Cancel", status.cancel, "Esc", lambda: status.job)
        add_learning = partial(add, when=lambda: not session.study.classes)
        add_learning("words", "Say what to look for", partial(in_sidebar, sidebar.words.begin), "Ctrl+K")
        add_learning("settings", "Settings…", controls.show_settings, "Ctrl+,")
        add_learning(
            "generated", "Generated pictures…", lambda: GeneratedDialog(session, self._window).open()
        )
        menu.addSeparator()
        for set_view in sidebar.set_views.values():
            menu.addMenu(set_view.menu)
        add("skipped", "Skipped files…", sidebar.show_skipped, when=lambda: session.study.skipped)
        menu.addSeparator()
        add("new_attribute", "New attribute", partial(in_sidebar, sidebar.attributes.add), "Ctrl+T")
        add("from_subfolders", "New set of classes from class folders…", importer.browse_class_folders)
        add("from_labels", "New set of classes from a zip or a file of labels…", importer.browse_class_file)
        add("rename", "Rename", partial(in_sidebar, sidebar.attributes.rename), "F2")
        add("delete", "Delete", sidebar.attributes.delete, when=lambda: not session.project.is_empty)

    def fill_view(
        self, sidebar: Sidebar, present: Callable[[], object], hide_overlays: Callable[[], object]
    ) -> None:
        menu, add = self._view, partial(self.action_set.add, menu=self._view)
        tabs = menu.addMenu("Go to")
        for number, (name, (title, _)) in enumerate(WORKSPACES.items(), 1):
            request = partial(self._session.workspace_requested.emit, name)
            add(f"go_to_{name}", title, request, f"Ctrl+{number}", menu=tabs).setData(f"Go to {title}")
        shown = add("sidebar", "Sidebar", lambda: None, "Ctrl+B", checked=True)
        shown.toggled.connect(sidebar.setVisible)
        add("present", "Present", present, "F5", help="Show this attribute to a room, step by step")
        add("full_screen", "Full screen", self._toggle_full_screen, "F11")
        menu.addSeparator()
        self._add_looks(menu.addMenu("Overlay"))
        add("next_look", "Next kind of overlay", partial(next_look, self._session), "Ctrl+J")
        add("hide_overlays", "Hide the overlay while held", hide_overlays, "H").setAutoRepeat(False)
        menu.addSeparator()
        themes = menu.addMenu("Theme")
        group, chosen = QActionGroup(self), preferences().value("theme", "system")
        for mode in theme.MODES:
            choose = partial(self._set_theme, mode)
            group.addAction(add(f"{mode}_theme", mode.title(), choose, checked=mode == chosen, menu=themes))

    def _add_looks(self, menu: QMenu) -> None:
        session, group = self._session, QActionGroup(self)

        def choose(look: Look) -> None:
            session.set_style(replace(session.style, look=look))

        for look in Look:
            chosen = look == session.style.look
            group.addAction(
                self.action_set.add(
                    f"look_{look.name}", look, partial(choose, look), checked=chosen, menu=menu
                )
            )
        session.style_changed.connect(
            lambda: self.action_set[f"look_{session.style.look.name}"].setChecked(True)
        )

    def fill_help(self, demo: Demo, log: Path | None) -> None:
        window, add = self._window, partial(self.action_set.add, menu=self._help)
        add("demo", "Watch the demo", demo.start)
        add("keys", "Keys", self._show_keys, "F1")
        add("log", "Show log", partial(show_log, window, log))
        add("about", "About attrstudio", partial(show_about, window)).setMenuRole(QAction.MenuRole.AboutRole)

    def refresh(self) -> None:
        self.action_set.refresh()
        history = self._session.document.history
        for action, steps in zip(
            self.action_set.pick("undo", "redo"), (history.past, history.future), strict=True
        ):
            action.setText(action.data() + (f": {menu_text(steps[-1].label)}" if steps else ""))

    def _show_workspace_menu(self) -> None:
        tabs, menu = self._tabs, self._workspace_menu
        for action in menu.actions():
            menu.removeAction(action)
        menu.addActions(tabs.current.actions() if tabs.current else [])
        menu.setTitle(WORKSPACES[tabs.name][0])

    def _show_keys(self) -> None:
        self._keys = KeyListDialog(self._window)
        self._keys.finished.connect(lambda: setattr(self, "_keys", None))
        self._list_keys()
        self._keys.open()
        for name in WORKSPACES:
            self._tabs.load(name)

    def _list_keys(self) -> None:
        if self._keys:
            menus = self._file, self._edit, self._attribute, self._view, self._help
            groups = {menu.title().lstrip("&"): keys_of(menu.actions()) for menu in menus}
            groups["View"][:0] = keys_of(self.action_set[f"go_to_{name}"] for name in WORKSPACES)
            for name, (title, _) in WORKSPACES.items():
                if workspace := self._tabs.workspaces.get(name):
                    groups[f"In {title}"] = keys_of(workspace.actions())
            self._keys.show_keys(groups | {"Pictures": _PICTURE_KEYS, "Presenting": _PRESENTING_KEYS})

    def _toggle_full_screen(self) -> None:
        window = self._window
        if window.isFullScreen():
            (window.showMaximized if self._was_maximised or window.isMaximized() else window.showNormal)()
        else:
            self._was_maximised = window.isMaximized()  # not every window manager keeps it
            window.setWindowState(window.windowState() | Qt.WindowState.WindowFullScreen)

    def _set_theme(self, mode: str) -> None:
        preferences().setValue("theme", mode)
        theme.apply(mode)

    def _clear_cache(self) -> None:
        def work(observer: Observer) -> int:
            size = user_store().size()
            user_store().clear()
            return size

        def done(size: int) -> None:
            self._session.notify(f"Freed {size / 10**6:,.0f} MB. Pictures are measured again when needed.")

        self._session.jobs.start("Clearing the cache", work, done)


def _fill_recent(menu: QMenu, projects: Projects) -> None:
    menu.clear()
    for title, folder in recent_projects():
        menu.addAction(menu_text(title), partial(projects.open, folder))
    if menu.isEmpty():
        menu.addAction("None yet").setEnabled(False)
