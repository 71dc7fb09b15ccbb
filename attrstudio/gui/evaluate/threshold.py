"""ROC, precision and recall, and a threshold to drag, with the mistakes that it makes."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from attrstudio.attributes.contract import Detection
from attrstudio.base.arrays import Array
from attrstudio.evaluation.baselines import Baseline
from attrstudio.evaluation.evaluate import Case, Evaluation, Result
from attrstudio.gui.common.grid import ThumbnailGrid, Tile
from attrstudio.gui.common.layout import GAP, column, row
from attrstudio.gui.common.session import Session
from attrstudio.gui.common.widgets import Card, throttled
from attrstudio.gui.plots.lines import LinePlot, Lines, Series
from attrstudio.gui.plots.panel import Panel
from attrstudio.images.picture import Picture

_BINS, _UNIT = 25, (0, 1)
_MOST_MISTAKES = 200


class ThresholdView(QWidget):
    opened = Signal(object)  # the Picture of a mistake
    threshold_changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.roc = Panel(
            session,
            "ROC",
            "Detections against false alarms at every threshold. The dot is the present one.",
            LinePlot(),
        )
        self.precision = Panel(
            session,
            "Precision and recall",
            "How many of the yeses are right, against how many positives are found.",
            LinePlot(),
        )
        self.scores = Panel(
            session,
            "Scores",
            "Drag the line, or press [ and ], to try another threshold. K keeps it.",
            LinePlot(),
        )
        self.panels = self.roc, self.precision, self.scores
        self.roc.legend_in_heading = self.precision.legend_in_heading = False
        self.grids = [
            ThumbnailGrid(session, name, strip=True, empty=f"No {name.lower()} at this threshold.")
            for name in ("False alarms", "Misses")
        ]
        help = "The worst first. Click one to inspect it, or right-click to have it learnt from."
        self.cards = [
            Card(grid.accessibleName(), grid, help, spacing=2, margin=(10, 6, 10, 0)) for grid in self.grids
        ]
        for card, grid in zip(self.cards, self.grids, strict=True):
            card.setMinimumHeight(104)
            card.setMaximumHeight(220)
            grid.opened.connect(self.opened)
            grid.clicked.connect(grid.activated)
        plots = row(*((panel, 1) for panel in self.panels), spacing=GAP)
        self.setLayout(
            column((plots, 2), (row(*((card, 1) for card in self.cards), spacing=GAP), 1), spacing=GAP)
        )
        self.threshold = 0.5
        self.focus: Evaluation | None = None
        self._series: tuple[tuple[Series, ...], tuple[Series, ...]] = (), ()
        self._draw_soon = throttled(self, 40, self._draw)
        self.scores.plot.handle_moved.connect(self.set_threshold)

    def show_results(self, results: Sequence[tuple[Result | Baseline, int]]) -> None:
        """Each result with its colour. The threshold and the mistakes are the first one's."""
        focus = results[0][0].evaluation
        rankings = [(result.title, result.evaluation.ranking, colour) for result, colour in results]
        self._series = (
            tuple(Series(title, *ranking.roc(), colour) for title, ranking, colour in rankings),
            tuple(Series(title, *ranking.precision_recall(), colour) for title, ranking, colour in rankings),
        )
        if focus is not self.focus:
            self.focus, self.threshold = focus, focus.threshold
            models = {case.picture: case.model for case in focus.cases if case.model}

            def detect(picture: Picture) -> Detection | None:
                return models[picture].detect(picture) if picture in models else None

            for grid in self.grids:
                grid.set_detector(detect)
        self._draw()

    def set_threshold(self, threshold: float) -> None:
        self.threshold = min(max(threshold, 0.0), 1.0)
        self._draw_soon()
        self.threshold_changed.emit()

    def step_threshold(self, by: int) -> None:
        """Past the next picture's score."""
        if self.focus:
            levels = np.unique(np.r_[0, self.focus.columns[0], 1])
            place = int(np.searchsorted(levels, self.threshold, side="right")) - 1 + by
            place = min(max(place, 0), len(levels) - 2)
            self.set_threshold(float(levels[place : place + 2].mean()))

    def reset_threshold(self) -> None:
        if self.focus:
            self.set_threshold(self.focus.threshold)

    def _draw(self) -> None:
        if (focus := self.focus) is None:
            return
        verdicts = focus.verdicts(self.threshold)
        roc = Lines(("false alarm rate", "detection rate"), self._series[0], diagonal=True)
        self.roc.show_data(_marked(roc, verdicts.false_alarm_rate, verdicts.recall))
        precision = Lines(("recall", "precision"), self._series[1])
        self.precision.show_data(_marked(precision, verdicts.recall, verdicts.precision))
        scores, positive = focus.columns
        sides = _histogram("positive", scores[positive], 0), _histogram("negative", scores[~positive], -1)
        self.scores.show_data(
            Lines(
                ("score", "share of pictures"),
                sides,
                x_range=_UNIT,
                y_range=(0, 1.15 * max(series.y.max() for series in sides)),
                handle=self.threshold,
                caption=f"{self.threshold:.2f}: accuracy {verdicts.balanced_accuracy:.0%}",
            )
        )
        totals = verdicts.false_alarms + verdicts.rejections, verdicts.misses + verdicts.hits
        for card, grid, cases, total in zip(
            self.cards, self.grids, focus.mistakes(self.threshold), totals, strict=True
        ):
            card.title.setText(f"{grid.accessibleName()}: {len(cases):,} of {total:,}")
            grid.set_tiles([_tile(case) for case in cases[:_MOST_MISTAKES]])


def _marked(lines: Lines, x: float, y: float) -> Lines:
    """On the unit square, with a dot at the present threshold."""
    return replace(lines, x_range=_UNIT, y_range=_UNIT, point=(x, y), caption=f"{y:.0%} at {x:.0%}")


def _histogram(name: str, scores: Array, colour: int) -> Series:
    counts, edges = np.histogram(np.clip(scores, 0, 1), _BINS, _UNIT)
    return Series(
        name, np.repeat(edges, 2), np.r_[0, np.repeat(counts / len(scores), 2), 0], colour, filled=True
    )


def _tile(case: Case) -> Tile:
    return Tile(case.picture, badge=f"{case.score:.2f}", tone="warning" if case.positive else "negative")
