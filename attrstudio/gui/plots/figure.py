"""A plot with its heading as an SVG, PDF or PNG file, or its data as CSV."""

from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path

from PySide6.QtCore import QBuffer, QMarginsF, QPointF, QRectF, QSize, QSizeF, Qt
from PySide6.QtGui import QGuiApplication, QImage, QPageSize, QPaintDevice, QPainter, QPdfWriter
from PySide6.QtSvg import QSvgGenerator

from attrstudio.base.atomic import atomic_file
from attrstudio.base.errors import AttrstudioError
from attrstudio.base.tables import write_table
from attrstudio.gui.plots.drawing import PlotColours, fill, font, text_width, write
from attrstudio.gui.plots.plot import Legend, Plot
from attrstudio.gui.plots.svg import portable

FORMATS = {".svg": "SVG figure", ".pdf": "PDF figure", ".png": "PNG image", ".csv": "Data as CSV"}
_MARGIN, _LINE, _PNG_SCALE = 14, 20, 3
_WIDEST = 6000


def legend_width(legend: Legend) -> float:
    return sum(text_width(words, font(11)) + 22 for words, _ in legend)


def draw_legend(painter: QPainter, area: QRectF, legend: Legend, colours: PlotColours) -> None:
    area = QRectF(area)
    for words, colour in legend:
        fill(painter, QRectF(area.left(), area.center().y() - 4, 8, 8), colours.series(colour), 2)
        area.setLeft(
            area.left() + write(painter, area.adjusted(12, 0, 0, 0), words, colours.muted, font(11)) + 22
        )


class Figure:
    """What a plot shows now, drawn afresh on white and large enough for all of its data and labels."""

    def __init__(self, plot: Plot, title: str) -> None:
        self._title, self._kind, self._data, self._entries = title, type(plot), plot.data, list(plot.legend())

    @cached_property
    def _print_plot(self) -> Plot:
        plot = self._kind()
        plot.for_print = True
        plot.show_data(self._data)
        headings = text_width(self._title, font(13, True)), *(legend_width([each]) for each in self._entries)
        plot.resize(plot.figure_size().expandedTo(QSize(int(max(headings)) + 2, 0)))
        while plot.width() < _WIDEST and plot.is_cramped():
            plot.resize(round(1.08 * plot.width()), plot.height())
        return plot

    @cached_property
    def _legend(self) -> list[Legend]:
        """Its lines."""
        if legend_width(self._entries) > self._print_plot.width():
            return [[entry] for entry in self._entries]
        return [self._entries] if self._entries else []

    @property
    def _top(self) -> int:
        return _MARGIN + _LINE * (1 + len(self._legend)) + 6

    @property
    def size(self) -> QSize:
        return self._print_plot.size() + QSize(2 * _MARGIN, self._top + _MARGIN)

    def writer(self, path: Path) -> Callable[[], None]:
        """Draw now, on the window's thread; what is returned writes the file, on any. The suffix decides."""
        suffix = path.suffix.lower()
        if suffix not in FORMATS:
            raise AttrstudioError(f"Cannot export {path.name}: its name must end in {', '.join(FORMATS)}.")
        if suffix == ".csv":
            return partial(write_table, path, *self._print_plot.table())
        return partial(_write, path, self._encoded(suffix))

    def _paint(self, device: QPaintDevice) -> None:
        colours = self._print_plot.colours
        with QPainter(device) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.fillRect(QRectF(QPointF(), QSizeF(self.size)), colours.background)
            line = QRectF(_MARGIN, _MARGIN, self.size.width() - 2 * _MARGIN, _LINE)
            write(painter, line, self._title, colours.text, font(13, bold=True))
            for entries in self._legend:
                line.translate(0, _LINE)
                draw_legend(painter, line, entries, colours)
            painter.setBrush(Qt.BrushStyle.NoBrush)  # pyqtgraph would fill its curves with the legend's
            painter.translate(_MARGIN, self._top)
            self._print_plot.paint_figure(painter)

    def image(self) -> QImage:
        image = QImage(self.size * _PNG_SCALE, QImage.Format.Format_RGB32)
        image.setDevicePixelRatio(_PNG_SCALE)
        self._paint(image)
        return image

    def _encoded(self, suffix: str) -> bytes:
        buffer = QBuffer()
        buffer.open(QBuffer.OpenModeFlag.WriteOnly)
        encode = {".svg": self._svg, ".pdf": self._pdf, ".png": self._png}[suffix]
        encode(buffer)
        content = bytes(buffer.data().data())
        return portable(content) if suffix == ".svg" else content

    def _png(self, buffer: QBuffer) -> None:
        self.image().save(buffer, "PNG")  # type: ignore[call-overload]

    def _svg(self, buffer: QBuffer) -> None:
        svg = QSvgGenerator()
        svg.setOutputDevice(buffer)
        svg.setResolution(_screen_resolution())
        svg.setSize(self.size)
        svg.setViewBox(QRectF(QPointF(), QSizeF(self.size)))
        svg.setTitle(self._title)
        svg.setDescription("Made with attrstudio")
        self._paint(svg)

    def _pdf(self, buffer: QBuffer) -> None:
        pdf = QPdfWriter(buffer)
        pdf.setTitle(self._title)
        pdf.setResolution(_screen_resolution())
        points = QSizeF(self.size) * (72 / pdf.resolution())
        pdf.setPageSize(QPageSize(points, QPageSize.Unit.Point, "", QPageSize.SizeMatchPolicy.ExactMatch))
        pdf.setPageMargins(QMarginsF())
        self._paint(pdf)


def _screen_resolution() -> int:
    """pyqtgraph records its axes at the screen's resolution, and they land astray at any other."""
    return round(QGuiApplication.primaryScreen().logicalDotsPerInch())


def _write(path: Path, content: bytes) -> None:
    with atomic_file(path) as file:
        file.write(content)
