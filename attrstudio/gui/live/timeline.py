"""A video's scores over time. A click jumps there."""

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent, QPen, QPixmap, QPolygonF
from PySide6.QtWidgets import QWidget

from attrstudio.gui.common import theme
from attrstudio.gui.common.widgets import named
from attrstudio.video.timeline import Scores

_PLACES = 400  # along the video, each with at most one score
_INSET = 6  # pixels


class Timeline(QWidget):
    jumped = Signal(float)  # seconds

    def __init__(self) -> None:
        super().__init__()
        named(self, "Timeline", "The score along the video, in colour above the threshold. Click to jump.")
        self.setMinimumHeight(56)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.duration = self.time = 0.0
        self.scores: dict[int, float] = {}  # by place
        self._threshold: float | None = None
        self._plot: QPixmap | None = None  # kept, since the cursor moves with every frame
        theme.watch(self._redraw)

    def clear(self, threshold: float | None) -> None:
        self.scores, self._threshold = {}, threshold
        self._redraw()

    def add(self, scores: Scores) -> None:
        known = len(self.scores)
        for seconds, score in scores if self.duration else ():
            self.scores.setdefault(min(round(_PLACES * seconds / self.duration), _PLACES), score)
        if len(self.scores) > known:
            self._redraw()

    def show_time(self, seconds: float, duration: float) -> None:
        self.time, self.duration = seconds, duration
        self.update()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.buttons() & Qt.MouseButton.LeftButton:
            share = (event.position().x() - _INSET) / self._area.width()
            self.jumped.emit(min(max(share, 0), 1) * self.duration)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self.mousePressEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        if self._plot is None or self._plot.size() != self.size() * self.devicePixelRatioF():
            self._plot = self._drawn()
        with QPainter(self) as painter:
            painter.drawPixmap(0, 0, self._plot)
            x = self._point(min(self.time / self.duration, 1) if self.duration else 0, 0).x()
            painter.fillRect(QRectF(x - 1, 2, 2, self.height() - 4), theme.colour("text"))

    @property
    def _area(self) -> QRectF:
        return QRectF(self.rect()).adjusted(_INSET, _INSET, -_INSET, -_INSET)

    def _point(self, share: float, score: float) -> QPointF:
        area = self._area
        return QPointF(area.left() + share * area.width(), area.bottom() - score * area.height())

    def _redraw(self) -> None:
        self._plot = None
        self.update()

    def _drawn(self) -> QPixmap:
        plot = QPixmap(self.size() * self.devicePixelRatioF())
        plot.setDevicePixelRatio(self.devicePixelRatioF())
        plot.fill(Qt.GlobalColor.transparent)
        with QPainter(plot) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(theme.colour("border"))
            painter.setBrush(theme.colour("surface"))
            painter.drawRoundedRect(QRectF(self.rect()).adjusted(0.5, 0.5, -0.5, -0.5), 7, 7)
            if self._threshold is None or not self.scores:
                return plot
            curve = [self._point(place / _PLACES, score) for place, score in sorted(self.scores.items())]
            floor = self._area.bottom() + 1
            shape = QPolygonF([QPointF(curve[0].x(), floor), *curve, QPointF(curve[-1].x(), floor)])
            level = QLineF(self._point(0, self._threshold), self._point(1, self._threshold))
            painter.setPen(Qt.PenStyle.NoPen)
            for colour, bottom in (("faint", self.height()), ("positive", level.y1())):
                painter.setClipRect(QRectF(0, 0, self.width(), bottom))
                painter.setBrush(theme.colour(colour))
                painter.drawPolygon(shape)
            painter.setClipping(False)
            painter.setPen(QPen(theme.colour("muted"), 1, Qt.PenStyle.DotLine))
            painter.drawLine(level)
        return plot
