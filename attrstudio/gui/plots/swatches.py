"""Appearances as rows of patches, with those of the model marked."""

import math
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QImage, QPainter, QPen

from attrstudio.attributes.contract import Swatch
from attrstudio.base.arrays import Array
from attrstudio.gui.common.pixels import to_image
from attrstudio.gui.plots.drawing import CENTRE, font, write
from attrstudio.gui.plots.plot import Legend, PaintedPlot, PlotPart, Table

_PATCHES, _MARGIN, _CAPTION, _LARGEST = 3, 4, 14, 144
_FEW, _TITLE = 2, 17  # so few swatches get a titled row each
_LEGIBLE = 40  # pixels; a swatch shows fewer patches before they get smaller
_ROW_HELP = {
    "strongest": "What the model responds to most in the positives.",
    "near misses": "What comes closest to it in the negatives.",
}


@dataclass(frozen=True)
class Swatches:
    swatches: tuple[Swatch, ...]
    clicked: int | None = None  # the appearance of a clicked region

    def __bool__(self) -> bool:
        return bool(self.swatches)


def _image(patches: Array) -> QImage:
    """The patches side by side. Tiny ones are enlarged here, lest an SVG viewer blur them."""
    strip = np.hstack(list(patches)).astype(np.uint8)
    zoom = max(1, 48 // len(strip))
    return to_image(strip.repeat(zoom, axis=0).repeat(zoom, axis=1))


class SwatchPlot(PaintedPlot[Swatches]):
    swatch_clicked = Signal(int)

    def legend(self) -> Legend:
        framed = bool(self.data and len(self.data.swatches) > _FEW)
        return [("chosen", 0)] * framed + (
            [("clicked", 1)] if self.data and self.data.clicked is not None else []
        )

    def table(self) -> Table:
        return ("appearance", "chosen", "patch", "red", "green", "blue"), [
            (swatch.title, int(swatch.chosen), index, *patch.mean(axis=(0, 1)).round(1).tolist())
            for swatch in (self.data.swatches if self.data else ())
            for index, patch in enumerate(swatch.patches, 1)
        ]

    def figure_size(self) -> QSize:
        count = len(self.data.swatches) if self.data else 1
        if count <= _FEW:
            return QSize(600, 118 * count)
        return QSize(150 * min(max(count, 2), 4), 72 * math.ceil(count / 4))

    def _grid(self, count: int, across: int, caption: int) -> tuple[float, int]:
        """The largest side of a patch that lets all fit, and the columns that give it."""
        # A wider figure gives each caption more room, not each row more swatches.
        width = self.figure_size().width() if self.for_print else self.width()
        return max(
            (
                min(
                    _LARGEST,
                    (width / columns - 2 * _MARGIN) / across,
                    self.height() / math.ceil(count / columns) - 2 * _MARGIN - caption,
                ),
                columns,
            )
            for columns in range(1, count + 1)
        )

    def draw(self, painter: QPainter, data: Swatches) -> list[PlotPart]:
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        return (self._draw_rows if len(data.swatches) <= _FEW else self._draw_grid)(painter, data)

    def _draw_rows(self, painter: QPainter, data: Swatches) -> list[PlotPart]:
        colours, most = self.colours, max(1, *(len(swatch.patches) for swatch in data.swatches))
        tallest = max(min(self.height() / len(data.swatches) - _TITLE, _LARGEST), 2 * _MARGIN)
        across = min(max(round(self.width() / tallest), _PATCHES), most)
        step = min(tallest, (self.width() - _MARGIN) / across)
        parts = []
        for index, swatch in enumerate(data.swatches):
            cell = QRectF(0, index * (step + _TITLE), across * step + _MARGIN, step + _TITLE)
            line = QRectF(_MARGIN, cell.top(), self.width() - _MARGIN, _TITLE)
            colour = colours.highlight if index == data.clicked else colours.text
            write(painter, line, swatch.title, colour, font(11, bold=True))
            for place in range(min(across, len(swatch.patches))):
                box = QRectF(_MARGIN + place * step, line.bottom(), step - _MARGIN, step - _MARGIN)
                painter.drawImage(box, _image(swatch.patches[place : place + 1]))
            parts.append(PlotPart(cell, index, swatch.title, _ROW_HELP.get(swatch.title, "")))
        return parts

    def _draw_grid(self, painter: QPainter, data: Swatches) -> list[PlotPart]:
        colours, count = self.colours, len(data.swatches)
        across = max(1, min(_PATCHES, max(len(swatch.patches) for swatch in data.swatches)))
        legible = min(_LEGIBLE, 4 * data.swatches[0].patches.shape[1])
        while across > 1 and self._grid(count, across, _CAPTION)[0] < legible:
            across -= 1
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
                painter.drawImage(strip, _image(swatch.patches[:across]))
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
