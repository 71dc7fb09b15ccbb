"""Other pictures beside the one under review: its look-alikes, or the nearest ones in two classes."""

from collections.abc import Mapping

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QSizePolicy

from attrstudio.cleaning.review_set import ReviewEntry
from attrstudio.gui.common.actions import ActionSet
from attrstudio.gui.common.grid import ThumbnailGrid, Tile
from attrstudio.gui.common.layout import column, row
from attrstudio.gui.common.session import Session
from attrstudio.gui.common.widgets import Card, ElidedLabel, label

NEAREST = 8


def _passive(grid: ThumbnailGrid) -> None:
    grid.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    grid.setSelectionMode(ThumbnailGrid.SelectionMode.NoSelection)
    grid.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)


class LookAlikes(Card):
    """A glance at the copies and look-alikes of an attribute's picture."""

    def __init__(self, session: Session, actions: ActionSet) -> None:
        self.grid = ThumbnailGrid(session, "Look-alikes", size=66)
        _passive(self.grid)
        self.grid.clicked.connect(actions["look_alikes"].trigger)
        help = (
            "Undecided pictures of the same set that look like this one, and probably need the same decision."
        )
        super().__init__("Look-alikes", self.grid, help)
        self.count = label(role="chip")
        self.header.addWidget(self.count)
        self.body.addLayout(row(actions.button("look_alikes"), actions.button("more_like_this"), spacing=6))

    def show_entries(self, copies: list[ReviewEntry], alike: list[ReviewEntry], empty: str) -> None:
        tiles = [Tile(copy.picture, badge="copy", tone=copy.label, framed=True) for copy in copies]
        tiles += [Tile(entry.picture) for entry in alike if entry not in copies]
        self.grid.empty = empty
        self.grid.set_tiles(tiles)
        self.count.setText(str(len(tiles)))
        self.count.setVisible(bool(tiles))


class _Nearest(ThumbnailGrid):
    """It shows as many whole rows as there is room for."""

    def __init__(self, session: Session) -> None:
        super().__init__(session, "Nearest in a class", size=70)
        _passive(self)
        self.setMinimumHeight(76)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        side = self.gridSize().height()
        self.setViewportMargins(0, 0, 0, self.height() % side if self.height() > side else 0)


class Evidence(Card):
    def __init__(self, session: Session, actions: ActionSet) -> None:
        self.rows = [(ElidedLabel(role="heading"), _Nearest(session)) for _ in range(2)]
        super().__init__(
            "", column(*(part for title, grid in self.rows for part in (title, (grid, 1))), spacing=2)
        )
        self.setAccessibleName("Evidence")
        self.body.addLayout(row(actions.button("look_alikes"), actions.button("more_like_this"), spacing=6))

    def show_nearest(self, nearest: Mapping[str, list[ReviewEntry]], copies: list[ReviewEntry]) -> None:
        """A row for each of one or two classes, led by any copies of the picture that lie in it."""
        for (title, grid), (name, entries) in zip(self.rows, [*nearest.items(), ("", [])], strict=False):
            tiles = [
                Tile(c.picture, badge="copy", tone="warning", framed=True) for c in copies if name in c.labels
            ]
            tiles += [Tile(entry.picture) for entry in entries if entry not in copies]
            title.set_text_and_tip(f"Most like it in {name}" * bool(name))
            grid.set_tiles(tiles)
