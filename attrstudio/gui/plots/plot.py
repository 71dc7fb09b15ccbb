"""What every plot offers, and the base of those that paint themselves."""

import html
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from PySide6.QtCore import QEvent, QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QFocusEvent, QHelpEvent, QImage, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QToolTip, QWidget

from attrstudio.gui.common import theme
from attrstudio.gui.plots.drawing import CENTRE, FittingPainter, PlotColours, font, plot_colours

T = TypeVar("T")
Table = tuple[Sequence[str], Sequence[Sequence[object]]]
Legend = Sequence[tuple[str, int]]  # words, and the index of `PlotColours.series` that they stand for
_STEPS = {Qt.Key.Key_Left: -1, Qt.Key.Key_Up: -1, Qt.Key.Key_Right: 1, Qt.Key.Key_Down: 1}


def tooltip(title: str, body: str = "") -> str:
    return f"<b>{html.escape(title)}</b>" + (f"<br>{html.escape(body)}" if body else "")


class Plot(QWidget, Generic[T]):
    """Shows one immutable value. A second plot that is given the same value draws the exported figure."""

    moved_to = Signal(QRectF)  # a part that should come into view

    def __init__(self) -> None:
        super().__init__()
        self.data: T | None = None
        self.placeholder = ""
        self.for_print = False  # on white, whatever the theme

    def show_data(self, data: T | None) -> None:
        self.data = data
        self.updateGeometry()
        self.update()

    @property
    def colours(self) -> PlotColours:
        return plot_colours(theme.LIGHT if self.for_print else theme.current())

    def legend(self) -> Legend:
        return ()

    def table(self) -> Table:
        raise NotImplementedError

    def figure_size(self) -> QSize:
        raise NotImplementedError

    def paint_figure(self, painter: QPainter) -> None:
        raise NotImplementedError

    def is_cramped(self) -> bool:
        """Whether a label is shrunk or shortened at the present size."""
        return False

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setPen(self.colours.muted)
            painter.setFont(font(12))
            area = self.rect().adjusted(8, 0, -8, 0)
            painter.drawText(area, CENTRE | Qt.TextFlag.TextWordWrap, self.placeholder)


@dataclass(frozen=True)
class PlotPart:
    """A part of a plot that explains itself, and may be clicked."""

    area: QRectF
    item: Any
    title: str
    help: str = ""


class PaintedPlot(Plot[T]):
    """For dozens of small marks, which one painter draws far quicker than a scene of items."""

    def __init__(self) -> None:
        super().__init__()
        self.parts: list[PlotPart] = []
        self._current: int | None = None  # the part under the mouse or the keyboard
        policy = self.sizePolicy()
        policy.setHeightForWidth(True)  # a panel scrolls if `heightForWidth` asks for more than it has
        self.setSizePolicy(policy)

    def make_clickable(self) -> None:
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)

    def draw(self, painter: QPainter, data: T) -> list[PlotPart]:
        raise NotImplementedError

    def choose(self, part: PlotPart, point: QPointF | None) -> None:
        """A part was clicked at a point, or chosen with the keyboard."""

    def paint_figure(self, painter: QPainter) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        self.parts = self.draw(painter, self.data) if self.data else []

    def is_cramped(self) -> bool:
        scrap = QImage(1, 1, QImage.Format.Format_RGB32)
        with (painter := FittingPainter(scrap)):
            self.paint_figure(painter)
        return painter.cramped

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self.data:
            self.parts = []
            return super().paintEvent(event)
        with QPainter(self) as painter:
            self.paint_figure(painter)
            if self._current is not None and self._current < len(self.parts):
                painter.setPen(QPen(self.colours.muted, 1))
                painter.setBrush(Qt.BrushStyle.NoBrush)
                painter.drawRoundedRect(self.parts[self._current].area.adjusted(0.5, 0.5, -0.5, -0.5), 4, 4)

    def _part_at(self, point: QPointF) -> int | None:
        return next((index for index, part in enumerate(self.parts) if part.area.contains(point)), None)

    def _move_to(self, index: int | None) -> None:
        if index != self._current:
            self._current = index
            self.setCursor(Qt.CursorShape.ArrowCursor if index is None else Qt.CursorShape.PointingHandCursor)
            self.update()

    def point_at(self, index: int) -> None:
        """Frame a part and scroll to it."""
        self._move_to(index)
        self.setAccessibleDescription(self.parts[index].title)
        self.moved_to.emit(self.parts[index].area)

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and (index := self._part_at(QPointF(event.pos()))) is not None:
            part = self.parts[index]
            QToolTip.showText(event.globalPos(), tooltip(part.title, part.help), self, part.area.toRect())
            return True
        return super().event(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.hasMouseTracking():
            self._move_to(self._part_at(event.position()))

    def leaveEvent(self, event: QEvent) -> None:
        self._move_to(None)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self._move_to(None)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        index = self._part_at(event.position())
        if index is not None and event.button() == Qt.MouseButton.LeftButton:
            self.choose(self.parts[index], event.position())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = Qt.Key(event.key())
        if self.parts and key in _STEPS:
            index = 0 if self._current is None else (self._current + _STEPS[key]) % len(self.parts)
            self.point_at(index)
        elif self.parts and key in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and self._current is not None:
            self.choose(self.parts[self._current % len(self.parts)], None)
        else:
            super().keyPressEvent(event)
