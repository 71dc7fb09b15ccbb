"""Ask about the unsorted pictures whose answers would teach most, one at a time."""

from dataclasses import replace
from functools import partial
from typing import Literal

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from attrstudio.attributes.contract import Model
from attrstudio.attributes.unsorted import next_questions
from attrstudio.evaluation.verdict_changes import ANSWERS_COMPARED, VerdictChange, VerdictChanges
from attrstudio.gui.common.actions import ActionSet, key_text
from attrstudio.gui.common.grid import ThumbnailGrid
from attrstudio.gui.common.jobs import Lookup
from attrstudio.gui.common.layout import GAP, column, holder, row
from attrstudio.gui.common.preferences import splitter
from attrstudio.gui.common.session import Session
from attrstudio.gui.common.viewer import Viewer
from attrstudio.gui.common.widgets import Card, button, label, plural, restyle
from attrstudio.gui.learn.scores import Scorer
from attrstudio.images.picture import Picture

_AHEAD = 20  # questions in hand, so that a key never waits for the next choice
_RANKED_SHOWN = 200
_HELPING = "How many of its verdicts on the unsorted pictures your last few answers changed."
_LABELS: dict[str, Literal["positive", "negative"]] = {"yes": "positive", "no": "negative"}


def _advice(change: VerdictChange | None) -> tuple[str, str]:
    """A heading, and the figures behind it."""
    if change is None:
        return "A few answers teach it", "It asks about the pictures that it is least sure of."
    last = "answer" if change.answers == 1 else f"{change.answers} answers"
    figures = f"Your last {last} changed {change.changed:,} of {plural(change.pictures, 'verdict')}"
    figures += f" ({change.share:.0%})."
    if change.is_settled:
        return "More answers have stopped helping", figures
    return "Keep going" if change.answers < ANSWERS_COMPARED else "Answers still change it", figures


class QuestionView(QWidget):
    """The picture has no overlay and no verdict, which would sway the answer."""

    def __init__(self, session: Session, scorer: Scorer, actions: ActionSet) -> None:
        super().__init__()
        self._session, self._scorer, self._actions = session, scorer, actions
        self._choosing = Lookup(session.jobs, self)
        self._subject: tuple[str, str] | None = None  # a study's id and words
        self._given: tuple[object, ...] = ()
        self._unsorted: tuple[Picture, ...] = ()
        self._open: set[str] = set()  # digests that may be asked about
        self._asked: list[Picture] = []  # in order, so that undo brings a question back
        self._next: list[Picture] = []
        self._changes = VerdictChanges()
        self.viewer = Viewer(session, "Picture in question")

        def is_asking() -> object:
            return self.isVisibleTo(self.parentWidget() or self) and self.viewer.picture

        self.buttons = {}
        for name, key, help in (
            ("yes", "Y", "It has the attribute: move it to Positive"),
            ("no", "N", "It lacks the attribute: move it to Negative"),
            ("skip", "S", "Leave it unsorted, and do not ask again"),
        ):
            action = actions.add(name, name.title(), partial(self._answer, name), key, is_asking, help=help)
            action.setAutoRepeat(False)
            self.buttons[name] = button(f"{name.title()}  ({key_text(action)})", action.trigger, help)
        self.buttons["undo"] = button("Undo", session.undo, "Take the last answer back (Ctrl+Z)")
        for widget in self.buttons.values():
            widget.setMinimumSize(60, 34)
            widget.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        bar = row(*zip(self.buttons.values(), (3, 3, 2, 2), strict=True), spacing=6)
        self._card = Card("Question", column((self.viewer, 1), bar))
        self.figures = label(role="muted", wrap=True)
        self.advice = Card("Answers", self.figures, _HELPING, spacing=2)
        self.grid = ThumbnailGrid(session, "Unsorted pictures by score", size=104)
        ranked = Card("Unsorted, ranked", self.grid, "The likeliest first. A tick is the model's guess.")
        side = holder(column(self.advice, (ranked, 1), spacing=GAP))
        self.setLayout(column(splitter("learn-questions", (self._card, 62), (side, 38))))
        scorer.changed.connect(self._choose)
        scorer.finished.connect(self._compare_verdicts)

    def refresh(self, model: Model | None) -> None:
        """It also keeps the scorer at work on the unsorted pictures."""
        session, study = self._session, self._session.study
        if self._subject != (study.id, study.settings.words):
            self._subject, self._given = (study.id, study.settings.words), ()
            self._asked, self._next, self._changes = [], [], VerdictChanges()
            self._choosing.cancel()
            self._scorer.forget()
        given = study.unsorted, study.unanswered, session.document.pictures, id(model)
        if given != self._given:
            self._given, self._unsorted = given, session.pictures(study.unsorted)
            self._open = set(study.unlabelled()) - set(study.unanswered)
            self._scorer.ask(model, self._unsorted)
            self._choose()
        self._show()

    def _answer(self, name: str) -> None:
        if (picture := self.viewer.picture) is None:
            return
        digest, edit = picture.digest, self._session.edit_study
        if name == "skip":
            edit("Skip a question", lambda study: replace(study, unanswered=(*study.unanswered, digest)))
        else:
            edit(f"Answer {name}", lambda study: study.confirmed(digest, _LABELS[name]))

    def _choose(self) -> None:
        self.grid.set_tiles(self._scorer.ranked(self._unsorted)[:_RANKED_SHOWN])
        model, known, study = self._scorer.model, self._scorer.known, self._session.study
        pictures = [p for p in self._unsorted if p.digest in self._open and p.digest in known]
        if model and pictures and study.learns_from_unsorted and self._is_of_these_words():
            scores = np.array([known[picture.digest].value for picture in pictures])
            work = partial(next_questions, pictures, scores, model.threshold, _AHEAD)
            self._choosing.request(work, self._chosen, interim=True)

    def _is_of_these_words(self) -> bool:
        run = self._session.run
        return run is not None and run.settings.words == self._session.study.settings.words

    def _chosen(self, pictures: list[Picture]) -> None:
        self._next = pictures
        self._show()

    def _compare_verdicts(self) -> None:
        attribute, scorer = self._session.attribute, self._scorer
        if attribute and attribute.report.guessed and attribute.model is scorer.model:
            verdicts = {digest: score.present for digest, score in scorer.known.items()}
            self._changes.add(attribute.report.positives + attribute.report.negatives, verdicts)
            self._show()

    def _show(self) -> None:
        session, study = self._session, self._session.study
        if not self.isVisibleTo(self.parentWidget() or self):
            # Nobody is looking at it, so a better question may take its place.
            self._asked = [picture for picture in self._asked if picture.digest not in self._open]
            return
        waiting = [picture for picture in (*self._asked, *self._next) if picture.digest in self._open]
        picture = waiting[0] if waiting else None
        if picture and picture not in self._asked:
            self._asked.append(picture)
        self.viewer.empty = (
            "No picture is left to ask about."
            if not self._open
            else "Choosing a question…"
            if session.learning or self._is_of_these_words()
            else "Press Learn, and it will ask."
        )
        if picture is not self.viewer.picture:
            self.viewer.show_picture(picture)
            for other in waiting[1:3]:
                self.viewer.preload(other)
        self._card.title.set_text_and_tip(f"Does it show “{study.settings.words}”?")
        for name in ("yes", "no", "skip"):
            self.buttons[name].setEnabled(picture is not None)
        past = session.document.history.past
        self.buttons["undo"].setEnabled(bool(past) and past[-1].label.startswith(("Answer ", "Skip a ")))
        change = self._changes.changes[-1] if self._changes.changes else None
        heading, figures = _advice(change)
        self.advice.title.setText(heading)
        restyle(self.advice.title, role="success" if change and change.is_settled else "heading")
        self.figures.setText(figures)
        self._actions.refresh()
