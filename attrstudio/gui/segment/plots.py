"""The live plots of a CRF's training."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QPainter, QPen
from PySide6.QtWidgets import QWidget

from attrstudio.base.arrays import Array
from attrstudio.crf.training import Step
from attrstudio.gui.common.layout import GAP, row
from attrstudio.gui.common.session import Session
from attrstudio.gui.plots.bars import Bar, BarPlot, Bars
from attrstudio.gui.plots.drawing import RIGHT, faded, font, write
from attrstudio.gui.plots.lines import LinePlot, Lines, Series
from attrstudio.gui.plots.panel import Panel
from attrstudio.gui.plots.plot import PaintedPlot, PlotPart, Table

_SHOWN = 30  # features; 21 classes have nearly 260
_ROW, _TALLEST_ROW = 26, 44
Moment = tuple[str, float, float, Array]  # a feature, its empirical and expected value, and each step's gap


class MomentPlot(PaintedPlot[tuple[Moment, ...]]):
    """A track for each feature, where a dot for the expected value closes in on a tick for the empirical."""

    def table(self) -> Table:
        return ("feature", "empirical", "expected"), [moment[:3] for moment in self.data or ()]

    def figure_size(self) -> QSize:
        return QSize(440, self.heightForWidth(440))

    def hasHeightForWidth(self) -> bool:
        return True

    def heightForWidth(self, width: int) -> int:
        return _ROW * len(self.data or ())

    def draw(self, painter: QPainter, data: tuple[Moment, ...]) -> list[PlotPart]:
        colours, parts, height = self.colours, [], min(_TALLEST_ROW, self.height() // len(data))
        for index, (title, empirical, expected, gaps) in enumerate(data):
            area = QRectF(4, index * height, self.width() - 8, _ROW)
            words = area.adjusted(0, 0, 0, -11)
            used = write(painter, words, f"{empirical:.2f} · {expected:.2f}", colours.muted, font(10), RIGHT)
            write(painter, words.adjusted(0, 0, -used - 6, 0), title, colours.text, font(11))
            goal = QPointF(area.center().x(), area.bottom() - 6)
            offsets = gaps / (abs(gaps).max() or 1) * (area.width() / 2 - 4)
            *trail, dot = (goal + QPointF(offset, 0) for offset in offsets.tolist())
            painter.setPen(QPen(colours.border, 1))
            painter.drawLine(QPointF(area.left(), goal.y()), QPointF(area.right(), goal.y()))
            painter.setPen(QPen(faded(colours.series(0), 0.4), 3))
            painter.drawLine(goal, dot)
            painter.setPen(QPen(colours.text, 1.5))
            painter.drawLine(goal - QPointF(0, 5), goal + QPointF(0, 5))
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(faded(colours.series(0), 0.3))
            for earlier in trail:
                painter.drawEllipse(earlier, 2.5, 2.5)
            painter.setBrush(colours.series(0))
            painter.drawEllipse(dot, 3.5, 3.5)
            parts.append(PlotPart(area, index, title, f"Empirical {empirical:.4g}, expected {expected:.4g}"))
        return parts


class TrainingPlots(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        waiting = "Appears once the weights are being learnt."
        self.objective = Panel(
            session,
            "Objective",
            "The regularised log conditional likelihood, per labelled superpixel.",
            LinePlot(),
            waiting,
        )
        self.gradient = Panel(
            session, "Gradient norm", "It falls toward zero as training ends.", LinePlot(), waiting
        )
        self.weights = Panel(
            session, "Weights", "How much each feature counts (θ), the largest first.", BarPlot(), waiting
        )
        self.moments = Panel(
            session,
            "Empirical and expected",
            "The tick is a feature's total under your labels, and the dot what the model expects (faint "
            "at earlier steps). Their gap is the gradient; regularisation keeps it a little open.",
            MomentPlot(),
            waiting,
        )
        self.panels: tuple[Panel, ...] = (self.objective, self.gradient, self.weights, self.moments)
        self.setLayout(
            row((self.objective, 4), (self.gradient, 4), (self.weights, 5), (self.moments, 6), spacing=GAP)
        )
        self.setFixedHeight(156)
        self._shown: Sequence[Step] | None = None

    def show_steps(self, steps: Sequence[Step], titles: Sequence[str]) -> None:
        if steps is self._shown:
            return
        self._shown = steps
        if not steps:
            for panel in self.panels:
                panel.show_data(None)
            return
        for panel, name, values in (
            (self.objective, "objective", [step.objective for step in steps]),
            (self.gradient, "gradient norm", [step.gradient_norm for step in steps]),
        ):
            series = Series(name, np.arange(len(steps)), np.array(values))
            span, last = (0, max(len(steps) - 1, 4)), (len(steps) - 1, values[-1])
            panel.show_data(Lines(("step", name), (series,), False, span, point=last), f"{values[-1]:.3g}")
        step, weights = steps[-1], steps[-1].weights.vector()
        largest = np.argsort(-abs(weights), kind="stable")[:_SHOWN]
        bars = tuple(Bar(titles[index], float(weights[index])) for index in largest)
        self.weights.show_data(Bars(("feature", "weight"), bars, signed=True))
        gaps = np.array([each.expected - each.empirical for each in steps]).T
        # Ordered by their first gap, so that the rows keep their places.
        widest = np.argsort(-abs(gaps[:, 0]), kind="stable")[:_SHOWN]
        self.moments.show_data(
            tuple((titles[i], float(step.empirical[i]), float(step.expected[i]), gaps[i]) for i in widest)
        )
