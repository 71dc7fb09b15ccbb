"""The panels that show a moment of learning, for either method."""

import re
from dataclasses import replace

import numpy as np
from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QWidget

from attrstudio.attributes.attribute import Attribute
from attrstudio.attributes.contract import Curve, Explanation, Model, Snapshot
from attrstudio.gui.common.layout import GAP, column, row
from attrstudio.gui.common.session import Session
from attrstudio.gui.common.widgets import button, throttled
from attrstudio.gui.plots.bars import Bar, BarPlot, Bars
from attrstudio.gui.plots.distributions import DistributionPlot, Distributions
from attrstudio.gui.plots.lines import LAG_MS, LinePlot, Lines, Series
from attrstudio.gui.plots.panel import Panel
from attrstudio.gui.plots.swatches import Swatches, SwatchPlot

_WORD = re.compile(r"\w+")
_WARM_UP_MS = 300
_MAX_CANDIDATES = 24
_BEFORE_ACTIVATIONS = "Cues switch on here, the most useful first."
_NO_GAINS = "What each cue gains is measured for the chosen model only."
_UNEXPLAINED = "What the model leaves unexplained."
_WRONG_LABELS = "share of wrong labels"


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


def leading_cue(snapshot: Snapshot) -> Distributions:
    """Of the most useful cue that the model's sentence speaks of, in its words, or else of any."""
    model = snapshot.model
    by_key, unread = {cue.key: cue for cue in model.cues}, _spaced_words(model.sentence)
    active = [by_key[key] for key in active_keys(model, snapshot)]
    said = set()
    # The longest first, so that "fine lines" does not also count as "fine".
    for end in sorted((end for cue in model.cues for end in cue.ends), key=len, reverse=True):
        if (words := _spaced_words(end)) in unread:
            said.add(end)
            unread = unread.replace(words, " | ")
    spoken = [
        cue if cue.bin_colours is not None else replace(cue, title=end)
        for cue in active
        for end in cue.ends
        if end in said
    ]
    chosen = tuple((spoken or active)[:1])
    return Distributions(chosen, leading=tuple(cue.key for cue in chosen))


def _spaced_words(text: str) -> str:
    return " ".join(["", *_WORD.findall(text.lower()), ""])


def last_snapshot(attribute: Attribute) -> Snapshot:
    """The end of a run, whose curve of wrong labels never disagrees with the report.

    A run ends on an estimate made while fitting if the report cannot tell, and so do those of older files.
    """
    snapshot, share = attribute.history[-1], attribute.report.wrong_share
    objective, curve = snapshot.curves
    values = () if share is None else (share,)
    if curve.title != _WRONG_LABELS or curve.values[-1:] == values:
        return snapshot
    estimate = Curve(curve.title, "The estimated share of positives that lack the attribute.", values)
    return replace(snapshot, curves=(objective, estimate))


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
            "The model uses those in full colour, and the most useful comes first.",
            DistributionPlot(),
            "Press Learn to see what sets the positives apart from the negatives.",
        )
        self.swatches = Panel(
            session,
            "Appearances",
            "Patches of the training pictures that show what the model responds to.",
            SwatchPlot(),
            "Typical patches appear here.",
        )
        self.panels: tuple[Panel, ...] = self.distributions, self.swatches
        self._unfolded = False
        self.fold_button = button("", self.toggle_fold, "Show every cue that was tried, or the best few.")
        self.fold_button.setProperty("role", "quiet")
        self.fold_button.setProperty("size_class", "small")
        self.distributions.add_control(self.fold_button)
        self.fold_button.hide()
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
        self._show_distributions(Distributions(cues, terms, leading, self._unfolded))
        self.swatches.show_data(Swatches(model.swatches if model else (), swatch))

    def toggle_fold(self) -> None:
        self._unfolded = not self._unfolded
        if data := self.distributions.plot.data:
            self._show_distributions(replace(data, unfolded=self._unfolded))

    def reveal_cue(self, key: str) -> None:
        """Frame its distribution, which is unfolded if need be."""
        plot = self.distributions.plot
        if plot.data and plot.data.shows_large and all(cue.key != key for cue in plot.data.large):
            self.toggle_fold()
            self.distributions.grab()  # lays its parts out
        plot.reveal(key)

    def _show_distributions(self, data: Distributions) -> None:
        self.fold_button.setText("Show fewer" if data.unfolded else "Show all")
        self.fold_button.setVisible(data.foldable)
        active = f"{sum(cue.active for cue in data.cues)} of {len(data.cues)} active" if data else ""
        self.distributions.show_data(data, active)


class LivePanels(ModelPanels):
    """Six panels in two rows, for a space of about 900 × 380 or more."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.activations = Panel(
            session,
            "Activations",
            "What each cue gains in telling the two sets apart, the largest first. "
            "A cue that only helps to say where the attribute lies is not listed.",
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
            Panel(session, "Background", "", LinePlot(), _UNEXPLAINED),
        )
        self.panels += self.activations, self.candidates, *self.curves
        upper = row((self.distributions, 61), (self.swatches, 39), spacing=GAP)
        curves = ((curve, 23) for curve in self.curves)
        lower = row((self.activations, 25), (self.candidates, 29), *curves, spacing=GAP)
        self.setLayout(column((upper, 64), (lower, 36), spacing=GAP))

    def show_snapshot(self, snapshot: Snapshot | None) -> None:
        if snapshot is None:
            self.activations.plot.placeholder = _BEFORE_ACTIVATIONS
            self.curves[1].plot.placeholder = _UNEXPLAINED
            self.show_model(None)
            for panel in self.panels:
                panel.show_data(None)
            return
        active = active_keys(snapshot.model, snapshot)
        self.show_model(snapshot.model, leading=active)
        self.activations.plot.placeholder = _NO_GAINS if active else "No cue is active."
        self.curves[1].plot.placeholder = "Cannot tell."
        steps = sorted((step for step in snapshot.activations if step.key in active), key=lambda s: -s.gain)
        gains = tuple(Bar(step.title, step.gain, index == 0) for index, step in enumerate(steps))
        self.activations.show_data(Bars(("cue", "gain"), gains, "+.3f", signed=True), "gain" * bool(gains))
        rivals = tuple(Bar(rival.title, rival.objective, rival.leading) for rival in snapshot.candidates)
        self.candidates.show_data(Bars(("candidate", "objective"), rivals[:_MAX_CANDIDATES], ".3f"))
        for colour, (panel, curve) in enumerate(zip(self.curves, snapshot.curves, strict=True)):
            panel.set_heading(curve.title[:1].upper() + curve.title[1:], curve.help)
            panel.show_data(_lines(curve, 2 * colour) if curve.values else None)


class KeyPanels(QWidget):
    """The two plots that stand beside the pictures: a leading cue, and the objective."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        help = "How a leading cue is spread over the attribute's regions and, in grey, the negatives'."
        self.cue = Panel(session, "A leading cue", help, DistributionPlot(), "What sets the two apart.")
        self.cue.legend_in_heading = False
        help = "How well the model explains the two sets, step by step. Plots (P) has the details."
        self.fit = Panel(session, "Fit", help, LinePlot(), "It rises step by step.")
        self.setLayout(row((self.cue, 11), (self.fit, 9), spacing=GAP))
        self._snapshot: Snapshot | None = None
        self._draw_soon = throttled(self, LAG_MS, self._draw)
        QTimer.singleShot(_WARM_UP_MS, self, self._warm_up)

    def _warm_up(self) -> None:
        """pyqtgraph's first plot is slow. Drawn unseen now, it does not stall the first frame of learning."""
        if not self.fit.plot.data:
            self.fit.show_data(_lines(Curve("", "", (0.0, 1.0)), 0))
            self.fit.grab()
            self.fit.show_data(None)
        self.fit.plot.lags = True

    def show_snapshot(self, snapshot: Snapshot | None) -> None:
        """It is drawn a moment after the rest of the tab, as a lagging `LinePlot` is."""
        self._snapshot = snapshot
        self._draw_soon()

    def _draw(self) -> None:
        snapshot = self._snapshot
        self.cue.show_data(leading_cue(snapshot) if snapshot else None)
        self.fit.show_data(_lines(snapshot.curves[0], 0) if snapshot and snapshot.curves[0].values else None)


def _lines(curve: Curve, colour: int) -> Lines:
    steps, last, share = len(curve.values), curve.values[-1], "share" in curve.title
    return Lines(
        ("step", curve.title),
        (Series(curve.title, np.arange(1, steps + 1), np.array(curve.values, float), colour, filled=True),),
        labelled=False,
        x_range=(1, max(steps, 5)),
        y_range=(0, min(max(1.2 * max(curve.values), 0.1), 1)) if share else None,
        point=(steps, last),
        caption=f"{last:.0%}" if share else f"{last:z.3g}".replace("-", "−"),
        percent=share,
    )
