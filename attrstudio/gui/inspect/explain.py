"""One picture, and why the model scores a clicked region of it as it does."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import Signal

from attrstudio.attributes.contract import Detection, Explanation, Model
from attrstudio.base.arrays import Array
from attrstudio.gui.common.jobs import Lookup
from attrstudio.gui.common.layout import GAP, column, holder, row
from attrstudio.gui.common.overlay_bar import OverlayBar
from attrstudio.gui.common.preferences import splitter
from attrstudio.gui.common.session import Session
from attrstudio.gui.common.verdicts import show_verdict
from attrstudio.gui.common.viewer import Viewer, value_at
from attrstudio.gui.common.widgets import Card, label, tip
from attrstudio.gui.plots.bars import Bar, Bars
from attrstudio.gui.plots.live import ModelPanels, cue_names
from attrstudio.gui.plots.panel import Panel
from attrstudio.gui.plots.waterfall import WaterfallPlot
from attrstudio.images.picture import Picture

_HINT = "Click the picture to see what each cue adds to a region's score."
_MOST_CUES = 6  # with bars of their own
_NEGLIGIBLE = 0.005  # log odds that would read as 0.00
_TOTAL_HELP = "Log odds against the background. Above 0 is the attribute."
_CLICKED, _PARTNER = "white", "magenta"  # no colour map has them


class ExplainedRegion(NamedTuple):
    region: int
    explanation: Explanation
    inside: bool
    outlines: list[tuple[Array, str]]


def _explain(
    model: Model, picture: Picture, choose: Callable[[Detection], int], known: Detection | None
) -> ExplainedRegion:
    found = known or model.detect(picture)
    region = choose(found)
    explanation = model.explain(picture, region)
    marks = (explanation.partner, _PARTNER), (region, _CLICKED)
    outlines = [(found.labels == index, colour) for index, colour in marks if index is not None]
    return ExplainedRegion(region, explanation, bool(found.foreground[region]), outlines)


def _contributions(model: Model, explanation: Explanation) -> Bars:
    """In the order in which they are added: the baseline, the cues, the later steps, and their total."""
    names = cue_names(model)
    terms = sorted((t for t in explanation.terms if t.contribution), key=lambda t: -abs(t.contribution))
    cues = [Bar(names[term.key], term.contribution, help=f"Measured: {term.value:.3g}") for term in terms]
    if len(rest := cues[_MOST_CUES:]) > 1:
        listed = ", ".join(f"{bar.label} {bar.value:+z.2f}" for bar in rest)
        cues[_MOST_CUES:] = [Bar(f"{len(rest)} other cues", sum(bar.value for bar in rest), help=listed)]
    baseline = Bar("baseline", explanation.baseline, help="Where every region starts.", colour=-1)
    steps = [Bar(step.title, step.contribution, help=step.help, colour=-1) for step in explanation.steps]
    before, after = ([bar for bar in bars if abs(bar.value) >= _NEGLIGIBLE] for bars in ([baseline], steps))
    total = Bar("total", explanation.total, True, _TOTAL_HELP)
    return Bars(("part", "log odds"), (*before, *cues, *after, total), "+.2f")


class ExplainView(ModelPanels):
    explained = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session, self._lookup = session, Lookup(session.jobs, self)
        self._choice: tuple[Picture, Callable[[Detection], int]] | None = None
        self._rank = -1
        self._leading: tuple[str, ...] = ()
        self.result: ExplainedRegion | None = None
        self.viewer = Viewer(session, "Inspected picture", "Choose a picture below, or drop one here.")
        self.verdict, self.remark = label("", "heading"), label("", "caption", wrap=True)
        self.remark.setFixedHeight(2 * self.fontMetrics().lineSpacing() - 2)
        self.card = Card(
            "Picture", column((self.viewer, 1), self.remark, OverlayBar(session, self.viewer), spacing=4)
        )
        self.card.header.addWidget(self.verdict)
        self.contributions = Panel(
            session,
            "Contributions",
            "The clicked region's log odds, by cue and by step. Each bar begins where the last ends.",
            WaterfallPlot(),
            _HINT,
        )
        self.panels += (self.contributions,)
        self.distributions.plot.switchable = True
        lower = row((self.contributions, 56), (self.swatches, 44), spacing=GAP)
        plots = holder(column((self.distributions, 49), (lower, 51), spacing=GAP))
        self.setLayout(column(splitter("inspect", (self.card, 43), (plots, 57))))
        self.viewer.clicked.connect(self.explain_at)
        self.contributions.plot.make_clickable()
        self.contributions.plot.row_clicked.connect(self._reveal_cue)
        self.viewer.shown.connect(self._show_verdict)

    def refresh(self, leading: tuple[str, ...]) -> None:
        """The `leading` cues keep the first places, however they are switched."""
        model, picture = self._session.model, self._session.picture
        self._leading = leading
        self.card.title.setText(picture.name if picture else "Picture")
        self.viewer.show_picture(picture, model.detect if model else None)
        if self._choice and self._choice[0] == picture:
            self._choose(self._choice[1])
        else:
            self.forget()
        self._show_verdict()

    def forget(self) -> None:
        self._choice, self._rank = None, -1
        self._lookup.cancel()
        self._show(None)

    def explain_at(self, x: float, y: float) -> None:
        """By place, as shares of the width and height, since each model may cut its own regions."""
        self._choose(lambda found: value_at(found.labels, x, y))

    def explain_next(self) -> None:
        """For the keyboard: the regions in turn, those that weigh most in the score first."""
        self._rank = rank = self._rank + 1

        def choose(found: Detection) -> int:
            areas = np.bincount(found.labels.ravel(), minlength=len(found.likelihood))
            return int(np.lexsort((-areas, -areas * found.likelihood, ~found.foreground))[rank % len(areas)])

        self._choose(choose)

    def _choose(self, choose: Callable[[Detection], int]) -> None:
        model, picture = self._session.model, self._session.picture
        if model and picture:
            self._choice, known = (picture, choose), self.viewer.detection_by(model.detect)
            self._lookup.request(
                lambda: _explain(model, picture, choose, known), self._show, lambda _: self.forget()
            )

    def _show(self, result: ExplainedRegion | None) -> None:
        self.result, model = result, self._session.model
        explanation = result.explanation if result else None
        self.show_model(model, explanation, self._leading)
        self.viewer.set_outlines(result.outlines if result else ())
        self.contributions.plot.placeholder = explanation.note if explanation else _HINT
        scored = model and explanation and math.isfinite(explanation.total)
        self.contributions.show_data(
            _contributions(model, explanation) if model and explanation and scored else None
        )
        remark = ""
        if result and explanation:
            remark = "In the mask." if result.inside else "Not in the mask."
            remark += " Its best partner is outlined in magenta." * (explanation.partner is not None)
            remark = f"{remark} {explanation.note}" if scored and explanation.note else remark
        self.remark.setText(remark)
        self.remark.setToolTip(tip(remark))
        self.explained.emit()

    def _reveal_cue(self, index: int) -> None:
        if (model := self._session.model) and (bars := self.contributions.plot.data):
            keys = {name: key for key, name in cue_names(model).items()}
            if key := keys.get(bars.bars[index].label):
                self.reveal_cue(key)

    def _show_verdict(self) -> None:
        show_verdict(self.verdict, self.viewer.detection)
