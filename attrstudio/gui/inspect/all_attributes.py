"""All of a project's attributes on one picture."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import cv2
import numpy as np
from PySide6.QtWidgets import QWidget

from attrstudio.attributes.contract import Detection, Model
from attrstudio.base.arrays import Array
from attrstudio.gui.common import theme
from attrstudio.gui.common.grid import ThumbnailGrid, Tile
from attrstudio.gui.common.jobs import Lookup
from attrstudio.gui.common.layout import GAP, column, holder
from attrstudio.gui.common.preferences import splitter
from attrstudio.gui.common.session import Session
from attrstudio.gui.common.viewer import Viewer
from attrstudio.gui.common.widgets import Card
from attrstudio.gui.plots.bars import Bar, BarPlot, Bars
from attrstudio.gui.plots.drawing import plot_colours
from attrstudio.gui.plots.panel import Panel
from attrstudio.images.picture import Picture
from attrstudio.project.state import Run, Study

_HATCH = 9  # pixels


class NamedDetection(NamedTuple):
    name: str
    detection: Detection


def paint_masks(layers: Sequence[tuple[Detection, tuple[int, int, int]]], rgb: Array) -> Array:
    """Each mask in its colour over a muted picture. Where several overlap, their colours take turns."""
    height, width = rgb.shape[:2]
    masks = [found.mask(rgb) for found, _ in layers]
    overlapping = sum(masks, np.zeros((height, width), np.uint8))
    turn = np.add.outer(np.arange(height), np.arange(width)) // _HATCH % np.maximum(overlapping, 1)
    grey = cv2.cvtColor(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
    painted = cv2.addWeighted(rgb, 0.45, grey, 0.45, 0)
    earlier = np.zeros((height, width), np.uint8)
    for mask, (_, colour) in zip(masks, layers, strict=True):
        mine = mask & (turn == earlier)
        painted[mine] = 0.4 * grey[mine] + 0.6 * np.array(colour)
        earlier += mask
    for mask, (_, colour) in zip(masks, layers, strict=True):
        outline = cv2.findContours(mask.astype(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]
        cv2.drawContours(painted, outline, -1, colour, max(1, max(height, width) // 300), cv2.LINE_AA)
    return painted


class AllAttributesView(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._lookup = session, Lookup(session.jobs, self)
        self.detections: list[NamedDetection] = []
        self._picture: Picture | None = None
        self.viewer = Viewer(session, "All attributes", "Choose a picture below, or drop one here.")
        self.card = Card("Picture", self.viewer)
        self.scores = Panel(
            session, "Scores", "Each learnt attribute's score, in the colour of its mask.", BarPlot()
        )
        self.grid = ThumbnailGrid(session, "Each attribute's overlay", size=125, captions=True, crop=False)
        side = holder(column((self.scores, 2), (Card("One by one", self.grid), 3), spacing=GAP))
        # The key stays as it is, since users' layouts are saved under it.
        self.setLayout(column(splitter("together", (self.card, 58), (side, 42))))
        theme.watch(self._draw)
        session.style_changed.connect(self._draw)

    def refresh(self) -> None:
        session = self._session
        picture, document, current, shown = session.picture, session.document, session.study.id, session.model
        runs = [(study, study.run) for study in session.project.studies if study.run]

        def model_of(study: Study, run: Run) -> Model:
            return shown if shown and study.id == current else document.attribute(run).model

        def find() -> list[NamedDetection]:
            return [
                NamedDetection(study.name, model_of(study, run).detect(picture))
                for study, run in runs
                if picture
            ]

        def failed(message: str) -> None:
            self.scores.plot.placeholder = message
            self._found(picture, [])

        self.scores.plot.placeholder = ""
        self.card.title.setText(picture.name if picture else "Picture")
        self._lookup.request(find, partial(self._found, picture), failed)

    def _found(self, picture: Picture | None, detections: list[NamedDetection]) -> None:
        self._picture, self.detections = picture, detections
        self._draw()

    def _draw(self) -> None:
        picture, colours, style = self._picture, plot_colours(theme.current()), self._session.style
        layers, bars, tiles = [], [], []
        for index, (name, found) in enumerate(self.detections):
            colour, verdict = colours.series(index), "yes" if found.present else "no"
            if found.present:
                layers.append((found, (colour.red(), colour.green(), colour.blue())))
            bars.append(Bar(f"{name}: {verdict}", found.score, found.present, colour=index))
            if picture:
                tone = "positive" if found.present else "muted"
                tiles.append(Tile(picture, name, verdict, tone, render=partial(found.overlay, style=style)))
        self.viewer.show_picture(picture, paint=partial(paint_masks, layers) if layers else None)
        self.scores.show_data(Bars(("attribute", "score"), tuple(bars), full=1.0, keyed=True))
        self.grid.set_tiles(tiles)
