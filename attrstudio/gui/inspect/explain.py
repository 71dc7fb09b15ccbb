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
from attrstudio.gui.plots.bars import Bar, BarPlot, Bars
from attrstudio.gui.plots.live import ModelPanels, cue_names
from attrstudio.gui.plots.panel import Panel
from attrstudio.images.picture import Picture

_HINT = "Click the picture to see what each cue adds to a region's score."
_CLICKED, _PARTNER = "white", "magenta"  # no colour map has them


class ExplainedRegion(NamedTuple):
    region: int
    explanation: Explanation
    inside: bool
    outlines: list[tuple[Array, str]]


def _explain(model: Model, picture: Picture, choose: Callable[[Detection], int]) -> ExplainedRegion:
    found = model.detect(picture)
    region = choose(found)
    explanation = model.explain(picture, region)
    marks = (explanation.partner, _PARTNER), (region, _CLICKED)
    outlines = [(found.labels == index, colour) for index, colour in marks if index is not None]
    return ExplainedRegion(region, explanation, bool(found.foreground[region]), outlines)


def _contributions(model: Model, explanation: Explanation) -> Bars:
    names, active = cue_names(model), {cue.key for cue in model.cues if cue.active}
    terms = sorted((t for t in explanation.terms if t.key in active), key=lambda t: -abs(t.contribution))
    bars = [Bar(names[term.key], term.contribution, help=f"Measured: {term.value:.3g}") for term in terms]
    bars.append(Bar("baseline", explanation.baseline, help="Where every region starts, before its cues."))
    total = Bar(
        "total", explanation.total, True, "Log odds against the background. Above 0 is the attribute."
    )
    return Bars(("cue", "log odds"), (total, *bars), "+.2f", signed=True)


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
            "The clicked region's log odds, split exactly among the active cues.",
            BarPlot(),
            _HINT,
        )
        self.panels += (self.contributions,)
        self.distributions.plot.switchable = True
        lower = row((self.contributions, 1), (self.swatches, 1), spacing=GAP)
        plots = holder(column((self.distributions, 8), (lower, 5), spacing=GAP))
        self.setLayout(column(splitter("inspect", (self.card, 43), (plots, 57))))
        self.viewer.clicked.connect(lambda x, y: self._choose(lambda found: value_at(found.labels, x, y)))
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

    def explain_region(self, region: int) -> None:
        self._choose(lambda found: region)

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
            self._choice = picture, choose
            self._lookup.request(
                lambda: _explain(model, picture, choose), self._show, lambda _: self.forget()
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
            self.distributions.plot.reveal(keys.get(bars.bars[index].label, ""))

    def _show_verdict(self) -> None:
        show_verdict(self.verdict, self.viewer.detection)
