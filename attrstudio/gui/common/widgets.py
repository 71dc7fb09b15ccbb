"""The small parts that give every workspace the same look. Text is always plain text."""

import html
from collections.abc import Callable, Sequence
from typing import TypeVar

from PySide6.QtCore import QSize, Qt, QTimer
from PySide6.QtGui import QAction, QPainter, QPaintEvent
from PySide6.QtWidgets import QFrame, QLabel, QLayout, QMenu, QPushButton, QSizePolicy, QToolButton, QWidget

from attrstudio.gui.common.icons import icon
from attrstudio.gui.common.layout import Margin, column, row

W = TypeVar("W", bound=QWidget)


def tip(text: str) -> str:
    """A tooltip that wraps, and shows the text as it is."""
    return f"<qt>{html.escape(text).replace(chr(10), '<br>')}</qt>" if text else ""


def named(widget: W, name: str, help: str = "") -> W:
    """Give a widget its name for screen readers, and its tooltip."""
    widget.setAccessibleName(name)
    widget.setToolTip(tip(help))
    return widget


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


def throttled(owner: QWidget, milliseconds: int, slot: Callable[[], object]) -> Callable[[], object]:
    """Calling the result has `slot` called that much later, once for any number of calls meanwhile."""
    timer = QTimer(owner, singleShot=True, interval=milliseconds)
    timer.timeout.connect(slot)
    return lambda: timer.isActive() or timer.start()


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

    def set_text_and_tip(self, text: str) -> None:
        """The tooltip shows what may not fit."""
        self.setText(text)
        self.setToolTip(tip(text))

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
    widget = named(QToolButton(), title, title)
    widget.setIcon(icon(name))
    if slot:
        widget.clicked.connect(lambda: slot())
    return widget


def icon_menu(name: str, title: str, actions: Sequence[QAction]) -> QToolButton:
    widget = icon_button(name, title)
    widget.setMenu(QMenu(widget))
    widget.menu().addActions(actions)
    widget.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
    return widget


class Card(QFrame):
    """A rounded panel. Add controls to `header`, and further content to `body`."""

    def __init__(
        self, title: str, content: QWidget | QLayout, help: str = "", *, spacing: int = 6, margin: Margin = 10
    ) -> None:
        super().__init__()
        self.setAccessibleName(title)
        self.setProperty("role", "card")
        self.title = ElidedLabel(title, "heading")
        self.title.setToolTip(tip(help))
        self.header = row((self.title, 1))
        self.body = column(self.header, (content, 1), spacing=spacing, margin=margin)
        self.setLayout(self.body)
        self.title.setVisible(bool(title))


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
