"""The base of the window's tabs."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import SignalInstance
from PySide6.QtGui import QAction, QShowEvent
from PySide6.QtWidgets import QWidget

from attrstudio.gui.common.session import Session
from attrstudio.gui.common.widgets import make_action


class Workspace(QWidget):
    """Made when its tab is first opened. It knows the session, and no other workspace."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self._overdue: dict[Callable[[], object], None] = {}

    def add_action(self, text: str, slot: Callable[[], object], key: str = "", help: str = "") -> QAction:
        """An entry of this workspace's menu and of the shortcut sheet. Its key works while the tab shows."""
        action = make_action(self, text, slot, key, help)
        self.addAction(action)
        return action

    def add_separator(self) -> None:
        separator = QAction(self)
        separator.setSeparator(True)
        self.addAction(separator)

    def follow(self, refresh: Callable[[], object], *signals: SignalInstance) -> None:
        """Call `refresh` when first shown and after each signal; a hidden tab catches up when it shows."""

        def due() -> None:
            if self.isVisible():
                refresh()
            else:
                self._overdue[refresh] = None

        self._overdue[refresh] = None
        for signal in signals:
            signal.connect(due)

    def take_files(self, paths: list[Path]) -> bool:
        """Files were dropped or pasted on this tab. Unless it takes them, they become test pictures."""
        return False

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        overdue, self._overdue = self._overdue, {}
        for refresh in overdue:
            refresh()
