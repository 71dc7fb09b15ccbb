"""The moving picture."""

from PySide6.QtCore import QRectF, QSizeF, Qt, Signal
from PySide6.QtGui import QImage, QPainter, QPaintEvent, QPen, QResizeEvent
from PySide6.QtWidgets import QWidget

from attrstudio.gui.common import theme
from attrstudio.gui.common.pixels import SMOOTH
from attrstudio.gui.common.widgets import named


class Screen(QWidget):
    changed = Signal()  # `room` or `overlay_hidden`

    def __init__(self) -> None:
        super().__init__()
        named(self, "Live picture").setMinimumSize(160, 90)
        self.image: QImage | None = None
        self.overlay_hidden = False
        self.badge = ""  # says that frames are being recorded
        self._tone = "accent"

    @property
    def room(self) -> tuple[int, int]:
        """Width and height, in the screen's own pixels."""
        size = self.size() * self.devicePixelRatioF()
        return size.width(), size.height()

    def show_image(self, image: QImage | None) -> None:
        self.image = image
        self.update()

    def show_badge(self, text: str, tone: str) -> None:
        if text != self.badge:
            self.badge, self._tone = text, tone
            self.update()

    def set_overlay_hidden(self, hidden: bool) -> None:
        self.overlay_hidden = hidden
        self.changed.emit()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.changed.emit()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHints(SMOOTH)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(theme.colour("canvas"))
            painter.drawRoundedRect(self.rect(), 10, 10)
            if self.image is None:
                painter.setPen(theme.colour("muted"))
                painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter, "Opening…")
                return
            size = QSizeF(self.image.size()).scaled(self.size(), Qt.AspectRatioMode.KeepAspectRatio)
            place = QRectF(QRectF(self.rect()).topLeft(), size)
            place.moveCenter(QRectF(self.rect()).center())
            painter.drawImage(place.toRect(), self.image)
            if self.badge:
                self._paint_badge(painter, place)

    def _paint_badge(self, painter: QPainter, place: QRectF) -> None:
        font, colour = self.font(), theme.colour(self._tone)
        font.setPixelSize(max(self.height() // 30, 14))
        font.setBold(True)
        painter.setFont(font)
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.setPen(
            QPen(colour, 6, Qt.PenStyle.SolidLine, Qt.PenCapStyle.FlatCap, Qt.PenJoinStyle.MiterJoin)
        )
        painter.drawRect(place.adjusted(3, 3, -3, -3))
        line = painter.fontMetrics().height()
        box = QRectF(
            0, place.top(), painter.fontMetrics().horizontalAdvance(self.badge) + 2 * line, 1.7 * line
        )
        box.moveLeft(place.center().x() - box.width() / 2)
        painter.fillRect(box, colour)
        painter.setPen(theme.colour("on_accent"))
        painter.drawText(box, Qt.AlignmentFlag.AlignCenter, self.badge)
