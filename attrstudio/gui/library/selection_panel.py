"""The selected hit with each term's place in it, or all of a larger selection, and what can be done next."""

import math
from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QSizePolicy

from attrstudio.base.arrays import Array
from attrstudio.base.names import as_text
from attrstudio.gui.common import theme
from attrstudio.gui.common.actions import ActionSet
from attrstudio.gui.common.grid import ThumbnailGrid, Tile
from attrstudio.gui.common.layout import column, holder, row, stack
from attrstudio.gui.common.session import Session
from attrstudio.gui.common.viewer import Point, Viewer
from attrstudio.gui.common.widgets import Card, ElidedLabel, plural, tip
from attrstudio.gui.library.findings import Findings
from attrstudio.gui.library.hits import Hits
from attrstudio.gui.library.overlays import locate
from attrstudio.gui.library.sending import TARGETS
from attrstudio.images.overlay import OverlayStyle

_MOST_SHOWN = 120
_LEAST_SIDE = 0.03  # of a region; less is a slip of the hand


def _painted(findings: Findings, number: int, term: str | None, style: OverlayStyle, rgb: Array) -> Array:
    found = locate(findings, number, term)
    return found.overlay(rgb, style) if found else rgb


class SelectionPanel(Card):
    region_marked = Signal(object)  # a Box in the current hit

    def __init__(self, session: Session, hits: Hits, actions: ActionSet) -> None:
        self.viewer = Viewer(session, "Selected hit", "Select a picture to see it here.")
        self.terms = ThumbnailGrid(session, "Where each term lies", strip=True, captions=True, crop=False)
        self.terms.setFixedHeight(104)
        self.several = ThumbnailGrid(session, "Selected pictures", size=76)
        self.several.setSelectionMode(ThumbnailGrid.SelectionMode.NoSelection)
        hint = ElidedLabel("or drag round a part of it", "caption")
        more = row(actions.button("more_like_this"), (hint, 1))
        self._single = holder(column((self.viewer, 1), self.terms, more, spacing=6))
        self._pages = stack(self._single, self.several)
        super().__init__("Selection", self._pages, spacing=8)
        self._session, self._hits = session, hits
        self._shown: tuple[object, ...] = ()
        self._term: str | None = None  # that the viewer shows
        self._target = ElidedLabel(role="muted")
        self.buttons = {target: actions.button(f"to_{target}") for target in TARGETS}
        for target, widget in self.buttons.items():
            # The menu's words are longer than there is room for.
            actions[f"to_{target}"].changed.connect(partial(widget.setText, target.title()))
            widget.setText(target.title())
            widget.setStyleSheet("padding-left: 4px; padding-right: 4px")
            widget.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.body.addLayout(column(self._target, row(*self.buttons.values(), spacing=5), spacing=4))
        self.setMinimumWidth(266)
        self.viewer.colour_bar = False
        self._set_brush()
        theme.watch(self._set_brush)
        self.viewer.stroke_ended.connect(self._mark)
        self.terms.picked.connect(self._pick_term)
        for signal in (hits.selection_changed, session.style_changed, session.project_changed):
            signal.connect(self.refresh)

    def refresh(self) -> None:
        hits, findings = self._hits, self._hits.findings
        selection = hits.selection
        self._target.setText(f"Add to “{self._session.study.name}”")
        state = findings, selection[:_MOST_SHOWN].tolist(), len(selection), self._session.style
        if findings is None or state == self._shown:
            return
        self._shown = state
        self._pages.setCurrentWidget(self.several if len(selection) > 1 else self._single)
        number = hits.current if len(selection) == 1 else None
        if number is None:
            self.title.setText(
                f"{plural(len(selection), 'picture')} selected" if len(selection) else "Selection"
            )
            self.title.setToolTip(tip(f"The first {_MOST_SHOWN} are shown." * (len(selection) > _MOST_SHOWN)))
            self.several.set_pictures(map(findings.contents.picture, selection[:_MOST_SHOWN].tolist()))
            self.viewer.show_picture(None)
            self.terms.hide()
        else:
            self.title.setText(findings.names.pictures[number])
            self.title.setToolTip(tip(as_text(findings.contents.path(number))))
            self._show_terms(findings, number)
            self._show_large(findings, number)

    def _term_choices(self, findings: Findings) -> list[str | None]:
        """None stands for the whole query, which says no more than a lone term."""
        query = findings.question.query
        return [None, *findings.results.terms] if query and query.parts else []

    def _show_terms(self, findings: Findings, number: int) -> None:
        choices, picture, tiles = self._term_choices(findings), findings.contents.picture(number), []
        for term in choices:
            value = (findings.columns[term] if term else findings.results.scores)[number]
            tiles.append(
                Tile(
                    picture,
                    term or "whole query",
                    "" if math.isnan(value) else f"{value:.2f}",
                    tooltip=f"Where “{term or findings.question.text}” lies. Click to see it large.",
                    render=partial(_painted, findings, number, term, self._session.style),
                )
            )
        self._term = term = self._term if self._term in choices else None
        self.terms.blockSignals(True)
        self.terms.set_tiles(tiles)
        if choices:
            self.terms.setCurrentIndex(self.terms.model().index(choices.index(term), 0))
        self.terms.blockSignals(False)
        self.terms.setVisible(bool(choices))

    def _show_large(self, findings: Findings, number: int) -> None:
        term = self._term
        self.viewer.show_picture(findings.contents.picture(number), lambda _: locate(findings, number, term))

    def _pick_term(self) -> None:
        findings, number = self._hits.findings, self._hits.current
        if findings and number is not None:
            self._term = self._term_choices(findings)[self.terms.currentIndex().row()]
            self._show_large(findings, number)

    def _set_brush(self) -> None:
        self.viewer.set_brush(0, theme.colour("accent"), box=True)

    def _mark(self, stroke: Sequence[Point]) -> None:
        (left, right), (top, bottom) = (sorted(ends) for ends in zip(stroke[0], stroke[-1], strict=True))
        if min(right - left, bottom - top) >= _LEAST_SIDE:
            self.region_marked.emit((left, top, right, bottom))
