"""The Review tab: assembles its panels, and shows the one that the cursor calls for."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QApplication, QLineEdit, QWidget

from attrstudio.cleaning import queues
from attrstudio.cleaning.decisions import EXCLUDE, FLIP, KEEP, UNSURE, is_class
from attrstudio.cleaning.ranking import PAGE, SuspectRanking
from attrstudio.cleaning.review_set import ReviewEntry
from attrstudio.datasets.sources import is_source
from attrstudio.gui.common.jobs import Lookup
from attrstudio.gui.common.layout import GAP, MARGIN, column, holder, stack
from attrstudio.gui.common.preferences import splitter
from attrstudio.gui.common.session import Session
from attrstudio.gui.common.widgets import EmptyState, button, plural
from attrstudio.gui.common.workspace import Workspace
from attrstudio.gui.review import transfer, wording
from attrstudio.gui.review.actions import add_actions
from attrstudio.gui.review.class_chooser import NUMBERED, ClassChooser
from attrstudio.gui.review.confusion import ConfusionView
from attrstudio.gui.review.copies import GROUPS, CopiesView
from attrstudio.gui.review.cursor import Cursor
from attrstudio.gui.review.decision_bar import DecisionBar
from attrstudio.gui.review.evidence import NEAREST, Evidence, LookAlikes
from attrstudio.gui.review.finished import FinishedView
from attrstudio.gui.review.network_offer import NetworkOffer
from attrstudio.gui.review.page import PageView
from attrstudio.gui.review.progress import ReviewProgress
from attrstudio.gui.review.proposal import Proposal, for_page, for_picture, is_judged, kept_on_page
from attrstudio.gui.review.queue_bar import QueueBar
from attrstudio.gui.review.ranker import Ranker, Survey
from attrstudio.gui.review.single import SingleView
from attrstudio.images.picture import Picture


class ReviewWorkspace(Workspace):
    moves_pictures = False  # the table of decisions shows a flip only against the folder's label

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.ranker = Ranker(session, self)
        self.queue_cursor = Cursor(session, self.ranker)
        self.proposal: Proposal | None = None  # for the picture or the page in view
        self.look_alikes: list[ReviewEntry] = []
        self._opened: tuple[QWidget, object] | None = None  # the page or the matrix, and the state it is for
        self._paging = False  # whether one page leads to the next
        self._nearest: dict[str, list[ReviewEntry]] = {}  # the evidence, by class
        self._alike_of: object = None
        self._offer = NetworkOffer(self, self.ranker)
        self._alike_lookup, self._page_lookup = Lookup(session.jobs, self), Lookup(session.jobs, self)
        add_actions(self)
        actions = self.action_set
        self.top = QueueBar(session, actions)
        self.single, self.page = SingleView(session, actions), PageView(session, actions)
        self.copies, self.confusion = CopiesView(session), ConfusionView(actions)
        self.finished = FinishedView()
        self.views = stack(self.finished, self.single, self.page, self.copies, self.confusion)
        self.bar = DecisionBar(actions)
        self.classes, self.evidence = ClassChooser(), Evidence(session, actions)
        self.alike, self.progress = LookAlikes(session, actions), ReviewProgress(session)
        self._panels = self.classes, self.evidence, self.alike, self.confusion.pairs, self.progress
        left = holder(column((self.views, 1), self.bar, spacing=GAP))
        self._side = holder(
            column(*((p, 100 if p is self.classes else 1) for p in self._panels), spacing=GAP)
        )
        self._work = holder(
            column(self.top, (splitter("review", (left, 68), (self._side, 32)), 1), spacing=GAP)
        )
        self._retry = button("Try again", self.ranker.restart, primary=True)
        self.waiting = EmptyState("", "", self._retry)
        self._screens = stack(self.waiting, self._work)
        self.setLayout(column(self._screens, margin=MARGIN))

        self.top.chosen.connect(self.open_queue)
        self.confusion.chosen.connect(lambda *pair: self.open_queue(queues.FILTERED, pair))
        self.finished.chosen.connect(lambda name: self.open_queue(queues.FILTERED, (name, "")))
        self.classes.chosen.connect(self.assign)
        self.classes.field.left.connect(self._focus)
        self.page.marked.connect(self.refresh)
        self.copies.changed.connect(self.refresh)
        session.study_changed.connect(self._offer.withdraw)
        if isinstance(application := QApplication.instance(), QApplication):
            application.focusChanged.connect(self._focus_moved)
        self.follow(self.refresh, self.ranker.changed)

    @property
    def blind(self) -> bool:
        """Whether the picture's label and the model's view of it are hidden, as in an audit."""
        return self.queue_cursor.queue == queues.AUDIT and self.queue_cursor.entry is not None

    @property
    def view(self) -> QWidget:
        return self.views.currentWidget() or self.finished

    @property
    def on_page(self) -> bool:
        return self.view is self.page

    @property
    def typing(self) -> bool:
        """Enter belongs to a text field, in the sidebar too."""
        return isinstance(QApplication.focusWidget(), QLineEdit)

    def verdict_on(self, picture: Picture) -> Callable[[], bool] | None:
        """That of the model which never saw the picture, as in the overlay. An audit gives none away."""
        ranking = self.proposal.ranking if self.proposal and not self.blind else None
        judged = ranking.judgement.held_out.get(picture.digest) if ranking else None
        return (lambda: judged.model.detect(picture).present) if judged else None

    def refresh(self) -> None:
        self.ranker.update()
        self.queue_cursor.update()
        survey, cursor = self.ranker.survey, self.queue_cursor
        if self._opened and self._opened[1] != self._state():
            self._opened = None
        groups = cursor.left_in(queues.DUPLICATES) if cursor.queue == queues.DUPLICATES else []
        usual = self.copies if groups else self.single if cursor.entry else self.finished
        self.views.setCurrentWidget(self._opened[0] if self._opened else usual)
        self._propose()
        self._find_look_alikes()
        self.action_set.refresh()
        was_ranked = self._screens.currentWidget() is self._work
        self._screens.setCurrentWidget(self._work if survey else self.waiting)
        if survey and not was_ranked and not self.typing:
            self._focus()
        if survey is None:
            self.waiting.set_text(*wording.waiting(self.ranker.busy, self.ranker.error))
            self._retry.setVisible(bool(self.ranker.error))
            return
        self.top.show_state(cursor, self.ranker, blind=self.blind)
        self._show_side(survey)
        self._show_view(survey, groups)
        self._offer.update(survey.ranking.review_set.classes)

    def _state(self) -> object:
        study, ranking = self.session.study, self.ranker.ranking
        return ranking and ranking.review_set, study.decisions, study.review

    def _propose(self) -> None:
        ranking, entry, old = self.ranker.ranking, self.queue_cursor.entry, self.proposal
        if self.view is not self.single or not ranking or not entry:
            self.proposal = self.page.proposal if self.on_page else None
        elif (
            not old
            or old is self.page.proposal
            or old.entries != [entry]
            or not is_judged(old.ranking, entry)
        ):
            self.proposal = for_picture(ranking, entry)

    def _find_look_alikes(self) -> None:
        proposal, decisions = self.proposal, self.session.study.decisions
        wanted = (proposal, decisions) if self.view is self.single and not self.blind else None
        if wanted != self._alike_of:
            self._alike_of, self.look_alikes = wanted, []
            self._alike_lookup.cancel()
            if wanted and proposal:
                ranking, entry = proposal.ranking, proposal.entries[0]
                self._alike_lookup.request(
                    lambda: (ranking.look_alikes(entry, decisions), ranking.evidence(entry, NEAREST)),
                    lambda found: self._look_alikes_found(*found),
                )

    def _look_alikes_found(self, entries: list[ReviewEntry], nearest: dict[str, list[ReviewEntry]]) -> None:
        self.look_alikes, self._nearest = entries[1:], nearest
        if self.isVisible():
            self.refresh()

    def _show_side(self, survey: Survey) -> None:
        found, view, blind = survey.ranking.review_set, self.view, self.blind
        panels: dict[QWidget, tuple[QWidget, ...]] = {
            self.single: (self.alike, self.progress),
            self.confusion: (self.confusion.pairs, self.progress),
            self.finished: (self.progress,),
        }
        if not found.is_attribute:
            panels |= {
                self.single: (self.classes, *[self.evidence] * (not blind)),
                self.page: (self.classes,),
            }
        shown = panels.get(view, ())
        for panel in self._panels:
            panel.setVisible(panel in shown)
        self._side.setVisible(bool(shown))
        self._side.setMaximumWidth(190 if self.on_page else 2**20)
        if self.progress in shown:
            self.progress.show_progress(survey, auditing=blind)
        if self.proposal is None:
            return
        ranking, entry = self.proposal.ranking, self.proposal.entries[0]
        copies = [] if blind else [version for version in found.versions(entry) if version is not entry]
        if self.classes in shown:
            told = view is self.single and not blind and is_judged(ranking, entry)
            keys = [self.action_set[f"class_{n}"].shortcut().toString() for n in range(1, NUMBERED + 1)]
            self.classes.show_classes(found.classes, ranking.likelihoods(entry) if told else {}, keys)
            self.classes.fit_numbered(self.evidence in shown)
        if self.evidence in shown and not self._alike_lookup.busy:
            self.evidence.show_nearest(self._nearest, copies)
        if self.alike in shown:
            empty = "Nothing undecided looks much like it." * (not self._alike_lookup.busy)
            self.alike.show_entries(copies, self.look_alikes, "Hidden during the audit." if blind else empty)

    def _show_view(self, survey: Survey, groups: list[str]) -> None:
        found, study, proposal = survey.ranking.review_set, self.session.study, self.proposal
        self.bar.setVisible(bool(proposal) or self.view is self.copies)
        if self.view is self.confusion:
            self.confusion.show_counts(found.classes, survey.confusion)
        elif self.view is self.copies:
            self.copies.show_groups(self._copy_groups(groups[:GROUPS]), len(groups))
            texts = {"accept": "Keep the framed ones", KEEP: "Keep all of these"}
            self.bar.show_choices(texts | {"keep_every_best": "Keep the best of every group"}, "accept")
        elif proposal is None:
            self.finished.show_end(self.queue_cursor.queue, found, study)
        elif self.on_page:
            count = len(proposal.entries) - len(self.page.exceptions)
            self.bar.show_choices(wording.buttons(proposal, count, len(self.page.waiting)), proposal.action)
        else:
            ahead = [found.entry(digest) for digest in self.queue_cursor.upcoming(queues.AHEAD)]
            self.single.show_entry(proposal.ranking, proposal.entries[0], ahead, blind=self.blind)
            if self.blind:
                texts = {"yes": "Yes", "no": "No"} if found.is_attribute else {}
                self.bar.show_choices(texts | {EXCLUDE: "Exclude", UNSURE: "Unsure"}, None, arrows=True)
            else:
                self.bar.show_choices(wording.buttons(proposal), proposal.action, arrows=True)

    def decide(self, action: str) -> None:
        """Keep, flip, exclude or put off what is in view."""
        if self.view is self.copies:
            everything = {version.digest for group in self.copies.groups for version in group}
            self._keep_copies(self.copies.groups, everything if action == KEEP else self.copies.kept)
        elif self.proposal and action == KEEP:
            entries = self.proposal.entries
            self._commit("Keep", {e.digest: kept_on_page(e) if self.on_page else e.label for e in entries})
        elif self.proposal and action == FLIP:
            is_attribute = self.proposal.ranking.review_set.is_attribute
            self._commit("Flip" if is_attribute else "Move", self.proposal.moves)
        else:
            self.assign(action)

    def accept(self) -> None:
        self.decide(self.proposal.action if self.proposal and self.proposal.action else "accept")

    def assign(self, decision: str) -> None:
        """Give what is in view a class, or exclude it, or put it off."""
        if self.on_page and self.page.waiting:
            self.page.decide_waiting(decision)
            self._focus()
        elif self.proposal:
            verb = "Label" if is_class(decision) else wording.CHOICES[decision][0]
            self._commit(verb, {entry.digest: decision for entry in self.proposal.entries})

    def _commit(self, verb: str, decisions: dict[str, str]) -> None:
        cursor, paging = self.queue_cursor, self.on_page and self._paging
        if self.on_page:
            decisions = self.page.with_exceptions(decisions)
        elif self.proposal and cursor.queue == queues.CONFLICTS and is_class(name := min(decisions.values())):
            versions = self.proposal.ranking.review_set.versions(self.proposal.entries[0])
            undecided = (each.digest for each in versions if each.digest not in self.session.study.decisions)
            decisions = decisions | dict.fromkeys(undecided, name)  # copies are of one class
        cursor.decide(
            f"{'Answer for' if self.blind else verb} {plural(len(decisions), 'picture')}", decisions
        )
        if paging:
            self.open_grid()
        self._focus()

    def _copy_groups(self, digests: list[str]) -> list[list[ReviewEntry]]:
        assert self.ranker.ranking
        found, decisions = self.ranker.ranking.review_set, self.session.study.decisions
        return [queues.remaining(found.versions(found.entry(digest)), decisions) for digest in digests]

    def keep_every_best(self) -> None:
        """Except in groups that lie in two classes, where the choice of a copy would be that of a class."""
        decisions = self.session.study.decisions
        groups = self._copy_groups(self.queue_cursor.left_in(queues.DUPLICATES))
        agreed = [group for group in groups if queues.agree(group, decisions)]
        if agreed:
            self._keep_copies(agreed, {group[0].digest for group in agreed})
        if left := len(groups) - len(agreed):
            self.session.notify(
                f"Left out {plural(left, 'group')} in two classes. Settle those under Conflicts."
            )

    def _keep_copies(self, groups: list[list[ReviewEntry]], kept: set[str]) -> None:
        before = self.session.study.decisions
        made = {key: value for group in groups for key, value in queues.keeping(group, kept, before).items()}
        self.queue_cursor.decide(f"Settle {plural(len(groups), 'group')} of copies", made, sorted(kept))

    def open_queue(self, queue: str, pair: tuple[str, str] | None = None) -> None:
        self._opened = None
        self.queue_cursor.open_queue(queue, pair)
        if queue in (queues.EASY, queues.PROBLEMS):
            self.open_grid()
        self._focus()

    def open_similar(self, *, same_fate: bool) -> None:
        """From a page, it starts from the picture that has the focus."""
        ranking, entry, state = self.ranker.ranking, self.queue_cursor.entry, self._state()
        if ranking and entry:
            chosen = self.page.grid.current_picture() if self.on_page else None
            example = ranking.review_set.entry(chosen.digest) if chosen else entry
            find = ranking.look_alikes if same_fate else ranking.more_like
            noun = "look-alike" if same_fate else "similar picture"

            def arrived(entries: list[ReviewEntry]) -> None:
                if state == self._state():
                    self._open_page(noun, ranking, entries)

            self._page_lookup.request(partial(find, example, self.session.study.decisions), arrived)

    def open_grid(self) -> None:
        ranking, entry, cursor = self.ranker.ranking, self.queue_cursor.entry, self.queue_cursor
        if ranking and entry:
            found, fits = ranking.review_set, queues.page_mates(ranking, entry, cursor.queue)
            later = map(found.entry, cursor.upcoming(PAGE - 1, fits))
            self._open_page("picture", ranking, [entry, *later], paging=True)

    def _open_page(
        self, noun: str, ranking: SuspectRanking, entries: list[ReviewEntry], paging: bool = False
    ) -> None:
        """A file that lies in two classes has no label to keep, so it is on no page unless it is junk."""
        if entries := [each for each in entries if len(each.labels) == 1 or each.problem]:
            proposal = for_page(ranking, entries)
            self.page.show_page(wording.page_title(noun, proposal), proposal)
            self._paging = paging
            self.open_view(self.page)

    def open_view(self, view: QWidget | None) -> None:
        """The page or the matrix, until the next decision; or None for the usual view."""
        self._opened = (view, self._state()) if view else None
        self.refresh()
        self._focus()

    def _focus(self) -> None:
        """A list or a text field would swallow the keys."""
        targets: dict[QWidget, QWidget] = {
            self.page: self.page.grid,
            self.single: self.single.viewer,
            self.confusion: self.confusion.table,
        }
        targets.get(self.view, self.view).setFocus()

    def _focus_moved(self) -> None:
        if self.isVisible():
            self.action_set.refresh()

    def take_files(self, paths: list[Path]) -> bool:
        ranking = self.ranker.ranking
        if ranking is None or len(paths) != 1 or paths[0].suffix.lower() != ".csv" or is_source(paths[0]):
            return False
        transfer.import_decisions(self.session, ranking, paths[0])
        return True
