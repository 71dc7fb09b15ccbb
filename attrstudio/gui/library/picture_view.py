"""The hits as thumbnails, a page at a time."""

from PySide6.QtCore import QItemSelection, QItemSelectionModel
from PySide6.QtWidgets import QAbstractItemView, QWidget

from attrstudio.attributes.contract import Detection
from attrstudio.base.names import as_text
from attrstudio.gui.common.grid import ThumbnailGrid, Tile
from attrstudio.gui.common.layout import column, holder, row
from attrstudio.gui.common.session import Session
from attrstudio.gui.common.widgets import icon_button, label
from attrstudio.gui.library.hits import Hits
from attrstudio.gui.library.overlays import locate
from attrstudio.images.picture import Picture

PAGE = 200
_Flag = QItemSelectionModel.SelectionFlag


class PictureView(QWidget):
    def __init__(self, session: Session, hits: Hits) -> None:
        super().__init__()
        self._hits = hits
        self._start = 0
        self._numbers: list[int] = []
        self._following = False
        self._overlaid = True
        self.grid = ThumbnailGrid(session, "Hits", size=124)
        self.grid.setSelectionMode(QAbstractItemView.SelectionMode.ExtendedSelection)
        self.previous = icon_button("previous", "Previous page", lambda: self.turn(-1))
        self.next = icon_button("next", "Next page", lambda: self.turn(1))
        self.place = label(role="caption")
        self._pager = holder(row(None, self.previous, self.place, self.next, None))
        self.setLayout(column((self.grid, 1), self._pager, spacing=2))
        hits.changed.connect(lambda asked: self._show_page(0 if asked else self._start, to_top=asked))
        hits.selection_changed.connect(self._show_selection)
        self.grid.selectionModel().selectionChanged.connect(self._select)

    def can_turn(self, step: int) -> bool:
        return 0 <= self._start + step * PAGE < len(self._hits.order)

    def turn(self, step: int) -> None:
        if self.can_turn(step):
            self._show_page(self._start + step * PAGE, to_top=True)

    def set_overlaid(self, overlaid: bool) -> None:
        self._overlaid = overlaid
        self._show_page(self._start, to_top=False)

    def _show_page(self, start: int, to_top: bool) -> None:
        findings, order = self._hits.findings, self._hits.order
        if findings is None:
            return
        self._start = start = start if start < len(order) else 0
        self._numbers = order[start : start + PAGE].tolist()
        contents, scores, ranked = findings.contents, findings.results.scores, bool(findings.question.query)
        tiles = [
            Tile(contents.picture(n), badge=f"{scores[n]:.2f}" * ranked, tooltip=as_text(contents.path(n)))
            for n in self._numbers
        ]
        numbers = {tile.picture: n for tile, n in zip(tiles, self._numbers, strict=True)}
        self._following = True
        self.grid.set_tiles(tiles)
        self._following = False

        def detect(picture: Picture) -> Detection | None:
            return locate(findings, numbers[picture]) if picture in numbers else None

        self.grid.set_detector(detect if ranked and self._overlaid else None)
        self.grid.set_empty("No picture passes the filter.")
        self.place.setText(f"{start + 1:,} to {start + len(tiles):,} of {len(order):,}")
        self.previous.setEnabled(self.can_turn(-1))
        self.next.setEnabled(self.can_turn(1))
        self._pager.setVisible(len(order) > PAGE)
        self._show_selection()
        if to_top:
            self.grid.scrollToTop()

    def _show_selection(self) -> None:
        if self._following:
            return
        hits, model, selection = self._hits, self.grid.model(), QItemSelection()
        self._following = True
        self.grid.setAutoScroll(False)
        for place, number in enumerate(self._numbers):
            if hits.selected[number]:
                selection.select(model.index(place, 0), model.index(place, 0))
            if number == hits.current:
                self.grid.selectionModel().setCurrentIndex(model.index(place, 0), _Flag.NoUpdate)
        self.grid.selectionModel().select(selection, _Flag.ClearAndSelect)
        self.grid.setAutoScroll(True)
        self._following = False

    def _select(self) -> None:
        if not self._following:
            numbers = [self._numbers[index.row()] for index in self.grid.selectedIndexes()]
            place = self.grid.currentIndex().row()
            self._following = True
            self._hits.select(numbers, self._numbers[place] if place >= 0 else None)
            self._following = False
