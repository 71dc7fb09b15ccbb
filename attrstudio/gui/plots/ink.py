"""The colours and type of every plot, taken from a palette."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QPainter, QPalette

LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
CENTRE = Qt.AlignmentFlag.AlignCenter
# After the accent. They stay apart for colour-blind readers, on light and on dark.
_SERIES = ("#e8892b", "#1fa187", "#cc6fa7", "#8c8f98", "#b9a715", "#8a6ee0", "#d9534a", "#56b4e9")


def faded(colour: QColor, opacity: float) -> QColor:
    return QColor.fromRgbF(colour.redF(), colour.greenF(), colour.blueF(), opacity)


@dataclass(frozen=True)
class Ink:
    paper: QColor
    text: QColor
    accent: QColor

    @classmethod
    def of(cls, palette: QPalette) -> "Ink":
        roles = QPalette.ColorRole.Base, QPalette.ColorRole.Text, QPalette.ColorRole.Highlight
        return cls(*(palette.color(QPalette.ColorGroup.Active, role) for role in roles))

    @property
    def muted(self) -> QColor:
        return faded(self.text, 0.64)

    @property
    def rule(self) -> QColor:
        return faded(self.text, 0.14)

    def grey(self, share: float) -> QColor:
        """An opaque colour between the paper and the text."""
        paper, text = np.array(self.paper.getRgbF()), np.array(self.text.getRgbF())
        return QColor.fromRgbF(*(paper + share * (text - paper)))

    @property
    def mark(self) -> QColor:
        return self.series(1)

    def series(self, index: int) -> QColor:
        """Index 0 is the accent, and -1 the grey of whatever serves as the background."""
        if index <= 0:
            return faded(self.text, 0.3) if index else self.accent
        return QColor(_SERIES[(index - 1) % len(_SERIES)])


def print_palette() -> QPalette:
    """Exported figures are on white, whatever the window's theme."""
    palette = QPalette()
    palette.setColor(QPalette.ColorRole.Base, QColor("white"))
    palette.setColor(QPalette.ColorRole.Text, QColor("#1b1d22"))
    palette.setColor(QPalette.ColorRole.Highlight, QColor("#2f6fde"))
    return palette


@cache
def font(pixels: int, bold: bool = False) -> QFont:
    """Sizes are in pixels, so that text keeps its place on a screen, in SVG and in PDF."""
    made = QFont()
    made.setPixelSize(pixels)
    made.setWeight(QFont.Weight.DemiBold if bold else QFont.Weight.Normal)
    return made


def text_width(text: str, face: QFont) -> float:
    return QFontMetricsF(face).horizontalAdvance(text)


def write(
    painter: QPainter, area: QRectF, text: str, colour: QColor, face: QFont, align: Qt.AlignmentFlag = LEFT
) -> float:
    """Draw one line of plain text, a little smaller or else shortened if need be, and return its width."""
    if text_width(text, face) > area.width() + 0.5:
        face = font(face.pixelSize() - 1, face.weight() > QFont.Weight.Normal)
    metrics = QFontMetricsF(face)
    shown = metrics.elidedText(text, Qt.TextElideMode.ElideRight, area.width() + 0.5)
    painter.setFont(face)
    painter.setPen(colour)
    painter.drawText(area, align | Qt.TextFlag.TextSingleLine | Qt.TextFlag.TextDontClip, shown)
    return metrics.horizontalAdvance(shown)


def fill(painter: QPainter, area: QRectF, colour: QColor, radius: float = 0) -> None:
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(colour)
    painter.drawRoundedRect(area, radius, radius)
