"""The classes to paint with."""

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtGui import QColor, QIcon, QPainter, QPixmap
from PySide6.QtWidgets import QListWidget, QListWidgetItem

from attrstudio.crf.classes import Colour, LabelClass
from attrstudio.gui.common.widgets import tip

_ROWS = 6  # shown without scrolling


def _dot(colour: Colour) -> QIcon:
    pixmap = QPixmap(48, 48)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(QColor(128, 128, 128))
        painter.setBrush(QColor(*colour))
        painter.drawEllipse(5, 5, 38, 38)
    icon = QIcon(pixmap)
    icon.addPixmap(pixmap, QIcon.Mode.Selected)
    return icon


class ClassListWidget(QListWidget):
    renamed = Signal(int, str)

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Classes")
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setEditTriggers(QListWidget.EditTrigger.DoubleClicked)
        self._shown: tuple[tuple[LabelClass, ...], bool] = (), False
        self.itemChanged.connect(self._edited)

    def show_classes(self, classes: tuple[LabelClass, ...], editable: bool) -> None:
        if (classes, editable) == self._shown:
            return
        self._shown, current = (classes, editable), self.currentRow()
        with QSignalBlocker(self):
            self.clear()
            for number, each in enumerate(classes, 1):
                item = QListWidgetItem(_dot(each.colour), each.name)
                item.setToolTip(
                    tip(each.name + f" ({number})" * (number < 10) + "\nDouble-click to rename" * editable)
                )
                if editable:
                    item.setFlags(item.flags() | Qt.ItemFlag.ItemIsEditable)
                self.addItem(item)
            self.setCurrentRow(min(max(current, 0), len(classes) - 1))
        self.setFixedHeight(self.sizeHintForRow(0) * min(len(classes), _ROWS) + 2 * self.frameWidth() + 2)

    def rename_current(self) -> None:
        self.editItem(self.currentItem())

    def _edited(self, item: QListWidgetItem) -> None:
        index, name = self.row(item), item.text().strip()
        classes = self._shown[0]
        with QSignalBlocker(self):  # it shows the old name until the project has the new one
            item.setText(classes[index].name)
        if name and name not in {each.name for each in classes}:
            self.renamed.emit(index, name)
