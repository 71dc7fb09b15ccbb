"""The confusion matrix of the undecided pictures, and its largest cells as a list. Both filter the queue."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QModelIndex, QRect, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QHeaderView, QListWidget, QTableView

from attrstudio.base.arrays import Array
from attrstudio.cleaning.decisions import EXCLUDE
from attrstudio.gui.common import theme
from attrstudio.gui.common.actions import ActionSet
from attrstudio.gui.common.grid import Index
from attrstudio.gui.common.widgets import Card, label, named, tip
from attrstudio.gui.review.wording import pair_title

_IN_NAME_ORDER, _PAIRS_LISTED, _NAME_WIDTH = 12, 200, 110
_ROLE = Qt.ItemDataRole
_HINT = "Undecided pictures, by their class (rows) and what they look like (columns). Click a cell."


def _confused_pairs(counts: Array) -> list[tuple[int, int]]:
    """The cells off the diagonal that hold pictures, the fullest first."""
    rows, columns = np.nonzero(np.triu(counts, 1) + np.tril(counts, -1))
    order = np.argsort(-counts[rows, columns], kind="stable")
    return list(zip(rows[order].tolist(), columns[order].tolist(), strict=True))


class _Matrix(QAbstractTableModel):
    def __init__(self) -> None:
        super().__init__()
        self.names: list[str] = []  # of the columns, of which the last is junk
        self.counts: Array = np.zeros((0, 0), int)
        self.most = 1

    def rowCount(self, parent: Index = QModelIndex()) -> int:  # noqa: B008
        return self.counts.shape[0]

    def columnCount(self, parent: Index = QModelIndex()) -> int:  # noqa: B008
        return self.counts.shape[1]

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _ROLE.DisplayRole) -> object:
        name = "junk" if self.names[section] == EXCLUDE else self.names[section]
        return {_ROLE.DisplayRole: name, _ROLE.ToolTipRole: tip(name)}.get(_ROLE(role))

    def data(self, index: Index, role: int = _ROLE.DisplayRole) -> object:
        row, column = index.row(), index.column()
        count = int(self.counts[row, column])
        if role == _ROLE.DisplayRole and count:
            return str(count) if count < 10_000 else f"{count // 1000}k"
        if role == _ROLE.TextAlignmentRole:
            return Qt.AlignmentFlag.AlignCenter
        if role == _ROLE.ToolTipRole:
            return tip(f"{pair_title(self.names[row], self.names[column])}: {count:,}")
        if role == _ROLE.BackgroundRole and count:
            colour = theme.colour("faint" if row == column else "warning")
            colour.setAlphaF(0.25 if row == column else 0.15 + 0.4 * (count / self.most) ** 0.5)
            return colour
        return None


class _TurnedHeader(QHeaderView):
    """Names run upwards, so that a column is only as wide as its numbers."""

    def sectionSizeFromContents(self, section: int) -> QSize:
        name = self.model().headerData(section, Qt.Orientation.Horizontal)
        return QSize(30, min(self.fontMetrics().horizontalAdvance(name) + 14, _NAME_WIDTH))

    def paintSection(self, painter: QPainter, rect: QRect, section: int) -> None:
        name = self.model().headerData(section, Qt.Orientation.Horizontal)
        name = self.fontMetrics().elidedText(name, Qt.TextElideMode.ElideRight, rect.height() - 8)
        painter.save()
        painter.fillRect(rect, theme.colour("surface"))
        painter.translate(rect.bottomLeft())
        painter.rotate(-90)
        painter.setPen(theme.colour("muted"))
        painter.drawText(QRectF(6, 0, rect.height(), rect.width()), Qt.AlignmentFlag.AlignVCenter, name)
        painter.restore()


class ConfusionView(Card):
    chosen = Signal(str, str)  # the given class, and the suggested one, "exclude", or "" for any

    def __init__(self, actions: ActionSet) -> None:
        self.table = table = named(QTableView(), "Confusion matrix")
        super().__init__("Confusion", table)
        self.header.addWidget(actions.button("back"))
        self.body.addWidget(label(_HINT, "muted", wrap=True))
        self._matrix = _Matrix()
        self._shown: Array | None = None
        self._pairs: list[tuple[str, str]] = []
        table.setModel(self._matrix)
        table.setHorizontalHeader(_TurnedHeader(Qt.Orientation.Horizontal, table))
        table.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        table.setCornerButtonEnabled(False)
        table.setStyleSheet("QTableCornerButton::section { background: transparent; border: none; }")
        table.setTabKeyNavigation(False)
        table.verticalHeader().setMaximumWidth(_NAME_WIDTH + 30)
        table.verticalHeader().setTextElideMode(Qt.TextElideMode.ElideRight)
        self.list = named(QListWidget(), "Most confused")
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.pairs = Card("Most confused", self.list, "Filed under the first, and looking like the second.")
        for signal in (table.clicked, table.activated):
            signal.connect(self._choose_cell)
        for signal in (self.list.clicked, self.list.activated):
            signal.connect(lambda index: self.chosen.emit(*self._pairs[index.row()]))
        table.verticalHeader().sectionClicked.connect(
            lambda row: self.chosen.emit(self._matrix.names[row], "")
        )

    def show_counts(self, classes: Sequence[str], counts: Array) -> None:
        """`counts` is classes × (classes + 1). Of many classes, the most confused come first."""
        if counts is self._shown:
            return
        self._shown, names, pairs, junk = counts, [*classes, EXCLUDE], _confused_pairs(counts), len(classes)
        leading = [place for pair in pairs for place in pair if place != junk] * (junk > _IN_NAME_ORDER)
        order = list(dict.fromkeys([*leading, *range(junk)]))
        matrix = self._matrix
        matrix.beginResetModel()
        matrix.names = [names[place] for place in (*order, junk)]
        matrix.counts, matrix.most = counts[np.ix_(order, [*order, junk])], counts[pairs[0]] if pairs else 1
        matrix.endResetModel()
        width, height = min(max(500 // (junk + 1), 40), 90), min(max(380 // junk, 28), 70)
        for header, size in ((self.table.horizontalHeader(), width), (self.table.verticalHeader(), height)):
            header.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
            header.setDefaultSectionSize(size)
        self._pairs = [(names[row], names[column]) for row, column in pairs[:_PAIRS_LISTED]]
        self.list.clear()
        self.list.addItems(
            [
                f"{counts[cell]:,}   {pair_title(*pair)}"
                for cell, pair in zip(pairs, self._pairs, strict=False)
            ]
        )

    def _choose_cell(self, index: QModelIndex) -> None:
        if self._matrix.counts[index.row(), index.column()]:
            self.chosen.emit(self._matrix.names[index.row()], self._matrix.names[index.column()])
