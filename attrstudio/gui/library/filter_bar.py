"""The controls that narrow the hits down."""

from PySide6.QtWidgets import QCheckBox, QDoubleSpinBox, QLineEdit, QWidget

from attrstudio.gui.common.layout import row
from attrstudio.gui.common.widgets import label, named, throttled
from attrstudio.gui.library.findings import Filter
from attrstudio.gui.library.hits import Hits
from attrstudio.gui.library.map_view import column_box, offer


def _limit(name: str, value: float) -> QDoubleSpinBox:
    box = named(QDoubleSpinBox(maximum=1, singleStep=0.05, value=value), name)
    box.setButtonSymbols(QDoubleSpinBox.ButtonSymbols.NoButtons)
    box.setFixedWidth(box.fontMetrics().horizontalAdvance("0.00") + 26)
    return box


class FilterBar(QWidget):
    """It filters only while it is open, so nothing is ever hidden for a reason that is out of sight."""

    def __init__(self, hits: Hits) -> None:
        super().__init__()
        self._hits = hits
        self.text = named(QLineEdit(placeholderText="Part of a name or folder"), "Filter by path")
        help = (
            "Only the pictures of which the query is true. An attribute must say yes, and a word exceed 0.5."
        )
        self.only_matches = named(QCheckBox("Only matches"), "Only matches", help)
        self.column = column_box("Filter by column")
        self.low, self.high = _limit("At least", 0), _limit("At most", 1)
        self._range = self.column, label("from", "muted"), self.low, label("to", "muted"), self.high
        self.setLayout(row((self.text, 1), self.only_matches, row(*self._range, spacing=6), spacing=16))
        self.hide()
        soon = throttled(self, 120, self._apply)
        changes = self.text.textChanged, self.only_matches.toggled, self.column.currentIndexChanged
        for signal in (*changes, self.low.valueChanged, self.high.valueChanged):
            signal.connect(lambda: soon())
        hits.changed.connect(self._show_columns)

    def set_open(self, is_open: bool) -> None:
        self.setVisible(is_open)
        if is_open:
            self.text.setFocus()
        self._apply()

    def _show_columns(self) -> None:
        if findings := self._hits.findings:
            chosen = self.column.currentText()
            offer(self.column, findings.columns)
            if self.column.currentText() != chosen:  # the limits were meant for another column
                self.low.setValue(0)
                self.high.setValue(1)
            self.only_matches.setEnabled(findings.question.query is not None)
            for widget in self._range:
                widget.setEnabled(bool(findings.columns))

    def _apply(self) -> None:
        limits = self.column.currentText(), self.low.value(), self.high.value()
        kept = Filter(self.text.text().strip(), self.only_matches.isChecked(), *limits)
        self._hits.set_filter(Filter() if self.isHidden() else kept)
