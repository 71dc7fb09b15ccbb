"""Dialogs that only show something."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QTextCursor
from PySide6.QtWidgets import QScrollArea, QWidget

from attrstudio import __version__
from attrstudio.gui.common.actions import key_text
from attrstudio.gui.common.dialogs import Dialog, TextDialog
from attrstudio.gui.common.layout import column, holder, row
from attrstudio.gui.common.session import Session
from attrstudio.gui.common.widgets import ElidedLabel, button, label, named, plural


class SkippedDialog(TextDialog):
    def __init__(self, session: Session, parent: QWidget) -> None:
        self._session = session
        skipped = session.study.skipped
        text = "\n".join(f"{item.path}\n      {item.reason}" for item in skipped)
        super().__init__(
            parent, f"{plural(len(skipped), 'file')} skipped", text, button("Clear the list", self._clear)
        )

    def _clear(self) -> None:
        self._session.edit_study("Clear the skipped files", lambda study: replace(study, skipped=()))
        self.accept()


def show_log(parent: QWidget, path: Path | None) -> None:
    text = path.read_text(encoding="utf-8", errors="replace") if path and path.is_file() else ""
    dialog = TextDialog(
        parent, "Log", text or "Nothing has been logged.", ElidedLabel(str(path or ""), "caption")
    )
    dialog.text.moveCursor(QTextCursor.MoveOperation.End)
    dialog.open()


def show_about(parent: QWidget) -> None:
    dialog = Dialog(parent, f"attrstudio {__version__}")
    text = (
        "Learn a visual attribute from two folders of pictures, and see where it lies in new ones.\n\n"
        "The paper method follows V. Ferrari and A. Zisserman, “Learning Visual Attributes”, NIPS 2007.\n\n"
        "MIT licence. Built with Qt for Python (LGPL), pyqtgraph, NumPy, SciPy, OpenCV and Numba."
    )
    dialog.body.addWidget(label(text, wrap=True))
    dialog.add_buttons(None, button("Close", dialog.accept, primary=True))
    dialog.open()


def keys_of(actions: Iterable[QAction]) -> list[tuple[str, str]]:
    """The words and key of each action that has one. An action's data, if any, are shorter words."""
    return [(action.data() or action.iconText(), key) for action in actions if (key := key_text(action))]


class KeyListDialog(Dialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, "Keys")
        self.groups: Mapping[str, list[tuple[str, str]]] = {}
        self._area = named(QScrollArea(widgetResizable=True), "Keys")
        self._area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.body.addWidget(self._area, 1)
        self.add_buttons(None, button("Close", self.accept, primary=True))
        self.resize(940, 620)

    def show_keys(self, groups: Mapping[str, list[tuple[str, str]]]) -> None:
        self.groups = groups
        columns, lengths = [column(spacing=3) for _ in range(3)], [0, 0, 0]
        for title, keys in groups.items():
            if keys:
                shortest = lengths.index(min(lengths))
                lengths[shortest] += len(keys) + 2
                columns[shortest].addWidget(label(title, "heading"))
                for words, key in keys:
                    columns[shortest].addLayout(row((ElidedLabel(words, "muted"), 1), label(key, "key")))
                columns[shortest].addSpacing(14)
        for part in columns:
            part.addStretch(1)
        self._area.setWidget(holder(row(*((part, 1) for part in columns), spacing=32, margin=4)))
