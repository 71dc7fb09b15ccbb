"""What the workspace is working on: a project's classes, or an attribute's masks."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from attrstudio.base.jobs import Observer, Progress
from attrstudio.crf.canvas import Canvas
from attrstudio.crf.classes import LabelClass
from attrstudio.crf.strokes import Stroke
from attrstudio.crf.training import Step
from attrstudio.gui.common.grid import Tile
from attrstudio.gui.common.jobs import Job
from attrstudio.gui.common.session import Session
from attrstudio.gui.common.widgets import plural
from attrstudio.gui.segment.dialogs import show_list
from attrstudio.gui.segment.sheet import Sheet
from attrstudio.images.find import Skipped
from attrstudio.images.picture import Picture


class Subject(QObject):
    changed = Signal()  # in a way that the project does not show
    stepped = Signal()  # `training` has more to plot

    def __init__(self, session: Session, widget: QWidget) -> None:
        super().__init__(widget)
        self.session, self.widget = session, widget
        self.job: Job | None = None
        self._live: tuple[Sequence[Step], Sequence[str]] = (), ()
        self._canvas: tuple[object, Callable[[], Canvas]] | None = None

    def classes(self) -> tuple[LabelClass, ...]:
        raise NotImplementedError

    def tiles(self) -> list[Tile]:
        raise NotImplementedError

    def sheet(self, picture: Picture) -> Sheet | None:
        raise NotImplementedError

    def set_strokes(self, picture: Picture, strokes: tuple[Stroke, ...], label: str) -> None:
        """One step of undo."""
        raise NotImplementedError

    def status(self) -> str:
        """How things stand, or what to do next."""
        raise NotImplementedError

    def training(self) -> tuple[Sequence[Step], Sequence[str]]:
        """The steps to plot, and their features' titles."""
        return self._live

    def _prepared(self, key: object, prepare: Callable[[], Canvas]) -> Callable[[], Canvas]:
        """The canvas is prepared once for as long as the key stays the same."""
        if self._canvas is None or self._canvas[0] != key:
            self._canvas = key, cache(prepare)
        return self._canvas[1]

    def _start_training(
        self,
        title: str,
        titles: Sequence[str],
        work: Callable[[Observer], Any],
        done: Callable[[Any], object],
    ) -> None:
        def progressed(progress: Progress) -> None:
            if progress.snapshot:
                self._live = progress.snapshot, titles
                self.stepped.emit()

        def ended(outcome: str) -> None:
            if self.job is job:
                self.job = None
                self._live = self._live if outcome == "finished" else ((), ())
                self.changed.emit()

        if self.job:
            self.job.cancel()
        job = self.job = self.session.jobs.start(title, work, done)
        job.progressed.connect(progressed)
        job.ended.connect(ended)
        self._live = (), ()
        self.changed.emit()

    def _tell_skipped(self, skipped: Sequence[Skipped]) -> None:
        if skipped:
            listed = "\n".join(f"{item.path}: {item.reason}" for item in skipped)
            show = partial(show_list, self.widget, "Files that were not used", listed)
            first = skipped[0]
            text = (
                f"{plural(len(skipped), 'file')} could not be used. {Path(first.path).name}: {first.reason}."
            )
            self.session.notify(text, "warning", ("Show all", show) if len(skipped) > 1 else None)
