"""The ranked pictures with a large view, all the live plots, or questions."""

import operator
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache, partial

from attrstudio.attributes.contract import Model, Snapshot
from attrstudio.gui.common.choosers import ChoiceButtons
from attrstudio.gui.common.grid import Detector, ThumbnailGrid
from attrstudio.gui.common.layout import GAP, MARGIN, column, stack
from attrstudio.gui.common.preferences import splitter
from attrstudio.gui.common.session import UNOPENED_RUN, Session
from attrstudio.gui.common.widgets import Card
from attrstudio.gui.common.workspace import Workspace
from attrstudio.gui.learn.headline import Headline
from attrstudio.gui.learn.questions import QuestionView
from attrstudio.gui.learn.results import SETS, RankedPictures
from attrstudio.gui.learn.scores import Scorer
from attrstudio.gui.learn.shortcuts import ACCEPT_HELP, ShortcutBanner
from attrstudio.gui.plots.batch import ask_export_folder, export_panels
from attrstudio.gui.plots.live import LivePanels, last_snapshot
from attrstudio.gui.plots.sentence import with_resemblance
from attrstudio.images.picture import Picture
from attrstudio.project.state import Side

PICTURES, PLOTS, QUESTIONS = range(3)
_STRIP_LENGTH = 200
_SOON = "The plots begin once the pictures are measured."
_QUICK_GUESS = "The guess and its overlays come from the quick cues, until the networks are done."


class LearnWorkspace(Workspace):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._live: Snapshot | None = None
        self._drawn: Snapshot | None = None
        self._overlaid: Model | None = None
        self._detector: Detector | None = None  # of `_overlaid`
        self._in_views: dict[int, tuple[Snapshot | None, Detector | None]] = {}  # what each shows
        self._side: Side | None = None  # the user's choice of set
        self._pictures: tuple[Picture, ...] = ()
        self._listed: tuple[object, ...] = ()
        self.switch = ChoiceButtons(
            "View",
            ["Pictures", "Plots", "Questions"],
            "What it finds, how it learns (P), or what it asks (Q)",
        )
        self.headline = Headline(session, self.switch)
        self.shortcuts = ShortcutBanner(session)
        self.panels = LivePanels(session)
        for curve in self.panels.curves:
            curve.plot.lags = True
        self._invitation = self.panels.distributions.plot.placeholder
        self.strip = ThumbnailGrid(
            session,
            "Overlays",
            strip=True,
            empty="Your pictures appear here, with what the model finds in them.",
        )
        self.strip.setMinimumHeight(60)
        self.results = RankedPictures(session)
        self.scores, self.unsorted_scores = Scorer(session, self), Scorer(session, self)
        self._scorer = self.scores  # of the set on show
        self._had_questions = False
        self._finding = False  # a folder was dropped, and is still being read
        strip_card = Card("", self.strip, margin=(6, 6, 6, 0))
        plots = splitter("learn-plots", (self.panels, 78), (strip_card, 22), vertical=True)
        self.questions = QuestionView(session, self.unsorted_scores, self.action_set)
        self._views = stack(self.results, plots, self.questions)
        margin = MARGIN, MARGIN // 2, MARGIN, MARGIN
        self.setLayout(column(self.headline, self.shortcuts, (self._views, 1), spacing=GAP, margin=margin))

        add = self.action_set.add
        ask, help = partial(self.show_view, QUESTIONS), "Label the pictures that would teach it most"
        add("ask", "Answer questions", ask, "Q", lambda: session.study.learns_from_unsorted, help=help)
        self.action_set.add_separator()
        add("switch_view", "Pictures or plots", self._switch_view, "P")
        add("next", "Next picture", partial(self._step, 1), "]")
        add("previous", "Previous picture", partial(self._step, -1), "[")
        add("explain", "Explain this picture", self._explain, "I", help="Open it in Inspect")
        add("fold", "All cues, or the best few", self._toggle_fold, "", lambda: self._drawn)
        banner = self.shortcuts
        add(
            "accept",
            "The shortcut is the attribute",
            banner.accept,
            "",
            lambda: banner.can_accept,
            help=ACCEPT_HELP,
        )
        self.action_set.add_separator()
        add("export_plots", "Export plots…", self._export_plots, "Ctrl+E", lambda: self._drawn)

        self.switch.chosen.connect(self.show_view)
        self._views.currentChanged.connect(self._refresh)
        self.strip.clicked.connect(lambda: self._open(self.strip.current_picture()))
        self.strip.opened.connect(self._open)
        self.shortcuts.examples.clicked.connect(lambda: self._open(banner.examples.current_picture()))
        self.shortcuts.examples.opened.connect(self._open)
        session.jobs.changed.connect(self._show_stage)
        self.results.sets.chosen.connect(self._choose_set)
        self.scores.changed.connect(self._show_tiles)
        self.unsorted_scores.changed.connect(self._show_tiles)
        self.questions.grid.opened.connect(self._open)
        session.snapshot_taken.connect(self._take_snapshot)
        session.learning_changed.connect(self._learning_changed)
        session.study_changed.connect(self._study_changed)
        session.picture_presented.connect(partial(self.show_view, PICTURES))
        self.follow(self._refresh, session.snapshot_taken, session.picture_changed)

    def show_view(self, view: int) -> None:
        self.switch.set_index(view)
        self._views.setCurrentIndex(view)
        if view == QUESTIONS:
            self.questions.viewer.setFocus()
        self.action_set.refresh()

    def verdict_on(self, picture: Picture) -> Callable[[], bool] | None:
        """A question is asked blind."""
        asked = self.switch.index == QUESTIONS and picture == self.questions.viewer.picture
        return None if asked else super().verdict_on(picture)

    def _switch_view(self) -> None:
        self.show_view(PLOTS if self.switch.index == PICTURES else PICTURES)

    def _toggle_fold(self) -> None:
        self.show_view(PLOTS)
        self.panels.toggle_fold()

    def _take_snapshot(self, snapshot: Snapshot) -> None:
        self._live = snapshot

    def _learning_changed(self) -> None:
        self._live = None
        if self.session.is_learning_in_view and self.switch.index == QUESTIONS:
            self.show_view(PICTURES)

    def _study_changed(self) -> None:
        self._live = self._side = None
        self._listed = ()
        self.scores.forget()

    def _open(self, picture: Picture | None) -> None:
        self.session.set_picture(picture)
        self.show_view(PICTURES)
        self.results.grid.setFocus()

    def _choose_set(self, index: int) -> None:
        self._side = SETS[index]
        self.session.set_picture(None)
        self._refresh()

    def _step(self, by: int) -> None:
        grid = self.results.grid
        if grid.tiles:
            self._open(grid.tiles[(grid.currentIndex().row() + by) % len(grid.tiles)].picture)

    def _explain(self) -> None:
        if picture := self.results.viewer.picture:
            self.session.set_picture(picture)
        self.session.workspace_requested.emit("inspect")

    def _export_plots(self) -> None:
        if folder := ask_export_folder(self, f"{self.session.study.name} plots"):
            self._draw(PLOTS)
            export_panels(self.session, self.panels.panels, folder)

    def _refresh(self) -> None:
        session, attribute = self.session, self.session.attribute
        if session.is_learning_in_view:
            snapshot, model = self._live, self._live.model if self._live else None
        else:
            snapshot, model = last_snapshot(attribute) if attribute else None, session.model
            if snapshot and model and model is not snapshot.model:
                snapshot = self._drawn if model is self._overlaid else replace(snapshot, model=model)
        if model is not self._overlaid:
            self._detector = lru_cache(64)(model.detect) if model else None
        self._drawn, self._overlaid = snapshot, model
        self._draw(self.switch.index)  # the others catch up when they show
        self.panels.distributions.plot.placeholder = (
            _SOON if session.is_learning_current else self._invitation
        )
        self.panels.distributions.plot.update()
        self.shortcuts.show_report(
            attribute.report if attribute and not session.is_learning_in_view else None
        )
        self._show_questions(None if session.is_learning_in_view else model)
        self.action_set.refresh()
        self._show_headline()
        self._show_stage()
        self._show_set(None if session.is_learning_in_view else model)

    def _draw(self, view: int) -> None:
        snapshot, detector = self._in_views.get(view, (None, None))
        self._in_views[view] = self._drawn, self._detector
        if self._drawn is not snapshot and view != QUESTIONS:
            (self.panels if view == PLOTS else self.results.plots).show_snapshot(self._drawn)
        if self._detector is not detector:
            (self.results, self.strip, self.questions.grid)[view].set_detector(self._detector)

    def _show_questions(self, model: Model | None) -> None:
        study = self.session.study
        offered = study.learns_from_unsorted
        self.switch.buttons[QUESTIONS].setVisible(offered)
        self.results.sets.buttons[SETS.index("unsorted")].setVisible(bool(study.unsorted))
        if (offered and not self._had_questions) or (not offered and self.switch.index == QUESTIONS):
            self.show_view(PICTURES)
        self._had_questions = offered
        self.questions.refresh(model)

    def _show_stage(self) -> None:
        """The networks run for long without a snapshot, so the stage follows the job itself."""
        session, live = self.session, self._live
        if self._finding != any(job.title == "Finding pictures" for job in session.jobs.running):
            self._finding = not self._finding
            self._show_headline()
        if session.is_learning_current and not session.is_learning_in_view:
            self.headline.show_stage("Learning in the background", "")
        elif session.learning and session.is_learning_current:
            quick = live is not None and session.study.settings.deep and not live.model.networks
            self.headline.show_stage(session.learning.progress.stage, _QUICK_GUESS * quick)

    def _show_headline(self) -> None:
        session, study = self.session, self.session.study
        if session.is_learning_in_view and self._live:
            self.headline.show_guess(self._live.model.sentence)
        elif session.is_learning_in_view or (session.is_learning_current and not session.attribute):
            self.headline.show_waiting(f"Learning “{study.name}”…", "")
        elif session.attribute and session.model:
            remark = "Changed in Inspect." if session.override else ""
            report = session.attribute.report
            if study.unsorted and not session.attribute.trained_on and session.is_learning_current:
                report = replace(report, notes=())  # they would ask for the pictures that it is learning from
            if report.guessed and self.switch.index == PLOTS:
                remark = remark or "These plots rest on its own guesses too."
            elif study.learns_from_unsorted and self.switch.index == PICTURES:
                remark = remark or "Press Q to teach it with a few answers."
            sentence = with_resemblance(session.model.sentence, session.attribute.resembles)
            self.headline.show_result(sentence, report, remark)
        elif session.load_failed:
            self.headline.show_waiting(*UNOPENED_RUN)
        elif session.run:
            self.headline.show_waiting(study.name, "Opening the model…")
        elif self._finding and not study.positive:
            self.headline.show_waiting("Finding your pictures…", "")
        elif study.settings.words and not (study.unsorted or study.positive):
            self.headline.show_waiting(
                f"Now add pictures in which to look for “{study.settings.words}”",
                "Drop a folder anywhere. They need no sorting.",
            )
        elif study.unsorted and not study.can_learn:
            self.headline.show_waiting("Say what to look for", "Type a word at the left, and press Enter.")
        elif not study.can_learn:
            self.headline.show_waiting(
                "Start with a word, or with pictures that have the attribute",
                "Type at the left, or drop a folder on Positive. Two dozen will do, and some may be wrong.",
            )
        elif not (study.negative or study.learns_from_unsorted):
            self.headline.show_waiting(
                "Now add pictures that lack it",
                "Drop a folder on Negative, or press Learn to use generated ones.",
            )
        else:
            self.headline.show_waiting(
                f"Ready to learn “{study.name}”", "Press Learn, and watch it happen here."
            )

    def _show_set(self, model: Model | None) -> None:
        session, study = self.session, self.session.study
        side = self._side or next((side for side in SETS if study.side(side)), "test")
        if session.picture and session.picture.digest not in study.side(side):
            side = next((other for other in SETS if session.picture.digest in study.side(other)), side)
        self.results.sets.set_index(SETS.index(side))
        listed = study.side(side), session.document.pictures, model
        before, self._listed = self._listed, listed
        same_pictures = bool(before) and all(map(operator.is_, listed[:2], before))
        if same_pictures and model is before[2]:
            self.results.show_picture()
            return
        self._pictures = self._pictures if same_pictures else session.pictures(study.side(side))
        self._scorer = self.unsorted_scores if side == "unsorted" else self.scores
        self.scores.ask(model, () if side == "unsorted" else self._pictures)
        if same_pictures and before[2] is None and not self._scorer.known:  # no tile had a score, or has one
            self.results.show_picture()
        else:
            self._show_tiles()

    def _show_tiles(self) -> None:
        tiles = self._scorer.ranked(self._pictures)
        self.strip.set_tiles(tiles[:_STRIP_LENGTH])
        self.results.show_tiles(tiles)
