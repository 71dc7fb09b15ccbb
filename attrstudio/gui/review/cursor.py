"""Where the annotator is. The place is part of the project, so undo and a restart both return to it."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from attrstudio.cleaning import queues
from attrstudio.cleaning.audit import draw_sample
from attrstudio.cleaning.decisions import UNSURE
from attrstudio.cleaning.review_set import ReviewEntry
from attrstudio.gui.common.session import Session
from attrstudio.gui.review.ranker import Ranker
from attrstudio.project.state import Study


def with_review(study: Study, **changes: Any) -> Study:
    return replace(study, review=replace(study.review, **changes))


class Cursor:
    def __init__(self, session: Session, ranker: Ranker) -> None:
        self._session, self._ranker = session, ranker
        self.order: list[str] = []
        self._ordered: object = None
        self._members: list[str] = []

    @property
    def queue(self) -> str:
        return self._session.study.review.queue

    @property
    def entry(self) -> ReviewEntry | None:
        """None among the copies, which are settled by the group."""
        ranking, position = self._ranker.ranking, self._session.study.review.position
        if ranking is None or self.queue == queues.DUPLICATES or position not in ranking.review_set.places:
            return None
        return ranking.review_set.entry(position)

    def members(self, queue: str) -> list[str]:
        study, survey = self._session.study, self._ranker.survey
        if survey is None:
            return []
        if queue == queues.FILTERED:
            return queues.filtered(survey.ranking, *study.review.pair)
        own = {
            queues.AUDIT: study.review.audit,
            queues.DISAGREEMENTS: study.review.disagreements,
            queues.DOUBTS: (digest for digest, decision in study.decisions.items() if decision == UNSURE),
        }
        if queue in own:
            return [digest for digest in own[queue] if digest in survey.ranking.review_set.places]
        return survey.queues.get(queue, [])

    def pending_in(self, queue: str, study: Study | None = None) -> queues.Pending:
        study, ranking = study or self._session.study, self._ranker.ranking
        decisions = study.decisions
        if queue == queues.DISAGREEMENTS:
            return study.review.disagreements.__contains__
        if queue == queues.DUPLICATES and ranking:
            found, kept = ranking.review_set, set(study.review.kept_copies)
            return lambda digest: queues.has_spare_copies(
                found.versions(found.entry(digest)), decisions, kept
            )
        awaited = UNSURE if queue == queues.DOUBTS else None
        return lambda digest: decisions.get(digest) == awaited

    def left_in(self, queue: str) -> list[str]:
        return list(filter(self.pending_in(queue), self.members(queue)))

    def upcoming(self, count: int, among: queues.Pending | None = None) -> list[str]:
        pending, position = self.pending_in(self.queue), self._session.study.review.position
        wanted = (lambda digest: pending(digest) and among(digest)) if among else pending
        return queues.upcoming(self.order, position, wanted, count)

    def update(self) -> None:
        """Take in the latest ranking, and start on the queue if the cursor is nowhere."""
        review, ranking = self._session.study.review, self._ranker.ranking
        inputs = ranking and ranking.review_set, self.queue, review.audit, review.pair
        members = self.members(self.queue)
        if inputs != self._ordered or members != self._members:
            order = self.order if inputs == self._ordered else []
            self.order = queues.reordered(order, members, review.position, self.pending_in(self.queue))
            self._ordered, self._members = inputs, members
        if self.entry is None and self.queue != queues.DUPLICATES and (first := self.upcoming(1)):
            self.go_to(first[0])

    def go_to(self, position: str) -> None:
        self._session.amend_study(lambda study: with_review(study, position=position))

    def neighbour(self, step: int) -> str | None:
        position = self._session.study.review.position
        place = (self.order.index(position) if position in self.order else len(self.order)) + step
        return self.order[place] if 0 <= place < len(self.order) else None

    def open_queue(self, queue: str, pair: tuple[str, str] | None = None) -> None:
        """A finished audit is followed by a new one."""
        study, ranking = self._session.study, self._ranker.ranking
        audit, pair = study.review.audit, pair or study.review.pair
        if ranking and queue == queues.AUDIT and not self.left_in(queue):
            audit = draw_sample(ranking.review_set, study.decisions, study.settings.seed) or audit
        self._ordered = None
        self._session.amend_study(
            lambda s: with_review(s, queue=queue, position=None, audit=audit, pair=pair)
        )

    def decide(self, title: str, decisions: Mapping[str, str], kept_copies: Iterable[str] = ()) -> None:
        """One step of undo, which also moves on."""
        study = self._session.study.decided(decisions)
        review = study.review
        still_open = {key: theirs for key, theirs in review.disagreements.items() if key not in decisions}
        study = with_review(study, disagreements=still_open, kept_copies=(*review.kept_copies, *kept_copies))
        following = queues.upcoming(self.order, review.position, self.pending_in(self.queue, study), 1)
        self._session.edit_study(title, lambda _: with_review(study, position=next(iter(following), None)))
