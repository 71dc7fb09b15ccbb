"""The Review tab: assembles its panels, and turns keys into decisions."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QComboBox, QMenu, QPushButton, QStackedWidget

from attrstudio.gui.common.preferences import ask_file, ask_new_file, splitter
from attrstudio.gui.common.session import Session
from attrstudio.gui.common.widgets import (
    GAP,
    MARGIN,
    Card,
    ElidedLabel,
    EmptyState,
    action_button,
    button,
    column,
    holder,
    plural,
    row,
    tip,
)
from attrstudio.gui.common.workspace import Workspace
from attrstudio.gui.review import transfer, wording
from attrstudio.gui.review.background import Background
from attrstudio.gui.review.cursor import Cursor
from attrstudio.gui.review.decision_bar import DecisionBar
from attrstudio.gui.review.keys import DEFAULT_KEYS, KeysDialog, key_for
from attrstudio.gui.review.page import PageView
from attrstudio.gui.review.single import Resemblances, SingleView
from attrstudio.gui.review.tally import Tally
from attrstudio.review import queues
from attrstudio.review.decisions import ACTIONS, FLIP, KEEP, NEGATIVE, POSITIVE, action_taken, outcome
from attrstudio.review.ranking import PAGE, SUSPECT, SuspectRanking
from attrstudio.review.review_set import ReviewEntry

_TABLES = "Tables (*.csv)"


class ReviewWorkspace(Workspace):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.background = Background(session, self)
        self.place = Cursor(session, self.background)
        self._page_of: object = None  # the state that the open page was made in
        self._paging = False  # whether one page leads to the next
        self._add_actions()

        self.chooser = QComboBox()
        self.chooser.setAccessibleName("Queue")
        self.chooser.setToolTip(tip("Which pictures to go through."))
        self.chooser.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        for queue, words in wording.QUEUES.items():
            self.chooser.addItem(words.title, queue)
        self.chooser.activated.connect(lambda: self.open_queue(self.chooser.currentData()))
        self.status = ElidedLabel(role="muted")
        exports = QPushButton("Export…")
        exports.setToolTip(tip("The decisions, or the cleaned set."))
        exports.setMenu(QMenu(exports))
        exports.menu().addActions(self._transfers[1:])
        imports = button("Import…", self._transfers[0].trigger, "Take in a colleague's decisions.")
        top = row(self.chooser, action_button(self.grid_action), (self.status, 1), imports, exports)

        self.single = SingleView(session)
        self.page = PageView(session, self.back_action)
        self.page.marked.connect(self.refresh)
        self.finished = EmptyState("")
        self._finished_card = Card(content=self.finished)
        self.stage = QStackedWidget()
        for view in (self.single, self.page, self._finished_card):
            self.stage.addWidget(view)
        self.bar = DecisionBar(self.choices, self.previous_action, self.next_action)
        self.alike = Resemblances(session, self.together_action, self.more_action)
        self.tally = Tally(session, self.audit_action)
        left = holder(column((self.stage, 1), self.bar, spacing=GAP))
        self._side = holder(column((self.alike, 1), (self.tally, 1), spacing=GAP))
        self._work = holder(column(top, (splitter("review", (left, 68), (self._side, 32)), 1), spacing=GAP))

        self._retry = button("Try again", self.background.restart, primary=True)
        self.waiting = EmptyState("", "", self._retry)
        self._screens = QStackedWidget()
        self._screens.addWidget(self.waiting)
        self._screens.addWidget(self._work)
        self.setLayout(column(self._screens, margin=MARGIN))
        self.follow(self.refresh, session.project_changed, self.background.changed)

    def _add_actions(self) -> None:
        add = self.add_action
        self.choices = {
            name: add(
                wording.CHOICES[name][0], partial(self.decide, name), key_for(name), wording.CHOICES[name][1]
            )
            for name in DEFAULT_KEYS
        }
        self.previous_action = add("Previous picture", partial(self._step, -1), "Left")
        self.next_action = add("Next picture", partial(self._step, 1), "Right")
        self.add_separator()
        self.together_action = add("Decide together", self.open_look_alikes, "G", "This and its look-alikes")
        self.more_action = add("More like this", self.open_more, "M", "The most similar undecided pictures")
        self.grid_action = add("Grid", self.open_grid, "P", "Go through this queue a page at a time")
        self._mark = add("Mark as exception", lambda: self.page.toggle(), "Space")
        self._accept = add("Accept the page", lambda: self.decide(self.page.proposal), "Return; Enter")
        self.back_action = add("Back", self.close_page, "Backspace", "Back to one picture at a time")
        for action in (*self.choices.values(), self._mark, self._accept):
            action.setAutoRepeat(False)  # a held key would decide pictures that nobody saw
        self.add_separator()
        self.audit_action = add(
            "Audit",
            partial(self.open_queue, queues.AUDIT),
            "",
            "Answer blind for a random sample of the rest",
        )
        self._transfers = [
            add("Import decisions…", self._import),
            add("Export decisions…", self._export_decisions),
            add("Export cleaned set…", self._export_set),
        ]
        add("Change keys…", self._change_keys)

    @property
    def on_page(self) -> bool:
        return self._page_of is not None

    def refresh(self) -> None:
        self.background.update()
        self.place.update()
        ranking, entry, queue = self.background.ranking, self.place.entry, self.place.queue
        if self._page_of != self._state():
            self._page_of = None
        blind = queue == queues.AUDIT and entry is not None
        alike = []
        if ranking and entry and not blind and not self.on_page:
            alike = ranking.look_alikes(entry, self.session.study.decisions)[1:]
        self._enable(ranking, entry, blind, bool(alike))
        self._screens.setCurrentWidget(self._work if ranking else self.waiting)
        if ranking is None:
            self.waiting.set_text(*wording.waiting(bool(self.background.job), self.background.trouble))
            self._retry.setVisible(bool(self.background.trouble))
            return
        self._show_queues(ranking)
        self.tally.show_progress(ranking.review_set, auditing=blind)
        self._side.setVisible(not self.on_page)
        versions = ranking.review_set.versions(entry) if entry and not blind else []
        empty = "Hidden during the audit." if blind else "Nothing undecided looks much like it." * bool(entry)
        self.alike.show_entries([version for version in versions if version is not entry], alike, empty)
        self.bar.setVisible(entry is not None)
        if entry is None:
            self.finished.set_text(*wording.finished(queue, ranking.review_set, self.session.study))
            self.stage.setCurrentWidget(self._finished_card)
        elif self.on_page:
            self.bar.show_page(
                entry.label, len(self.page.entries) - len(self.page.exceptions), self.page.proposal
            )
            self.stage.setCurrentWidget(self.page)
        else:
            ahead = [ranking.review_set.entry(digest) for digest in self.place.upcoming(queues.AHEAD)]
            self.single.show_entry(ranking, entry, ahead, blind=blind)
            self.bar.show_single(None if blind else entry.label)
            self.stage.setCurrentWidget(self.single)

    def _state(self) -> object:
        study, ranking = self.session.study, self.background.ranking
        return ranking and ranking.review_set, study.decisions, study.review

    def _enable(
        self, ranking: SuspectRanking | None, entry: ReviewEntry | None, blind: bool, has_alike: bool
    ) -> None:
        for name, action in self.choices.items():
            action.setEnabled(entry is not None and not (blind and name in (KEEP, FLIP)))
        self.previous_action.setEnabled(not self.on_page and self.place.neighbour(-1) is not None)
        self.next_action.setEnabled(not self.on_page and not blind and self.place.neighbour(1) is not None)
        self.together_action.setEnabled(has_alike)
        self.more_action.setEnabled(entry is not None and entry.readable and not blind)
        self.grid_action.setEnabled(entry is not None and not blind and not self.on_page)
        for action in (self._mark, self._accept, self.back_action):
            action.setEnabled(self.on_page)
        self.audit_action.setEnabled(ranking is not None and not blind)
        for action in self._transfers:
            action.setEnabled(ranking is not None)

    def _show_queues(self, ranking: SuspectRanking) -> None:
        left = {queue: self.place.left_in(queue) for queue in wording.QUEUES}
        doubted = (
            ranking.suspicion[[ranking.review_set.places[digest] for digest in left[queues.SUSPECTS]]]
            > SUSPECT
        )
        counts = {queue: len(digests) for queue, digests in left.items()}
        counts |= {queues.SUSPECTS: int(doubted.sum()), queues.EASY: int((~doubted).sum())}
        for index, (queue, words) in enumerate(wording.QUEUES.items()):
            self.chooser.setItemText(index, words.title + f" ({counts[queue]:,})" * bool(counts[queue]))
        self.chooser.setCurrentIndex(self.chooser.findData(self.place.queue))
        total = len(ranking.review_set.entries)
        progress = f"{total - len(doubted):,} of {total:,} decided" + " · learning…" * bool(
            self.background.job
        )
        trouble = self.background.trouble
        self.status.setText(f"{progress} · No model: {trouble}" if trouble else progress)
        self.status.setToolTip(tip(trouble))

    def decide(self, choice: str) -> None:
        """`choice` is an action, or yes or no to "does it have the attribute?"."""
        entry, paging = self.place.entry, self.on_page and self._paging
        if entry is None:
            return
        answer = POSITIVE if choice == "yes" else NEGATIVE
        action = choice if choice in ACTIONS else action_taken(answer, entry.label)
        decisions = (
            self.page.decisions(action) if self.on_page else {entry.digest: outcome(action, entry.label)}
        )
        verb = "Answer for" if self.place.queue == queues.AUDIT else wording.CHOICES[action][0]
        self.place.decide(f"{verb} {plural(len(decisions), 'picture')}", decisions)
        if paging:
            self.open_grid()
        self._focus()

    def open_queue(self, queue: str) -> None:
        self.place.open_queue(queue)
        if queue == queues.EASY:
            self.open_grid()
        self._focus()

    def open_look_alikes(self) -> None:
        self._open_page("look-alike", lambda r, entry: r.look_alikes(entry, self.session.study.decisions))

    def open_more(self) -> None:
        """From a page, it starts from the picture that has the focus."""
        chosen = self.page.grid.current_picture() if self.on_page else None

        def choose(ranking: SuspectRanking, entry: ReviewEntry) -> list[ReviewEntry]:
            example = ranking.review_set.entry(chosen.digest) if chosen else entry
            return ranking.more_like(example, self.session.study.decisions)

        self._open_page("similar picture", choose)

    def open_grid(self) -> None:
        def choose(ranking: SuspectRanking, entry: ReviewEntry) -> list[ReviewEntry]:
            later = map(ranking.review_set.entry, self.place.upcoming(10 * PAGE))
            return [entry, *(other for other in later if other.label == entry.label)][:PAGE]

        self._open_page("picture", choose, paging=True)

    def _open_page(
        self,
        noun: str,
        choose: Callable[[SuspectRanking, ReviewEntry], list[ReviewEntry]],
        paging: bool = False,
    ) -> None:
        ranking, entry = self.background.ranking, self.place.entry
        if ranking and entry:
            entries = choose(ranking, entry)
            self.page.show_page(f"{plural(len(entries), noun)} labelled {entry.label}", ranking, entries)
            self._page_of, self._paging = self._state(), paging
            self.refresh()
            self._focus()

    def close_page(self) -> None:
        self._page_of = None
        self.refresh()
        self._focus()

    def _focus(self) -> None:
        """A list or a text field would swallow the keys."""
        (self.page.grid if self.on_page else self.single.viewer).setFocus()

    def _step(self, step: int) -> None:
        if position := self.place.neighbour(step):
            self.place.go_to(position)

    def take_files(self, paths: list[Path]) -> bool:
        ranking = self.background.ranking
        if ranking is None or len(paths) != 1 or paths[0].suffix.lower() != ".csv":
            return False
        transfer.import_decisions(self.session, ranking, paths[0])
        return True

    def _import(self) -> None:
        if (path := ask_file(self, "Import decisions", _TABLES)) and self.background.ranking:
            transfer.import_decisions(self.session, self.background.ranking, path)

    def _export_decisions(self) -> None:
        path = ask_new_file(self, "Export decisions", f"{self.session.study.name} decisions.csv", _TABLES)
        if path and self.background.ranking:
            transfer.export_decisions(self.session, self.background.ranking, path)

    def _export_set(self) -> None:
        folder = ask_new_file(
            self, "Name a new folder for the cleaned set", f"{self.session.study.name} cleaned"
        )
        if folder and self.background.ranking:
            transfer.export_set(self.session, self.background.ranking, folder)

    def _change_keys(self) -> None:
        KeysDialog(self, self.choices, self.refresh).open()
