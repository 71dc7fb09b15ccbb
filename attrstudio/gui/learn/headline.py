"""What was learnt, in a sentence, and how far to trust it."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from attrstudio.attributes.contract import Report, Snapshot
from attrstudio.gui.common.generated import GeneratedDialog
from attrstudio.gui.common.layout import column, row
from attrstudio.gui.common.session import Session
from attrstudio.gui.common.widgets import ElidedLabel, button, label, restyle, tip

_AUC = (
    "The chance that a positive picture scores above a negative one: 0.5 is guessing and 1 is perfect. "
    "It is measured against your folders, so wrong labels lower it. "
)


class _Sentence(ElidedLabel):
    """One large line, or two smaller ones in the same height."""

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


class Headline(QWidget):
    """Its height stays the same while learning, so that the plots below hold still."""

    def __init__(self, session: Session, switch: QWidget) -> None:
        super().__init__()
        self.sentence = _Sentence(role="title")
        self.stage = ElidedLabel(role="muted")
        self.score = label(role="chip")
        self.wrong = label(role="chip", help="The estimated share of positives that lack the attribute.")
        self.generated = button(
            "", lambda: GeneratedDialog(session, self).open(), "See these pictures, or switch them off."
        )
        self.generated.setProperty("role", "chip")
        self.notes = label(role="warning", wrap=True)
        facts = row(self.score, self.wrong, self.generated, (self.stage, 1), switch, spacing=6)
        self.setLayout(column(self.sentence, facts, self.notes, spacing=2))

    def show_waiting(self, title: str, hint: str) -> None:
        self._show(title, hint, None)

    def show_snapshot(self, snapshot: Snapshot) -> None:
        self._show(snapshot.model.sentence, f"{snapshot.stage}…", None)

    def show_result(self, sentence: str, report: Report, remark: str) -> None:
        self._show(sentence if report.separates else "Nothing separates the two sets.", remark, report)

    def _show(self, sentence: str, remark: str, report: Report | None) -> None:
        self.sentence.set_text_and_tip(sentence)
        self.stage.setText(remark)
        texts = dict.fromkeys((self.score, self.wrong, self.generated, self.notes), "")
        if report:
            texts[self.score] = (
                f"AUC {report.auc:.2f} {'held out' if report.held_out else 'on training pictures'}"
            )
            source = (
                "Each picture was scored by a model that had not seen it."
                if report.held_out
                else "These pictures were also learnt from, so expect less on new ones."
            )
            self.score.setToolTip(tip(_AUC + source))
            if report.wrong_share is not None:
                texts[self.wrong] = f"about {report.wrong_share:.0%} wrong labels"
            made = {"generated negatives": report.generated_negatives, "pasted": report.pasted_positives}
            texts[self.generated] = ", ".join(f"{count} {kind}" for kind, count in made.items() if count)
            texts[self.notes] = " ".join(report.notes)
            restyle(self.notes, role="warning" if report.separates else "error")
        for widget, text in texts.items():
            widget.setText(text)  # type: ignore[attr-defined]
            widget.setVisible(bool(text))
