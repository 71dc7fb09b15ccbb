"""A page of pictures from one set, settled together: mark the exceptions, and decide the rest."""

from math import ceil

from PySide6.QtCore import Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QCheckBox

from attrstudio.attributes.contract import Detection
from attrstudio.gui.common.actions import ActionSet
from attrstudio.gui.common.grid import ThumbnailGrid, Tile
from attrstudio.gui.common.session import Session
from attrstudio.gui.common.widgets import Card, label, tip
from attrstudio.images.picture import Picture
from attrstudio.review.decisions import FLIP, KEEP, outcome
from attrstudio.review.ranking import SUSPECT, SuspectRanking
from attrstudio.review.review_set import ReviewEntry


class _FittingGrid(ThumbnailGrid):
    """Its tiles are as large as they can be with all in sight, so that none is decided unseen."""

    def resizeEvent(self, event: QResizeEvent) -> None:
        width = self.width() - 12
        fitting = (n for n in range(4, 40) if ceil(len(self.tiles) / n) * (width // n) <= self.height() - 4)
        self._size = max(24, width // next(fitting, 40))
        super().resizeEvent(event)


class PageView(Card):
    marked = Signal()

    def __init__(self, session: Session, actions: ActionSet) -> None:
        self.grid = _FittingGrid(session, "Page of pictures", crop=False)
        super().__init__("Page", self.grid)
        self.entries: list[ReviewEntry] = []
        self.exceptions: set[str] = set()
        self.proposal = KEEP
        self._ranking: SuspectRanking | None = None
        self.overlays = QCheckBox("Overlays")
        self.overlays.setToolTip(tip("Show where the model sees the attribute."))
        self.overlays.toggled.connect(lambda on: self.grid.set_detector(self._detect if on else None))
        self.header.addWidget(self.overlays)
        self.header.addWidget(actions.button("back"))
        hint = (
            "Click the exceptions, or press Space. They are flipped if you keep the rest, and kept "
            "otherwise. Enter takes the highlighted decision."
        )
        self.body.addWidget(label(hint, "muted", wrap=True))
        self.grid.pressed.connect(self.toggle)

    def show_page(self, title: str, ranking: SuspectRanking, entries: list[ReviewEntry]) -> None:
        self.entries, self.exceptions, self._ranking = entries, set(), ranking
        doubted = sum(ranking.of(entry) > SUSPECT for entry in entries)
        self.proposal = FLIP if 2 * doubted > len(entries) else KEEP
        self.title.setText(title)
        self._show_tiles()
        self.grid.set_current(entries[0].picture)
        self.grid.resizeEvent(QResizeEvent(self.grid.size(), self.grid.size()))

    def toggle(self) -> None:
        if picture := self.grid.current_picture():
            self.exceptions ^= {picture.digest}
            self._show_tiles()
            self.marked.emit()

    def decisions(self, action: str) -> dict[str, str]:
        otherwise = FLIP if action == KEEP else KEEP
        return {
            entry.digest: outcome(otherwise if entry.digest in self.exceptions else action, entry.label)
            for entry in self.entries
        }

    def _show_tiles(self) -> None:
        marks = ((entry.picture, entry.digest in self.exceptions) for entry in self.entries)
        self.grid.set_tiles(
            [Tile(picture, badge="exception" * on, tone="warning", framed=on) for picture, on in marks]
        )

    def _detect(self, picture: Picture) -> Detection | None:
        judged = self._ranking.judgement.held_out.get(picture.digest) if self._ranking else None
        return judged.model.detect(picture) if judged else None
