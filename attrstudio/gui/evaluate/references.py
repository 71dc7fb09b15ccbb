"""The rows that put a run's figures in proportion: its mean over seeds, and the baselines."""

from PySide6.QtCore import QObject, Signal

from attrstudio.evaluation.baselines import Baseline, baselines
from attrstudio.evaluation.evaluate import Evaluation
from attrstudio.evaluation.seeds import SeedRuns, over_seeds
from attrstudio.gui.common.jobs import JobSlot
from attrstudio.gui.common.session import Session
from attrstudio.gui.evaluate.evaluator import Evaluator
from attrstudio.project.labelled import LabelledDigests
from attrstudio.project.state import Run


class References(QObject):
    """They are slow to make, so they outlive a visit to another attribute or another test set."""

    changed = Signal()

    def __init__(self, session: Session, evaluator: Evaluator) -> None:
        super().__init__(evaluator)
        self._session, self._evaluator = session, evaluator
        self.repeating, self.fitting = JobSlot(session.jobs, self), JobSlot(session.jobs, self)
        self.repeating.ended.connect(self.changed)
        self.fitting.ended.connect(self.changed)
        # By a run's file, with the test set that they were measured on.
        self._seeds: dict[str, tuple[LabelledDigests | None, SeedRuns]] = {}
        self._baselines: dict[str, tuple[LabelledDigests | None, list[Baseline]]] = {}

    def seeds_of(self, run: Run) -> SeedRuns | None:
        truth, found = self._seeds.get(run.file, (None, None))
        return SeedRuns(run.title, found.evaluations) if found and truth == self._evaluator.truth else None

    def baselines(self) -> list[Baseline]:
        """Those that were fitted on the shown run's training pictures, for it or for another run."""
        shown = self._session.run
        if shown is None or shown.inputs is None:
            return []
        for run in (shown, *self._session.study.runs):
            truth, found = self._baselines.get(run.file, (None, []))
            if found and truth == self._evaluator.truth and run.inputs and run.inputs.same_as(shown.inputs):
                return found
        return []

    def repeat(self, run: Run, count: int) -> None:
        evaluator = self._evaluator
        truth, test, training = evaluator.truth, evaluator.test_set(), evaluator.resolved(run.inputs)
        self.repeating.start(
            f"Repeating {run.title}",
            lambda observer: over_seeds(run.title, run.settings, training, test, count, observer),
            lambda found: self._seeds.update({run.file: (truth, found)}),
        )
        self.changed.emit()

    def add_baselines(self, run: Run, evaluation: Evaluation) -> None:
        truth, training = self._evaluator.truth, self._evaluator.resolved(run.inputs)
        self.fitting.start(
            "Baselines",
            lambda observer: baselines(evaluation, training, observer),
            lambda found: self._baselines.update({run.file: (truth, found)}),
        )
        self.changed.emit()
