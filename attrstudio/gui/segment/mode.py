"""What the tab's two modes share: one segments into classes, and one corrects an attribute's masks."""

from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import TypeVar

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from attrstudio.base.jobs import Observer, Progress
from attrstudio.crf.canvas import Canvas
from attrstudio.crf.training import Step
from attrstudio.gui.common.dialogs import TextDialog
from attrstudio.gui.common.jobs import JobSlot
from attrstudio.gui.common.session import Session
from attrstudio.gui.common.widgets import plural
from attrstudio.images.find import Skipped

T = TypeVar("T")


class SegmentMode(QObject):
    """Each mode offers the workspace the same members:

    `classes` to paint with; `tiles` of its pictures; a picture's `annotation`; `set_strokes`, as one step of
    undo; `status`, which says what to do next; `training`, the steps to plot with their features' titles;
    and `train` and `export`, with `can_train` and `can_export`.
    """

    changed = Signal()  # in a way that the project does not show
    stepped = Signal()  # `training` has more to plot

    def __init__(self, session: Session, widget: QWidget) -> None:
        super().__init__(widget)
        self.session, self.widget = session, widget
        self.trainer = JobSlot(session.jobs, self)
        self.trainer.progressed.connect(self._progressed)
        self.trainer.ended.connect(self._ended)
        self._live: tuple[Sequence[Step], Sequence[str]] = (), ()
        self._canvas: tuple[object, Callable[[], Canvas]] | None = None

    def _prepared(self, key: object, prepare: Callable[[], Canvas]) -> Callable[[], Canvas]:
        """The canvas is prepared once for as long as the key stays the same."""
        if self._canvas is None or self._canvas[0] != key:
            self._canvas = key, cache(prepare)
        return self._canvas[1]

    def _start_training(
        self, title: str, features: Sequence[str], work: Callable[[Observer], T], done: Callable[[T], object]
    ) -> None:
        self.trainer.start(title, work, done)
        self._live = (), features
        self.changed.emit()

    def _progressed(self, progress: Progress) -> None:
        if progress.snapshot:
            self._live = progress.snapshot, self._live[1]
            self.stepped.emit()

    def _ended(self, outcome: str) -> None:
        if outcome != "finished":
            self._live = (), ()
        self.changed.emit()

    def _tell_skipped(self, skipped: Sequence[Skipped]) -> None:
        if skipped:
            listed = "\n".join(f"{item.path}: {item.reason}" for item in skipped)
            show = "Show all", lambda: TextDialog(self.widget, "Files that were not used", listed).open()
            first = f"{Path(skipped[0].path).name}: {skipped[0].reason}"
            text = f"{plural(len(skipped), 'file')} could not be used. {first}."
            self.session.notify(text, "warning", show if len(skipped) > 1 else None)
