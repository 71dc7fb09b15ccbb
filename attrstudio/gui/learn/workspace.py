"""Live plots over a strip of overlays, or the ranked pictures with a large view."""

import operator
from dataclasses import replace
from functools import lru_cache, partial

from attrstudio.attributes.contract import Model, Snapshot
from attrstudio.gui.common.choosers import ChoiceButtons
from attrstudio.gui.common.grid import ThumbnailGrid
from attrstudio.gui.common.layout import GAP, MARGIN, column, stack
from attrstudio.gui.common.preferences import splitter
from attrstudio.gui.common.session import Session
from attrstudio.gui.common.widgets import Card
from attrstudio.gui.common.workspace import Workspace
from attrstudio.gui.learn.headline import Headline
from attrstudio.gui.learn.results import SETS, RankedPictures
from attrstudio.gui.learn.scores import Scorer
from attrstudio.gui.learn.shortcuts import ACCEPT_HELP, ShortcutBanner
from attrstudio.gui.plots.batch import ask_export_folder, export_panels
from attrstudio.gui.plots.live import LivePanels, last_snapshot
from attrstudio.gui.plots.sentence import with_resemblance
from attrstudio.images.picture import Picture
from attrstudio.project.state import Side

PLOTS, PICTURES = 0, 1
_STRIP_LENGTH = 200
_SOON = "The plots begin once the pictures are measured."
_QUICK_GUESS = "The guess and its overlays come from the quick cues, until the networks are done."


class LearnWorkspace(Workspace):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._live: Snapshot | None = None
        self._drawn: Snapshot | None = None
        self._overlaid: Model | None = None
        self._side: Side | None = None  # the user's choice of set
        self._pictures: tuple[Picture, ...] = ()
        self._listed: tuple[object, ...] = ()
        self.switch = ChoiceButtons("View", ["Plots", "Pictures"], "How it learns, or what it finds (P)")
        self.headline = Headline(session, self.switch)
        self.shortcuts = ShortcutBanner(session)
        self.panels = LivePanels(session)
        self._invitation = self.panels.distributions.plot.placeholder
        self.strip = ThumbnailGrid(
            session,
            "Overlays",
            strip=True,
            empty="Your pictures appear here, with what the model finds in them.",
        )
        self.strip.setMinimumHeight(60)
        self.results = RankedPictures(session)
        self.scores = Scorer(session, self)
        strip_card = Card("", self.strip, margin=(6, 6, 6, 0))
        plots = splitter("learn-plots", (self.panels, 78), (strip_card, 22), vertical=True)
        self._views = stack(plots, self.results)
        margin = MARGIN, MARGIN // 2, MARGIN, MARGIN
        self.setLayout(column(self.headline, self.shortcuts, (self._views, 1), spacing=GAP, margin=margin))

        add = self.action_set.add
        add("switch_view", "Plots or pictures", lambda: self.show_view(1 - self.switch.index), "P")
        add("next", "Next picture", partial(self._step, 1), "]")
        add("previous", "Previous picture", partial(self._step, -1), "[")
        add("explain", "Explain this picture", self._explain, "I", help="Open it in Inspect")
        add("fold", "All cues, or the best few", self.panels.toggle_fold, "", lambda: self._drawn)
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
        self.strip.clicked.connect(lambda: self._open(self.strip.current_picture()))
        self.strip.opened.connect(self._open)
        self.shortcuts.examples.clicked.connect(lambda: self._open(banner.examples.current_picture()))
        self.shortcuts.examples.opened.connect(self._open)
        session.jobs.changed.connect(self._show_stage)
        self.results.sets.chosen.connect(self._choose_set)
        self.scores.changed.connect(self._show_tiles)
        session.snapshot_taken.connect(self._take_snapshot)
        session.learning_changed.connect(self._learning_changed)
        session.study_changed.connect(self._study_changed)
        session.picture_presented.connect(partial(self.show_view, PICTURES))
        self.follow(self._refresh, session.snapshot_taken, session.picture_changed)

    def show_view(self, view: int) -> None:
        self.switch.set_index(view)
        self._views.setCurrentIndex(view)

    def _take_snapshot(self, snapshot: Snapshot) -> None:
        self._live = snapshot

    def _learning_changed(self) -> None:
        self._live = None
        if self.session.is_learning_current:
            self.show_view(PLOTS)

    def _study_changed(self) -> None:
        self._live = self._side = None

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
            export_panels(self.session, self.panels.panels, folder)

    def _refresh(self) -> None:
        session, attribute = self.session, self.session.attribute
        if session.is_learning_current:
            snapshot, model = self._live, self._live.model if self._live else None
        else:
            snapshot, model = last_snapshot(attribute) if attribute else None, session.model
            if snapshot and model and model is not snapshot.model:
                snapshot = self._drawn if model is self._overlaid else replace(snapshot, model=model)
        if snapshot is not self._drawn:
            self._drawn = snapshot
            self.panels.show_snapshot(snapshot)
        if model is not self._overlaid:
            self._overlaid = model
            detector = lru_cache(64)(model.detect) if model else None
            self.strip.set_detector(detector)
            self.results.set_detector(detector)
        self.panels.distributions.plot.placeholder = (
            _SOON if session.is_learning_current else self._invitation
        )
        self.panels.distributions.plot.update()
        self.shortcuts.show_report(
            attribute.report if attribute and not session.is_learning_current else None
        )
        self.action_set.refresh()
        self._show_headline()
        self._show_stage()
        self._show_set(None if session.is_learning_current else model)

    def _show_stage(self) -> None:
        """The networks run for long without a snapshot, so the stage follows the job itself."""
        session, live = self.session, self._live
        if session.learning and session.is_learning_current:
            quick = live is not None and session.study.settings.deep and not live.model.networks
            self.headline.show_stage(session.learning.progress.stage, _QUICK_GUESS * quick)

    def _show_headline(self) -> None:
        session, study = self.session, self.session.study
        if session.is_learning_current and self._live:
            self.headline.show_guess(self._live.model.sentence)
        elif session.is_learning_current:
            self.headline.show_waiting(f"Learning “{study.name}”…", "")
        elif session.attribute and session.model:
            remark = "Changed in Inspect." if session.override else ""
            sentence = with_resemblance(session.model.sentence, session.attribute.resembles)
            self.headline.show_result(sentence, session.attribute.report, remark)
        elif session.run:
            self.headline.show_waiting(study.name, "Opening the model…")
        elif not study.positive:
            self.headline.show_waiting(
                "Start with pictures that have the attribute",
                "Drop a folder on Positive, at the left. A dozen or two will do, and some may be wrong.",
            )
        elif not study.negative:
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
        if self._listed and all(map(operator.is_, listed, self._listed)):
            self.results.show_picture()
            return
        self._listed, self._pictures = listed, session.pictures(study.side(side))
        self.scores.ask(model, self._pictures)
        self._show_tiles()

    def _show_tiles(self) -> None:
        tiles = self.scores.ranked(self._pictures)
        self.strip.set_tiles(tiles[:_STRIP_LENGTH])
        self.results.show_tiles(tiles)
