"""The small parts that give every workspace the same look. Text is always plain text."""

import html
from collections.abc import Callable, Sequence
from typing import TypeVar

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QAction, QKeySequence, QPainter, QPaintEvent, QShowEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QButtonGroup,
    QDialog,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QPushButton,
    QSizePolicy,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from attrstudio.gui.common.icons import icon

GAP = 10  # between cards
MARGIN = 12  # around a workspace
Box = TypeVar("Box", bound=QBoxLayout)
Part = QWidget | QLayout | tuple[QWidget | QLayout, int] | None


def tip(text: str) -> str:
    """A tooltip that wraps, and shows the text as it is."""
    return f"<qt>{html.escape(text).replace(chr(10), '<br>')}</qt>" if text else ""


def menu_text(text: str) -> str:
    """Menus, tabs and buttons would read an ampersand as a key."""
    return text.replace("&", "&&")


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + "s" * (count != 1)


def restyle(widget: QWidget, **properties: object) -> None:
    """Set the properties that the style sheet selects by, such as `role`."""
    if any(widget.property(name) != value for name, value in properties.items()):
        for name, value in properties.items():
            widget.setProperty(name, value)
        widget.style().unpolish(widget)
        widget.style().polish(widget)
        widget.update()


def label(text: str = "", role: str = "", *, wrap: bool = False, help: str = "") -> QLabel:
    """Roles: hero, title, heading, muted, caption, chip, key, success, warning, error."""
    widget = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    widget.setToolTip(tip(help))
    widget.setProperty("role", role)
    return widget


class ElidedLabel(QLabel):
    """One line that gives way instead of widening the window."""

    def __init__(self, text: str = "", role: str = "") -> None:
        super().__init__(text, textFormat=Qt.TextFormat.PlainText)
        self.setProperty("role", role)

    def minimumSizeHint(self) -> QSize:
        return QSize(0, super().minimumSizeHint().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        text = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideRight, self.width() + 1)
        with QPainter(self) as painter:
            painter.drawText(self.rect(), self.alignment(), text)


def button(text: str, slot: Callable[[], object], help: str = "", *, primary: bool = False) -> QPushButton:
    widget = QPushButton(menu_text(text), autoDefault=False)
    widget.setToolTip(tip(help))
    widget.setProperty("role", "primary" if primary else "")
    widget.clicked.connect(lambda: slot())
    return widget


def icon_button(name: str, title: str, slot: Callable[[], object] | None = None) -> QToolButton:
    widget = QToolButton()
    widget.setIcon(icon(name))
    widget.setToolTip(tip(title))
    widget.setAccessibleName(title)
    if slot:
        widget.clicked.connect(lambda: slot())
    return widget


def make_action(
    owner: QWidget, text: str, slot: Callable[[], object], key: str = "", help: str = ""
) -> QAction:
    """`key` may list alternatives, as in "Ctrl+Y; Ctrl+Shift+Z"."""
    action = QAction(text, owner)
    if key:
        action.setShortcuts(QKeySequence.listFromString(key))
    shown = action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
    action.setToolTip(tip((help or action.iconText()) + (f" ({shown})" if shown else "")))
    action.triggered.connect(lambda: slot())
    return action


def action_button(action: QAction, *, primary: bool = False) -> QPushButton:
    """A button that follows an action's text, state and tooltip."""
    widget = button("", action.trigger, primary=primary)

    def follow() -> None:
        widget.setText(action.text())
        widget.setToolTip(action.toolTip())
        widget.setEnabled(action.isEnabled())
        widget.setCheckable(action.isCheckable())
        widget.setChecked(action.isChecked())

    action.changed.connect(follow)
    follow()
    return widget


def _fill(box: Box, parts: tuple[Part, ...], spacing: int, margin: int) -> Box:
    box.setSpacing(spacing)
    box.setContentsMargins(margin, margin, margin, margin)
    for part in parts:
        item, stretch = part if isinstance(part, tuple) else (part, 0)
        if item is None:
            box.addStretch(1)
        elif isinstance(item, QLayout):
            box.addLayout(item, stretch)
        else:
            box.addWidget(item, stretch)
    return box


def row(*parts: Part, spacing: int = 8, margin: int = 0) -> QHBoxLayout:
    """A part is a widget or a layout, one of those with its stretch, or None for free space."""
    return _fill(QHBoxLayout(), parts, spacing, margin)


def column(*parts: Part, spacing: int = 8, margin: int = 0) -> QVBoxLayout:
    return _fill(QVBoxLayout(), parts, spacing, margin)


def holder(layout: QLayout) -> QWidget:
    widget = QWidget()
    widget.setLayout(layout)
    return widget


class Card(QFrame):
    """A rounded panel. Add controls to `header`, and further content to `body`."""

    def __init__(self, title: str = "", content: QWidget | QLayout | None = None, help: str = "") -> None:
        super().__init__()
        self.setProperty("role", "card")
        self.setAccessibleName(title)
        self.title = ElidedLabel(title, "heading")
        self.title.setToolTip(tip(help))
        self.header = row((self.title, 1))
        self.body = column(self.header, spacing=6, margin=10)
        self.setLayout(self.body)
        self.title.setVisible(bool(title))
        if content is not None:
            _fill(self.body, ((content, 1),), 6, 10)


class Segments(QFrame):
    """A choice among a few words that are all in sight."""

    chosen = Signal(int)  # by the user

    def __init__(self, name: str, words: Sequence[str], help: str = "") -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setToolTip(tip(help))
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


class Dialog(QDialog):
    """A title over `body`. Show it with `open`; it is deleted when it closes."""

    def __init__(self, parent: QWidget, title: str) -> None:
        super().__init__(parent.window())
        self.setWindowTitle(title)
        self.setMinimumWidth(520)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.body = column(label(title, "title"), spacing=14, margin=20)
        self.setLayout(self.body)

    def add_buttons(self, *parts: Part) -> None:
        self.body.addLayout(row(*parts))

    def showEvent(self, event: QShowEvent) -> None:
        self.resize(self.size().boundedTo(self.screen().availableSize() * 0.92))
        super().showEvent(event)


class EmptyState(QWidget):
    """What an empty panel says to do next, with buttons that do it."""

    def __init__(self, title: str, hint: str = "", *buttons: QWidget) -> None:
        super().__init__()
        self.title, self.hint = label(title, "title", wrap=True), label(hint, "muted", wrap=True)
        for text in (self.title, self.hint):
            text.setAlignment(Qt.AlignmentFlag.AlignCenter)
        middle = column(None, self.title, self.hint, row(None, *buttons, None, margin=6), None)
        self.setLayout(row(None, (middle, 4), None))
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    def set_text(self, title: str, hint: str = "") -> None:
        self.title.setText(title)
        self.hint.setText(hint)
