"""Tell the observer how the refined learner is getting on."""

from collections.abc import Sequence
from dataclasses import replace

from attrstudio.attributes.contract import Activation, Candidate, Curve, Model, Snapshot
from attrstudio.attributes.refined.objective import Objective, Solution
from attrstudio.base.jobs import Observer, Progress

_GAIN_HELP = "The mean log likelihood of the folder labels, above that of guessing."
_WRONG_HELP = "The share of the positives that score like negatives, while they are being fitted."


class ProgressReporter:
    def __init__(self, observer: Observer) -> None:
        self._observer, self._progress = observer, Progress("", 0.0)
        self.candidates: tuple[Candidate, ...] = ()
        self.restart_curves()

    def begin(self, stage: str, fraction: float, done: int = 0, total: int = 0) -> None:
        self._progress = Progress(stage, max(fraction, self._progress.fraction), done, total)
        self.allow_cancel()

    def allow_cancel(self, _step: object = None) -> None:
        self._observer(self._progress)

    def restart_curves(self) -> None:
        self._gains: tuple[float, ...] = ()
        self._wrong_shares: tuple[float, ...] = ()

    def plot(self, objective: Objective, solution: Solution) -> float:
        """Add a point to each curve, and return the solution's gain."""
        covered = objective.covered(solution)
        self._gains += (objective.gain(solution, covered),)
        self._wrong_shares += (objective.wrong_share(covered),)
        self.allow_cancel()
        return self._gains[-1]

    def show(self, model: Model, activations: Sequence[Activation] = ()) -> None:
        gains = Curve("label likelihood", _GAIN_HELP, self._gains)
        curves = gains, Curve("share of wrong labels", _WRONG_HELP, self._wrong_shares)
        snapshot = Snapshot(self._progress.stage, model, tuple(activations), self.candidates, curves)
        self._observer(replace(self._progress, snapshot=snapshot))
