"""Appearances as rows of patches, with those of the model marked."""

import math
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QImage, QPainter, QPen

from attrstudio.attributes.contract import Swatch
from attrstudio.gui.common.pixels import to_image
from attrstudio.gui.plots.drawing import CENTRE, font, write
from attrstudio.gui.plots.plot import Legend, PaintedPlot, PlotPart, Table

_PATCHES, _MARGIN, _CAPTION, _LARGEST = 3, 4, 14, 56


@dataclass(frozen=True)
class Swatches:
    swatches: tuple[Swatch, ...]
    clicked: int | None = None  # the appearance of a clicked region

    def __bool__(self) -> bool:
        return bool(self.swatches)


def swatch_image(swatch: Swatch) -> QImage:
    """The most typical patches side by side. Tiny ones are enlarged here, lest an SVG viewer blur them."""
    strip = np.hstack(list(swatch.patches[:_PATCHES])).astype(np.uint8)
    zoom = max(1, 48 // len(strip))
    return to_image(strip.repeat(zoom, axis=0).repeat(zoom, axis=1))


class SwatchPlot(PaintedPlot[Swatches]):
    swatch_clicked = Signal(int)

    def legend(self) -> Legend:
        return [("chosen", 0)] + ([("clicked", 1)] if self.data and self.data.clicked is not None else [])

    def table(self) -> Table:
        return ("appearance", "chosen", "patch", "red", "green", "blue"), [
            (swatch.title, int(swatch.chosen), index, *patch.mean(axis=(0, 1)).round(1).tolist())
            for swatch in (self.data.swatches if self.data else ())
            for index, patch in enumerate(swatch.patches, 1)
        ]

    def figure_size(self) -> QSize:
        count = len(self.data.swatches) if self.data else 1
        return QSize(150 * min(max(count, 2), 4), 72 * math.ceil(count / 4))

    def _grid(self, count: int, across: int, caption: int) -> tuple[float, int]:
        """The largest side of a patch that lets all fit, and the columns that give it."""
        return max(
            (
                min(
                    _LARGEST,
                    (self.width() / columns - 2 * _MARGIN) / across,
                    self.height() / math.ceil(count / columns) - 2 * _MARGIN - caption,
                ),
                columns,
            )
            for columns in range(1, count + 1)
        )

    def draw(self, painter: QPainter, data: Swatches) -> list[PlotPart]:
        colours, count = self.colours, len(data.swatches)
        across = max(1, min(_PATCHES, max(len(swatch.patches) for swatch in data.swatches)))
        caption = _CAPTION if self._grid(count, across, _CAPTION)[0] >= 22 else 0
        side, columns = self._grid(count, across, caption)
        side = max(side, 2)
        width, height = self.width() / columns, side + 2 * _MARGIN + caption
        parts = []
        for index, swatch in enumerate(data.swatches):
            cell = QRectF(index % columns * width, index // columns * height, width, height)
            length = side * (min(across, len(swatch.patches)) or across)
            strip = QRectF(cell.center().x() - length / 2, cell.top() + _MARGIN, length, side)
            if len(swatch.patches):
                painter.drawImage(strip, swatch_image(swatch))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.setPen(QPen(colours.border, 1))
            painter.drawRect(strip)
            if swatch.chosen or index == data.clicked:
                painter.setPen(QPen(colours.highlight if index == data.clicked else colours.accent, 2))
                painter.drawRoundedRect(strip.adjusted(-2.2, -2.2, 2.2, 2.2), 3, 3)
            if caption:
                line = QRectF(cell.left() + 2, strip.bottom() + 3, width - 4, caption)
                write(
                    painter,
                    line,
                    swatch.title,
                    colours.text if swatch.chosen else colours.muted,
                    font(10),
                    CENTRE,
                )
            parts.append(PlotPart(cell, index, swatch.title, "Chosen by the model." if swatch.chosen else ""))
        return parts

    def choose(self, part: PlotPart, point: QPointF | None) -> None:
        self.swatch_clicked.emit(part.item)
