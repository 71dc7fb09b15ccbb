"""Undo and redo over immutable states."""

from collections.abc import Callable
from typing import NamedTuple

from attrstudio.project.state import Project

STEPS_KEPT = 200
Change = Callable[[Project], Project]


class UndoStep(NamedTuple):
    label: str
    project: Project


class History:
    def __init__(self, project: Project) -> None:
        self.project = project
        self.past: list[UndoStep] = []
        self.future: list[UndoStep] = []

    def edit(self, label: str, change: Change) -> None:
        changed = change(self.project)
        if changed != self.project:
            self.past = [*self.past, UndoStep(label, self.project)][-STEPS_KEPT:]
            self.project, self.future = changed, []

    def amend(self, change: Change, *, everywhere: bool = False) -> None:
        """Change the state without a step of its own. What is changed `everywhere` outlives undo."""
        self.project = change(self.project)
        if everywhere:
            self.past = [UndoStep(label, change(project)) for label, project in self.past]
            self.future = [UndoStep(label, change(project)) for label, project in self.future]

    def undo(self) -> None:
        self._travel(self.past, self.future)

    def redo(self) -> None:
        self._travel(self.future, self.past)

    def _travel(self, source: list[UndoStep], target: list[UndoStep]) -> None:
        if source:
            label, project = source.pop()
            target.append(UndoStep(label, self.project))
            self.project = project
