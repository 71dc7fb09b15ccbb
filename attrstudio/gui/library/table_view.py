"""The hits as a table. Only the cells in sight are ever asked for."""

import math
from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QItemSelectionModel, QModelIndex, QRectF, Qt
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter
from PySide6.QtWidgets import QHeaderView, QStyledItemDelegate, QStyleOptionViewItem, QTableView

from attrstudio.base.names import as_text
from attrstudio.gui.common import theme
from attrstudio.gui.common.grid import Index
from attrstudio.gui.common.widgets import tip
from attrstudio.gui.library.findings import FOLDER, NAME, Sorting
from attrstudio.gui.library.hits import Hits

_Role, _Modifier = Qt.ItemDataRole, Qt.KeyboardModifier
_TEXTS = (NAME, FOLDER)
_ROOT = QModelIndex()
_NAME_WIDTH, _FIGURE_WIDTH, _WIDEST = 150, 84, 170


class _Cells(QAbstractTableModel):
    def __init__(self, hits: Hits, parent: QTableView) -> None:
        super().__init__(parent)
        self._hits = hits
        self.headers: tuple[str, ...] = ()
        self._rows = 0

    def reload(self) -> None:
        self.beginResetModel()
        findings = self._hits.findings
        self.headers, self._rows = (*_TEXTS, *(findings.columns if findings else ())), len(self._hits.order)
        self.endResetModel()

    def rowCount(self, parent: Index = _ROOT) -> int:
        return self._rows

    def columnCount(self, parent: Index = _ROOT) -> int:
        return len(self.headers)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _Role.DisplayRole) -> Any:
        if orientation == Qt.Orientation.Horizontal and section < len(self.headers):
            if role == _Role.DisplayRole:
                header, sorting = self.headers[section], self._hits.sorting
                return header + (" ↓" if sorting.descending else " ↑") * (header == sorting.column)
            if role == _Role.ToolTipRole:
                return tip(f"Click to sort by {self.headers[section].lower()}.")
        return None

    def value(self, index: Index) -> str | float:
        findings, number = self._hits.findings, self._hits.order[index.row()]
        assert findings
        if (header := self.headers[index.column()]) in _TEXTS:
            names = findings.names
            return names.pictures[number] if header == NAME else names.classes[names.folders[number]]
        return float(findings.columns[header][number])

    def data(self, index: Index, role: int = _Role.DisplayRole) -> Any:
        if role == _Role.DisplayRole:
            value = self.value(index)
            return value if isinstance(value, str) else "–" if math.isnan(value) else f"{value:.2f}"
        if role == _Role.ToolTipRole and (findings := self._hits.findings):
            if index.column() < len(_TEXTS):
                return tip(as_text(findings.contents.path(self._hits.order[index.row()])))
            return tip("Not scored yet") if self.data(index) == "–" else None
        return None


class _Painter(QStyledItemDelegate):
    """Draws the selection, and a bar beside each figure."""

    def __init__(self, view: "TableView", hits: Hits) -> None:
        super().__init__(view)
        self._cells, self._hits = view.cells, hits

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        value, box, metrics = self._cells.value(index), option.rect.adjusted(6, 0, -6, 0), option.fontMetrics
        painter.save()
        if self._hits.selected[self._hits.order[index.row()]]:
            painter.fillRect(option.rect, theme.colour("accent_soft"))
        painter.setPen(theme.colour("muted" if self._cells.headers[index.column()] == FOLDER else "text"))
        text = metrics.elidedText(self._cells.data(index), Qt.TextElideMode.ElideMiddle, box.width())
        painter.drawText(box, Qt.AlignmentFlag.AlignVCenter, text)
        if isinstance(value, float) and not math.isnan(value):
            left = box.left() + metrics.horizontalAdvance("0.00") + 6
            bar = QRectF(left, box.center().y() - 1, min(36, max(0, box.right() - left)), 4)
            painter.fillRect(bar, theme.colour("border"))
            bar.setWidth(bar.width() * value)
            painter.fillRect(bar, theme.colour("accent"))
        painter.restore()


class TableView(QTableView):
    """It shows the selection of `Hits`. Qt's own takes seconds over the scattered rows that a lasso picks."""

    def __init__(self, hits: Hits) -> None:
        super().__init__(showGrid=False, wordWrap=False)
        self.setTabKeyNavigation(False)
        self.setAccessibleName("Table of hits")
        self._hits = hits
        self._anchor = 0  # the row from which Shift selects
        self.cells = _Cells(hits, self)
        self.setModel(self.cells)
        self.setItemDelegate(_Painter(self, hits))
        self.setSelectionMode(QTableView.SelectionMode.NoSelection)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)  # for the row under the pointer
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.verticalHeader().hide()
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 10)
        header = self.horizontalHeader()
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
        header.setTextElideMode(Qt.TextElideMode.ElideRight)
        header.setStretchLastSection(True)
        header.sectionClicked.connect(self._sort)
        hits.changed.connect(self._reload)
        hits.selection_changed.connect(self._show_selection)

    def selectAll(self) -> None:
        self._hits.select(self._hits.order, self._hits.current)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        hits, row = self._hits, self.indexAt(event.position().toPoint()).row()
        if row >= 0 and (event.button() == Qt.MouseButton.LeftButton or not hits.selected[hits.order[row]]):
            self._choose(row, event.modifiers())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        before = self.currentIndex().row()
        super().keyPressEvent(event)
        if (row := self.currentIndex().row()) != before:
            self._choose(row, event.modifiers() & _Modifier.ShiftModifier)

    def keyboardSearch(self, search: str) -> None:
        """It would read every row. The filter does that on a worker."""

    def _choose(self, row: int, modifiers: Qt.KeyboardModifier) -> None:
        hits, number = self._hits, int(self._hits.order[row])
        if modifiers & _Modifier.ShiftModifier:
            hits.select(hits.order[min(row, self._anchor) : max(row, self._anchor) + 1], number)
            return
        self._anchor = row
        toggled = modifiers & _Modifier.ControlModifier
        hits.select(np.setxor1d(np.flatnonzero(hits.selected), [number]) if toggled else [number], number)

    def _sort(self, section: int) -> None:
        header, before = self.cells.headers[section], self._hits.sorting
        descending = not before.descending if header == before.column else header not in _TEXTS
        self._hits.set_sorting(Sorting(header, descending))

    def _reload(self, asked: bool) -> None:
        before, position = self.cells.headers, self.verticalScrollBar().value()
        widths = {header: self.columnWidth(section) for section, header in enumerate(before[:-1])}
        self.cells.reload()
        for section, header in enumerate(self.cells.headers):
            fitting = min(max(_FIGURE_WIDTH, self.fontMetrics().horizontalAdvance(header) + 30), _WIDEST)
            self.setColumnWidth(section, widths.get(header, _NAME_WIDTH if header == NAME else fitting))
        self._anchor = 0
        self.verticalScrollBar().setValue(0 if asked else position)

    def _show_selection(self) -> None:
        row = self._hits.place_of(self._hits.current)
        if row is not None and row != self.currentIndex().row():
            self.setAutoScroll(False)
            index = self.cells.index(row, 0)
            self.selectionModel().setCurrentIndex(index, QItemSelectionModel.SelectionFlag.NoUpdate)
            self.setAutoScroll(True)
        self.viewport().update()
