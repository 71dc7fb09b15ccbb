"""The colours and type of every plot."""

from functools import cache, lru_cache

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QPainter

from attrstudio.gui.common.theme import Theme

LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
CENTRE = Qt.AlignmentFlag.AlignCenter
_ONE_LINE = Qt.TextFlag.TextSingleLine.value | Qt.TextFlag.TextDontClip.value


def faded(colour: QColor, opacity: float) -> QColor:
    made = QColor(colour)
    made.setAlphaF(opacity)
    return made


class PlotColours:
    def __init__(self, theme: Theme) -> None:
        self.background, self.text, self.muted = (
            QColor(theme.surface),
            QColor(theme.text),
            QColor(theme.muted),
        )
        self.faint, self.border, self.accent = QColor(theme.faint), QColor(theme.border), QColor(theme.accent)
        self._series = [QColor(name) for name in (*theme.series, theme.negative, theme.muted)]
        self.highlight = self._series[1]

    def series(self, index: int) -> QColor:
        """Index 0 is the accent, and -1 the grey of whatever serves as the background."""
        return self.faint if index < 0 else self._series[index % len(self._series)]


plot_colours = cache(PlotColours)


@cache
def font(pixels: int, bold: bool = False) -> QFont:
    """Sizes are in pixels, so that text keeps its place on a screen, in SVG and in PDF."""
    made = QFont()
    made.setPixelSize(pixels)
    made.setWeight(QFont.Weight.DemiBold if bold else QFont.Weight.Normal)
    return made


@lru_cache(2048)
def text_width(text: str, face: QFont) -> float:
    return QFontMetricsF(face).horizontalAdvance(text)


class FittingPainter(QPainter):
    """Tries a figure's size: `write` notes on it that some text had too little room."""

    cramped = False


def write(
    painter: QPainter, area: QRectF, text: str, colour: QColor, face: QFont, align: Qt.AlignmentFlag = LEFT
) -> float:
    """Draw one line of plain text, a little smaller or else shortened if need be, and return its width."""
    room = area.width() + 0.5
    if text_width(text, face) > room:
        if isinstance(painter, FittingPainter):
            painter.cramped = True
        face = font(face.pixelSize() - 1, face.weight() > QFont.Weight.Normal)
        text = QFontMetricsF(face).elidedText(text, Qt.TextElideMode.ElideRight, room)
    painter.setFont(face)
    painter.setPen(colour)
    painter.drawText(area, align.value | _ONE_LINE, text)
    return text_width(text, face)


def fill(painter: QPainter, area: QRectF, colour: QColor, radius: float = 0) -> None:
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(colour)
    painter.drawRoundedRect(area, radius, radius)
