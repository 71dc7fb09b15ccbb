"""The viewer's before-and-after wipe. Qt draws it, so that it keeps up with the pointer at any zoom."""

from dataclasses import replace

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QColor, QImage, QPainter, QPen

from attrstudio.gui.common.session import Session

_GRIP = 14  # the handle's radius, in pixels


class Wipe:
    """`seen` is always the part of the picture that is in sight, in the widget's pixels."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._dragged_to: float | None = None  # a share of the width

    @property
    def is_dragged(self) -> bool:
        return self._dragged_to is not None

    def is_at(self, position: QPointF, seen: QRectF) -> bool:
        return abs(position.x() - self._x(seen)) < _GRIP

    def begin_drag(self) -> None:
        self._dragged_to = self._session.style.wipe

    def drag(self, position: QPointF, seen: QRectF) -> None:
        self._dragged_to = min(max((position.x() - seen.left()) / seen.width(), 0), 1)

    def end_drag(self) -> None:
        share, self._dragged_to = self._share, None
        self._session.set_style(replace(self._session.style, wipe=share))

    def paint(self, painter: QPainter, plain: QImage, place: QRectF, seen: QRectF) -> None:
        """Over the painted picture, which lies at `place`."""
        x = self._x(seen)
        painter.save()
        painter.setClipRect(QRectF(seen.topLeft(), QPointF(x, seen.bottom())))
        painter.drawImage(place, plain)
        painter.restore()
        middle = QPointF(x, seen.center().y())
        painter.setPen(QPen(QColor(0, 0, 0, 110), 1))
        painter.setBrush(QColor("white"))
        painter.drawRect(QRectF(x - 1.5, seen.top(), 3, seen.height()))
        painter.drawEllipse(middle, _GRIP, _GRIP)
        painter.setBrush(QColor(0, 0, 0, 170))
        for side in (-1, 1):
            painter.drawPolygon([middle + QPointF(side * dx, dy) for dx, dy in ((3, -5), (9, 0), (3, 5))])

    @property
    def _share(self) -> float:
        return self._session.style.wipe if self._dragged_to is None else self._dragged_to

    def _x(self, seen: QRectF) -> float:
        return seen.left() + seen.width() * self._share
