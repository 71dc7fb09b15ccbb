"""The panels that show a moment of learning, for either method."""

import numpy as np
from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QWidget

from attrstudio.attributes.contract import Curve, Explanation, Model, Snapshot
from attrstudio.gui.common.layout import GAP, column, row
from attrstudio.gui.common.session import Session
from attrstudio.gui.plots.bars import Bar, BarPlot, Bars
from attrstudio.gui.plots.distributions import DistributionPlot, Distributions
from attrstudio.gui.plots.lines import LinePlot, Lines, Series
from attrstudio.gui.plots.panel import Panel
from attrstudio.gui.plots.swatches import Swatches, SwatchPlot

_WARM_UP_MS = 300
_MAX_CANDIDATES = 24
_BEFORE_ACTIVATIONS = "Cues switch on here, the most useful first."


def cue_names(model: Model) -> dict[str, str]:
    """Each cue's title by its key, with its group where the title alone would be ambiguous."""
    titles = [cue.title for cue in model.cues]
    return {
        cue.key: cue.title if titles.count(cue.title) == 1 else f"{cue.title}, {cue.group.lower()}"
        for cue in model.cues
    }


def active_keys(model: Model, snapshot: Snapshot) -> tuple[str, ...]:
    """The model's active cues, those that gained most in the snapshot first."""
    gains = {step.key: step.gain for step in snapshot.activations}
    return tuple(sorted((cue.key for cue in model.cues if cue.active), key=lambda key: -gains.get(key, 0)))


class ModelPanels(QWidget):
    """A model's distributions and appearances, for a subclass to lay out."""

    bar_clicked = Signal(str, int)  # a cue's key, and the bin
    swatch_clicked = Signal(int)

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.distributions = Panel(
            session,
            "Distributions",
            "How each cue is spread over the attribute's regions, against the negatives'. "
            "The model uses those in full colour.",
            DistributionPlot(),
            "Press Learn to see what sets the positives apart from the negatives.",
        )
        self.swatches = Panel(
            session,
            "Appearances",
            "Typical patches of each kind of region. The model's own are framed.",
            SwatchPlot(),
            "Typical patches appear here.",
        )
        self.panels: tuple[Panel, ...] = self.distributions, self.swatches
        self.distributions.plot.bar_clicked.connect(self.bar_clicked)
        self.swatches.plot.swatch_clicked.connect(self.swatch_clicked)

    def make_clickable(self) -> None:
        """For whoever answers `bar_clicked` and `swatch_clicked`."""
        self.distributions.plot.make_clickable()
        self.swatches.plot.make_clickable()

    def show_model(
        self, model: Model | None, explanation: Explanation | None = None, leading: tuple[str, ...] = ()
    ) -> None:
        """With an explanation, its region's measurements and appearance are marked."""
        terms, swatch = (explanation.terms, explanation.swatch) if explanation else ((), None)
        cues = model.cues if model else ()
        active = f"{sum(cue.active for cue in cues)} of {len(cues)} active" if cues else ""
        self.distributions.show_data(Distributions(cues, terms, leading), active)
        self.swatches.show_data(Swatches(model.swatches if model else (), swatch))


class LivePanels(ModelPanels):
    """Six panels in two rows, for a space of about 900 × 380 or more."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.activations = Panel(
            session,
            "Activations",
            "The cues in the order in which they switched on, and what each gained.",
            BarPlot(),
            _BEFORE_ACTIVATIONS,
        )
        self.candidates = Panel(
            session,
            "Candidates",
            "Rival models, by how well each explains the two folders. Higher is better.",
            BarPlot(),
            "Rival models compete here.",
        )
        self.curves = (
            Panel(session, "Objective", "", LinePlot(), "The fit rises here, step by step."),
            Panel(session, "Background", "", LinePlot(), "What the model leaves unexplained."),
        )
        self.panels += self.activations, self.candidates, *self.curves
        upper = row((self.distributions, 75), (self.activations, 25), spacing=GAP)
        lower = row(
            (self.candidates, 29), *((curve, 22) for curve in self.curves), (self.swatches, 27), spacing=GAP
        )
        self.setLayout(column((upper, 8), (lower, 5), spacing=GAP))
        QTimer.singleShot(_WARM_UP_MS, self, self._warm_up)

    def _warm_up(self) -> None:
        """pyqtgraph's first plot is slow. Drawn unseen now, it does not stall the first frame of learning."""
        plot = LinePlot()
        plot.setParent(self)
        plot.show_data(_lines(Curve("", "", (0.0, 1.0)), 0))
        plot.grab()
        plot.deleteLater()

    def show_snapshot(self, snapshot: Snapshot | None) -> None:
        self.activations.plot.placeholder = "No cue is active." if snapshot else _BEFORE_ACTIVATIONS
        if snapshot is None:
            for panel in self.panels:
                panel.show_data(None)
            return
        self.show_model(snapshot.model, leading=active_keys(snapshot.model, snapshot))
        last = len(snapshot.activations) - 1
        gains = tuple(
            Bar(step.title, step.gain, index == last) for index, step in enumerate(snapshot.activations)
        )
        self.activations.show_data(Bars(("cue", "gain"), gains, "+.3f", numbered=True), "gain" * bool(gains))
        rivals = tuple(Bar(rival.title, rival.objective, rival.leading) for rival in snapshot.candidates)
        self.candidates.show_data(Bars(("candidate", "objective"), rivals[:_MAX_CANDIDATES], ".3f"))
        for colour, (panel, curve) in enumerate(zip(self.curves, snapshot.curves, strict=True)):
            panel.set_heading(curve.title[:1].upper() + curve.title[1:], curve.help)
            panel.show_data(_lines(curve, 2 * colour) if curve.values else None)


def _lines(curve: Curve, colour: int) -> Lines:
    steps, last = len(curve.values), curve.values[-1]
    return Lines(
        ("step", curve.title),
        (Series(curve.title, np.arange(1, steps + 1), np.array(curve.values, float), colour, filled=True),),
        labelled=False,
        x_range=(1, max(steps, 5)),
        point=(steps, last),
        caption=f"{last:.3g}".replace("-", "−"),
    )
