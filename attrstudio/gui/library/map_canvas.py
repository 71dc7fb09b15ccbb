"""A dot for each hit, to hover over, click and draw round."""

from functools import partial

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt
from PySide6.QtGui import QImage, QMouseEvent, QPainter, QPaintEvent, QPen, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import QWidget

from attrstudio.base.arrays import Array
from attrstudio.gui.common import theme
from attrstudio.gui.common.jobs import Lookup
from attrstudio.gui.common.pixels import SMOOTH, shown_pixels, to_image
from attrstudio.gui.common.session import Session
from attrstudio.gui.library.dots import Colouring, draw_dots, enclosed
from attrstudio.gui.library.hits import Hits

_MARGIN, _REACH, _PREVIEW, _MOST_ZOOM = 14, 10, 150, 200.0
_ADDING = Qt.KeyboardModifier.ShiftModifier | Qt.KeyboardModifier.ControlModifier


class MapCanvas(QWidget):
    def __init__(self, session: Session, hits: Hits) -> None:
        super().__init__(accessibleName="Map", mouseTracking=True, focusPolicy=Qt.FocusPolicy.ClickFocus)
        self.setCursor(Qt.CursorShape.CrossCursor)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.PreventContextMenu)
        self._hits = hits
        self.empty = ""
        self.points: Array = np.zeros((0, 2))  # in pixels, for each of `hits.order`
        self.image: QImage | None = None
        self.hovered: int | None = None
        self.preview: QImage | None = None
        self._places: Array | None = None
        self._colouring: Colouring | None = None
        self._zoom, self._shift = 1.0, np.zeros(2)
        self._lasso: list[QPointF] = []
        self._pointer = QPointF()
        self._drawing, self._previewing = Lookup(session.jobs, self), Lookup(session.jobs, self)

    def show_dots(self, places: Array | None, colouring: Colouring | None) -> None:
        """`places` is pictures × 2, from 0 to 1."""
        if places is not self._places:
            self._zoom, self._shift, self.image = 1.0, np.zeros(2), None
            self._drawing.cancel()
        self._places, self._colouring = places, colouring
        self._redraw()

    def _redraw(self) -> None:
        hits, places, colouring, size = self._hits, self._places, self._colouring, self._size()
        self._hover(None)
        if places is None or colouring is None:
            self.points = np.zeros((0, 2))
        else:
            room = np.subtract(size, 2 * _MARGIN)
            self.points = (places[hits.order] - 0.5) * room * self._zoom + self._shift + np.divide(size, 2)
            lit = hits.selected[hits.order] | (np.count_nonzero(hits.selected) < 2)
            dots = self.points, colouring.colours[hits.order], colouring.heights[hits.order], lit
            work = partial(draw_dots, *dots, size, theme.current().surface)
            self._drawing.request(work, partial(self._arrived, "image"), interim=True)
        self.update()

    def _arrived(self, name: str, image: QImage) -> None:
        setattr(self, name, image)
        self.update()

    def _size(self) -> tuple[int, int]:
        return max(1, self.width()), max(1, self.height())

    def _nearest(self, position: QPointF) -> int | None:
        distances = np.hypot(self.points[:, 0] - position.x(), self.points[:, 1] - position.y())
        if len(distances) and distances[place := distances.argmin()] <= _REACH:
            return int(self._hits.order[place])
        return None

    def _hover(self, number: int | None) -> None:
        if number != self.hovered:
            self.hovered, self.preview = number, None
            self._previewing.cancel()
            if number is not None and (findings := self._hits.findings):
                picture = findings.contents.picture(number)
                self._previewing.request(
                    lambda: to_image(shown_pixels(picture, 2 * _PREVIEW)),
                    partial(self._arrived, "preview"),
                    lambda _: None,  # the name still shows
                )
            self.update()

    def _point_of(self, number: int | None) -> QPointF | None:
        place = self._hits.place_of(number)
        return None if place is None else QPointF(*self.points[place])

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHints(SMOOTH)
            if self.image is None or not len(self.points):
                painter.setPen(theme.colour("muted"))
                painter.drawText(
                    self.rect(), Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap, self.empty
                )
                return
            painter.drawImage(self.rect(), self.image)
            painter.setPen(QPen(theme.colour("text"), 1.5))
            for number in (self._hits.current, self.hovered):
                if (point := self._point_of(number)) is not None:
                    painter.drawEllipse(point, 7, 7)
            if self._lasso:
                fill = theme.colour("accent")
                painter.setPen(QPen(fill, 1.5))
                fill.setAlpha(40)
                painter.setBrush(fill)
                painter.drawPolygon(self._lasso)
            elif (point := self._point_of(self.hovered)) is not None:
                self._paint_preview(painter, point)

    def _paint_preview(self, painter: QPainter, point: QPointF) -> None:
        assert self._hits.findings and self.hovered is not None
        line = self.fontMetrics().height() + 4
        card = QRectF(0, 0, _PREVIEW + 12, _PREVIEW + 10 + line)
        left = (
            point.x() + 16 if point.x() + 16 + card.width() < self.width() else point.x() - 16 - card.width()
        )
        card.moveTo(left, max(1, min(point.y() - card.height() / 2, self.height() - card.height() - 1)))
        painter.setPen(theme.colour("border"))
        painter.setBrush(theme.colour("raised"))
        painter.drawRoundedRect(card, 8, 8)
        if self.preview:
            size = (
                self.preview.size().toSizeF().scaled(_PREVIEW, _PREVIEW, Qt.AspectRatioMode.KeepAspectRatio)
            )
            place = QRectF(QPointF(), size)
            place.moveCenter(card.center() - QPointF(0, line / 2 - 1))
            painter.drawImage(place, self.preview)
        name = self._hits.findings.names.pictures[self.hovered]
        painter.setPen(theme.colour("text"))
        painter.drawText(
            card.adjusted(0, card.height() - line - 2, 0, -2),
            Qt.AlignmentFlag.AlignCenter,
            self.fontMetrics().elidedText(name, Qt.TextElideMode.ElideMiddle, _PREVIEW),
        )

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._redraw()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pointer = event.position()
        if event.button() == Qt.MouseButton.LeftButton and len(self.points):
            self._lasso = [event.position()]

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        moved, self._pointer = event.position() - self._pointer, event.position()
        if self._lasso:
            self._lasso.append(event.position())
            self.update()
        elif event.buttons():
            self._set_view(self._zoom, self._shift + np.array([moved.x(), moved.y()]))
        else:
            self._hover(self._nearest(event.position()))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        hits, outline, self._lasso = self._hits, np.array([(p.x(), p.y()) for p in self._lasso]), []
        if not len(outline) or not len(self.points):
            return
        if np.ptp(outline, axis=0).max() > _REACH / 2:
            caught = hits.order[enclosed(self.points, outline, self._size())]
        else:
            nearest = self._nearest(event.position())
            caught = np.array([] if nearest is None else [nearest], np.int64)
        hits.select(np.r_[hits.selection, caught] if event.modifiers() & _ADDING else caught)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self._set_view(1.0, np.zeros(2))

    def wheelEvent(self, event: QWheelEvent) -> None:
        zoom = min(max(self._zoom * 1.0015 ** event.angleDelta().y(), 1.0), _MOST_ZOOM)
        held = np.array([event.position().x(), event.position().y()]) - np.divide(self._size(), 2)
        self._set_view(zoom, held + (self._shift - held) * zoom / self._zoom)

    def leaveEvent(self, event: QEvent) -> None:
        self._hover(None)

    def _set_view(self, zoom: float, shift: Array) -> None:
        slack = (zoom - 1) * np.divide(self._size(), 2)
        self._zoom, self._shift = zoom, shift.clip(-slack, slack)
        self._redraw()
