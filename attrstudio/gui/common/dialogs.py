"""The base of every dialog, and one that shows a long text."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QDialog, QPlainTextEdit, QWidget

from attrstudio.gui.common.layout import Part, column, row
from attrstudio.gui.common.widgets import button, label, named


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


class TextDialog(Dialog):
    def __init__(self, parent: QWidget, title: str, text: str, *extra: QWidget) -> None:
        super().__init__(parent, title)
        self.text = named(QPlainTextEdit(text, readOnly=True, tabChangesFocus=True), title)
        self.body.addWidget(self.text, 1)
        self.add_buttons(*extra, None, button("Close", self.accept, primary=True))
        self.resize(760, 440)
