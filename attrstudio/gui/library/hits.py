"""The hits that are shown and those that are selected, which are the same in every view."""

import time
from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QObject, Signal

from attrstudio.base.arrays import Array
from attrstudio.gui.common.jobs import JobSlot, Lookup
from attrstudio.gui.common.session import Session
from attrstudio.gui.library.attributes import Attributes
from attrstudio.gui.library.findings import Filter, Findings, Question, Sorting, arrange, find
from attrstudio.library.library import Library

_LEAST_PAUSE = 2.0  # seconds between the searches that follow a growing index
_PAUSE_FACTOR = 8  # so that those searches leave most of the time to indexing


class Hits(QObject):
    """Pictures are known by their numbers in `findings.contents`."""

    changed = Signal(bool)  # `findings` or `order`; True if the user asked for that, so views go to the top
    selection_changed = Signal()
    busy_changed = Signal()

    def __init__(self, session: Session, owner: QObject) -> None:
        super().__init__(owner)
        self.question, self.filter, self.sorting = Question(), Filter(), Sorting()
        self.findings: Findings | None = None
        self.order: Array = np.zeros(0, np.int64)  # the pictures that pass the filter, sorted
        self.selected: Array = np.zeros(0, bool)  # per picture; only those in `order` can be
        self.current: int | None = None  # the one that is shown large
        self.chosen_by_user = False  # until then the first hit is selected
        self.error = ""
        self._latest: Findings | None = None
        self._rearranged = False
        self._rested = 0.0
        self._slot = JobSlot(session.jobs, self)
        self._slot.ended.connect(self._ended)
        self._arranging = Lookup(session.jobs, self)

    @property
    def busy(self) -> bool:
        return self._slot.job is not None or self._arranging.busy

    @property
    def rested(self) -> bool:
        """Whether it is time to look at a growing index again."""
        return not self.busy and time.monotonic() > self._rested

    @property
    def selection(self) -> Array:
        """In the order shown."""
        return self.order[self.selected[self.order]]

    def place_of(self, number: int | None) -> int | None:
        """In `order`."""
        places = np.flatnonzero(self.order == (-1 if number is None else number))
        return int(places[0]) if len(places) else None

    def search(self, library: Library, attributes: Attributes, question: Question | None = None) -> None:
        """Without a question, the last one is asked again."""
        if question:
            self.question, self.sorting = question, Sorting()
        asked, began = self.question, time.monotonic()

        def done(findings: Findings) -> None:
            now = time.monotonic()
            self._latest, self._rested = findings, now + max(_LEAST_PAUSE, _PAUSE_FACTOR * (now - began))
            self._arrange()

        self.error = ""
        self._slot.start(
            "Searching",
            lambda observer: find(library, asked, attributes.models(asked.query), observer),
            done,
            on_error=lambda text: setattr(self, "error", text),
            quiet=self.findings is None or self.findings.question is asked,
        )
        self.busy_changed.emit()

    def set_filter(self, kept: Filter) -> None:
        if kept != self.filter:
            self.filter, self._rearranged = kept, True
            self._arrange()

    def set_sorting(self, sorting: Sorting) -> None:
        self.sorting, self._rearranged = sorting, True
        self._arrange()

    def select(self, numbers: Array | Sequence[int], current: int | None = None) -> None:
        self.chosen_by_user = len(numbers) > 0
        self._select(numbers, current)
        self.selection_changed.emit()

    def _select(self, numbers: Array | Sequence[int], current: int | None) -> None:
        self.selected = np.zeros(len(self.findings.contents) if self.findings else 0, bool)
        self.selected[np.asarray(numbers, np.int64)] = True
        if current is None or not self.selected[current]:
            current = int(self.selection[0]) if len(numbers) else None
        self.current = current

    def _ended(self, outcome: str) -> None:
        if outcome == "cancelled" and self._latest:
            self.question = self._latest.question
        self.busy_changed.emit()

    def _arrange(self) -> None:
        if findings := self._latest:
            kept, sorting = self.filter, self.sorting
            self._arranging.request(
                lambda: arrange(findings, kept, sorting), lambda order: self._show(findings, order)
            )

    def _show(self, findings: Findings, order: Array) -> None:
        before, current = self.findings, None
        same_question = before is not None and before.question is findings.question
        kept = order[:0]
        if before and same_question and self.chosen_by_user:
            if np.array_equal(before.contents.slots, findings.contents.slots):
                kept, current = order[self.selected[order]], self.current
            else:  # the numbers have shifted
                kept = order[np.isin(findings.contents.slots[order], before.contents.slots[self.selected])]
        self.findings, self.order, self.chosen_by_user = findings, order, len(kept) > 0
        self._select(kept if len(kept) else order[:1], current)
        asked, self._rearranged = self._rearranged or not same_question, False
        self.changed.emit(asked)
        self.selection_changed.emit()
