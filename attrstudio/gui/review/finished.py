"""The end of a queue: what to do next and, after an audit, each class's error rate."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem

from attrstudio.cleaning.audit import ErrorRate, by_class
from attrstudio.cleaning.queues import AUDIT
from attrstudio.cleaning.review_set import ReviewSet
from attrstudio.gui.common.widgets import Card, EmptyState, named, tip
from attrstudio.gui.review import wording
from attrstudio.project.state import Study

_COLUMNS = ("Class", "Wrong", "95% interval")


class FinishedView(Card):
    chosen = Signal(str)  # a class to review alone

    def __init__(self) -> None:
        self.message = EmptyState("")
        super().__init__("", self.message)
        self._rates: dict[str, ErrorRate] = {}
        self.table = table = named(QTreeWidget(), "The audit by class")
        table.setHeaderLabels(_COLUMNS)
        table.setRootIsDecorated(False)
        table.header().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        table.header().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        for signal in (table.itemClicked, table.itemActivated):
            signal.connect(lambda line: self.chosen.emit(line.text(0)))
        self.body.addWidget(table, 2)

    def show_end(self, queue: str, found: ReviewSet, study: Study) -> None:
        self.message.set_text(*wording.finished(queue, found, study))
        rates = by_class(found, study.decisions, study.review.audit) if queue == AUDIT else {}
        self.table.setVisible(bool(rates))
        if rates != self._rates:
            self._rates = rates
            self.table.clear()
            for name, rate in sorted(rates.items(), key=lambda item: -item[1].low):
                cells = [name, f"{rate.errors} of {rate.seen}", f"{rate.low:.0%} to {rate.high:.0%}"]
                line = QTreeWidgetItem(self.table, cells)
                line.setToolTip(0, tip(f"{name}\nClick to review this class alone."))
