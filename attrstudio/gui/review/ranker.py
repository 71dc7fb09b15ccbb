"""Keeps the ranking in step with the pictures and the decisions, away from the window's thread."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QObject, QTimer, Signal

from attrstudio.attributes.settings import LearnSettings
from attrstudio.base.arrays import Array
from attrstudio.base.jobs import Observer
from attrstudio.cleaning.audit import ErrorsLeft, errors_found, errors_left
from attrstudio.cleaning.decisions import Decisions
from attrstudio.cleaning.judge import Judgement, judge
from attrstudio.cleaning.queues import ranked_queues
from attrstudio.cleaning.ranking import SuspectRanking, rank
from attrstudio.cleaning.review_set import ReviewSet, describe_set
from attrstudio.datasets.labelled import LabelledSet
from attrstudio.features.networks import weights
from attrstudio.gui.common.jobs import JobSlot, Lookup
from attrstudio.gui.common.session import Session
from attrstudio.images.picture import Picture
from attrstudio.project.labelled import LabelledDigests
from attrstudio.project.state import Study

RELEARN_AFTER_MS = 4000


def _usable(settings: LearnSettings) -> LearnSettings:
    """Reviewing always takes the stronger method, never starts a download, and judges by labels alone."""
    settings = replace(settings, method="refined", words="")
    return settings.without_networks() if weights.missing(settings.networks) else settings


class Survey(NamedTuple):
    """All that follows from one ranking, and that takes a pass over every picture or decision."""

    ranking: SuspectRanking
    queues: dict[str, list[str]]
    confusion: Array
    errors_found: list[int]
    errors_left: ErrorsLeft | None  # None without a model


def _survey(found: ReviewSet, judgement: Judgement, study: Study) -> Survey:
    decisions = study.decisions
    ranking = rank(found, judgement, decisions)
    left = errors_left(ranking, decisions, study.review.audit) if judgement.likelihoods else None
    return Survey(ranking, ranked_queues(ranking), ranking.confusion(), errors_found(found, decisions), left)


def labelled_set(study: Study, known: Mapping[str, Picture]) -> LabelledSet:
    if study.classes:
        return study.classes.source(study.name, known).labelled
    return LabelledDigests(study.positive, study.negative).resolved(known)


class Ranker(QObject):
    changed = Signal()

    def __init__(self, session: Session, owner: QObject) -> None:
        super().__init__(owner)
        self._session = session
        self.survey: Survey | None = None
        self.slot = JobSlot(session.jobs, self)
        self.slot.ended.connect(self._ended)
        self.error = ""  # why there is no ranking, or why it was made without a model
        self._inputs: object = None
        self._known: object = None
        self._paths: list[Path] = []
        self._review_set: ReviewSet | None = None
        self._judgement: Judgement | None = None
        self._ranked: Decisions | None = None
        self._judged: Decisions = {}
        self._lookup = Lookup(session.jobs, self)
        self._relearn = QTimer(self, singleShot=True, interval=RELEARN_AFTER_MS)
        self._relearn.timeout.connect(self._judge)

    @property
    def ranking(self) -> SuspectRanking | None:
        return self.survey.ranking if self.survey else None

    @property
    def busy(self) -> bool:
        return bool(self.slot.job) or self._lookup.busy

    def update(self) -> None:
        """Catch up with the project."""
        study, known = self._session.study, self._session.document.pictures
        inputs = study.id, study.positive, study.negative, study.classes, study.settings
        if known is not self._known or inputs != self._inputs:
            digests = study.classes.labels if study.classes else study.positive + study.negative
            paths = [known[digest].path for digest in digests if digest in known]  # which relinking changes
            if paths != self._paths:
                self._inputs = None
            self._known, self._paths = known, paths

        def describe(observer: Observer) -> ReviewSet:
            return describe_set(labelled_set(study, known), _usable(study.settings).deep, observer)

        if inputs != self._inputs:
            self._forget()
            self._inputs = inputs
            if self._paths:
                self.slot.start("Comparing pictures", describe, self._described, on_error=self._failed)
        elif self._review_set and self._ranked is not None and study.decisions is not self._ranked:
            self._rank()
            self._schedule()

    def restart(self) -> None:
        self._inputs = None
        self.update()
        self.changed.emit()

    def _forget(self) -> None:
        self.slot.discard()
        self._lookup.cancel()
        self._relearn.stop()
        self.survey = self._review_set = self._judgement = self._ranked = None
        self.error = ""

    def _ended(self, outcome: str) -> None:
        if outcome == "cancelled" and self._judgement is None:
            self._failed("Ranking was cancelled.")
        self._schedule()
        self.changed.emit()

    def _described(self, found: ReviewSet) -> None:
        self._review_set = found
        self._judge()
        # An annotator who comes back to a picture need not wait for the model.
        if self._session.study.review.position in found.places:
            self._rank()

    def _judge(self) -> None:
        found, study = self._review_set, self._session.study
        if found is not None:
            self._judged = study.decisions
            self.slot.start(
                "Ranking suspects",
                lambda observer: judge(found, study.decisions, _usable(study.settings), observer),
                self._judged_anew,
                on_error=self._failed,
                quiet=self._judgement is not None,
            )
            self.changed.emit()

    def _judged_anew(self, judgement: Judgement) -> None:
        self._judgement, self.error = judgement, ""
        self._rank()

    def _failed(self, message: str) -> None:
        """Without a model, look-alikes and decisions still order the pictures."""
        self._judgement, self.error = self._judgement or Judgement(), message
        self._rank()

    def _schedule(self) -> None:
        due = self._review_set and self._session.study.decisions != self._judged
        if due and not self.slot.job and not self._relearn.isActive():
            self._relearn.start()

    def _rank(self) -> None:
        found, judgement, study = self._review_set, self._judgement or Judgement(), self._session.study

        def arrived(survey: Survey) -> None:
            if survey.ranking.review_set is self._review_set:
                self.survey = survey
                self.changed.emit()

        if found is not None:
            self._ranked = study.decisions
            self._lookup.request(lambda: _survey(found, judgement, study), arrived, interim=True)
