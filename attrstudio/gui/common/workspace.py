"""The base of the window's tabs."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import SignalInstance
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from attrstudio.gui.common.actions import ActionSet
from attrstudio.gui.common.session import Session
from attrstudio.images.picture import Picture


def model_verdict(session: Session, picture: Picture) -> Callable[[], bool] | None:
    model = session.model
    return (lambda: model.score(picture) > model.threshold) if model else None


class Workspace(QWidget):
    """Made when its tab is first opened. It knows the session, and no other workspace."""

    moves_pictures = True  # whether a corrected label moves its picture, or overrules the set that it is in

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        # These fill the workspace's menu and the list of keys. Their keys work while the tab shows.
        self.action_set = ActionSet(self)
        self._overdue: dict[Callable[[], object], None] = {}

    def follow(self, refresh: Callable[[], object], *signals: SignalInstance) -> None:
        """Call `refresh` when the project, the model or learning changes, and after any further `signals`.

        A hidden tab catches up when it shows.
        """

        def due() -> None:
            if self.isVisible():
                refresh()
            else:
                self._overdue[refresh] = None

        self._overdue[refresh] = None
        session = self.session
        for signal in (session.project_changed, session.model_changed, session.learning_changed, *signals):
            signal.connect(due)

    def take_files(self, paths: list[Path]) -> bool:
        """Files were dropped or pasted on this tab. Unless it takes them, they become test pictures."""
        return False

    def verdict_on(self, picture: Picture) -> Callable[[], bool] | None:
        """Works out, on a worker, the yes or no that this tab shows for a picture. None if it shows none."""
        return model_verdict(self.session, picture)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        overdue, self._overdue = self._overdue, {}
        for refresh in overdue:
            refresh()
