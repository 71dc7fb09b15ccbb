"""Each cue's distribution in the attribute's regions against that in the negatives'."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QPainter, QPen, QPolygonF

from attrstudio.attributes.contract import LearntCue, Term
from attrstudio.gui.plots.drawing import RIGHT, PlotColours, faded, fill, font, text_width, write
from attrstudio.gui.plots.plot import Legend, PaintedPlot, PlotPart, Table

_MIN_WIDTH, _MIN_HEIGHT, _MAX_HEIGHT = 108, 84, 190
_LARGE, _MIN_LARGE_HEIGHT, _MAX_LARGE_HEIGHT, _GUTTER = 6, 62, 320, 14
_GROUP_LINE, _TITLE_LINE, _ENDS_LINE, _PAD = 15, 16, 16, 5


@dataclass(frozen=True)
class Distributions:
    cues: tuple[LearntCue, ...]
    terms: tuple[Term, ...] = ()  # a clicked region's measurements, to be marked
    leading: tuple[str, ...] = ()  # the keys of the cues that were learnt as active, the most useful first
    unfolded: bool = False  # all cues are drawn, and not just the `large` ones

    def __bool__(self) -> bool:
        return bool(self.cues)

    @cached_property
    def large(self) -> tuple[LearntCue, ...]:
        """The first leading cues, even if switched off since, and any that were switched on."""
        if not self.leading:  # then all are drawn, and keep their places as they are switched
            return ()
        by_key = {cue.key: cue for cue in self.cues}
        added = (cue for cue in self.cues if cue.active and cue.key not in self.leading)
        return (*(by_key[key] for key in self.leading[:_LARGE] if key in by_key), *added)

    @property
    def foldable(self) -> bool:
        return 0 < len(self.large) < len(self.cues)

    @property
    def shows_large(self) -> bool:
        return bool(self.large) and not (self.unfolded and self.foldable)


def arrange(
    cues: Sequence[LearntCue], columns: int, visible_rows: int, leading: Sequence[str]
) -> list[list[LearntCue]]:
    """Rows of cues. They keep their places while all are visible; otherwise the leading come first."""
    crowded = len(cues) > columns * visible_rows
    places = {key: place for place, key in enumerate(leading)} if crowded else {}
    ranked = sorted(cues, key=lambda cue: places.get(cue.key, len(places)))
    order = {group: index for index, group in enumerate(dict.fromkeys(cue.group for cue in ranked))}
    ranked.sort(key=lambda cue: (cue.key not in places, order[cue.group]))
    groups = [list(members) for _, members in groupby(ranked, lambda cue: cue.group)]
    if not crowded and max(map(len, groups)) <= columns:
        # A row for each group, with the last ones filling the gaps if rows run out.
        rows, rest = groups[:visible_rows], [cue for group in groups[visible_rows:] for cue in group]
        for row in rows:
            room = columns - len(row)
            row += rest[:room]
            rest = rest[room:]
        if not rest:
            return rows
    return [ranked[start : start + columns] for start in range(0, len(ranked), columns)]


class DistributionPlot(PaintedPlot[Distributions]):
    bar_clicked = Signal(str, int)  # a cue's key, and the bin
    switched = Signal(str)  # a cue's key; only where the plot is `switchable`
    switchable = False

    def legend(self) -> Legend:
        clicked = [("clicked", 1)] if self.data and self.data.terms else []
        return [("attribute", 0), ("negatives", -1), *clicked]

    def table(self) -> Table:
        columns = "cue", "group", "title", "active", "from", "to", "attribute", "negatives"
        return columns, [
            (cue.key, cue.group, cue.title, int(cue.active), *map(float, numbers))
            for cue in (self.data.cues if self.data else ())
            for numbers in zip(cue.edges, cue.edges[1:], cue.foreground, cue.background, strict=False)
        ]

    def figure_size(self) -> QSize:
        if self.data and self.data.shows_large:
            count = len(self.data.large)
            return QSize(240 * min(max(count, 2), 3), 160 * math.ceil(count / 3))
        cues = self.data.cues if self.data else ()
        rows = max(math.ceil(len(cues) / 6), min(len({cue.group for cue in cues}), 3))
        return QSize(150 * min(len(cues), 6), 124 * rows)

    def _grid(self, width: int) -> tuple[list[list[LearntCue]], int, float]:
        """The rows, the number of columns and a row's height, such that only whole rows are in view."""
        cues = self.data.cues if self.data else ()
        height = (self.parentWidget() or self).height()
        if self.data and self.for_print:  # a wider figure gives each cue more room, not each row more cues
            width = self.figure_size().width()
        if self.data and self.data.shows_large:
            return _large_grid(self.data.large, width, height)
        rows = max(1, height // _MIN_HEIGHT)
        columns = max(1, width // _MIN_WIDTH)
        if len(cues) > columns * rows:  # they scroll anyway, so give the words more room
            columns = max(1, width // (_MIN_WIDTH + 16))
        else:
            wanted = max(
                math.ceil(len(cues) / rows),
                math.ceil(math.sqrt(len(cues) * width / max(height, 1) / 1.4)),
            )
            columns = min(columns, wanted)
        grid = arrange(cues, columns, rows, self.data.leading if self.data else ())
        return grid, max(map(len, grid)), min(_MAX_HEIGHT, max(_MIN_HEIGHT, height / min(rows, len(grid))))

    def heightForWidth(self, width: int) -> int:
        if not self.data:
            return 0
        grid, _, height = self._grid(width)
        return int(len(grid) * height)

    def draw(self, painter: QPainter, data: Distributions) -> list[PlotPart]:
        grid, columns, height = self._grid(self.width())
        width, colours = self.width() / columns, self.colours
        terms = {term.key: term for term in data.terms}
        seen = QRectF(self.visibleRegion().boundingRect() if self.isVisible() else self.rect())
        heading, gutter = (2, _GUTTER) if data.shows_large else (_GROUP_LINE, 0)
        parts, width = [], width + gutter / columns
        grouped = data.shows_large and len({cue.group for cue in data.large}) > 1
        for row, cues in enumerate(grid):
            for place, cue in enumerate(cues):
                cell = QRectF(place * width, row * height + heading, width - gutter, height - heading - 2)
                if cell.intersects(seen):
                    inner = cell.adjusted(_PAD, 0, -_PAD, 0)
                    used = _draw_title(painter, inner, cue, self.switchable, colours)
                    line = QRectF(inner.left() + used + 6, inner.top(), inner.width() - used - 6, _TITLE_LINE)
                    if grouped and (self.for_print or text_width(cue.group, font(10)) + 2 < line.width()):
                        write(painter, line, cue.group.lower(), colours.muted, font(10))
                    _draw_chart(painter, inner, cue, terms.get(cue.key), colours)
                parts.append(PlotPart(cell, cue, f"{cue.group}: {cue.title}", self._help(cue)))
            if not data.shows_large:
                _draw_groups(painter, cues, row * height, width, colours)
        return parts

    def _help(self, cue: LearntCue) -> str:
        words = f"{cue.help} From {cue.ends[0]} to {cue.ends[1]}. {'Active' if cue.active else 'Not active'}."
        clicks = " Click its name to switch it, or a bar for the training regions behind that."
        return words + clicks * self.switchable

    def reveal(self, key: str) -> None:
        for index, part in enumerate(self.parts):
            if part.item.key == key:
                self.point_at(index)

    def choose(self, part: PlotPart, point: QPointF | None) -> None:
        if self.switchable and point is not None and point.y() < part.area.top() + _TITLE_LINE:
            self.switched.emit(part.item.key)
            return
        bins = len(part.item.foreground)
        if point is None:
            index = float(np.argmax(part.item.foreground))
        else:
            index = (point.x() - part.area.left() - _PAD) / (part.area.width() - 2 * _PAD) * bins
        self.bar_clicked.emit(part.item.key, int(np.clip(index, 0, bins - 1)))


def _large_grid(
    cues: Sequence[LearntCue], width: int, height: int
) -> tuple[list[list[LearntCue]], int, float]:
    """As `_grid`, with the columns that give the largest charts of a good shape."""

    def chart_height(columns: int) -> float:
        return min(width / columns / 2, height / math.ceil(len(cues) / columns) - _TITLE_LINE - _ENDS_LINE)

    columns = max(range(1, max(1, min(len(cues), width // _MIN_WIDTH)) + 1), key=chart_height)
    rows = [list(cues[start : start + columns]) for start in range(0, len(cues), columns)]
    return rows, columns, min(_MAX_LARGE_HEIGHT, max(_MIN_LARGE_HEIGHT, height / len(rows)))


def _draw_groups(
    painter: QPainter, cues: Sequence[LearntCue], top: float, width: float, colours: PlotColours
) -> None:
    """A line over each run of cues that share a group."""
    left = 0.0
    for group, members in groupby(cues, lambda cue: cue.group):
        length = width * len(list(members))
        line = QRectF(left + _PAD, top, length - 2 * _PAD, _GROUP_LINE)
        used = write(painter, line, group.upper(), colours.muted, font(9, bold=True)) + 6
        if used < line.width():
            fill(painter, QRectF(line.left() + used, top + 7, line.width() - used, 1), colours.border)
        left += length


def _draw_title(painter: QPainter, cell: QRectF, cue: LearntCue, as_box: bool, colours: PlotColours) -> float:
    """Returns the width that it took."""
    x, y = cell.left(), cell.top() + _TITLE_LINE / 2
    painter.setPen(QPen(colours.accent if cue.active else colours.muted, 1))
    painter.setBrush(colours.accent if cue.active else Qt.BrushStyle.NoBrush)
    if as_box:
        painter.drawRoundedRect(QRectF(x + 0.5, y - 4.5, 10, 10), 2, 2)
        if cue.active:
            painter.setPen(QPen(colours.background, 1.5))
            painter.drawPolyline(
                [QPointF(x + 2.7, y + 0.6), QPointF(x + 4.7, y + 2.8), QPointF(x + 8.5, y - 2)]
            )
    else:
        painter.drawEllipse(QPointF(x + 3.5, y), 3, 3)
    title = cell.adjusted(15 if as_box else 11, 0, 0, _TITLE_LINE - cell.height())
    colour = colours.text if cue.active else colours.muted
    return title.left() - x + write(painter, title, cue.title, colour, font(11, cue.active))


def _draw_chart(
    painter: QPainter, cell: QRectF, cue: LearntCue, term: Term | None, colours: PlotColours
) -> None:
    chart = cell.adjusted(0, _TITLE_LINE + 3, 0, -_ENDS_LINE)
    _draw_bars(painter, chart, cue, colours)
    if term is not None and math.isfinite(term.value):
        share = np.clip((term.value - cue.edges[0]) / (cue.edges[-1] - cue.edges[0]), 0.01, 0.99)
        x = chart.left() + float(share) * chart.width()
        fill(painter, QRectF(x - 1, chart.top(), 2, chart.height()), colours.highlight)
        painter.drawEllipse(QPointF(x, chart.top() + 1), 3.5, 3.5)

    ends, face = QRectF(cell.left(), chart.bottom() + 1, cell.width(), _ENDS_LINE - 2), font(10)
    low, high = (text_width(end, face) for end in cue.ends)
    room = cell.width() - 5
    if low + high > room:
        face = font(9)
        low, high = (text_width(end, face) for end in cue.ends)
    split = max(room - high, min(low, room / 2))
    write(painter, ends.adjusted(0, 0, split - cell.width(), 0), cue.ends[0], colours.muted, face)
    write(painter, ends.adjusted(split + 5, 0, 0, 0), cue.ends[1], colours.muted, face, RIGHT)


def _draw_bars(painter: QPainter, chart: QRectF, cue: LearntCue, colours: PlotColours) -> None:
    """The negatives are a grey silhouette, and the attribute stands in front of it as bars."""
    step, floor = chart.width() / len(cue.foreground), chart.bottom()
    scale = chart.height() / max(cue.foreground.max(), cue.background.max(), 1e-9)
    lefts = [chart.left() + index * step for index in range(len(cue.foreground))]
    outline = [chart.bottomLeft()]
    for left, height in zip(lefts, (cue.background * scale).tolist(), strict=True):
        outline += QPointF(left, floor - height), QPointF(left + step, floor - height)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(faded(colours.faint, 0.7 if cue.active else 0.4))
    painter.drawPolygon(QPolygonF([*outline, chart.bottomRight()]))

    gap, opacity = 0.16 * step, 0.92 if cue.active else 0.3
    heights = (cue.foreground * scale).tolist()
    bars = [QRectF(x + gap, floor - h, step - 2 * gap, h) for x, h in zip(lefts, heights, strict=True)]
    if cue.bin_colours is None:
        painter.setBrush(faded(colours.accent, opacity))
        painter.drawRects(bars)
        fill(painter, QRectF(chart.left(), floor, chart.width(), 1), colours.border)
        return
    for left, bar, rgb in zip(lefts, bars, cue.bin_colours.astype(int).tolist(), strict=True):
        painter.setBrush(faded(QColor(*rgb), opacity))
        painter.setPen(
            QPen(colours.muted if cue.active else colours.border, 0.5)
        )  # white and black must show too
        painter.drawRect(bar)
        fill(painter, QRectF(left, floor, step, 2.5), QColor(*rgb))
