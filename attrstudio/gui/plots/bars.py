"""A list of labelled bars: activations, candidates, scores."""

from dataclasses import dataclass

from PySide6.QtCore import QPointF, QRectF, QSize, Signal
from PySide6.QtGui import QPainter

from attrstudio.gui.plots.drawing import RIGHT, faded, fill, font, write
from attrstudio.gui.plots.plot import PaintedPlot, PlotPart, Table

_MIN_ROW, _MAX_ROW = 16, 26


@dataclass(frozen=True)
class Bar:
    label: str
    value: float
    strong: bool = False
    help: str = ""
    colour: int = 0  # an index of `PlotColours.series`


@dataclass(frozen=True)
class Bars:
    columns: tuple[str, str]  # what labels and values are, for the table
    bars: tuple[Bar, ...]
    number_format: str = ".2f"
    signed: bool = False  # bars run left and right of zero, and negative ones have another colour
    numbered: bool = False
    full: float = 0  # the least value that fills a row
    keyed: bool = False  # each row begins with a chip of its colour

    def __bool__(self) -> bool:
        return bool(self.bars)

    def number(self, bar: Bar) -> str:
        """What rounds to zero has no minus sign."""
        text = format(bar.value, self.number_format)
        return (format(0.0, self.number_format) if text.strip("-0.") == "" else text).replace("-", "−")


class BarPlot(PaintedPlot[Bars]):
    row_clicked = Signal(int)

    def table(self) -> Table:
        return (
            (self.data.columns, [(bar.label, bar.value) for bar in self.data.bars]) if self.data else ((), ())
        )

    def figure_size(self) -> QSize:
        return QSize(440, _MAX_ROW * len(self.data.bars if self.data else ()))

    def heightForWidth(self, width: int) -> int:
        return _MIN_ROW * len(self.data.bars) if self.data else 0

    def draw(self, painter: QPainter, data: Bars) -> list[PlotPart]:
        colours, values = self.colours, [bar.value for bar in data.bars]
        height = min(_MAX_ROW, self.height() // len(values))
        low, high = min(0.0, *values), max(data.full, *values)
        if low < 0 and not data.signed:  # only their order and distances mean something
            high = max(values)
            low -= 0.25 * (high - low) or 1
        scale = self.width() / (high - low or 1)
        zero = -low * scale if data.signed else 0
        parts = []
        for index, bar in enumerate(data.bars):
            row = QRectF(0, index * height + 1, self.width(), height - 2)
            colour = colours.highlight if data.signed and bar.value < 0 else colours.series(bar.colour)
            length = QRectF(QPointF(zero, row.top()), QPointF((bar.value - low) * scale, row.bottom()))
            fill(painter, row, faded(colours.text, 0.04), 3)
            fill(painter, length.normalized(), faded(colour, 0.42 if bar.strong else 0.2), 3)
            words = row.adjusted(6, 0, -6, 0)
            if data.keyed:
                fill(painter, QRectF(words.left(), row.center().y() - 5, 10, 10), colour, 2)
                words.setLeft(words.left() + 16)
            if data.numbered:
                write(painter, words, str(index + 1), colours.muted, font(10))
                words.setLeft(words.left() + (12 if len(values) < 10 else 17))
            number = data.number(bar)
            used = write(painter, words, number, colours.text, font(11, bar.strong), RIGHT)
            write(painter, words.adjusted(0, 0, -used - 8, 0), bar.label, colours.text, font(11, bar.strong))
            parts.append(PlotPart(row, index, f"{bar.label}: {number}", bar.help))
        return parts

    def choose(self, part: PlotPart, point: QPointF | None) -> None:
        self.row_clicked.emit(part.item)
