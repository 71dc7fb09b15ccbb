"""The pictures of one set ranked by score, with two plots, beside a large view of the current one."""

from collections.abc import Sequence

from PySide6.QtWidgets import QWidget

from attrstudio.gui.common.choosers import ChoiceButtons
from attrstudio.gui.common.grid import Detector, ThumbnailGrid, Tile
from attrstudio.gui.common.layout import GAP, column, holder
from attrstudio.gui.common.overlay_bar import OverlayBar
from attrstudio.gui.common.preferences import splitter
from attrstudio.gui.common.session import Session
from attrstudio.gui.common.verdicts import show_verdict
from attrstudio.gui.common.viewer import Viewer
from attrstudio.gui.common.widgets import Card, label
from attrstudio.gui.plots.live import KeyPanels
from attrstudio.project.state import Side

SETS: tuple[Side, ...] = ("test", "unsorted", "positive", "negative")


class RankedPictures(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._detector: Detector | None = None
        self.viewer = Viewer(session, empty="Drop or paste a picture here to see where the attribute lies.")
        self.overlay_bar = OverlayBar(session, self.viewer)
        self.verdict = label(role="muted")
        self._picture_card = Card("Picture", column((self.viewer, 1), self.overlay_bar))
        self._picture_card.header.addWidget(self.verdict)
        self.grid = ThumbnailGrid(session, "Pictures by score", size=132, empty="This set is empty.")
        self.sets = ChoiceButtons("Set", [side.title() for side in SETS], "The set to rank.")
        ranked = Card("Ranked", self.grid, "The likeliest first. A tick means that the model says yes.")
        ranked.header.addWidget(self.sets)
        self.plots = KeyPanels(session)
        self.plots.setMinimumHeight(130)
        side = holder(column((ranked, 7), (self.plots, 3), spacing=GAP))
        self.setLayout(column(splitter("learn-results", (self._picture_card, 57), (side, 43))))
        self.grid.picked.connect(session.set_picture)
        self.viewer.shown.connect(self._show_verdict)

    def show_tiles(self, tiles: Sequence[Tile]) -> None:
        self.grid.set_tiles(tiles)
        self.show_picture()

    def set_detector(self, detector: Detector | None) -> None:
        self._detector = detector
        self.grid.set_detector(detector)
        self.viewer.show_picture(self.viewer.picture, detector)

    def show_picture(self) -> None:
        """The session's picture, or else the best."""
        tiles = self.grid.tiles
        picture = self._session.picture or (tiles[0].picture if tiles else None)
        self.grid.set_current(picture)
        if picture is not self.viewer.picture:
            self.viewer.show_picture(picture, self._detector)
            self._picture_card.title.setText(picture.name if picture else "Picture")
            self.verdict.clear()

    def _show_verdict(self) -> None:
        show_verdict(self.verdict, self.viewer.detection)
