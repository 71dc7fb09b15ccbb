"""What was learnt, in a sentence, and how far to trust it."""

from PySide6.QtWidgets import QWidget

from attrstudio.attributes.contract import Report
from attrstudio.attributes.report import FEWEST_ANSWERS
from attrstudio.attributes.summary import wrong_labels_text
from attrstudio.gui.common.generated import GeneratedDialog
from attrstudio.gui.common.layout import column, row
from attrstudio.gui.common.session import Session
from attrstudio.gui.common.widgets import ElidedLabel, button, label, restyle, tip
from attrstudio.gui.plots.sentence import Sentence

_AUC = (
    "The chance that a positive picture scores above a negative one: 0.5 is guessing and 1 is perfect. "
    "It is measured against your folders, so wrong labels lower it. "
)
_WRONG = (
    "The estimated share of positives that lack the attribute, with the range that holds it nine times in "
    "ten. A weak model cannot tell a wrong label from a picture that it misses."
)
_NO_AUC = (
    "It cannot be tested yet: its own guesses and frames of one recording do not count. "
    f"Label {FEWEST_ANSWERS} pictures on each side, or record more."
)
_GUESSED = "Unsorted pictures that it learnt from by its own guess. They stay unsorted, and are no labels."


def _accuracy(report: Report) -> tuple[str, str]:
    """Its text and its tooltip."""
    if report.auc is None:
        return "No AUC yet", _NO_AUC
    if not report.held_out:
        source = "These pictures were also learnt from, so expect less on new ones."
        return f"AUC {report.auc:.2f} on training pictures", _AUC + source
    source = "Each picture was scored by a model that had not seen it."
    return f"AUC {report.auc:.2f} {'on your labels' if report.guessed else 'held out'}", _AUC + source


class Headline(QWidget):
    """Its height stays the same while learning, so that the plots below hold still."""

    def __init__(self, session: Session, switch: QWidget) -> None:
        super().__init__()
        self.sentence = Sentence()
        self.stage = ElidedLabel(role="muted")
        self.score = label(role="chip")
        self.wrong = label(role="chip", help=_WRONG)
        self.guessed = label(role="chip", help=_GUESSED)
        self.generated = button(
            "", lambda: GeneratedDialog(session, self).open(), "See these pictures, or switch them off."
        )
        self.generated.setProperty("role", "chip")
        self.notes = label(role="warning", wrap=True)
        facts = row(self.score, self.guessed, self.wrong, self.generated, (self.stage, 1), switch, spacing=6)
        self.setLayout(column(self.sentence, facts, self.notes, spacing=2))

    def show_waiting(self, title: str, hint: str) -> None:
        self.sentence.show_title(title)
        self._show(hint, None)

    def show_guess(self, sentence: str) -> None:
        self.sentence.show_guess(sentence)
        self._show("", None)

    def show_stage(self, stage: str, remark: str) -> None:
        self.stage.setText(f"{stage}… {remark}".strip() if stage else remark)

    def show_result(self, sentence: str, report: Report, remark: str) -> None:
        self.sentence.show_title(sentence if report.separates else "Nothing separates the two sets.")
        self._show(remark, report)

    def _show(self, remark: str, report: Report | None) -> None:
        self.stage.setText(remark)
        texts = dict.fromkeys((self.score, self.guessed, self.wrong, self.generated, self.notes), "")
        if report:
            texts[self.score], help = _accuracy(report)
            self.score.setToolTip(tip(help))
            if report.guessed:
                texts[self.guessed] = f"{report.guessed:,} guessed"
            elif report.auc is not None:
                texts[self.wrong] = f"Wrong labels: {wrong_labels_text(report)}"
            made = {"generated negatives": report.generated_negatives, "pasted": report.pasted_positives}
            texts[self.generated] = ", ".join(f"{count} {kind}" for kind, count in made.items() if count)
            texts[self.notes] = " ".join(report.notes)
            calm = report.guessed or report.auc is None
            restyle(self.notes, role="muted" if calm else "warning" if report.separates else "error")
        for widget, text in texts.items():
            widget.setText(text)  # type: ignore[attr-defined]
            widget.setVisible(bool(text))
