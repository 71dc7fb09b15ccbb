"""Curves on axes, drawn by pyqtgraph."""

from dataclasses import dataclass, replace

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRectF, QSize, Qt, Signal
from PySide6.QtGui import QPainter

from attrstudio.base.arrays import Array
from attrstudio.gui.common import theme
from attrstudio.gui.common.layout import column
from attrstudio.gui.common.widgets import throttled
from attrstudio.gui.plots.drawing import PlotColours, faded, font
from attrstudio.gui.plots.plot import Legend, Plot, Table

_CELLS = 200
LAG_MS = 20


@dataclass(frozen=True)
class Series:
    label: str
    x: Array
    y: Array
    colour: int = 0  # an index of `PlotColours.series`
    filled: bool = False


@dataclass(frozen=True)
class Lines:
    axes: tuple[str, str]  # the names of x and y
    series: tuple[Series, ...]
    labelled: bool = True  # False leaves y's name to the panel's title, except in an exported figure
    x_range: tuple[float, float] | None = None
    y_range: tuple[float, float] | None = None
    point: tuple[float, float] | None = None  # marked with a dot
    caption: str = ""  # beside the dot or the handle; an exported figure has neither it nor the dot
    diagonal: bool = False  # the line of chance
    handle: float | None = None  # a threshold: the x of an upright line that can be dragged
    percent: bool = False  # y is a share, and its ticks read as percentages


class _ValueAxis(pg.AxisItem):
    percent = False

    def tickStrings(self, values: list[float], scale: float, spacing: float) -> list[str]:
        if self.percent:
            return [f"{100 * value:zg}%" for value in values]
        return list(super().tickStrings(values, scale, spacing))


class LinePlot(Plot[Lines]):
    handle_moved = Signal(float)

    def __init__(self) -> None:
        super().__init__()
        self._values = _ValueAxis("left")
        self.view = pg.PlotWidget(enableMenu=False, axisItems={"left": self._values})
        self.view.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.view.setMouseEnabled(False, False)
        self.view.hideButtons()
        self.view.disableAutoRange()
        self.view.plotItem.layout.setContentsMargins(0, 6, 8, 0)
        self.view.hide()
        for side in ("bottom", "left"):
            self.view.getAxis(side).enableAutoSIPrefix(False)
        self._diagonal = pg.PlotCurveItem([0, 1], [0, 1], antialias=True)
        self._diagonal.setZValue(-99)
        self.view.addItem(self._diagonal)
        self._curves: list[pg.PlotCurveItem] = []
        self._dot = pg.ScatterPlotItem(size=8, pxMode=True, useCache=False, antialias=True)
        self._caption = pg.TextItem()
        self._caption.setFont(font(11, bold=True))
        self.handle = pg.InfiniteLine(movable=True)
        self.handle.addMarker("<|>", 0.5, 11)
        self.handle.setCursor(Qt.CursorShape.SplitHCursor)
        self.handle.sigDragged.connect(self._dragged)
        for item in (self._caption, self._dot, self.handle):
            item.setZValue(1)
            self.view.addItem(item)
        self.setLayout(column(self.view))
        self._style: tuple[PlotColours, float] | None = None
        # Its neighbours are drawn first, and clicks are heard in between: together they would stall.
        self.lags = False
        self._redraw_soon = throttled(self, LAG_MS, self._redraw)
        theme.watch(self._redraw)

    def _dragged(self) -> None:
        self.handle_moved.emit(self.handle.value())

    def _redraw(self) -> None:
        self._show(self.data, self.devicePixelRatioF())

    def _restyle(self, colours: PlotColours, scale: float) -> None:
        self._style = colours, scale
        self.view.setBackground(colours.background)
        self._caption.setColor(colours.text)
        self._caption.fill = pg.mkBrush(faded(colours.background, 0.75))
        self._diagonal.setPen(pg.mkPen(colours.border, width=scale))
        self._dot.setPen(pg.mkPen(colours.background, width=scale))
        self.handle.setPen(pg.mkPen(colours.text, width=2 * scale))
        self.handle.setHoverPen(pg.mkPen(colours.accent, width=3 * scale))
        for side in ("bottom", "left"):
            axis = self.view.getAxis(side)
            axis.setPen(pg.mkPen(colours.faint, width=scale))
            axis.setTextPen(colours.muted)
            axis.setStyle(tickFont=font(10), tickLength=3, maxTickLevel=0, hideOverlappingLabels=False)
            axis.setTickDensity(1.6)
            axis.label.setFont(font(11))

    def show_data(self, data: Lines | None) -> None:
        if data and self.for_print:
            self.handle.clearMarkers()
            data = _for_print(data)
        self.data = data if data and any(len(series.x) for series in data.series) else None
        if self.lags and self.data:
            self._redraw_soon()
        else:
            self._redraw()

    def _show(self, data: Lines | None, scale: float) -> None:
        """pyqtgraph's pens are measured in the device's own pixels, `scale` of which make one of ours."""
        drawn = [series for series in data.series if len(series.x)] if data else []
        self.view.setVisible(bool(drawn))
        if data is None or not drawn:
            return
        colours = self.colours
        if self._style != (colours, scale):
            self._restyle(colours, scale)
        x_range = data.x_range or _extent(np.concatenate([series.x for series in drawn]))
        y_range = data.y_range or _extent(np.concatenate([series.y for series in drawn]), 0.1)
        while len(self._curves) < len(drawn):
            self._curves.append(pg.PlotCurveItem(antialias=True, connect="finite"))
            self._curves[-1].setZValue(-len(self._curves))
            self.view.addItem(self._curves[-1])
        while len(self._curves) > len(drawn):
            self.view.removeItem(self._curves.pop())
        for curve, series in zip(self._curves, drawn, strict=True):
            colour = colours.series(series.colour)
            area = {"fillLevel": y_range[0] if series.filled else None, "brush": faded(colour, 0.16)}
            curve.setData(*_thinned(series, x_range, y_range), pen=pg.mkPen(colour, width=2 * scale), **area)
        self._dot.setData(pos=[data.point] if data.point else [], brush=colours.series(drawn[0].colour))
        place = data.point or (None if data.handle is None else (data.handle, y_range[1]))
        self._caption.setText(data.caption)
        self._caption.setVisible(bool(place and data.caption))  # even an empty one paints its fill
        if place:  # the caption lies towards the middle
            right, low = place[0] > np.mean(x_range), place[1] < np.mean(y_range)
            self._caption.setAnchor((1.04 if right else -0.04, 1.15 if low else -0.15))
            self._caption.setPos(*place)
        self._diagonal.setVisible(data.diagonal)
        self.handle.setVisible(data.handle is not None)
        self.handle.setBounds(x_range)
        if data.handle is not None:
            self.handle.setValue(data.handle)
        for side, name in (("bottom", data.axes[0]), ("left", data.axes[1] if data.labelled else "")):
            if self.view.getAxis(side).labelText != name:
                self.view.getAxis(side).setLabel(name or None)
        if self._values.percent != data.percent:
            self._values.percent, self._values.picture = data.percent, None
        self.view.setRange(xRange=x_range, yRange=y_range, padding=0.03)

    def legend(self) -> Legend:
        named = self.data.series if self.data and len(self.data.series) > 1 else ()
        return [(series.label, series.colour) for series in named]

    def table(self) -> Table:
        if not self.data:
            return (), ()
        return ("series", *self.data.axes), [
            (series.label, x, y)
            for series in self.data.series
            for x, y in zip(series.x.tolist(), series.y.tolist(), strict=True)
        ]

    def figure_size(self) -> QSize:
        return QSize(440, 380 if self.data and self.data.x_range == self.data.y_range == (0, 1) else 280)

    def paint_figure(self, painter: QPainter) -> None:
        self._show(self.data, painter.device().devicePixelRatioF())
        for _ in range(2):  # axes find their size only as they are painted
            self.grab()
            self.view.plotItem.layout.activate()
        self.view.render(painter, QRectF(self.rect()), self.view.viewport().rect())


def _for_print(data: Lines) -> Lines:
    """With the axes' names, and without the readouts that follow the user's hand."""
    is_one_point = all(len(series.x) <= 1 for series in data.series)  # then nothing else would show
    caption = "" if data.handle is None else f"threshold {data.handle:.2f}"
    return replace(data, labelled=True, point=data.point if is_one_point else None, caption=caption)


def _thinned(series: Series, *ranges: tuple[float, float]) -> tuple[Array, Array]:
    """Qt is slow to draw long, thick lines, so a long one keeps a point wherever it enters another cell."""
    if len(series.x) <= 2 * _CELLS:
        return series.x, series.y
    cells = np.floor(np.c_[series.x, series.y] * _CELLS / np.ptp(ranges, axis=1))
    keep = np.r_[True, np.diff(cells[:-1], axis=0).any(axis=1), True]
    return series.x[keep], series.y[keep]


def _extent(values: Array, margin: float = 0) -> tuple[float, float]:
    finite = values[np.isfinite(values)]
    low, high = (float(finite.min()), float(finite.max())) if len(finite) else (0, 0)
    pad = margin * (high - low) if high > low else 0.1 * abs(high) or 0.1
    return max(low - pad, 0) if low >= 0 else low - pad, high + pad
