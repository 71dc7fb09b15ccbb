"""The menu bar, and when each entry is available."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject
from PySide6.QtGui import QAction, QActionGroup
from PySide6.QtWidgets import QMenu

from attrstudio.base.feature_store import user_store
from attrstudio.base.jobs import Observer
from attrstudio.gui.common import theme
from attrstudio.gui.common.generated import GeneratedDialog
from attrstudio.gui.common.preferences import preferences
from attrstudio.gui.common.widgets import make_action, menu_text
from attrstudio.gui.shell.dialogs import KeysDialog, keys_of, show_about, show_log
from attrstudio.gui.shell.projects import recent_projects
from attrstudio.gui.shell.tabs import WORKSPACES

if TYPE_CHECKING:
    from attrstudio.gui.shell.window import MainWindow

_PICTURE_KEYS = [
    ("Zoom", "Wheel, + or −"),
    ("Fit", "Double click or 0"),
    ("Pan", "Drag"),
    ("Remove from a set", "Del"),
]


class Menus(QObject):
    def __init__(self, window: "MainWindow") -> None:
        super().__init__(window)
        self._window, self._session = window, window.session
        self.actions: dict[str, QAction] = {}  # by their words
        self._conditions: dict[QAction, Callable[[], object]] = {}
        self._keys: KeysDialog | None = None
        bar = window.menuBar()
        self._menus = {name: bar.addMenu(f"&{name}") for name in ("File", "Edit", "Attribute")}
        self._workspace_menu = bar.addMenu("")
        self._menus |= {name: bar.addMenu(f"&{name}") for name in ("View", "Help")}
        self._fill_file(self._menus["File"])
        self._fill_edit(self._menus["Edit"])
        self._fill_attribute(self._menus["Attribute"])
        self._fill_view(self._menus["View"])
        self._fill_help(self._menus["Help"])
        session = self._session
        for signal in (
            session.project_changed,
            session.model_changed,
            session.learning_changed,
            session.jobs.changed,
        ):
            signal.connect(self._refresh)
        window.tabs.changed.connect(self._show_workspace_menu)
        window.tabs.loaded.connect(self._list_keys)
        self._show_workspace_menu()
        self._refresh()

    def _add(
        self,
        menu: QMenu,
        text: str,
        slot: Callable[[], object],
        key: str = "",
        when: Callable[[], object] | None = None,
    ) -> QAction:
        action = make_action(self._window, text, slot, key)
        menu.addAction(action)
        self.actions[text.removesuffix("…")] = action
        if when:
            self._conditions[action] = when
        return action

    def _fill_file(self, menu: QMenu) -> None:
        window, session, add = self._window, self._session, partial(self._add, menu)
        projects, models = window.projects, window.models
        add("New project", projects.new, "Ctrl+N")
        add("Open project…", projects.open, "Ctrl+O")
        recent = menu.addMenu("Open recent")
        recent.aboutToShow.connect(partial(self._fill_recent, recent))
        add("Save project", projects.save, "Ctrl+S")
        add("Save project as…", projects.save_as, "Ctrl+Shift+S")
        add("Relink missing pictures…", window.watcher.relink)
        menu.addSeparator()
        add("Open model…", models.open, "Ctrl+Shift+O")
        add("Save model…", models.save, when=lambda: session.attribute)
        add(
            "Export overlays, masks and scores…",
            models.export,
            "Ctrl+Shift+X",
            lambda: session.model and (session.study.test or session.study.positive),
        ).setData("Export results")
        menu.addSeparator()
        add("Clear the cache", self._clear_cache)
        add("Quit", window.close, "Ctrl+Q").setMenuRole(QAction.MenuRole.QuitRole)

    def _fill_recent(self, menu: QMenu) -> None:
        menu.clear()
        for title, folder in recent_projects():
            menu.addAction(menu_text(title), partial(self._window.projects.open, folder))
        if menu.isEmpty():
            menu.addAction("None yet").setEnabled(False)

    def _fill_edit(self, menu: QMenu) -> None:
        session, add = self._session, partial(self._add, menu)
        add("Undo", session.undo, "Ctrl+Z", lambda: session.document.history.past).setData("Undo")
        add("Redo", session.redo, "Ctrl+Shift+Z; Ctrl+Y", lambda: session.document.history.future).setData(
            "Redo"
        )
        menu.addSeparator()
        add("Paste a picture", self._window.paste, "Ctrl+V")

    def _fill_attribute(self, menu: QMenu) -> None:
        window, session, add = self._window, self._session, partial(self._add, menu)
        sidebar = window.sidebar
        self.actions["Learn"] = sidebar.controls.learn_action
        menu.addAction(self.actions["Learn"])
        add("Learn every attribute", sidebar.controls.learn_all, "Ctrl+Shift+L", lambda: not session.learning)
        add("Cancel", window.status.cancel, "Esc", lambda: window.status.job)
        add("Settings…", sidebar.controls.show_settings, "Ctrl+,")
        add("Generated pictures…", lambda: GeneratedDialog(session, window).open())
        menu.addSeparator()
        for zone in sidebar.zones.values():
            menu.addMenu(zone.menu)
        add("Skipped files…", sidebar.show_skipped, when=lambda: session.study.skipped)
        menu.addSeparator()
        add("New attribute", partial(self._in_sidebar, sidebar.attributes.add), "Ctrl+T")
        add("New attributes from subfolders…", window.importer.add_subfolders)
        add("Rename", partial(self._in_sidebar, sidebar.attributes.rename), "F2")
        add("Delete", sidebar.attributes.delete, when=lambda: not session.project.is_empty)

    def _in_sidebar(self, act: Callable[[], object]) -> None:
        self._window.show_studio()
        self.actions["Sidebar"].setChecked(True)
        act()

    def _fill_view(self, menu: QMenu) -> None:
        window, add = self._window, partial(self._add, menu)
        for number, name in enumerate(WORKSPACES, 1):
            add(f"Go to {name}", partial(window.open_workspace, name), f"Ctrl+{number}")
        menu.addSeparator()
        sidebar = add("Sidebar", lambda: None, "Ctrl+B")
        sidebar.setCheckable(True)
        sidebar.setChecked(True)
        sidebar.toggled.connect(window.sidebar.setVisible)
        add("Full screen", self._toggle_full_screen, "F11")
        hide = add("Hide the overlay while held", self._hide_overlays, "H")
        hide.setAutoRepeat(False)
        menu.addSeparator()
        group = QActionGroup(self)
        for mode in theme.MODES:
            action = add(f"{mode.title()} colours", partial(self._set_theme, mode))
            action.setCheckable(True)
            action.setChecked(mode == preferences().value("theme", "system"))
            group.addAction(action)

    def _fill_help(self, menu: QMenu) -> None:
        window, add = self._window, partial(self._add, menu)
        add("Watch the demo", window.demo.start)
        add("Keys", self._show_keys, "F1")
        add("Show log", lambda: show_log(window, window.log))
        add("About attrstudio", partial(show_about, window)).setMenuRole(QAction.MenuRole.AboutRole)

    def _refresh(self) -> None:
        for action, condition in self._conditions.items():
            action.setEnabled(bool(condition()))
        history = self._session.document.history
        for name, steps in (("Undo", history.past), ("Redo", history.future)):
            self.actions[name].setText(f"{name}: {menu_text(steps[-1].label)}" if steps else name)

    def _show_workspace_menu(self) -> None:
        tabs, menu = self._window.tabs, self._workspace_menu
        for action in menu.actions():
            menu.removeAction(action)
        menu.addActions(tabs.current.actions() if tabs.current else [])
        menu.setTitle(tabs.name)

    def _show_keys(self) -> None:
        self._keys = KeysDialog(self._window)
        self._keys.finished.connect(lambda: setattr(self, "_keys", None))
        self._list_keys()
        self._keys.open()
        for name in WORKSPACES:
            self._window.tabs.load(name)

    def _list_keys(self) -> None:
        if self._keys:
            groups = {name: keys_of(menu.actions()) for name, menu in self._menus.items()}
            loaded = self._window.tabs.workspaces
            groups |= {f"In {name}": keys_of(loaded[name].actions()) for name in WORKSPACES if name in loaded}
            self._keys.show_keys(groups | {"Pictures": _PICTURE_KEYS})

    def _hide_overlays(self) -> None:
        self._window.hide_overlays(True)

    def _toggle_full_screen(self) -> None:
        (self._window.showNormal if self._window.isFullScreen() else self._window.showFullScreen)()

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
