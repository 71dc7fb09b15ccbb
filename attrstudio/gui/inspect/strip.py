"""A strip of pictures with their overlays and scores."""

from collections.abc import Sequence

from attrstudio.attributes.contract import Detection, Model
from attrstudio.gui.common.choosers import combo_box
from attrstudio.gui.common.grid import LazyTiles, ThumbnailGrid
from attrstudio.gui.common.layout import column, row
from attrstudio.gui.common.session import Session
from attrstudio.gui.common.verdicts import scored_tile
from attrstudio.gui.common.widgets import Card
from attrstudio.images.picture import Picture

HEIGHT = 116
SETS = ("Test", "Positive", "Negative", "Unsorted")


def sets_of(session: Session) -> tuple[tuple[str, ...], ...]:
    """The digests of each of `SETS`."""
    study = session.study
    tests = (*study.test, *study.truth.positive, *study.truth.negative)
    return tests, study.positive, study.negative, study.unsorted


class ScoredGrid(ThumbnailGrid):
    def __init__(self, session: Session, name: str, empty: str = "") -> None:
        super().__init__(session, name, strip=True, empty=empty)
        self._verdicts: dict[str, tuple[float, bool]] = {}

    def show_pictures(self, pictures: Sequence[Picture]) -> None:
        """Only those in sight are scored."""
        self.set_tiles(LazyTiles(pictures, lambda each: scored_tile(each, self._verdicts.get(each.digest))))

    def show_model(self, model: Model | None) -> None:
        verdicts = self._verdicts

        def detect(picture: Picture) -> Detection | None:
            found = model.detect(picture) if model else None
            if found:
                verdicts[picture.digest] = found.score, found.present
            else:
                verdicts.pop(picture.digest, None)
            return found

        self.set_detector(detect)


class PictureStrip(Card):
    """Chooses the session's picture. The order stays put, so that a change of model is easy to follow."""

    def __init__(self, session: Session) -> None:
        self.grid = ScoredGrid(
            session, "Pictures", "This set is empty. Drop pictures on the window to try them."
        )
        self.sets = combo_box("Set of pictures", SETS)
        super().__init__("", row(column(self.sets, None), (self.grid, 1)), spacing=0, margin=(8, 6, 8, 0))
        self.setFixedHeight(HEIGHT)
        self._session = session
        self._digests: tuple[str, ...] = ()
        self._known: object = None
        self.sets.activated.connect(self._choose_set)
        self.grid.picked.connect(session.set_picture)

    def refresh(self) -> None:
        """Turn to the set that holds the session's picture, or else choose a picture."""
        sets, picture = sets_of(self._session), self._session.picture
        holders = [index for index, digests in enumerate(sets) if picture and picture.digest in digests]
        holders = holders or [index for index, digests in enumerate(sets) if digests]
        if holders and self.sets.currentIndex() not in holders:
            self.sets.setCurrentIndex(holders[0])
        self._fill()
        if picture is None and self.grid.pictures:
            self._session.set_picture(self.grid.pictures[0])
        self.grid.set_current(self._session.picture)

    def step(self, by: int) -> None:
        if pictures := self.grid.pictures:
            self._session.set_picture(pictures[(self.grid.currentIndex().row() + by) % len(pictures)])

    def _fill(self) -> None:
        digests, known = sets_of(self._session)[self.sets.currentIndex()], self._session.document.pictures
        if digests != self._digests or known is not self._known:
            self._digests, self._known = digests, known
            self.grid.show_pictures(self._session.pictures(dict.fromkeys(digests)))

    def _choose_set(self) -> None:
        self._fill()
        if self.grid.pictures and self._session.picture not in self.grid.pictures:
            self._session.set_picture(self.grid.pictures[0])
