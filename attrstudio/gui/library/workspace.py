"""The Library tab: assembles its panels, and joins the indexer to the search."""

import os
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QTabBar

from attrstudio.base.names import as_text
from attrstudio.features.networks.siglip2 import SIGLIP2
from attrstudio.features.networks.siglip2_text import SIGLIP2_TEXT
from attrstudio.gui.common.choosers import ChoiceButtons, menu_button
from attrstudio.gui.common.deep_dialog import with_weights
from attrstudio.gui.common.dialogs import TextDialog
from attrstudio.gui.common.icons import icon
from attrstudio.gui.common.jobs import Lookup
from attrstudio.gui.common.layout import GAP, MARGIN, column, holder, row, stack
from attrstudio.gui.common.preferences import ask_file, ask_folder, ask_new_file, splitter
from attrstudio.gui.common.session import Session
from attrstudio.gui.common.widgets import Card, ElidedLabel, EmptyState, button, label, menu_text
from attrstudio.gui.common.workspace import Workspace
from attrstudio.gui.library import sending, wording
from attrstudio.gui.library.attributes import Attributes
from attrstudio.gui.library.filter_bar import FilterBar
from attrstudio.gui.library.findings import Question
from attrstudio.gui.library.hits import Hits
from attrstudio.gui.library.indexer import Indexer
from attrstudio.gui.library.map_view import MapView
from attrstudio.gui.library.picture_view import PictureView
from attrstudio.gui.library.query_line import QueryLine
from attrstudio.gui.library.selection_panel import SelectionPanel
from attrstudio.gui.library.table_view import TableView
from attrstudio.images.find import Skipped, identify
from attrstudio.images.picture import Picture
from attrstudio.library.library import Box, Library, networks

VIEWS = ("Pictures", "Table", "Map")
_MOST_SKIPPED_LISTED = 500


class LibraryWorkspace(Workspace):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.indexer, self.hits = Indexer(session, self), Hits(session, self)
        self._searched: tuple[Library, Attributes] | None = None
        self._preparing = Lookup(session.jobs, self)
        self.query, self.filters = QueryLine(), FilterBar(self.hits)
        self.pictures, self.table = PictureView(session, self.hits), TableView(self.hits)
        self.map = MapView(session, self.hits)
        self._views = stack(self.pictures, self.table, self.map)
        self._add_actions()
        self.panel = SelectionPanel(session, self.hits, self.action_set)
        self._lay_out()

        self.query.entered.connect(lambda text: self.ask(Question(text)))
        self.panel.region_marked.connect(self.more_like_this)
        self.indexer.network_needed.connect(self._download)
        self.indexer.progressed.connect(self._follow_index)
        self.indexer.ended.connect(self._search)
        for signal in (self.indexer.changed, self.hits.busy_changed, self.hits.selection_changed):
            signal.connect(self._show_state)
        self.follow(self._catch_up)
        self._show_state()

    def _add_actions(self) -> None:
        actions, add, hits, indexer = self.action_set, self.action_set.add, self.hits, self.indexer

        def selected() -> bool:
            return hits.current is not None

        def shown() -> int:
            return len(hits.order)

        add("add_folder", "Add a folder…", self._browse)
        add("update", "Look for changes", self._retry, "Ctrl+R", lambda: indexer.folders)
        add("skipped", "Skipped files…", self._show_skipped, when=lambda: indexer.skipped)
        actions.add_separator()
        add("search", "Search", self._focus_query, "Ctrl+F")
        help = "Rank the library by likeness to this picture"
        add("more_like_this", "More like this", self.more_like_this, "Alt+M", selected, help=help)
        add("like_file", "More like a file…", self._browse_example, when=lambda: indexer.folders)
        help = "Narrow the hits down by name or by figure"
        add("filter", "Filter", lambda: None, "Ctrl+Shift+F", help=help, checked=False)
        actions["filter"].toggled.connect(self.filters.set_open)
        actions.add_separator()
        for index, view in enumerate(VIEWS):
            add(view.lower(), f"Show the {view.lower()}", partial(self.show_view, index), f"Alt+{index + 1}")
        add("overlays", "Overlays", lambda: None, "Alt+O", help="Show where the query lies", checked=True)
        actions["overlays"].toggled.connect(self.pictures.set_overlaid)
        add("previous_page", "Previous page", partial(self.pictures.turn, -1), "Alt+Left", shown)
        add("next_page", "Next page", partial(self.pictures.turn, 1), "Alt+Right", shown)
        actions.add_separator()
        add("select_all", "Select every hit", self.table.selectAll, "Ctrl+Shift+A", shown)
        for target in sending.TARGETS:
            text, key, help = wording.SENDING[target]
            add(f"to_{target}", text, partial(self.send, target), key, selected, help=help).setAutoRepeat(
                False
            )
        actions.add_separator()
        add("export_table", "Export the table…", self._export_table, when=shown)
        add("export_pictures", "Export the selected pictures…", self._export_pictures, when=selected)
        on_hits = actions.pick(
            "more_like_this", *(f"to_{each}" for each in sending.TARGETS), "export_pictures"
        )
        for widget in (self.pictures.grid, self.table):
            widget.addActions(on_hits)
            widget.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.PreventContextMenu)  # the window's is about verdicts

    def _lay_out(self) -> None:
        actions = self.action_set
        self.example = button("", lambda: self.ask(Question()), "Show every picture again")
        self.example.setProperty("role", "chip")
        self.example.setIcon(icon("close"))
        self.folder_button = menu_button("Folders…", help="The folders that are searched.")
        self.folder_button.menu().aboutToShow.connect(self._list_folders)
        search = button("Search", self.query.enter, primary=True)
        self._top = holder(row(self.example, (self.query, 1), search, self.folder_button))
        self.trouble, self.retry = label(role="warning", wrap=True), button("", self._retry)
        self.trouble.setMinimumWidth(100)  # a long path must not widen the window
        self._trouble_row = holder(row((self.trouble, 1), self.retry, margin=(10, 0, 0, 0)))

        self.chooser = ChoiceButtons("View", VIEWS)
        self.chooser.chosen.connect(self.show_view)
        self.count = ElidedLabel(role="muted")
        self._toggles = {name: actions.button(name) for name in ("overlays", "filter")}
        for name, toggle in self._toggles.items():
            toggle.setCheckable(True)
            toggle.setChecked(actions[name].isChecked())
            actions[name].toggled.connect(toggle.setChecked)
        exports = menu_button("Export…", actions.pick("export_table", "export_pictures"))
        bar = row(self.chooser, (self.count, 1), *self._toggles.values(), exports)
        left = Card("", column(bar, self.filters, (self._views, 1)), spacing=0, margin=8)
        self._work = splitter("library", (left, 66), (self.panel, 34))

        self._choose = button("Choose a folder…", self._browse, primary=True)
        self._fetch = button("Download…", self._download, primary=True)
        self.empty = EmptyState("", "", self._choose, self._fetch)
        self._screens = stack(self.empty, self._work)
        parts = self._top, self.query.message, self._trouble_row, (self._screens, 1)
        self.setLayout(column(*parts, spacing=GAP, margin=MARGIN))

    def ask(self, question: Question) -> None:
        attributes = Attributes.of(self.session)

        def needed() -> tuple[str, ...]:
            if question.text:
                return networks(question.text, attributes.models(question.query))
            return (SIGLIP2.name,) if question.example else ()

        def begin() -> None:
            self._search(question)
            self._catch_up()

        if not question.text:
            self.query.clear()
        self._preparing.request(needed, lambda names: with_weights(self.session, self, names, begin))

    def more_like_this(self, region: Box | None = None) -> None:
        findings, number = self.hits.findings, self.hits.current
        if findings and number is not None:
            self.ask(Question(example=findings.contents.picture(number), region=region))

    def show_view(self, index: int) -> None:
        self.chooser.set_index(index)
        self._views.setCurrentIndex(index)
        (self.pictures.grid, self.table, self.map.canvas)[index].setFocus()
        self._catch_up()

    def send(self, target: sending.Target) -> None:
        if self.hits.findings:
            sending.send(self.session, self.hits.findings, self.hits.selection, target)

    def take_files(self, paths: list[Path]) -> bool:
        if folders := list(filter(os.path.isdir, paths)):
            self._set_folders([*self.indexer.folders, *folders])
        elif len(paths) == 1 and self.indexer.folders:
            self._preparing.request(partial(identify, paths[0]), self._take_example)
        else:
            self.session.notify(
                "Drop a folder to search it, and then one picture to find more like it.", "warning"
            )
        return True

    def verdict_on(self, picture: Picture) -> None:
        return None

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        if not (event.spontaneous() or isinstance(self.window().focusWidget(), QTabBar)):
            self.query.setFocus()
        self._follow_index()

    def _take_example(self, picture: Picture | Skipped) -> None:
        if isinstance(picture, Skipped):
            self.session.notify(f"{picture.path}: {picture.reason}.", "warning")
        else:
            self.ask(Question(example=picture))

    def _set_folders(self, folders: list[Path]) -> None:
        self.indexer.set_folders(folders)
        self._search()

    def _search(self, question: Question | None = None) -> None:
        self._searched = self.indexer.library, Attributes.of(self.session)
        self.hits.search(*self._searched, question)

    def _catch_up(self) -> None:
        """Scoring a library takes long, so an attribute does it only once its figures are wanted."""
        attributes, query = Attributes.of(self.session), self.hits.question.query
        self.query.suggest(list(attributes.runs))
        on_pictures = self._views.currentWidget() is self.pictures
        self.indexer.score(attributes.only(query.terms() if query else ()) if on_pictures else attributes)
        if self._searched != (self.indexer.library, attributes):
            self._search()
        self._show_state()

    def _follow_index(self) -> None:
        """Hits must not move under a user who is choosing among them, nor a map be laid out over and over."""
        in_use = self.hits.chosen_by_user or self.map.isVisible()
        if self.indexer.busy and self.isVisible() and self.hits.rested and not in_use:
            self._search()

    def _show_state(self) -> None:
        indexer, hits = self.indexer, self.hits
        self.action_set.refresh()
        has_pictures = bool(indexer.folders and hits.findings and len(hits.findings.contents))
        needs_network = bool(indexer.folders and indexer.lacks_network)
        trouble = None if needs_network and not has_pictures else wording.trouble(indexer, hits)
        if self._top.isHidden() and indexer.folders:
            self.query.setFocus()
        self._top.setVisible(bool(indexer.folders))
        self._trouble_row.setVisible(trouble is not None)
        if trouble:
            self.trouble.setText(trouble[0])
            self.retry.setText(trouble[1])
        self.example.setVisible(hits.question.example is not None)
        self.example.setText(menu_text(wording.example(hits.question)))
        self._screens.setCurrentWidget(self._work if has_pictures else self.empty)
        self.empty.set_text(*wording.empty(indexer, hits))
        self._choose.setVisible(not indexer.folders or not (needs_network or indexer.busy))
        self._fetch.setVisible(needs_network)
        self._toggles["overlays"].setVisible(bool(hits.question.query) and self.chooser.index == 0)
        self.count.set_text_and_tip(wording.count(indexer, hits))

    def _focus_query(self) -> None:
        self.query.setFocus()
        self.query.selectAll()

    def _download(self) -> None:
        with_weights(self.session, self, (SIGLIP2.name, SIGLIP2_TEXT.name), self.indexer.restart)

    def _retry(self) -> None:
        self.indexer.restart(asked=True)
        self._search()

    def _list_folders(self) -> None:
        menu, folders = self.folder_button.menu(), self.indexer.folders
        menu.clear()
        menu.addActions(self.action_set.pick("add_folder", "update", "skipped"))
        menu.addSeparator()
        for folder in folders:
            title = as_text(str(folder)) + " (not found)" * (folder in self.indexer.missing)
            others = [other for other in folders if other != folder]
            menu.addMenu(menu_text(title)).addAction("Stop searching it", partial(self._set_folders, others))

    def _show_skipped(self) -> None:
        skipped = self.indexer.skipped
        lines = [f"{item.path}: {item.reason}" for item in skipped[:_MOST_SKIPPED_LISTED]]
        lines += [f"and {len(skipped) - len(lines):,} more"] * (len(skipped) > len(lines))
        TextDialog(self, "Files that are not in the library", "\n".join(lines)).open()

    def _browse(self) -> None:
        if folder := ask_folder(self, "Choose a folder to search"):
            self.take_files([folder])

    def _browse_example(self) -> None:
        if path := ask_file(self, "Choose a picture to find more like"):
            self.take_files([path])

    def _export_table(self) -> None:
        findings, numbers = self.hits.findings, self.hits.order
        if findings and (path := ask_new_file(self, "Export the table", "library.csv", "Tables (*.csv)")):
            sending.save_table(self.session, findings, numbers, path)

    def _export_pictures(self) -> None:
        findings, numbers = self.hits.findings, self.hits.selection
        if findings and (folder := ask_new_file(self, "Name a new folder for the pictures", "selected")):
            sending.save_pictures(self.session, findings, numbers, folder)
