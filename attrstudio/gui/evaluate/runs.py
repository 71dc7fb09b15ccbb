"""The runs side by side, with their figures."""

from collections.abc import Mapping, Sequence

from PySide6.QtCore import QSignalBlocker, QSize, Qt, Signal
from PySide6.QtGui import QPixmap
from PySide6.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem

from attrstudio.evaluation.export import FIGURES, figures
from attrstudio.gui.common import theme
from attrstudio.gui.common.widgets import tip
from attrstudio.gui.evaluate.evaluator import Evaluator
from attrstudio.gui.plots.drawing import plot_colours

_HELP = (
    "Area under the ROC curve: the chance that a positive outscores a negative.",
    "The detection rate where misses equal false alarms, as in the paper. Higher is better.",
    "Average precision: the area under the precision-recall curve.",
    "Mean overlap of the model's masks with the true ones: intersection over union.",
    "Balanced accuracy of the model's own yes or no.",
)
_ROWS_IN_VIEW = 7


class RunTable(QTreeWidget):
    ticked = Signal(str, bool)  # an entry's key
    chosen = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Runs")
        self.setRootIsDecorated(False)
        self.setHeaderLabels(["Run", *FIGURES])
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.header().setStretchLastSection(False)
        self.header().setSectionsMovable(False)
        self.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.headerItem().setToolTip(0, tip("Tick the runs to compare. Click one to see its mistakes."))
        for index, words in enumerate(_HELP, 1):
            interval = " In brackets: the 95% bootstrap interval." * (index < len(_HELP))
            self.headerItem().setToolTip(index, tip(words + interval))
        self._keys: list[str] = []
        # Queued, so that a click on a box only ticks it: that refills the table, and the current row returns.
        queued = Qt.ConnectionType.QueuedConnection
        self.itemChanged.connect(self._tick)
        self.itemClicked.connect(self._choose, queued)
        self.itemActivated.connect(self._choose, queued)

    def show_runs(self, evaluator: Evaluator, ticked: Mapping[str, int], focus: str) -> None:
        """`ticked` holds the colour of each entry that is compared."""
        entries, colours = evaluator.entries(), plot_colours(theme.current())
        self._keys = [entry.key for entry in entries]
        with QSignalBlocker(self):
            while self.topLevelItemCount() > len(entries):
                self.takeTopLevelItem(len(entries))
            for row, entry in enumerate(entries):
                item = self.topLevelItem(row) or QTreeWidgetItem(self)
                result, error = evaluator.results.get(entry.key), evaluator.errors.get(entry.key)
                waiting = "failed" if error else "…" if entry.key in ticked and evaluator.busy else ""
                texts: Sequence[str] = figures(result.evaluation) if result else (waiting, "", "", "", "")
                for column, text in enumerate((entry.title, *texts)):
                    item.setText(column, text)
                    item.setToolTip(column, tip(error or (result.attribute.model.sentence if result else "")))
                item.setSizeHint(0, QSize(0, self.fontMetrics().height() + 6))
                chip = QPixmap(9, 9)
                chip.fill(colours.series(ticked.get(entry.key, -1)))
                item.setIcon(0, chip)
                item.setCheckState(
                    0, Qt.CheckState.Checked if entry.key in ticked else Qt.CheckState.Unchecked
                )
                if entry.key == focus:
                    self.setCurrentItem(item)
        self.setColumnHidden(
            1 + FIGURES.index("IoU"), not any(r.evaluation.iou for r in evaluator.results.values())
        )
        rows = min(len(entries), _ROWS_IN_VIEW)
        self.setFixedHeight(self.header().sizeHint().height() + rows * max(self.sizeHintForRow(0), 0) + 2)

    def _tick(self, item: QTreeWidgetItem) -> None:
        self.ticked.emit(
            self._keys[self.indexOfTopLevelItem(item)], item.checkState(0) == Qt.CheckState.Checked
        )

    def _choose(self) -> None:
        self.chosen.emit(self._keys[self.currentIndex().row()])
