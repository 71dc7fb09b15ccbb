"""What a model has learnt, as a headline. While it is still learning, it reads as a guess."""

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QFont, QFontInfo, QFontMetricsF, QPainter, QPaintEvent

from attrstudio.gui.common.widgets import ElidedLabel, restyle

_SMALLEST = 8  # pixels


def with_resemblance(sentence: str, resembles: tuple[str, ...]) -> str:
    words = ", ".join(resembles)
    return sentence if words in sentence else f"{sentence} Resembles: {words}."


def fitting_font(largest: QFont, text: str, area: QRectF) -> QFont:
    """The largest type in which all of the text fits, wrapped."""
    face = QFont(largest)
    for pixels in range(QFontInfo(largest).pixelSize(), _SMALLEST - 1, -1):
        face.setPixelSize(pixels)
        needed = QFontMetricsF(face).boundingRect(area, Qt.TextFlag.TextWordWrap, text)
        if needed.height() <= area.height() and needed.width() <= area.width():
            break
    return face


class Sentence(ElidedLabel):
    """One large line, or smaller ones in the same height, so that none of it is cut off."""

    def __init__(self) -> None:
        super().__init__(role="title")

    def show_title(self, text: str) -> None:
        self.set_text_and_tip(text)
        restyle(self, role="title")

    def show_guess(self, sentence: str) -> None:
        self.set_text_and_tip(f"Guess so far: {sentence[:1].lower()}{sentence[1:]}")
        restyle(self, role="guess")

    def sizeHint(self) -> QSize:
        return QSize(0, round(1.7 * self.fontMetrics().height()))

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setFont(fitting_font(self.font(), self.text(), QRectF(self.rect())))
            painter.drawText(
                self.rect(), Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextWordWrap, self.text()
            )
