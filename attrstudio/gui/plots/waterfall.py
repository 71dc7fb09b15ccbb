"""A sum as bars, each of which begins where the one above it ends."""

from itertools import accumulate, pairwise

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QPainter

from attrstudio.gui.plots.bars import BarPlot, Bars
from attrstudio.gui.plots.drawing import RIGHT, faded, fill, font, text_width, write
from attrstudio.gui.plots.plot import PlotPart

_MIN_ROW, _MAX_ROW, _NUMBER_WIDTH = 13, 26, 44


def spans(data: Bars) -> list[tuple[float, float]]:
    """Where each bar begins and ends. The last is the total, which begins at zero."""
    ends = list(accumulate((bar.value for bar in data.bars[:-1]), initial=0.0))
    return [*pairwise(ends), (0.0, data.bars[-1].value)]


class WaterfallPlot(BarPlot):
    def heightForWidth(self, width: int) -> int:
        return _MIN_ROW * len(self.data.bars) if self.data else 0

    def draw(self, painter: QPainter, data: Bars) -> list[PlotPart]:
        colours, reaches = self.colours, spans(data)
        height = min(_MAX_ROW, self.height() // len(reaches))
        left = min(max(text_width(bar.label, font(11)) for bar in data.bars) + 12, 0.45 * self.width())
        low, high = min(map(min, reaches)), max(map(max, reaches))
        scale = (self.width() - left - _NUMBER_WIDTH - 6) / (high - low or 1)
        zero = left - low * scale
        fill(painter, QRectF(zero - 0.5, 0, 1, height * len(reaches)), colours.faint)
        parts = []
        for index, (bar, (start, end)) in enumerate(zip(data.bars, reaches, strict=True)):
            row, total = QRectF(0, index * height, self.width(), height), index == len(reaches) - 1
            if total:
                fill(painter, row, faded(colours.text, 0.07), 3)
            else:
                fill(
                    painter, QRectF(zero + end * scale - 0.5, row.top() + 2, 1, 2 * height - 4), colours.muted
                )
            corners = (
                QPointF(zero + start * scale, row.top() + 2),
                QPointF(zero + end * scale, row.bottom() - 2),
            )
            colour = colours.highlight if bar.value < 0 else colours.accent
            fill(painter, QRectF(*corners).normalized(), faded(colour, 1 if total else 0.65))
            number, face = data.number(bar), font(11, total)
            words = colours.muted if bar.colour < 0 else colours.text
            write(painter, QRectF(4, row.top(), left - 10, height), bar.label, words, face)
            write(painter, row.adjusted(0, 0, -4, 0), number, colours.text, face, RIGHT)
            parts.append(PlotPart(row, index, f"{bar.label}: {number}", bar.help))
        return parts
