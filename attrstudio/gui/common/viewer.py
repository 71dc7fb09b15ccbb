"""One large picture with its overlay, to zoom into, click on and paint on.

Points are x and y as fractions of the upright picture, so they hold at any size and scaling.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import cv2
import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, QSize, Qt, QTimer, Signal
from PySide6.QtGui import (
    QColor,
    QImage,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QPolygonF,
    QWheelEvent,
)
from PySide6.QtWidgets import QSizePolicy, QWidget

from attrstudio.base.arrays import Array
from attrstudio.gui.common import theme
from attrstudio.gui.common.brush import SHADE, Brush
from attrstudio.gui.common.colour_bar import BAR_ROOM, paint_colour_bar
from attrstudio.gui.common.grid import Detector
from attrstudio.gui.common.jobs import Lookup
from attrstudio.gui.common.pixels import SMOOTH, VIEW_SIDE, shown_pixels, to_image
from attrstudio.gui.common.session import Session
from attrstudio.gui.common.wipe import Wipe
from attrstudio.images.overlay import Look, OverlayStyle, colour_table, evidence_scale
from attrstudio.images.picture import Picture

if TYPE_CHECKING:  # it brings in Numba and SciPy, which the window opens without
    from attrstudio.attributes.contract import Detection

Point = tuple[float, float]
_MAX_ZOOM, _DRAG = 32.0, 4
_FADE_MS = 300  # the last picture then fades, so that nobody judges it under the next one's name
_LEFT = Qt.MouseButton.LeftButton


def value_at(array: Array, x: float, y: float) -> int:
    """The entry of a label image under a point."""
    height, width = array.shape[:2]
    return int(array[min(int(y * height), height - 1), min(int(x * width), width - 1)])


class _Frame(NamedTuple):
    picture: Picture
    plain: QImage
    painted: QImage
    detection: Detection | None
    detector: Detector | None


def _render(
    picture: Picture,
    detector: Detector | None,
    paint: Callable[[Array], Array] | None,
    style: OverlayStyle,
    known: Detection | None = None,
) -> _Frame:
    rgb = shown_pixels(picture, VIEW_SIDE)
    plain = painted = to_image(rgb)
    detection = known or (detector(picture) if detector else None)
    if paint:
        painted = to_image(paint(rgb.copy()))
    elif detection:
        painted = to_image(detection.overlay(rgb, replace(style, wipe=0)))  # `Wipe` draws the plain part
    return _Frame(picture, plain, painted, detection, detector)


class Viewer(QWidget):
    shown = Signal()  # `detection` and `image` now belong to the picture asked for
    clicked = Signal(float, float)
    stroke_grew = Signal(object)  # the points so far
    stroke_ended = Signal(object)
    view_changed = Signal()

    def __init__(self, session: Session, name: str = "Picture", empty: str = "") -> None:
        super().__init__(accessibleName=name, mouseTracking=True, focusPolicy=Qt.FocusPolicy.StrongFocus)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setMinimumSize(120, 90)
        self.session, self.empty = session, empty
        self.picture: Picture | None = None
        self.colour_bar: bool | None = None  # None shows it whenever there is a detection
        self.zoom, self._centre = 1.0, QPointF(0.5, 0.5)
        self._detector: Detector | None = None
        self._paint: Callable[[Array], Array] | None = None
        self._frame: _Frame | None = None
        self._error = ""
        self._hidden = False
        self._outlines: list[tuple[list[QPolygonF], QColor]] = []
        self._brush: Brush | None = None
        self._stroke: list[Point] = []
        self._pointer: QPointF | None = None
        self._press: QPointF | None = None
        self._dragged = False
        self._fade_delay = QTimer(self, singleShot=True, interval=_FADE_MS)
        self._fade_delay.timeout.connect(self.update)
        self._wipe = Wipe(session)
        self._lookup = Lookup(session.jobs, self)
        session.style_changed.connect(self.redraw)

    @property
    def detection(self) -> Detection | None:
        return self._frame.detection if self._frame and self._is_current() else None

    def detection_by(self, detector: Detector | None) -> Detection | None:
        """None while what is on show is still an earlier detector's."""
        return self.detection if self._frame and self._frame.detector == detector else None

    @property
    def image(self) -> QImage | None:
        """What is on show."""
        return self._frame and (self._frame.plain if self._hidden else self._frame.painted)

    def show_picture(
        self,
        picture: Picture | None,
        detector: Detector | None = None,
        *,
        paint: Callable[[Array], Array] | None = None,
    ) -> None:
        """Overlay what `detector` finds, or show what `paint` makes of the pixels. Both run on a worker."""
        if picture != self.picture:
            self._outlines = []
            self._lookup.cancel()
            if self._is_current():
                self._fade_delay.start()
        self.picture, self._detector, self._paint = picture, detector, paint
        if picture is None:
            self._frame, self._error = None, ""
            self.update()
        self.redraw()

    def redraw(self) -> None:
        if picture := self.picture:
            known = self.detection_by(self._detector)
            arguments = picture, self._detector, self._paint, self.session.style, known
            self._lookup.request(
                lambda: _render(*arguments),
                self._arrived,
                lambda text: self._failed(picture, text),
                interim=True,
            )

    def preload(self, picture: Picture, detector: Detector | None = None) -> None:
        """Prepare a picture that is likely to be shown next."""
        style = self.session.style
        self.session.jobs.submit(lambda: _render(picture, detector, None, style), lambda *_: None, bulk=True)

    def set_outlines(self, outlines: Sequence[tuple[Array, QColor | str]]) -> None:
        """Boolean masks of any size, each with its colour. They go when the picture changes."""
        self._outlines = []
        for mask, colour in outlines:
            # Traced at twice the size, so that the line runs along the pixels' edges.
            doubled = mask.astype(np.uint8).repeat(2, 0).repeat(2, 1)
            contours = cv2.findContours(doubled, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]
            rings = [(contour[:, 0] + 0.5) / doubled.shape[::-1] for contour in contours]
            polygons = [QPolygonF([QPointF(x, y) for x, y in ring.tolist()]) for ring in rings]
            self._outlines.append((polygons, QColor(colour)))
        self.update()

    def set_brush(self, radius: float | None, colour: QColor | str = "white", *, box: bool = False) -> None:
        """With a radius (a fraction of the long side) the left button paints, and the others still pan.

        With `box`, a stroke shows as the rectangle between its ends.
        """
        self._brush = None if radius is None else Brush(radius, QColor(colour), box)
        self.setCursor(Qt.CursorShape.CrossCursor if self._brush else Qt.CursorShape.ArrowCursor)
        self.update()

    def set_overlay_hidden(self, hidden: bool) -> None:
        self._hidden = hidden
        self.update()

    def link(self, other: Viewer) -> None:
        """Zoom and pan together."""
        self.view_changed.connect(lambda: other._set_view(self.zoom, self._centre))
        other.view_changed.connect(lambda: self._set_view(other.zoom, other._centre))

    def fit(self) -> None:
        self._set_view(1.0, QPointF(0.5, 0.5))

    def zoom_by(self, factor: float, anchor: QPointF | None = None) -> None:
        zoom = min(max(self.zoom * factor, 1.0), _MAX_ZOOM)
        held = QPointF(*self.to_picture(anchor)) if anchor and self._frame else self._centre
        self._set_view(zoom, held + (self._centre - held) * (self.zoom / zoom))

    def to_picture(self, position: QPointF) -> Point:
        place = self._place()
        return (position.x() - place.left()) / place.width(), (position.y() - place.top()) / place.height()

    def to_widget(self, x: float, y: float) -> QPointF:
        place = self._place()
        return place.topLeft() + QPointF(x * place.width(), y * place.height())

    def sizeHint(self) -> QSize:
        return QSize(480, 360)

    def _arrived(self, frame: _Frame) -> None:
        if frame.picture != self.picture:
            return
        if not self._is_current():
            self.fit()
        self._frame, self._error = frame, ""
        self.setAccessibleDescription(frame.picture.name)
        self.update()
        self.shown.emit()

    def _failed(self, picture: Picture, message: str) -> None:
        if picture == self.picture:
            self._frame, self._error = None, message
            self.update()
            self.shown.emit()

    def _is_current(self) -> bool:
        """Not while the last picture is still on show in place of the one asked for."""
        return self._frame is not None and self._frame.picture == self.picture

    def _has_bar(self) -> bool:
        if self._frame and self.colour_bar is None:
            return bool(self._frame.detection) and self.session.style.look != Look.SPOTLIGHT
        return bool(self._frame and self.colour_bar)

    def _picture_area(self) -> QRectF:
        return QRectF(self.rect()).adjusted(0, 0, -BAR_ROOM * self._has_bar(), 0)

    def _place(self) -> QRectF:
        area = self._picture_area()
        size = self._frame.plain.size().toSizeF() if self._frame else area.size()
        size = size.scaled(area.size(), Qt.AspectRatioMode.KeepAspectRatio) * self.zoom

        def start(low: float, room: float, length: float, centre: float) -> float:
            if length <= room:
                return low + (room - length) / 2
            return low + min(0, max(room - length, room / 2 - centre * length))

        left = start(area.left(), area.width(), size.width(), self._centre.x())
        return QRectF(QPointF(left, start(area.top(), area.height(), size.height(), self._centre.y())), size)

    def _seen(self) -> QRectF:
        return self._place() & self._picture_area()

    def _set_view(self, zoom: float, centre: QPointF) -> None:
        if (zoom, centre) != (self.zoom, self._centre):
            self.zoom, self._centre = zoom, centre
            self.update()
            self.view_changed.emit()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHints(SMOOTH)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(theme.colour("canvas"))
            painter.drawRoundedRect(self._picture_area(), 8, 8)
            if (image := self.image) is None:
                painter.setPen(theme.colour("warning" if self._error else "muted"))
                text = self._error or ("" if self.picture else self.empty)
                flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
                painter.drawText(self.rect().adjusted(20, 0, -20, 0), flags, text)
                return
            if self._has_bar():
                self._paint_bar(painter)
            painter.setClipRect(self._picture_area())
            if not self._is_current() and not self._fade_delay.isActive():
                painter.setOpacity(0.2)
            painter.drawImage(self._place(), image)
            if not self._hidden:
                if self._frame and self._has_wipe():
                    self._wipe.paint(painter, self._frame.plain, self._place(), self._seen())
                self._paint_outlines(painter)
            if self._brush:
                stroke = [self.to_widget(*point) for point in self._stroke]
                self._brush.paint(painter, stroke, self._pointer, self._place())

    def _has_wipe(self) -> bool:
        return self.session.style.look == Look.WIPE and not self._paint and self.detection is not None

    def _is_on_wipe(self, position: QPointF) -> bool:
        return not self._brush and self._has_wipe() and self._wipe.is_at(position, self._seen())

    def _paint_bar(self, painter: QPainter) -> None:
        area, colormap = QRectF(self.rect()), self.session.style.colormap
        if self._paint:
            paint_colour_bar(painter, area, colour_table(colormap), "0%", "100%")
        else:
            paint_colour_bar(painter, area, evidence_scale(colormap), "maybe", "sure")

    def _paint_outlines(self, painter: QPainter) -> None:
        place = self._place()
        painter.save()
        painter.translate(place.topLeft())
        painter.scale(place.width(), place.height())
        painter.setBrush(Qt.BrushStyle.NoBrush)
        for polygons, colour in self._outlines:
            for shade, width in ((SHADE, 4.0), (colour, 2.0)):
                pen = QPen(shade, width * self.devicePixelRatioF())
                pen.setCosmetic(True)
                painter.setPen(pen)
                for polygon in polygons:
                    painter.drawPolygon(polygon)
        painter.restore()

    def _is_on_picture(self, position: QPointF) -> bool:
        return self._is_current() and self._seen().contains(position)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self._brush and event.button() == _LEFT:
            # A box round something at the picture's edge is easiest to begin beyond it.
            centre = self._picture_area().center()
            if self._is_on_picture(centre if self._brush.is_box else event.position()):
                self._extend_stroke(event.position())
        elif event.button() == _LEFT and self._is_on_wipe(event.position()):
            self._wipe.begin_drag()
        else:
            self._press, self._dragged = event.position(), False

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._pointer = event.position()
        if self._stroke:
            self._extend_stroke(event.position())
        elif self._wipe.is_dragged:
            self._wipe.drag(self._pointer, self._seen())
            self.update()
        elif self._press and (self._dragged or (self._pointer - self._press).manhattanLength() > _DRAG):
            middle = self._picture_area().center() - (self._pointer - self._press)
            self._press, self._dragged = self._pointer, True
            self._set_view(self.zoom, QPointF(*self.to_picture(middle)))
        elif self._brush:
            self.update()
        else:
            shapes = Qt.CursorShape
            self.setCursor(shapes.SplitHCursor if self._is_on_wipe(self._pointer) else shapes.ArrowCursor)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        stroke, pressed, self._stroke, self._press = self._stroke, self._press, [], None
        if self._wipe.is_dragged:
            self._wipe.end_drag()
        elif stroke:
            self.stroke_ended.emit(tuple(stroke))
        elif (
            pressed
            and not self._dragged
            and event.button() == _LEFT
            and self._is_on_picture(event.position())
        ):
            self.clicked.emit(*self.to_picture(event.position()))
        self.update()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if self._brush:
            self.mousePressEvent(event)
        else:
            self.fit()

    def _extend_stroke(self, position: QPointF) -> None:
        x, y = self.to_picture(position)
        self._stroke.append((min(max(x, 0.0), 1.0), min(max(y, 0.0), 1.0)))
        self.update()
        self.stroke_grew.emit(tuple(self._stroke))

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.zoom_by(1.0015 ** event.angleDelta().y(), event.position())

    def leaveEvent(self, event: QEvent) -> None:
        self._pointer = None
        self.update()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        factor = {"+": 1.4, "=": 1.4, "-": 1 / 1.4, "0": 1 / _MAX_ZOOM}.get(event.text())
        if factor:
            self.zoom_by(factor)
        else:
            super().keyPressEvent(event)
