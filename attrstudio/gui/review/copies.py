"""Groups of copies side by side, with their sizes. The best of each is proposed to stay."""

from functools import partial

from PySide6.QtCore import QModelIndex, Qt, Signal
from PySide6.QtWidgets import QFrame, QGridLayout

from attrstudio.cleaning.review_set import ReviewEntry
from attrstudio.gui.common.grid import Tile
from attrstudio.gui.common.layout import column
from attrstudio.gui.common.session import Session
from attrstudio.gui.common.widgets import Card, ElidedLabel, label, plural, restyle
from attrstudio.gui.review.page import FittingGrid
from attrstudio.gui.review.wording import listed

GROUPS, _COLUMNS = 6, 3
_HINT = "The framed ones stay, and the others are excluded. Click a picture to change that."


class _Group(QFrame):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.setProperty("role", "zone")
        policy = self.sizePolicy()
        policy.setRetainSizeWhenHidden(True)
        self.setSizePolicy(policy)
        self.title = ElidedLabel()
        self.grid = FittingGrid(session, "Copies of one picture", captions=True, crop=False)
        self.grid.fewest_columns = 2
        self.grid.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.grid.setSelectionMode(FittingGrid.SelectionMode.NoSelection)
        self.setLayout(column(self.title, (self.grid, 1), spacing=2, margin=(8, 6, 0, 0)))

    def show_versions(self, versions: list[ReviewEntry], kept: set[str]) -> None:
        labels = list(dict.fromkeys(name for version in versions for _, name in version.files))
        self.title.set_text_and_tip(("Conflict: " if len(labels) > 1 else "") + listed(labels))
        restyle(self.title, role="warning" if len(labels) > 1 else "muted")
        tiles, roomy = [], sum(len(version.files) for version in versions) < 3
        for version in versions:
            pixels = f"{version.width} × {version.height}"
            size = f"{pixels}, {max(version.bytes / 1000, 1):,.0f} kB"
            for number, (picture, name) in enumerate(version.files):
                stays = version.digest in kept and (number == 0 or len(version.labels) > 1)
                badge = name if len(labels) > 1 else "same file" if number else "stays" * stays
                tooltip = f"{picture.path}\n{size}\nFiled under {name}"
                caption, tone = size if roomy else pixels, "positive" if stays else "muted"
                tiles.append(Tile(picture, caption, badge, tone, framed=stays, tooltip=tooltip))
        self.grid.set_tiles(tiles)
        self.grid.fit()


class CopiesView(Card):
    changed = Signal()

    def __init__(self, session: Session) -> None:
        cells = QGridLayout()
        cells.setSpacing(8)
        super().__init__("Copies", cells)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.groups: list[list[ReviewEntry]] = []
        self.kept: set[str] = set()
        self.cells = [_Group(session) for _ in range(GROUPS)]
        for place, cell in enumerate(self.cells):
            cells.addWidget(cell, *divmod(place, _COLUMNS))
            cells.setRowStretch(place // _COLUMNS, 1)
            cells.setColumnStretch(place % _COLUMNS, 1)
            cell.grid.pressed.connect(partial(self._toggle, cell.grid))
        self.body.addWidget(label(_HINT, "muted", wrap=True))

    def show_groups(self, groups: list[list[ReviewEntry]], total: int) -> None:
        """Each group's best is its first."""
        more = f" of {total:,}" * (total > len(groups))
        self.title.setText(
            f"{len(groups)}{more} groups of copies" if more else f"{plural(total, 'group')} of copies"
        )
        if groups != self.groups:
            self.groups, self.kept = groups, {versions[0].digest for versions in groups}
            self._show_cells()

    def _toggle(self, grid: FittingGrid, index: QModelIndex) -> None:
        self.kept ^= {grid.tiles[index.row()].picture.digest}
        self._show_cells()
        self.changed.emit()

    def _show_cells(self) -> None:
        for place, cell in enumerate(self.cells):
            cell.setVisible(place < len(self.groups))
            if place < len(self.groups):
                cell.show_versions(self.groups[place], self.kept)
