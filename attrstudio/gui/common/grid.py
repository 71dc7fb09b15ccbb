"""A grid or strip of thumbnails. Only those in sight are decoded, so its length costs nothing."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from cachetools import LRUCache
from PySide6.QtCore import (
    QEvent,
    QModelIndex,
    QPersistentModelIndex,
    QRectF,
    QSize,
    QStringListModel,
    Qt,
    Signal,
)
from PySide6.QtGui import QBrush, QHelpEvent, QImage, QPainter, QPaintEvent, QPen, QResizeEvent, QTransform
from PySide6.QtWidgets import QListView, QStyle, QStyledItemDelegate, QStyleOptionViewItem, QToolTip
from shiboken6 import isValid

from attrstudio.base.arrays import Array
from attrstudio.gui.common import theme
from attrstudio.gui.common.icons import icon
from attrstudio.gui.common.pixels import SMOOTH, shown_pixels, to_image
from attrstudio.gui.common.session import Session
from attrstudio.gui.common.widgets import throttled, tip
from attrstudio.images.overlay import OverlayStyle
from attrstudio.images.picture import Picture

if TYPE_CHECKING:  # it brings in Numba and SciPy, which the window opens without
    from attrstudio.attributes.contract import Detection

Detector = Callable[[Picture], "Detection | None"]  # its answer for a picture must never change
Index = QModelIndex | QPersistentModelIndex
_PAD, _RADIUS, _IN_FLIGHT = 3, 6, 4


class Tile(NamedTuple):
    picture: Picture
    caption: str = ""  # under the picture, where the grid has captions
    badge: str = ""  # a word or a figure on the picture
    tone: str = "accent"  # the theme's colour for the badge and the frame
    framed: bool = False
    dimmed: bool = False
    tooltip: str = ""
    render: Callable[[Array], Array] | None = None  # draws on or crops the thumbnail, on a worker thread


class LazyTiles(Sequence[Tile]):
    """For thousands of pictures: a tile is made each time that it is painted, and never if it is not."""

    def __init__(self, pictures: Sequence[Picture], tile_of: Callable[[Picture], Tile] = Tile) -> None:
        self.pictures, self._tile_of = pictures, tile_of

    def __len__(self) -> int:
        return len(self.pictures)

    def __getitem__(self, index: Any) -> Any:
        chosen = self.pictures[index]
        return LazyTiles(chosen, self._tile_of) if isinstance(index, slice) else self._tile_of(chosen)


class _Thumbnail(NamedTuple):
    version: int
    image: QImage | None
    error: str | None


def _render(tile: Tile, side: int, detector: Detector | None, style: OverlayStyle) -> QImage:
    rgb = shown_pixels(tile.picture, side)
    if tile.render:
        return to_image(tile.render(rgb.copy()))
    detection = detector(tile.picture) if detector else None
    return to_image(detection.overlay(rgb, style) if detection else rgb)


class ThumbnailGrid(QListView):
    """Tiles are about `size` wide and stretch to fill the row. A `strip` is one row as high as the widget."""

    picked = Signal(object)  # the Picture that became the current one, by mouse or key
    opened = Signal(object)  # by a double click or Enter

    def __init__(
        self,
        session: Session,
        name: str,
        *,
        size: int = 96,
        empty: str = "",
        strip: bool = False,
        captions: bool = False,
        crop: bool = True,
    ) -> None:
        super().__init__(uniformItemSizes=True)
        self.setAccessibleName(name)
        self.setMouseTracking(True)
        self.session, self.empty = session, empty
        self.tiles: Sequence[Tile] = ()
        self.pictures: Sequence[Picture] = ()  # those of the tiles
        self._size, self._strip, self.captions, self._crop = size, strip, captions, crop
        self._detector: Detector | None = None
        self._version = 0
        self._thumbnails: LRUCache = LRUCache(48 * 2**20, lambda t: t.image.sizeInBytes() if t.image else 999)
        self._wanted: list[Tile] = []
        self._in_flight: set[object] = set()
        self._quiet = False
        # A model written in Python would be called once for every row at each layout.
        self._names = QStringListModel(self)
        self.setModel(self._names)
        self.setItemDelegate(_Delegate(self))
        self.setGridSize(QSize(size, size))
        self.setFlow(QListView.Flow.LeftToRight)
        self.setWrapping(not strip)
        self.setResizeMode(QListView.ResizeMode.Adjust)
        self.setEditTriggers(QListView.EditTrigger.NoEditTriggers)
        self.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        never = Qt.ScrollBarPolicy.ScrollBarAlwaysOff
        (self.setVerticalScrollBarPolicy if strip else self.setHorizontalScrollBarPolicy)(never)
        self._repaint_soon = throttled(self, 30, self.viewport().update)
        self.activated.connect(lambda index: self.opened.emit(self.pictures[index.row()]))
        session.style_changed.connect(self._restyle)

    def set_pictures(self, pictures: Iterable[Picture]) -> None:
        self.set_tiles(LazyTiles(tuple(pictures)))

    def set_tiles(self, tiles: Sequence[Tile]) -> None:
        """The scroll position and the current picture stay; so does the selection, if the pictures do."""
        old, current, self.tiles = self.pictures, self.current_picture(), tiles
        self.pictures = tiles.pictures if isinstance(tiles, LazyTiles) else [tile.picture for tile in tiles]
        if len(old) != len(tiles) or not all(map(operator.is_, old, self.pictures)):
            bar = self.horizontalScrollBar() if self._strip else self.verticalScrollBar()
            position = bar.value()
            if isinstance(tiles, LazyTiles):
                self._names.setStringList([picture.path.name for picture in tiles.pictures])
            else:
                self._names.setStringList([tile.caption or tile.picture.path.name for tile in tiles])
            self.doItemsLayout()
            self.set_current(current)
            bar.setValue(position)
        self.viewport().update()

    def set_empty(self, text: str) -> None:
        self.empty = text
        self.viewport().update()

    def set_detector(self, detector: Detector | None) -> None:
        """Overlay what this finds, such as `model.detect`. Old overlays stay until new ones are ready."""
        self._detector = detector
        self.redraw()

    def redraw(self) -> None:
        self._version += 1
        self.viewport().update()

    def current_picture(self) -> Picture | None:
        row = self.currentIndex().row()
        return self.pictures[row] if 0 <= row < len(self.tiles) else None

    def set_current(self, picture: Picture | None) -> None:
        """Without `picked`."""
        digest = picture.digest if picture else None
        rows = (row for row, each in enumerate(self.pictures) if each.digest == digest)
        index = self._names.index(next(rows, -1) if picture else -1)
        if index != self.currentIndex():
            self._quiet = True
            self.setCurrentIndex(index)
            self._quiet = False

    def selected_pictures(self) -> list[Picture]:
        selection = self.selectionModel().selection()
        spans = map(selection.at, range(selection.count()))
        rows = sorted({row for span in spans for row in range(span.top(), span.bottom() + 1)})
        return [self.pictures[row] for row in rows]

    def thumbnail(self, tile: Tile) -> QImage | None:
        """What is drawn for a tile, once it is up to date."""
        held = self._thumbnails.get(_key(tile))
        return held.image if held and held.version == self._version else None

    def currentChanged(self, current: Index, previous: Index) -> None:
        super().currentChanged(current, previous)
        if current.isValid() and not self._quiet:
            self.picked.emit(self.pictures[current.row()])

    def focusInEvent(self, event: QEvent) -> None:
        # Qt makes the first tile current when focus arrives, which is no choice of the user's.
        self._quiet = True
        super().focusInEvent(event)  # type: ignore[arg-type]
        self._quiet = False

    def resizeEvent(self, event: QResizeEvent) -> None:
        caption = self._caption_height()
        if self._strip:
            side = max(24, self.height() - 10 - caption)
        else:
            # Room for the scroll bar is always left, or its coming and going would resize the tiles for ever.
            width = max(24, self.width() - 12)
            side = width // max(1, round(width / self._size))
        if self.gridSize() != (cell := QSize(side, side + caption)):
            bucket = self._decoded_side()
            self.setGridSize(cell)
            if self._decoded_side() > bucket:
                self._version += 1
        self.verticalScrollBar().setSingleStep(side // 3)
        super().resizeEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        if event.rect() == self.viewport().rect():
            self._wanted = []
        super().paintEvent(event)
        if not self.tiles:
            with QPainter(self.viewport()) as painter:
                painter.setPen(theme.colour("muted"))
                flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
                painter.drawText(self.viewport().rect().adjusted(10, 0, -10, 0), flags, self.empty)
        # The stalest first, or a model that keeps changing would only ever reach the first tiles.
        self._wanted.sort(key=lambda tile: getattr(self._thumbnails.get(_key(tile)), "version", -1))
        self._fetch()

    def viewportEvent(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and (row := self.indexAt(event.pos()).row()) >= 0:
            tile = self.tiles[row]
            error = getattr(self._thumbnails.get(_key(tile)), "error", None)
            QToolTip.showText(event.globalPos(), tip(error or tile.tooltip or tile.picture.name), self)
            return True
        return super().viewportEvent(event)

    def _restyle(self) -> None:
        if self._detector:
            self.redraw()

    def _caption_height(self) -> int:
        return self.fontMetrics().height() + 2 if self.captions else 0

    def _decoded_side(self) -> int:
        needed = self.gridSize().width() * self.devicePixelRatioF() * (1.4 if self._crop else 1)
        return next((side for side in (96, 160, 240, 320, 480) if side >= needed), 640)

    def _look_up(self, tile: Tile) -> _Thumbnail | None:
        held = self._thumbnails.get(_key(tile))
        if held is None or held.version != self._version:
            self._wanted.append(tile)
        return held

    def _fetch(self) -> None:
        cores_needed = self.session.learning or self.session.jobs.answering
        most = 1 if self._detector and cores_needed else _IN_FLIGHT
        while self._wanted and len(self._in_flight) < most:
            tile = self._wanted.pop(0)
            key = _key(tile)
            if (
                key not in self._in_flight
                and getattr(self._thumbnails.get(key), "version", -1) != self._version
            ):
                self._in_flight.add(key)
                work = partial(_render, tile, self._decoded_side(), self._detector, self.session.style)
                self.session.jobs.submit(work, partial(self._arrived, key, self._version), bulk=True)

    def _arrived(self, key: object, version: int, image: QImage | None, error: str | None) -> None:
        if isValid(self):
            self._in_flight.discard(key)
            self._thumbnails[key] = _Thumbnail(version, image, error)
            self._fetch()
            self._repaint_soon()


def _key(tile: Tile) -> object:
    # With the path, a picture that was missing is tried again once it is relinked.
    return tile.picture.digest, tile.picture.path, tile.render


class _Delegate(QStyledItemDelegate):
    def __init__(self, grid: ThumbnailGrid) -> None:
        super().__init__(grid)
        self._grid = grid

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return self._grid.gridSize()

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        grid = self._grid
        tile = grid.tiles[index.row()]
        cell = QRectF(option.rect.topLeft(), grid.gridSize())
        box = cell.adjusted(_PAD, _PAD, -_PAD, -_PAD - grid._caption_height())
        painter.save()
        painter.setRenderHints(SMOOTH)
        self._paint_picture(painter, box, tile)
        selected = bool(option.state & QStyle.StateFlag.State_Selected)
        if selected or tile.framed or option.state & QStyle.StateFlag.State_MouseOver:
            tone = tile.tone if tile.framed else "accent" if selected else "faint"
            painter.setPen(QPen(theme.colour(tone), 3 if selected else 2))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawRoundedRect(box.adjusted(-1, -1, 1, 1), _RADIUS + 1, _RADIUS + 1)
        font = painter.font()
        font.setPointSizeF(font.pointSizeF() * 0.88)
        painter.setFont(font)
        metrics, centred = painter.fontMetrics(), Qt.AlignmentFlag.AlignCenter
        if grid.captions:
            text = metrics.elidedText(tile.caption, Qt.TextElideMode.ElideMiddle, int(box.width()))
            painter.setPen(theme.colour("text" if selected else "muted"))
            painter.drawText(
                QRectF(box.left(), box.bottom() + 2, box.width(), metrics.height() + 2), centred, text
            )
        if tile.badge:
            width, height = (
                min(metrics.horizontalAdvance(tile.badge) + 10, box.width() - 6),
                metrics.height() + 2,
            )
            pill = QRectF(box.left() + 3, box.bottom() - 3 - height, width, height)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(theme.colour(tile.tone))
            painter.drawRoundedRect(pill, 5, 5)
            painter.setPen(theme.colour("on_accent"))
            painter.drawText(
                pill, centred, metrics.elidedText(tile.badge, Qt.TextElideMode.ElideRight, int(width))
            )
        painter.restore()

    def _paint_picture(self, painter: QPainter, box: QRectF, tile: Tile) -> None:
        held = self._grid._look_up(tile)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(theme.colour("raised"))
        painter.drawRoundedRect(box, _RADIUS, _RADIUS)
        if held and held.image:
            width, height = held.image.width(), held.image.height()
            scale = (max if self._grid._crop else min)(box.width() / width, box.height() / height)
            place = QRectF(0, 0, width * scale, height * scale)
            place.moveCenter(box.center())
            brush = QBrush(held.image)
            brush.setTransform(QTransform(scale, 0, 0, scale, place.left(), place.top()))
            painter.setBrush(brush)
            painter.setOpacity(0.3 if tile.dimmed else 1)
            painter.drawRoundedRect(place & box, _RADIUS, _RADIUS)
            painter.setOpacity(1)
        elif held:
            mark = QRectF(0, 0, 20, 20)
            mark.moveCenter(box.center())
            icon("warning", "warning").paint(painter, mark.toRect())
