"""Where the annotator is. The place is part of the project, so undo and a restart both return to it."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from attrstudio.gui.common.session import Session
from attrstudio.gui.review.ranker import Ranker
from attrstudio.project.state import Study
from attrstudio.review import queues
from attrstudio.review.audit import draw_sample
from attrstudio.review.decisions import UNSURE
from attrstudio.review.review_set import ReviewEntry


def with_review(study: Study, **changes: Any) -> Study:
    return replace(study, review=replace(study.review, **changes))


def pending_in(study: Study, queue: str) -> queues.Pending:
    if queue == queues.DISAGREEMENTS:
        return study.review.disagreements.__contains__
    awaited = UNSURE if queue == queues.DOUBTS else None
    return lambda digest: study.decisions.get(digest) == awaited


class Cursor:
    def __init__(self, session: Session, ranker: Ranker) -> None:
        self._session, self._ranker = session, ranker
        self.order: list[str] = []
        self._ordered: object = None

    @property
    def queue(self) -> str:
        return self._session.study.review.queue

    @property
    def entry(self) -> ReviewEntry | None:
        ranking, position = self._ranker.ranking, self._session.study.review.position
        return (
            ranking.review_set.entry(position) if ranking and position in ranking.review_set.places else None
        )

    def members(self, queue: str) -> list[str]:
        study, ranking = self._session.study, self._ranker.ranking
        own = {
            queues.AUDIT: study.review.audit,
            queues.DISAGREEMENTS: study.review.disagreements,
            queues.DOUBTS: (digest for digest, decision in study.decisions.items() if decision == UNSURE),
        }
        if ranking and queue in own:
            return [digest for digest in own[queue] if digest in ranking.review_set.places]
        return self._ranker.queues.get(queue, [])

    def left_in(self, queue: str) -> list[str]:
        return list(filter(pending_in(self._session.study, queue), self.members(queue)))

    def upcoming(self, count: int) -> list[str]:
        study = self._session.study
        return queues.upcoming(self.order, study.review.position, pending_in(study, self.queue), count)

    def update(self) -> None:
        """Take in the latest ranking, and start on the queue if the cursor is nowhere."""
        study, ranking = self._session.study, self._ranker.ranking
        inputs = ranking and ranking.review_set, self.queue, study.review.audit
        order, self._ordered = self.order if inputs == self._ordered else [], inputs
        position = study.review.position
        self.order = queues.reordered(
            order, self.members(self.queue), position, pending_in(study, self.queue)
        )
        if self.entry is None and (first := self.upcoming(1)):
            self.go_to(first[0])

    def go_to(self, position: str) -> None:
        self._session.amend_study(lambda study: with_review(study, position=position))

    def neighbour(self, step: int) -> str | None:
        position = self._session.study.review.position
        place = (self.order.index(position) if position in self.order else len(self.order)) + step
        return self.order[place] if 0 <= place < len(self.order) else None

    def open_queue(self, queue: str) -> None:
        """A finished audit is followed by a new one."""
        study, ranking = self._session.study, self._ranker.ranking
        audit = study.review.audit
        if ranking and queue == queues.AUDIT and not self.left_in(queue):
            audit = draw_sample(ranking.review_set, study.decisions, study.settings.seed) or audit
        self._session.amend_study(lambda study: with_review(study, queue=queue, position=None, audit=audit))

    def decide(self, title: str, decisions: Mapping[str, str]) -> None:
        """One step of undo, which also moves on."""
        study = self._session.study.decided(decisions)
        still_open = {
            key: theirs for key, theirs in study.review.disagreements.items() if key not in decisions
        }
        study = with_review(study, disagreements=still_open)
        following = queues.upcoming(self.order, study.review.position, pending_in(study, self.queue), 1)
        self._session.edit_study(title, lambda _: with_review(study, position=next(iter(following), None)))
