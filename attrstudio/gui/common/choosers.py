"""Controls that offer a choice: of an action, a word or a number."""

from collections.abc import Iterable, Sequence

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QButtonGroup, QComboBox, QFrame, QMenu, QPushButton, QSizePolicy, QSlider

from attrstudio.gui.common.layout import row
from attrstudio.gui.common.widgets import named


def menu_button(text: str, actions: Sequence[QAction] = (), help: str = "") -> QPushButton:
    widget = named(QPushButton(text), text, help)
    widget.setMenu(QMenu(widget))
    widget.menu().addActions(actions)
    return widget


def combo_box(name: str, items: Iterable[str] = (), help: str = "") -> QComboBox:
    widget = named(QComboBox(), name, help)
    widget.addItems(list(items))
    return widget


def slider(name: str, help: str = "") -> QSlider:
    return named(QSlider(Qt.Orientation.Horizontal), name, help)


class ChoiceButtons(QFrame):
    """A choice among a few words that are all in sight."""

    chosen = Signal(int)  # by the user

    def __init__(self, name: str, words: Sequence[str], help: str = "") -> None:
        super().__init__()
        named(self, name, help)
        self.setProperty("role", "segments")
        self.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        self.buttons = [QPushButton(word, autoDefault=False) for word in words]
        self._group = QButtonGroup(self)
        for index, item in enumerate(self.buttons):
            item.setCheckable(True)
            self._group.addButton(item, index)
        self._group.idClicked.connect(self.chosen)
        self.setLayout(row(*self.buttons, spacing=0, margin=2))
        self.set_index(0)

    @property
    def index(self) -> int:
        return self._group.checkedId()

    def set_index(self, index: int) -> None:
        self.buttons[index].setChecked(True)
