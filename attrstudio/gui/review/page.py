"""A page of pictures, settled together: mark the exceptions, and decide the rest."""

from collections.abc import Mapping
from math import ceil

from PySide6.QtCore import Signal
from PySide6.QtGui import QResizeEvent

from attrstudio.attributes.contract import Detection
from attrstudio.cleaning.decisions import EXCLUDE, KEEP, UNSURE, is_class
from attrstudio.cleaning.review_set import ReviewEntry
from attrstudio.gui.common.actions import ActionSet
from attrstudio.gui.common.grid import ThumbnailGrid, Tile
from attrstudio.gui.common.session import Session
from attrstudio.gui.common.widgets import Card, label
from attrstudio.gui.review import wording
from attrstudio.gui.review.proposal import Proposal, kept_on_page
from attrstudio.gui.review.single import overlay_box
from attrstudio.images.picture import Picture


class FittingGrid(ThumbnailGrid):
    """Its tiles are as large as they can be with all in sight, so that none is decided unseen."""

    fewest_columns = 4

    def fit(self) -> None:
        self.resizeEvent(QResizeEvent(self.size(), self.size()))

    def resizeEvent(self, event: QResizeEvent) -> None:
        width, room, caption = self.width() - 12, self.height() - 4, self._caption_height()
        counts = range(self.fewest_columns, 40)
        fitting = (n for n in counts if ceil(len(self.tiles) / n) * (width // n + caption) <= room)
        self._size = max(24, width // next(fitting, 40))
        super().resizeEvent(event)


class PageView(Card):
    marked = Signal()

    def __init__(self, session: Session, actions: ActionSet) -> None:
        self.grid = FittingGrid(session, "Page of pictures", crop=False)
        super().__init__("Page", self.grid)
        self.proposal: Proposal | None = None
        self.exceptions: dict[str, str] = {}  # by digest: its own decision, or "" while it has none
        self.overlays = overlay_box(actions)
        self.overlays.toggled.connect(lambda on: self.grid.set_detector(self._detect if on else None))
        self.hint = label("", "muted", wrap=True)
        self.header.addWidget(self.overlays)
        self.header.addWidget(actions.button("back"))
        self.body.addWidget(self.hint)
        self.grid.pressed.connect(self.toggle)

    @property
    def waiting(self) -> list[str]:
        """On a page that is proposed to stay, the marked pictures: they are the ones to exclude or move."""
        stays = self.proposal and self.proposal.action == KEEP
        return [digest for digest, own in self.exceptions.items() if stays and not own]

    def show_page(self, title: str, proposal: Proposal) -> None:
        self.proposal, self.exceptions = proposal, {}
        is_attribute = proposal.ranking.review_set.is_attribute
        self.title.setText(title)
        self.hint.setText(wording.page_hint(is_attribute, proposal.action == KEEP))
        self.overlays.setVisible(is_attribute)
        self.grid.captions = len(proposal.labels) > 1
        self._show_tiles()
        self.grid.set_current(proposal.entries[0].picture)
        self.grid.fit()

    def toggle(self) -> None:
        if picture := self.grid.current_picture():
            if self.exceptions.pop(picture.digest, None) is None:
                self.exceptions[picture.digest] = ""
            self._show_tiles()
            self.marked.emit()

    def decide_waiting(self, decision: str) -> None:
        self.exceptions |= dict.fromkeys(self.waiting, decision)
        self._show_tiles()
        self.marked.emit()

    def with_exceptions(self, decisions: Mapping[str, str]) -> dict[str, str]:
        """An exception to keeping is flipped or, among many classes, put off. Any other is kept."""
        assert self.proposal
        moves = self.proposal.moves if self.proposal.ranking.review_set.is_attribute else {}
        made = dict(decisions)
        for entry in self.proposal.entries:
            if (digest := entry.digest) in self.exceptions:
                kept = kept_on_page(entry)
                otherwise = moves.get(digest, UNSURE) if made[digest] == kept else kept
                made[digest] = self.exceptions[digest] or otherwise
        return made

    def _show_tiles(self) -> None:
        if proposal := self.proposal:
            mixed = len(set(proposal.moves.values())) > 1 and not proposal.ranking.review_set.is_attribute
            self.grid.set_tiles([self._tile(proposal, entry, mixed) for entry in proposal.entries])

    def _tile(self, proposal: Proposal, entry: ReviewEntry, mixed: bool) -> Tile:
        tooltip = f"{entry.picture.name}\n{proposal.ranking.reason(entry)}"
        tile = Tile(entry.picture, wording.listed(sorted(entry.labels)), tooltip=tooltip)
        if (own := self.exceptions.get(entry.digest)) is not None:
            badge = f"→ {own}" if is_class(own) else own or "exception"
            return tile._replace(badge=badge, tone="warning", framed=True, dimmed=own == EXCLUDE)
        if mixed:
            move = proposal.moves[entry.digest]
            return tile._replace(badge=f"→ {move}" if is_class(move) else move)
        if proposal.action == EXCLUDE:
            return tile._replace(badge=wording.junk_word(entry), tone="muted", framed=True)
        return tile

    def _detect(self, picture: Picture) -> Detection | None:
        judged = self.proposal.ranking.judgement.held_out.get(picture.digest) if self.proposal else None
        return judged.model.detect(picture) if judged else None
