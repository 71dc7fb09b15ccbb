"""What a model has learnt, as a headline. While it is still learning, it reads as a guess."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QPainter, QPaintEvent

from attrstudio.gui.common.widgets import ElidedLabel, restyle


def with_resemblance(sentence: str, resembles: tuple[str, ...]) -> str:
    words = ", ".join(resembles)
    return sentence if words in sentence else f"{sentence} Resembles: {words}."


class Sentence(ElidedLabel):
    """One large line, or two smaller ones in the same height."""

    def __init__(self) -> None:
        super().__init__(role="title")

    def show_title(self, text: str) -> None:
        self.set_text_and_tip(text)
        restyle(self, role="title")

    def show_guess(self, sentence: str) -> None:
        self.set_text_and_tip(f"Guess so far: {sentence[:1].lower()}{sentence[1:].removesuffix('.')}…")
        restyle(self, role="guess")

    def sizeHint(self) -> QSize:
        return QSize(0, round(1.6 * self.fontMetrics().height()))

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.fontMetrics().horizontalAdvance(self.text()) <= self.width():
            return super().paintEvent(event)
        font = self.font()
        font.setPointSizeF(0.78 * font.pointSizeF())
        with QPainter(self) as painter:
            painter.setFont(font)
            text = painter.fontMetrics().elidedText(
                self.text(), Qt.TextElideMode.ElideRight, int(1.8 * self.width())
            )
            painter.drawText(self.rect(), Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextWordWrap, text)
