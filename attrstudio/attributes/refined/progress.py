"""Tell the observer how the refined learner is getting on."""

import threading
from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import replace
from typing import TypeVar

from attrstudio.attributes.contract import Activation, Candidate, Curve, Model, Snapshot
from attrstudio.attributes.refined.objective import OnStep, Standing
from attrstudio.base.executor import core_count
from attrstudio.base.jobs import POLL_SECONDS, Cancelled, Observer, Progress

T = TypeVar("T")
R = TypeVar("R")
_GAIN_HELP = "The mean log likelihood of the folder labels, above that of guessing."
_COVER_HELP = "The share of a negative picture that is taken for the attribute, on average. Lower is better."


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

    def on_all_cores(self, fit: Callable[[T, OnStep], R], items: Iterable[T]) -> Generator[R, None, None]:
        """A few independent fits at once. Only this thread calls the observer, and cancelling stops all."""
        left = threading.Event()

        def on_step(_: object) -> None:
            if left.is_set():
                raise Cancelled

        pool = ThreadPoolExecutor(core_count(), "attrstudio")
        try:
            for future in [pool.submit(fit, item, on_step) for item in items]:
                self.allow_cancel()
                while wait([future], POLL_SECONDS).not_done:
                    self.allow_cancel()
                yield future.result()
        finally:
            left.set()
            pool.shutdown(cancel_futures=True)

    def restart_curves(self, standings: Iterable[Standing] = ()) -> None:
        self._standings = list(standings)

    def plot(self, standing: Standing) -> None:
        """Add a point to each curve."""
        self._standings.append(standing)
        self.allow_cancel()

    def show(self, model: Model, activations: Sequence[Activation] = ()) -> None:
        curves = (
            Curve("label likelihood", _GAIN_HELP, tuple(each.gain for each in self._standings)),
            Curve(
                "covered share of negatives", _COVER_HELP, tuple(each.false_cover for each in self._standings)
            ),
        )
        snapshot = Snapshot(self._progress.stage, model, tuple(activations), self.candidates, curves)
        self._observer(replace(self._progress, snapshot=snapshot))
