"""Keeps the ranking in step with the pictures and the decisions, away from the window's thread."""

from dataclasses import replace

from PySide6.QtCore import QObject, QTimer, Signal

from attrstudio.attributes.settings import LearnSettings
from attrstudio.base.jobs import Observer
from attrstudio.datasets.labelled import LabelledSet
from attrstudio.features.networks import weights
from attrstudio.gui.common.jobs import JobSlot, Lookup
from attrstudio.gui.common.session import Session
from attrstudio.review.decisions import Decisions
from attrstudio.review.judge import Judgement, judge
from attrstudio.review.queues import ranked_queues
from attrstudio.review.ranking import SuspectRanking, rank
from attrstudio.review.review_set import ReviewSet, describe_set

RELEARN_AFTER_MS = 4000


def _usable(settings: LearnSettings) -> LearnSettings:
    """Reviewing always takes the stronger method, never starts a download, and judges by labels alone."""
    settings = replace(settings, method="refined", words="")
    return settings.without_networks() if weights.missing(settings.networks) else settings


class Ranker(QObject):
    changed = Signal()

    def __init__(self, session: Session, owner: QObject) -> None:
        super().__init__(owner)
        self._session = session
        self.ranking: SuspectRanking | None = None
        self.queues: dict[str, list[str]] = {}
        self.slot = JobSlot(session.jobs, self)
        self.slot.ended.connect(self._ended)
        self.error = ""  # why there is no ranking, or why it was made without a model
        self._inputs: object = None
        self._review_set: ReviewSet | None = None
        self._judgement: Judgement | None = None
        self._ranked: Decisions = {}
        self._judged: Decisions = {}
        self._lookup = Lookup(session.jobs, self)
        self._relearn = QTimer(self, singleShot=True, interval=RELEARN_AFTER_MS)
        self._relearn.timeout.connect(self._judge)

    def update(self) -> None:
        """Catch up with the project."""
        session, study = self._session, self._session.study
        sets = session.pictures(study.positive), session.pictures(study.negative)
        paths = [[picture.path for picture in pictures] for pictures in sets]  # which relinking changes
        inputs = study.id, study.positive, study.negative, paths, study.settings

        def describe(observer: Observer) -> ReviewSet:
            return describe_set(LabelledSet.binary(*sets), _usable(study.settings).deep, observer)

        if inputs != self._inputs:
            self._forget()
            self._inputs = inputs
            if any(sets):
                self.slot.start("Comparing pictures", describe, self._described, on_error=self._failed)
        elif self._review_set and study.decisions != self._ranked:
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
        self.ranking = self._review_set = self._judgement = None
        self.queues, self.error = {}, ""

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
        found, judgement = self._review_set, self._judgement or Judgement()
        decisions = self._ranked = self._session.study.decisions

        def arrived(result: tuple[SuspectRanking, dict[str, list[str]]]) -> None:
            self.ranking, self.queues = result
            self.changed.emit()

        if found is not None:
            self._lookup.request(
                lambda: (ranking := rank(found, judgement, decisions), ranked_queues(ranking)),
                arrived,
                interim=True,
            )
