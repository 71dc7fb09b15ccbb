"""The Review tab: assembles its panels, and turns keys into decisions."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QComboBox

from attrstudio.gui.common.choosers import combo_box, menu_button
from attrstudio.gui.common.layout import GAP, MARGIN, column, holder, row, stack
from attrstudio.gui.common.preferences import ask_file, ask_new_file, splitter
from attrstudio.gui.common.session import Session
from attrstudio.gui.common.widgets import Card, ElidedLabel, EmptyState, button, plural, tip
from attrstudio.gui.common.workspace import Workspace
from attrstudio.gui.review import transfer, wording
from attrstudio.gui.review.cursor import Cursor
from attrstudio.gui.review.decision_bar import DecisionBar
from attrstudio.gui.review.keys import ChangeKeysDialog, key_for
from attrstudio.gui.review.page import PageView
from attrstudio.gui.review.progress import ReviewProgress
from attrstudio.gui.review.ranker import Ranker
from attrstudio.gui.review.single import LookAlikes, SingleView
from attrstudio.images.picture import Picture
from attrstudio.review import queues
from attrstudio.review.decisions import ACTIONS, FLIP, KEEP, NEGATIVE, POSITIVE, action_taken, outcome
from attrstudio.review.ranking import PAGE, SUSPECT, SuspectRanking
from attrstudio.review.review_set import ReviewEntry

_TABLES = "Tables (*.csv)"


class ReviewWorkspace(Workspace):
    moves_pictures = False  # the table of decisions shows a flip only against the folder's label

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.ranker = Ranker(session, self)
        self.queue_cursor = Cursor(session, self.ranker)
        self._page_of: object = None  # the state that the open page was made in
        self._paging = False  # whether one page leads to the next
        self._alike: list[ReviewEntry] = []
        self._add_actions()
        actions = self.action_set
        self.chooser = combo_box("Queue", help="Which pictures to go through.")
        self.chooser.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        for queue, words in wording.QUEUES.items():
            self.chooser.addItem(words.title, queue)
        self.chooser.activated.connect(lambda: self.open_queue(self.chooser.currentData()))
        self.status = ElidedLabel(role="muted")
        kinds = actions.pick("export_decisions", "export_set")
        exports = menu_button("Export…", kinds, "The decisions, or the cleaned set.")
        imports = button("Import…", actions["import"].trigger, "Take in a colleague's decisions.")
        top = row(self.chooser, actions.button("grid"), (self.status, 1), imports, exports)

        self.single = SingleView(session)
        self.page = PageView(session, actions)
        self.page.marked.connect(self.refresh)
        self.finished = EmptyState("")
        self._finished_card = Card("", self.finished)
        self.views = stack(self.single, self.page, self._finished_card)
        self.bar = DecisionBar(actions)
        self.alike = LookAlikes(session, actions)
        self.progress = ReviewProgress(session, actions)
        left = holder(column((self.views, 1), self.bar, spacing=GAP))
        self._side = holder(column((self.alike, 1), (self.progress, 1), spacing=GAP))
        self._work = holder(column(top, (splitter("review", (left, 68), (self._side, 32)), 1), spacing=GAP))

        self._retry = button("Try again", self.ranker.restart, primary=True)
        self.waiting = EmptyState("", "", self._retry)
        self._screens = stack(self.waiting, self._work)
        self.setLayout(column(self._screens, margin=MARGIN))
        self.follow(self.refresh, self.ranker.changed)

    def _add_actions(self) -> None:
        actions, add, cursor = self.action_set, self.action_set.add, self.queue_cursor

        def can_decide(choice: str) -> bool:
            return cursor.entry is not None and not (self.blind and choice in (KEEP, FLIP))

        def can_step(step: int) -> bool:
            return not self.on_page and not (self.blind and step > 0) and cursor.neighbour(step) is not None

        def can_find_more() -> object:
            return cursor.entry and cursor.entry.readable and not self.blind

        def can_open_grid() -> object:
            return cursor.entry and not self.blind and not self.on_page

        def on_page() -> bool:
            return self.on_page

        def ranked() -> bool:
            return self.ranker.ranking is not None

        for choice, (text, help) in wording.CHOICES.items():
            add(
                choice,
                text,
                partial(self.decide, choice),
                key_for(choice),
                partial(can_decide, choice),
                help=help,
            )
        add("previous", "Previous picture", partial(self._step, -1), "Left", partial(can_step, -1))
        add("next", "Next picture", partial(self._step, 1), "Right", partial(can_step, 1))
        actions.add_separator()
        help = "This and its look-alikes"
        add("look_alikes", "Decide together", self.open_look_alikes, "G", lambda: self._alike, help=help)
        help = "The most similar undecided pictures"
        add("more_like_this", "More like this", self.open_more, "M", can_find_more, help=help)
        add("grid", "Grid", self.open_grid, "P", can_open_grid, help="Go through this queue a page at a time")
        add("mark", "Mark as exception", lambda: self.page.toggle(), "Space", on_page)
        add("accept", "Accept the page", lambda: self.decide(self.page.proposal), "Return; Enter", on_page)
        add("back", "Back", self.close_page, "Backspace", on_page, help="Back to one picture at a time")
        for action in actions.pick(*wording.CHOICES, "mark", "accept"):
            action.setAutoRepeat(False)  # a held key would decide pictures that nobody saw
        actions.add_separator()
        audit, help = partial(self.open_queue, queues.AUDIT), "Answer blind for a random sample of the rest"
        add("audit", "Audit", audit, when=lambda: ranked() and not self.blind, help=help)
        add("import", "Import decisions…", self._import, when=ranked)
        add("export_decisions", "Export decisions…", self._export_decisions, when=ranked)
        add("export_set", "Export cleaned set…", self._export_set, when=ranked)
        add("change_keys", "Change keys…", self._change_keys)

    @property
    def blind(self) -> bool:
        """Whether the picture's label and overlay are hidden, as in an audit."""
        return self.queue_cursor.queue == queues.AUDIT and self.queue_cursor.entry is not None

    @property
    def on_page(self) -> bool:
        return self._page_of is not None

    def verdict_on(self, picture: Picture) -> Callable[[], bool] | None:
        """That of the model which never saw the picture, as in the overlay. An audit gives none away."""
        ranking = self.ranker.ranking
        judged = ranking.judgement.held_out.get(picture.digest) if ranking and not self.blind else None
        return (lambda: judged.model.detect(picture).present) if judged else None

    def refresh(self) -> None:
        self.ranker.update()
        self.queue_cursor.update()
        ranking, entry, queue = self.ranker.ranking, self.queue_cursor.entry, self.queue_cursor.queue
        if self._page_of != self._state():
            self._page_of = None
        blind, self._alike = self.blind, []
        if ranking and entry and not blind and not self.on_page:
            self._alike = ranking.look_alikes(entry, self.session.study.decisions)[1:]
        self.action_set.refresh()
        self._screens.setCurrentWidget(self._work if ranking else self.waiting)
        if ranking is None:
            self.waiting.set_text(*wording.waiting(bool(self.ranker.slot.job), self.ranker.error))
            self._retry.setVisible(bool(self.ranker.error))
            return
        self._show_queues(ranking)
        self.progress.show_progress(ranking.review_set, auditing=blind)
        self._side.setVisible(not self.on_page)
        versions = ranking.review_set.versions(entry) if entry and not blind else []
        empty = "Hidden during the audit." if blind else "Nothing undecided looks much like it." * bool(entry)
        self.alike.show_entries([version for version in versions if version is not entry], self._alike, empty)
        self.bar.setVisible(entry is not None)
        if entry is None:
            self.finished.set_text(*wording.finished(queue, ranking.review_set, self.session.study))
            self.views.setCurrentWidget(self._finished_card)
        elif self.on_page:
            self.bar.show_page(
                entry.label, len(self.page.entries) - len(self.page.exceptions), self.page.proposal
            )
            self.views.setCurrentWidget(self.page)
        else:
            ahead = [ranking.review_set.entry(digest) for digest in self.queue_cursor.upcoming(queues.AHEAD)]
            self.single.show_entry(ranking, entry, ahead, blind=blind)
            self.bar.show_single(None if blind else entry.label)
            self.views.setCurrentWidget(self.single)

    def _state(self) -> object:
        study, ranking = self.session.study, self.ranker.ranking
        return ranking and ranking.review_set, study.decisions, study.review

    def _show_queues(self, ranking: SuspectRanking) -> None:
        left = {queue: self.queue_cursor.left_in(queue) for queue in wording.QUEUES}
        doubted = (
            ranking.suspicion[[ranking.review_set.places[digest] for digest in left[queues.SUSPECTS]]]
            > SUSPECT
        )
        counts = {queue: len(digests) for queue, digests in left.items()}
        counts |= {queues.SUSPECTS: int(doubted.sum()), queues.EASY: int((~doubted).sum())}
        for index, (queue, words) in enumerate(wording.QUEUES.items()):
            self.chooser.setItemText(index, words.title + f" ({counts[queue]:,})" * bool(counts[queue]))
        self.chooser.setCurrentIndex(self.chooser.findData(self.queue_cursor.queue))
        total = len(ranking.review_set.entries)
        progress = f"{total - len(doubted):,} of {total:,} decided"
        progress += " · learning…" * bool(self.ranker.slot.job)
        error = self.ranker.error
        self.status.setText(f"{progress} · No model: {error}" if error else progress)
        self.status.setToolTip(tip(error))

    def decide(self, choice: str) -> None:
        """`choice` is an action, or yes or no to "does it have the attribute?"."""
        entry, paging = self.queue_cursor.entry, self.on_page and self._paging
        if entry is None:
            return
        answer = POSITIVE if choice == "yes" else NEGATIVE
        action = choice if choice in ACTIONS else action_taken(answer, entry.label)
        decisions = (
            self.page.decisions(action) if self.on_page else {entry.digest: outcome(action, entry.label)}
        )
        verb = "Answer for" if self.queue_cursor.queue == queues.AUDIT else wording.CHOICES[action][0]
        self.queue_cursor.decide(f"{verb} {plural(len(decisions), 'picture')}", decisions)
        if paging:
            self.open_grid()
        self._focus()

    def open_queue(self, queue: str) -> None:
        self.queue_cursor.open_queue(queue)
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
            later = map(ranking.review_set.entry, self.queue_cursor.upcoming(10 * PAGE))
            return [entry, *(other for other in later if other.label == entry.label)][:PAGE]

        self._open_page("picture", choose, paging=True)

    def _open_page(
        self,
        noun: str,
        choose: Callable[[SuspectRanking, ReviewEntry], list[ReviewEntry]],
        paging: bool = False,
    ) -> None:
        ranking, entry = self.ranker.ranking, self.queue_cursor.entry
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
        if position := self.queue_cursor.neighbour(step):
            self.queue_cursor.go_to(position)

    def take_files(self, paths: list[Path]) -> bool:
        ranking = self.ranker.ranking
        if ranking is None or len(paths) != 1 or paths[0].suffix.lower() != ".csv":
            return False
        transfer.import_decisions(self.session, ranking, paths[0])
        return True

    def _import(self) -> None:
        if (path := ask_file(self, "Import decisions", _TABLES)) and self.ranker.ranking:
            transfer.import_decisions(self.session, self.ranker.ranking, path)

    def _export_decisions(self) -> None:
        path = ask_new_file(self, "Export decisions", f"{self.session.study.name} decisions.csv", _TABLES)
        if path and self.ranker.ranking:
            transfer.export_decisions(self.session, self.ranker.ranking, path)

    def _export_set(self) -> None:
        folder = ask_new_file(
            self, "Name a new folder for the cleaned set", f"{self.session.study.name} cleaned"
        )
        if folder and self.ranker.ranking:
            transfer.export_set(self.session, self.ranker.ranking, folder)

    def _change_keys(self) -> None:
        dialog = ChangeKeysDialog(self, self.action_set)
        dialog.accepted.connect(self.refresh)
        dialog.open()
