"""One set of pictures, as a place to drop on."""

import operator
from functools import partial

from PySide6.QtCore import QEvent, QMimeData, QPoint, Qt, Signal
from PySide6.QtGui import QDrag, QDragEnterEvent, QDropEvent, QKeyEvent, QMouseEvent
from PySide6.QtWidgets import QFrame, QMenu

from attrstudio.gui.common.grid import LazyTiles, ThumbnailGrid, Tile
from attrstudio.gui.common.layout import column, row
from attrstudio.gui.common.mask_files import add_mask_files
from attrstudio.gui.common.session import Session
from attrstudio.gui.common.widgets import icon_menu, label, plural, restyle
from attrstudio.gui.shell.importer import Importer, dropped_paths
from attrstudio.images.picture import Picture
from attrstudio.project.state import SIDES, Side

SET_MIME = "application/x-attrstudio-set"
_LABELLED = ("positive", "negative")
_WORDS = {
    "unsorted": (
        "Drop a folder to\nlook through",
        "Pictures without labels. The words rank them, and the model learns from its own guesses.",
    ),
    "positive": (
        "Drop pictures that\nhave the attribute",
        "Pictures that show the attribute. A third may be wrong.",
    ),
    "negative": (
        "Drop pictures that\nlack it",
        "Pictures that lack the attribute. The more varied, the better.",
    ),
    "test": (
        "Drop or paste new\npictures to try it on",
        "Pictures to try the model on. It never learns from them.",
    ),
}


class _SetGrid(ThumbnailGrid):
    delete_pressed = Signal()
    browse_requested = Signal()

    def startDrag(self, actions: Qt.DropAction) -> None:
        data, drag = QMimeData(), QDrag(self)
        data.setData(SET_MIME, b"selection")
        drag.setMimeData(data)
        drag.setPixmap(self.viewport().grab(self.visualRect(self.currentIndex())))
        drag.exec(Qt.DropAction.MoveAction)

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent) and event.key() in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace):
            # Accepted before a workspace's shortcut can take it.
            if event.type() == QEvent.Type.KeyPress:
                self.delete_pressed.emit()
            event.accept()
            return True
        return super().event(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        if not self.tiles and event.button() == Qt.MouseButton.LeftButton:
            self.browse_requested.emit()


class SetView(QFrame):
    def __init__(self, session: Session, importer: Importer, side: Side) -> None:
        super().__init__()
        self.setAcceptDrops(True)
        self._session, self._importer, self.side = session, importer, side
        self._shown: tuple[object, ...] = ()
        self.grid = _SetGrid(session, f"{side.title()} pictures", size=56, empty=_WORDS[side][0])
        self.grid.setSelectionMode(ThumbnailGrid.SelectionMode.ExtendedSelection)
        self.grid.setDragEnabled(True)
        self.grid.setMinimumHeight(34)
        self.grid.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.count = label(role="muted")
        self.menu = QMenu(f"Add {side} pictures", self)
        self.menu.addAction("From a folder…", partial(importer.browse_folder, side))
        self.menu.addAction("From files…", partial(importer.browse_files, side))
        self.menu.addAction("From the web…", partial(importer.collect, side))
        if side == "positive":
            self.menu.addSeparator()
            self.menu.addAction("Their masks, from a folder…", lambda: add_mask_files(session, self))
        add = icon_menu("add", self.menu.title(), self.menu.actions())
        dot = label("●", side if side in _LABELLED else "muted")
        title = label(side.title(), "heading", help=_WORDS[side][1])
        heading = row(dot, title, self.count, None, add, spacing=6, margin=(4, 0, 0, 0))
        self.setLayout(column(heading, (self.grid, 1), spacing=0, margin=4))
        self.setProperty("role", "zone")

        self.grid.picked.connect(session.present)
        self.grid.clicked.connect(lambda index: session.present(self.grid.tiles[index.row()].picture))
        self.grid.delete_pressed.connect(self.remove_selected)
        self.grid.browse_requested.connect(partial(importer.browse_folder, side))
        self.grid.customContextMenuRequested.connect(self._open_menu)
        session.project_changed.connect(self._refresh)
        session.picture_changed.connect(self._follow_picture)
        importer.changed.connect(self._refresh)
        self._refresh()

    def remove_selected(self) -> None:
        if digests := self._selected():
            words = plural(len(digests), "picture")
            self._session.edit_study(f"Remove {words}", lambda study: study.removed(self.side, digests))
            self._session.notify(f"Removed {words} from the set. The files are untouched.")

    def move_selected(self, target: Side) -> None:
        if digests := self._selected():
            self._session.edit_study(f"Move to {target}", lambda s: s.moved(self.side, target, digests))

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        data = event.mimeData()
        if self._dragged_from(event) or dropped_paths(data) or data.hasImage():
            if not data.hasFormat(SET_MIME):
                event.setDropAction(Qt.DropAction.CopyAction)
            event.accept()
            restyle(self, hovered=True)

    def dragLeaveEvent(self, event: QEvent) -> None:
        restyle(self, hovered=False)

    def dropEvent(self, event: QDropEvent) -> None:
        restyle(self, hovered=False)
        if source := self._dragged_from(event):
            source.move_selected(self.side)
            event.accept()
        else:
            self._importer.take_drop(event, partial(self._importer.add, self.side))

    def _dragged_from(self, event: QDropEvent) -> "SetView | None":
        source = event.source()
        set_view = source.parent() if isinstance(source, _SetGrid) else None
        return set_view if isinstance(set_view, SetView) and set_view is not self else None

    def _selected(self) -> list[str]:
        return [picture.digest for picture in self.grid.selected_pictures()]

    def _open_menu(self, position: QPoint) -> None:
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        if self._selected():
            for target in SIDES:
                if target != self.side:
                    menu.addAction(f"Move to {target.title()}", partial(self.move_selected, target))
            menu.addAction("Remove\tDel", self.remove_selected)
            menu.addSeparator()
        if self.grid.tiles:
            menu.addAction("Select all\tCtrl+A", self.grid.selectAll)
        menu.addMenu(self.menu)
        menu.popup(self.grid.viewport().mapToGlobal(position))

    def _follow_picture(self) -> None:
        if self.grid.current_picture() != self._session.picture:
            self.grid.clearSelection()
            self.grid.set_current(None)

    def _refresh(self) -> None:
        session, side = self._session, self.side
        digests, arriving = session.study.side(side), self._importer.arriving(side)
        decisions = session.study.decisions
        shown = digests, decisions, session.document.pictures, len(arriving)
        if self._shown and shown[3] == self._shown[3] and all(map(operator.is_, shown[:3], self._shown)):
            return
        self._shown = shown
        overruled = {d for d, made in decisions.items() if side in _LABELLED and made not in (side, "unsure")}
        present = set(digests)
        pictures = session.pictures(digests) + tuple(p for p in arriving if p.digest not in present)

        def tile_of(picture: Picture) -> Tile:
            if picture.digest in overruled:
                return Tile(picture, dimmed=True, tooltip=f"{picture.name}\nOverruled in Review.")
            return Tile(picture)

        self.grid.set_tiles(LazyTiles(pictures, tile_of))
        self.count.setText(f"{len(pictures):,}" if pictures else "")
        restyle(self, empty=not pictures)
