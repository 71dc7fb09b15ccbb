"""The runs side by side, with their figures."""

from collections.abc import Sequence
from typing import NamedTuple

from PySide6.QtCore import QEvent, QSignalBlocker, QSize, Qt, Signal
from PySide6.QtGui import QIcon, QKeyEvent, QPixmap
from PySide6.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem

from attrstudio.evaluation.evaluate import FIGURES
from attrstudio.evaluation.tables import Row, figure_texts
from attrstudio.gui.common import theme
from attrstudio.gui.common.widgets import tip
from attrstudio.gui.plots.drawing import plot_colours

_HELP = (
    "Area under the ROC curve: the chance that a positive outscores a negative.",
    "The detection rate where misses equal false alarms, as in the paper. Higher is better.",
    "Average precision: the area under the precision-recall curve.",
    "Mean overlap of the model's masks with the true ones: intersection over union.",
    "Balanced accuracy of the model's own yes or no.",
)
_ROWS_IN_VIEW = 7


class TableLine(NamedTuple):
    key: str
    title: str
    row: Row | None  # None until it has figures
    ticked: bool | None  # None has no box, and belongs to the line above
    colour: int = -1
    status: str = ""  # in place of the figures
    help: str = ""


class RunTable(QTreeWidget):
    ticked = Signal(str, bool)  # a line's key
    chosen = Signal(str)
    rename_requested = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Runs")
        self.setRootIsDecorated(False)
        self.setHeaderLabels(["Run", *FIGURES])
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.header().setStretchLastSection(False)
        self.header().setSectionsMovable(False)
        self.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        help = "Tick the runs to compare. Click one to see its mistakes, or double-click to rename it."
        self.headerItem().setToolTip(0, tip(help))
        for index, words in enumerate(_HELP, 1):
            interval = " In brackets: the 95% bootstrap interval." * (index < len(_HELP))
            self.headerItem().setToolTip(index, tip(words + interval))
        self._keys: list[str] = []
        # Queued, so that a click on a box only ticks it: that refills the table, and the current row returns.
        queued = Qt.ConnectionType.QueuedConnection
        self.itemChanged.connect(self._tick)
        self.itemClicked.connect(self._choose, queued)
        self.itemActivated.connect(self._choose, queued)
        self.itemDoubleClicked.connect(lambda item: self.rename_requested.emit(self._key(item)))
        self.customContextMenuRequested.connect(self._choose)

    def show_lines(self, lines: Sequence[TableLine], focus: str) -> None:
        colours, texts = plot_colours(theme.current()), [figure_texts(x.row) if x.row else {} for x in lines]
        self._keys = [line.key for line in lines]
        with QSignalBlocker(self):
            while self.topLevelItemCount() > len(lines):
                self.takeTopLevelItem(len(lines))
            for index, (line, figures) in enumerate(zip(lines, texts, strict=True)):
                item = self.topLevelItem(index) or QTreeWidgetItem(self)
                cells = [figures.get(name, "–") for name in FIGURES] if figures else [line.status, *[""] * 4]
                for column, text in enumerate((line.title, *cells)):
                    item.setText(column, text)
                    item.setToolTip(column, tip(f"{line.title.strip()}\n{line.help}".strip()))
                item.setSizeHint(0, QSize(0, self.fontMetrics().height() + 6))
                chip = QPixmap(9, 9)
                chip.fill(colours.series(line.colour if line.ticked else -1))
                item.setIcon(0, QIcon() if line.ticked is None else chip)
                state = Qt.CheckState.Checked if line.ticked else Qt.CheckState.Unchecked
                item.setData(0, Qt.ItemDataRole.CheckStateRole, None if line.ticked is None else state)
                if line.key == focus:
                    self.setCurrentItem(item)
        self.setColumnHidden(1 + FIGURES.index("IoU"), not any("IoU" in figures for figures in texts))
        rows = min(len(lines), _ROWS_IN_VIEW)
        self.setFixedHeight(self.header().sizeHint().height() + rows * max(self.sizeHintForRow(0), 0) + 2)

    def event(self, event: QEvent) -> bool:
        """In the table, F2 renames the run and not the attribute."""
        if isinstance(event, QKeyEvent) and event.key() == Qt.Key.Key_F2 and self.currentItem():
            if event.type() == QEvent.Type.KeyPress:
                self.rename_requested.emit(self._keys[self.currentIndex().row()])
            event.accept()
            return True
        return super().event(event)

    def _key(self, item: QTreeWidgetItem) -> str:
        return self._keys[self.indexOfTopLevelItem(item)]

    def _tick(self, item: QTreeWidgetItem) -> None:
        self.ticked.emit(self._key(item), item.checkState(0) == Qt.CheckState.Checked)

    def _choose(self) -> None:
        self.chosen.emit(self._keys[self.currentIndex().row()])
