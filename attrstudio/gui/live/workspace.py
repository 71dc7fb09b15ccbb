"""The Live tab."""

from pathlib import Path

from attrstudio.gui.common.layout import MARGIN, column
from attrstudio.gui.common.overlay_bar import OverlayBar
from attrstudio.gui.common.session import Session
from attrstudio.gui.common.workspace import Workspace
from attrstudio.gui.live.player import LivePlayer
from attrstudio.images.containers import is_video


class LiveWorkspace(Workspace):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.live = LivePlayer(session, OverlayBar(session))
        self.setLayout(column(self.live, margin=MARGIN))
        self.action_set.update(self.live.action_set)
        self.addActions(self.live.actions())

    def take_files(self, paths: list[Path]) -> bool:
        if taken := len(paths) == 1 and paths[0].is_file() and is_video(paths[0]):
            self.live.open_video(paths[0])
        return taken
