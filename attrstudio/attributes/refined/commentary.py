"""Tell the observer how the refined learner is getting on."""

from collections.abc import Sequence
from dataclasses import replace

from attrstudio.attributes.contract import Activation, Candidate, Curve, Model, Snapshot
from attrstudio.base.jobs import Observer, Progress


class Commentary:
    def __init__(self, observer: Observer) -> None:
        self._observer = observer
        self._progress = Progress("", 0.0)
        self._gains: list[float] = []
        self._wrong_shares: list[float] = []
        self.candidates: tuple[Candidate, ...] = ()

    def begin(self, stage: str, fraction: float, done: int = 0, total: int = 0) -> None:
        self._progress = Progress(stage, max(fraction, self._progress.fraction), done, total)
        self.beat()

    def beat(self, _step: object = None) -> None:
        """Give the observer a chance to cancel."""
        self._observer(self._progress)

    def restart_curves(self) -> None:
        self._gains, self._wrong_shares = [], []

    def plot(self, gain: float, wrong_share: float) -> None:
        self._gains.append(gain)
        self._wrong_shares.append(wrong_share)
        self.beat()

    def show(self, model: Model, activations: Sequence[Activation] = ()) -> None:
        curves = (
            Curve(
                "label likelihood",
                "The mean log likelihood of the folder labels, above that of guessing.",
                tuple(self._gains),
            ),
            Curve(
                "share of wrong labels",
                "The share of the positives that score like negatives, while they are being fitted.",
                tuple(self._wrong_shares),
            ),
        )
        snapshot = Snapshot(self._progress.stage, model, tuple(activations), self.candidates, curves)
        self._observer(replace(self._progress, snapshot=snapshot))
