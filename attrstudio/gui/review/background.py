"""Keeps the ranking in step with the pictures and the decisions, away from the window's thread."""

from dataclasses import replace

from PySide6.QtCore import QObject, QTimer, Signal

from attrstudio.attributes.settings import LearnSettings
from attrstudio.datasets.labelled import LabelledSet
from attrstudio.features.networks import weights
from attrstudio.gui.common.jobs import Job, Lookup
from attrstudio.gui.common.session import Session
from attrstudio.review.decisions import Decisions
from attrstudio.review.judge import Judgement, judge
from attrstudio.review.queues import ranked_queues
from attrstudio.review.ranking import SuspectRanking, rank
from attrstudio.review.review_set import ReviewSet, describe_set

RELEARN_AFTER_MS = 4000


def _usable(settings: LearnSettings) -> LearnSettings:
    """Reviewing always takes the stronger method, and never starts a download."""
    return replace(settings, method="refined", deep=settings.deep and not weights.missing(settings.networks))


class Background(QObject):
    changed = Signal()

    def __init__(self, session: Session, owner: QObject) -> None:
        super().__init__(owner)
        self._session = session
        self.ranking: SuspectRanking | None = None
        self.queues: dict[str, list[str]] = {}
        self.job: Job | None = None
        self.trouble = ""  # why there is no ranking, or no model behind it
        self._subject: object = None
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
        subject = study.id, study.positive, study.negative, paths, study.settings
        if subject != self._subject:
            self._forget()
            self._subject = subject
            if any(sets):
                self._watch(
                    session.jobs.start(
                        "Comparing pictures",
                        lambda observer: describe_set(
                            LabelledSet.binary(*sets), _usable(study.settings).deep, observer
                        ),
                        self._described,
                        on_error=self._failed,
                    )
                )
        elif self._review_set and study.decisions != self._ranked:
            self._rank()
            self._schedule()

    def restart(self) -> None:
        self._subject = None
        self.update()
        self.changed.emit()

    def _forget(self) -> None:
        if self.job:
            self.job.cancel()
        self._lookup.cancel()
        self._relearn.stop()
        self.job = self.ranking = self._review_set = self._judgement = None
        self.queues, self.trouble = {}, ""

    def _watch(self, job: Job) -> None:
        def ended(outcome: str) -> None:
            if self.job is job:
                self.job = None
                if outcome == "cancelled" and self._judgement is None:
                    self._failed("SuspectRanking was cancelled.")
                self._schedule()
                self.changed.emit()

        self.job = job
        job.ended.connect(ended)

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
            self._watch(
                self._session.jobs.start(
                    "SuspectRanking suspects",
                    lambda observer: judge(found, study.decisions, _usable(study.settings), observer),
                    self._judged_anew,
                    on_error=self._failed,
                    quiet=self._judgement is not None,
                )
            )
            self.changed.emit()

    def _judged_anew(self, judgement: Judgement) -> None:
        self._judgement, self.trouble = judgement, ""
        self._rank()

    def _failed(self, message: str) -> None:
        """Without a model, look-alikes and decisions still order the pictures."""
        self._judgement, self.trouble = self._judgement or Judgement(), message
        self._rank()

    def _schedule(self) -> None:
        due = self._review_set and self._session.study.decisions != self._judged
        if due and not self.job and not self._relearn.isActive():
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
