"""Says whether the shown run differs from another row by more than chance."""

from collections.abc import Mapping

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QComboBox, QWidget

from attrstudio.evaluation.baselines import Baseline
from attrstudio.evaluation.difference import Difference, Disagreement, differences, disagreements
from attrstudio.evaluation.evaluate import Evaluation, Result
from attrstudio.gui.common.choosers import ChoiceButtons, combo_box
from attrstudio.gui.common.jobs import Lookup
from attrstudio.gui.common.layout import row
from attrstudio.gui.common.session import Session
from attrstudio.gui.common.widgets import label
from attrstudio.gui.evaluate.side_by_side import SideBySide

_HELP = (
    "The selected run's figure less the other's, on the pictures that both scored. A paired bootstrap "
    "resamples those pictures, with copies kept together. It does not cover the choice of seed."
)


class ComparisonBar(QWidget):
    changed = Signal()  # the user chose another row or view

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.side_by_side = SideBySide(session)
        self.other = combo_box("Compared with", help="Any other row that is ticked.")
        self.other.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.sentence = label(wrap=True, help=_HELP)
        self.view = ChoiceButtons("View", ["Curves", "Side by side"], "The curves, or the two overlays (S).")
        parts = label("Against", "muted"), self.other, (self.sentence, 1), self.view
        self.setLayout(row(*parts, spacing=10, margin=(4, 0, 0, 0)))
        self._chosen = ""
        self._pair: tuple[Evaluation, Evaluation] | None = None
        self._lookup = Lookup(session.jobs, self)
        self.other.activated.connect(lambda: self.choose(self.other.currentData()))
        self.view.chosen.connect(self.changed)

    @property
    def has_pair(self) -> bool:
        return self._pair is not None

    @property
    def shows_overlays(self) -> bool:
        return self.has_pair and self.view.index == 1

    def choose(self, key: str) -> None:
        self._chosen = key
        self.changed.emit()

    def switch_view(self) -> None:
        self.view.set_index(1 - self.view.index)
        self.changed.emit()

    def show_rows(self, focus: Result | None, others: Mapping[str, Result | Baseline]) -> None:
        """`others` are by key. Until the user chooses among them, the first is compared with."""
        if focus is None or not others:
            self._pair = None
            self._lookup.cancel()
            return
        shorten = self.fontMetrics().elidedText  # in the middle, since runs' titles differ at their ends
        items = [
            (shorten(each.title, Qt.TextElideMode.ElideMiddle, 230), key) for key, each in others.items()
        ]
        if items != [(self.other.itemText(i), self.other.itemData(i)) for i in range(self.other.count())]:
            self.other.clear()
            for title, key in items:
                self.other.addItem(title, key)
        self.other.setCurrentIndex(max(self.other.findData(self._chosen), 0))
        other = others[self.other.currentData()]
        self.side_by_side.set_titles(focus.title, other.title)
        pair = focus.evaluation, other.evaluation
        if self._pair is None or any(new is not old for new, old in zip(pair, self._pair, strict=True)):
            self._pair = pair
            self.sentence.setText("Comparing…")
            self.side_by_side.show_pictures([])
            self._lookup.request(lambda: (differences(*pair), disagreements(*pair)), self._show)

    def _show(self, found: tuple[list[Difference], list[Disagreement]]) -> None:
        sentences = "\n".join(difference.sentence for difference in found[0])
        self.sentence.setText(
            sentences or "The two were scored on different pictures, so they cannot be paired."
        )
        self.side_by_side.show_pictures(found[1])
