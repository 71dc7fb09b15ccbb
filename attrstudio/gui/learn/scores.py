"""The model's scores for a list of pictures, found in the background and kept."""

import operator
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QObject, Signal

from attrstudio.attributes.contract import Model
from attrstudio.base.executor import LOCAL
from attrstudio.base.jobs import Observer, Progress, counted
from attrstudio.gui.common.grid import LazyTiles
from attrstudio.gui.common.jobs import JobSlot
from attrstudio.gui.common.session import Session
from attrstudio.gui.common.verdicts import scored_tile
from attrstudio.images.find import Skipped, attempt
from attrstudio.images.picture import Picture

_FEW = 12  # so few are scored without a progress bar
_MANY, _HEAD_START_SECONDS = 500, 0.2  # the window draws a new model before so many take both cores
_BATCH_SECONDS = 1.0
_STAGE = "Scoring pictures"


class Score(NamedTuple):
    value: float
    present: bool


class Scorer(QObject):
    changed = Signal()
    finished = Signal()  # every readable picture has a score

    def __init__(self, session: Session, parent: QObject) -> None:
        super().__init__(parent)
        self._session = session
        self._model: Model | None = None
        self._known: dict[str, Score] = {}
        self._former: dict[str, Score] = {}  # of earlier models, which hold the order still meanwhile
        self._asked: Sequence[Picture] = ()
        self._scoring = JobSlot(session.jobs, self)
        self._scoring.progressed.connect(lambda progress: self._take(progress.snapshot))

    @property
    def model(self) -> Model | None:
        return self._model

    @property
    def known(self) -> Mapping[str, Score]:
        """By digest."""
        return self._known

    def forget(self) -> None:
        self.ask(None, ())
        self._former = {}

    def ask(self, model: Model | None, pictures: Sequence[Picture]) -> None:
        if (
            model is self._model
            and len(pictures) == len(self._asked)
            and all(map(operator.is_, pictures, self._asked))
        ):
            return
        self._scoring.cancel()
        if model is not self._model:
            self._model, self._known, self._former = model, {}, self._former | self._known
        self._asked = pictures
        wanted = [picture for picture in pictures if picture.digest not in self._known]
        if model and wanted:
            self._start(model, wanted)

    def ranked(self, pictures: Sequence[Picture]) -> LazyTiles:
        """The likeliest first, and those without a score last."""
        known, latest, unknown = self._known, self._former | self._known, Score(-1, False)
        ordered = sorted(pictures, key=lambda picture: -latest.get(picture.digest, unknown).value)
        return LazyTiles(ordered, lambda picture: scored_tile(picture, known.get(picture.digest)))

    def _start(self, model: Model, pictures: list[Picture]) -> None:
        study_id = self._session.study.id

        def work(observer: Observer) -> tuple[dict[str, Score], list[Skipped]]:
            if len(pictures) > _MANY:
                time.sleep(_HEAD_START_SECONDS)
            scores: dict[str, Score] = {}
            skipped, due = [], time.monotonic() + _BATCH_SECONDS

            def report(progress: Progress) -> None:
                nonlocal due
                if time.monotonic() > due:
                    progress = replace(progress, snapshot=dict(scores))
                    due = time.monotonic() + _BATCH_SECONDS
                observer(progress)

            results = zip(pictures, LOCAL.map(partial(attempt, model.score), pictures), strict=True)
            for picture, found in counted(results, len(pictures), _STAGE, report):
                if isinstance(found, Skipped):
                    skipped.append(found)
                else:
                    scores[picture.digest] = Score(found, found > model.threshold)
            return scores, skipped

        def done(result: tuple[dict[str, Score], list[Skipped]]) -> None:
            self._take(result[0])
            self._session.list_skipped(study_id, result[1])
            self.finished.emit()

        self._scoring.start(_STAGE, work, done, quiet=len(pictures) <= _FEW)

    def _take(self, scores: dict[str, Score] | None) -> None:
        if scores:
            self._known.update(scores)
            self.changed.emit()
