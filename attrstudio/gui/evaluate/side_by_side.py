"""Two runs' overlays on one picture, with the pictures on which they disagree first."""

from PySide6.QtWidgets import QWidget

from attrstudio.evaluation.difference import Disagreement
from attrstudio.gui.common.grid import ThumbnailGrid, Tile
from attrstudio.gui.common.layout import GAP, column, row
from attrstudio.gui.common.session import Session
from attrstudio.gui.common.viewer import Viewer
from attrstudio.gui.common.widgets import Card, ElidedLabel, label, restyle
from attrstudio.images.picture import Picture

_GRID_WIDTH = 196


class SideBySide(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.grid = ThumbnailGrid(session, "Pictures", size=84)
        help = "Those with opposite verdicts come first, then those whose masks differ most."
        self.pictures = Card("Pictures", self.grid, help, spacing=4, margin=(8, 8, 2, 6))
        self.pictures.setFixedWidth(_GRID_WIDTH)
        self.viewers = Viewer(session, "The shown run"), Viewer(session, "The other run")
        self.viewers[0].link(self.viewers[1])
        self.verdicts = label(), label()
        self.cards = [Card("Run", viewer, margin=8) for viewer in self.viewers]
        for card, viewer, verdict in zip(self.cards, self.viewers, self.verdicts, strict=True):
            card.header.addWidget(verdict)
            viewer.colour_bar = False  # the two pictures then have one size
        self.caption = ElidedLabel(role="muted")
        cards = row(self.pictures, *((card, 1) for card in self.cards), spacing=GAP)
        self.setLayout(column((cards, 1), self.caption, spacing=4))
        self._items: dict[Picture, Disagreement] = {}
        self.grid.picked.connect(self._show_picture)

    def set_titles(self, *titles: str) -> None:
        for card, title in zip(self.cards, titles, strict=True):
            card.title.set_text_and_tip(title)

    def show_pictures(self, items: list[Disagreement]) -> None:
        self._items = {item.cases[0].picture: item for item in items}
        opposite = sum(item.verdicts_differ for item in items)
        self.pictures.title.setText(f"Disagree on {opposite:,} of {len(items):,}" if items else "Pictures")
        self.grid.set_tiles(
            [
                Tile(picture, badge="disagree" * item.verdicts_differ, tone="warning")
                for picture, item in self._items.items()
            ]
        )
        first = next(iter(self._items), None)
        self.grid.set_current(first)
        self.grid.scrollToTop()
        self._show_picture(first)

    def _show_picture(self, picture: Picture | None) -> None:
        if picture is None:
            for viewer, text in zip(self.viewers, self.verdicts, strict=True):
                viewer.show_picture(None)
                text.clear()
            self.caption.clear()
            return
        item = self._items[picture]
        for viewer, text, case, yes in zip(
            self.viewers, self.verdicts, item.cases, item.verdicts, strict=True
        ):
            viewer.show_picture(picture, case.model.detect if case.model else None)
            right = yes == case.positive
            outcome = "right" if right else "a false alarm" if yes else "a miss"
            overlap = "" if case.iou is None else f", IoU {case.iou:.2f}"
            text.setText(f"{'Yes' if yes else 'No'} ({case.score:.2f}): {outcome}{overlap}")
            restyle(text, role="success" if right else "warning")
        remark = " A baseline judges the whole picture, so it has no overlay." * (item.cases[1].model is None)
        self.caption.set_text_and_tip(f"{picture.name} is labelled {item.cases[0].label}.{remark}")
