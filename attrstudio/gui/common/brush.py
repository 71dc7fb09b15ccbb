"""How the viewer draws its brush, and the stroke or box under way."""

from collections.abc import Sequence
from typing import NamedTuple

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

SHADE = QColor(0, 0, 0, 170)  # under a line, so that it shows on any picture


class Brush(NamedTuple):
    radius: float  # a fraction of the picture's long side
    colour: QColor
    is_box: bool

    def paint(
        self, painter: QPainter, stroke: Sequence[QPointF], pointer: QPointF | None, place: QRectF
    ) -> None:
        """Over the picture, which lies at `place`. All are in the widget's pixels."""
        painter.setBrush(Qt.BrushStyle.NoBrush)
        if self.is_box:
            self._paint_box(painter, stroke)
            return
        radius = self.radius * max(place.width(), place.height())
        if stroke:
            painter.setPen(
                QPen(self.colour, 2 * radius, c=Qt.PenCapStyle.RoundCap, j=Qt.PenJoinStyle.RoundJoin)
            )
            painter.drawPolyline(stroke)
        if pointer:
            for shade, width in ((SHADE, 3), (self.colour, 1.5)):
                painter.setPen(QPen(shade, width))
                painter.drawEllipse(pointer, radius, radius)

    def _paint_box(self, painter: QPainter, stroke: Sequence[QPointF]) -> None:
        if stroke:
            for shade, width in ((SHADE, 4), (self.colour, 2)):
                painter.setPen(QPen(shade, width))
                painter.drawRect(QRectF(stroke[0], stroke[-1]))
