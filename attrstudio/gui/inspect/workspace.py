"""Assembles the three views, and chooses the model that they show."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QComboBox

from attrstudio.attributes.contract import Model
from attrstudio.base.arrays import Array
from attrstudio.base.jobs import Observer
from attrstudio.evaluation.contact_sheet import contact_sheet, spread
from attrstudio.evaluation.evidence import RegionExample
from attrstudio.gui.common.choosers import ChoiceButtons, combo_box, menu_button
from attrstudio.gui.common.deep_dialog import learn_with_weights
from attrstudio.gui.common.layout import GAP, MARGIN, column, holder, row, stack
from attrstudio.gui.common.pixels import to_array
from attrstudio.gui.common.preferences import ask_new_file
from attrstudio.gui.common.session import UNOPENED_RUN, Session
from attrstudio.gui.common.widgets import ElidedLabel, EmptyState, button, menu_text
from attrstudio.gui.common.workspace import Workspace
from attrstudio.gui.inspect.all_attributes import AllAttributesView
from attrstudio.gui.inspect.explain import ExplainView
from attrstudio.gui.inspect.replay import ReplayView
from attrstudio.gui.inspect.strip import PictureStrip
from attrstudio.gui.inspect.training_regions import TrainingRegions
from attrstudio.gui.plots.batch import ask_export_folder, export_panels
from attrstudio.gui.plots.live import active_keys, cue_names
from attrstudio.gui.plots.sentence import with_resemblance
from attrstudio.images.output import save_pixels

EXPLAIN, REPLAY, ALL_ATTRIBUTES = range(3)
_VIEWS = {"explain": "Explain", "replay": "Replay", "all_attributes": "All attributes"}


class InspectWorkspace(Workspace):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.explain, self.replay = ExplainView(session), ReplayView(session)
        self.all_attributes = AllAttributesView(session)
        self.strip, self.regions = PictureStrip(session), TrainingRegions(session)
        self._candidates: tuple[Model, ...] = ()
        self._shown_model: Model | None = None
        self._regions_open = False
        self.switch = ChoiceButtons("View", list(_VIEWS.values()))
        self.views = stack(self.explain, self.replay, self.all_attributes)
        self.models = combo_box("Model", help="The chosen model, and those that it beat.")
        self.models.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.models.setMaximumWidth(340)
        self.cues = menu_button("Cues", help="Switch a cue off or on. Nothing is learnt again.")
        self.sentence = ElidedLabel("", "muted")
        self._add_actions()
        actions = self.action_set
        export = menu_button("Export", actions.pick("export_plots", "export_picture", "export_contact_sheet"))
        self.reset_button = actions.button("reset")
        bar = row(self.switch, None, (self.models, 9), self.cues, self.reset_button, export)
        self.page = holder(
            column(bar, self.sentence, (self.views, 1), self.strip, self.regions, spacing=GAP - 2)
        )
        self._learn = button("Learn", partial(learn_with_weights, session, self), primary=True)
        self.empty = EmptyState("", "", self._learn)
        self.setLayout(column(self.page, self.empty, margin=(MARGIN, GAP - 2, MARGIN, MARGIN)))

        self.switch.chosen.connect(self.show_view)
        self.models.activated.connect(
            lambda index: session.set_override(self._candidates[index] if index else None)
        )
        self.cues.menu().aboutToShow.connect(self._list_cues)
        self.cues.menu().triggered.connect(lambda action: self.toggle_cue(action.data()))
        self.explain.distributions.plot.switched.connect(self.toggle_cue)
        for panels in (self.explain, self.replay.live):
            panels.make_clickable()
            panels.bar_clicked.connect(self.show_bar)
            panels.swatch_clicked.connect(self.show_swatch)
        self.regions.chosen.connect(self._show_example)
        self.regions.closed.connect(self._close_regions)
        self.follow(self._refresh, session.picture_changed)

    def _add_actions(self) -> None:
        session, add_separator = self.session, self.action_set.add_separator
        add = partial(self.action_set.add, when=lambda: session.model)
        for index, (view, title) in enumerate(_VIEWS.items()):
            add(f"show_{view}", title, partial(self.show_view, index), str(index + 1))
        add_separator()
        add("previous", "Previous picture or step", lambda: self._step(-1), "Left")
        add("next", "Next picture or step", lambda: self._step(1), "Right")
        add("explain_next", "Explain the next strongest region", self._explain_next, "E")
        reset, help = partial(session.set_override, None), "Back to the model as it was learnt"
        add("reset", "Reset", reset, "R", when=lambda: session.override, help=help)
        add_separator()
        add("play", "Play or pause the replay", self._play, "Space")
        add_separator()
        add("export_plots", "Export plots…", self._export_plots, "Ctrl+E", help="As SVG, PDF, PNG and CSV")
        add("export_picture", "Export picture…", self._export_picture)
        add("export_contact_sheet", "Export contact sheet…", self._export_sheet)

    def show_view(self, view: int) -> None:
        if view != self.views.currentIndex():
            self.switch.set_index(view)
            self._refresh()

    def _refresh(self) -> None:
        session, view = self.session, self.switch.index
        attribute, model = session.attribute, session.model
        self.page.setVisible(model is not None)
        self.empty.setVisible(model is None)
        self.action_set.refresh()
        if attribute is None or model is None:
            self._candidates = ()
            opening = bool(session.run) and not session.load_failed
            self._learn.setVisible(session.study.can_learn and not opening and not session.learning)
            if opening or session.learning:
                self.empty.set_text("Opening the model…" if opening else "Learning…")
            elif session.load_failed:
                self.empty.set_text(*UNOPENED_RUN)
            else:
                self.empty.set_text(
                    "Nothing to inspect yet", "Learn this attribute, then ask here why it says what it says."
                )
            return
        if not self._candidates or self._candidates[0] is not attribute.model:
            self._candidates = attribute.model, *attribute.runners_up
            self.models.clear()
            self.models.addItems(
                [f"{'Runner-up' if n else 'Chosen'}: {m.title}" for n, m in enumerate(self._candidates)]
            )
            self.explain.forget()
            self.regions.stop()
            self._regions_open = False
        if session.override is None:
            self.models.setCurrentIndex(0)
        if model is not self._shown_model:
            self._shown_model = model
            self.strip.grid.show_model(model)
        self.sentence.set_text_and_tip(with_resemblance(model.sentence, attribute.resembles))
        self.views.setCurrentIndex(view)
        for widget in (self.models, self.cues, self.reset_button, self.sentence):
            widget.setVisible(view != REPLAY)
        self.regions.setVisible(self._regions_open)
        self.strip.setVisible(view != REPLAY and not self._regions_open)
        self.strip.refresh()
        if view == EXPLAIN:
            base, history = self._candidates[self.models.currentIndex()], attribute.history
            # A runner-up's gains were measured when it was the one being worked on.
            own = next((each for each in reversed(history) if each.model.title == base.title), history[-1])
            self.explain.refresh(active_keys(base, own))
        else:
            (self.replay if view == REPLAY else self.all_attributes).refresh()

    def toggle_cue(self, key: str) -> None:
        if model := self.session.model:
            base = self._candidates[self.models.currentIndex()]
            changed = model.with_cue(key, key not in _active(model))
            # Switching back gives the very model that was learnt, free of rounding.
            changed = base if _active(changed) == _active(base) else changed
            self.session.set_override(None if changed is self._candidates[0] else changed)

    def show_bar(self, key: str, bar: int) -> None:
        if model := self._open_regions():
            self.regions.show_bar(model, key, bar)

    def show_swatch(self, index: int) -> None:
        if model := self._open_regions():
            self.regions.show_swatch(model, index)

    def _open_regions(self) -> Model | None:
        """Returns the model whose plots were clicked."""
        self._regions_open = True
        self._refresh()
        if self.switch.index == REPLAY and self.replay.history:
            self.replay.pause()
            return self.replay.history[self.replay.slider.value()].model
        return self.session.model

    def _close_regions(self) -> None:
        self._regions_open = False
        self.regions.stop()
        self._refresh()

    def _show_example(self, example: RegionExample) -> None:
        self.show_view(EXPLAIN)
        self.session.set_picture(example.picture)
        self.explain.explain_at(*example.place)

    def _list_cues(self) -> None:
        menu, model, group = self.cues.menu(), self.session.model, None
        menu.clear()
        names = cue_names(model) if model else {}
        for cue in model.cues if model else ():
            if group not in (None, cue.group):
                menu.addSeparator()
            group, action = cue.group, menu.addAction(menu_text(names[cue.key]))
            action.setCheckable(True)
            action.setChecked(cue.active)
            action.setData(cue.key)

    def _step(self, by: int) -> None:
        (
            self.replay if self.switch.index == REPLAY else self.regions if self._regions_open else self.strip
        ).step(by)

    def _explain_next(self) -> None:
        self.show_view(EXPLAIN)
        self.explain.explain_next()

    def _play(self) -> None:
        self.show_view(REPLAY)
        self.replay.toggle()

    def _export_plots(self) -> None:
        panels = self.explain.panels, self.replay.live.panels, (self.all_attributes.scores,)
        if folder := ask_export_folder(self, f"{self.session.study.name} plots"):
            export_panels(self.session, panels[self.switch.index], folder)

    def _export_picture(self) -> None:
        if self.switch.index == REPLAY:
            self.show_view(EXPLAIN)
        viewer = self.all_attributes.viewer if self.switch.index == ALL_ATTRIBUTES else self.explain.viewer
        if viewer.picture is None:
            self.session.notify("Choose a picture first.")
        elif (path := self._ask_picture(f"{viewer.picture.path.stem} overlay.png")) and (
            image := viewer.image
        ):
            self._save(lambda observer: to_array(image)[..., :3], path)

    def _export_sheet(self) -> None:
        model, style = self.session.model, self.session.style
        if model and (path := self._ask_picture(f"{self.session.study.name} contact sheet.png")):
            items = [(picture, model, "") for picture in spread(self.strip.grid.pictures)]
            self._save(partial(contact_sheet, items, style), path)

    def _ask_picture(self, name: str) -> Path | None:
        path = ask_new_file(self, "Export", name, "Pictures (*.png *.jpg)")
        if path and any(picture.path == path for picture in self.session.document.pictures.values()):
            self.session.fail(f"{path.name} is one of the project's own pictures. Choose another name.")
            return None
        return path

    def _save(self, pixels: Callable[[Observer], Array], path: Path) -> None:
        self.session.start_saving(
            "Exporting", lambda observer: save_pixels(pixels(observer), path), f"Exported {path}"
        )


def _active(model: Model) -> set[str]:
    return {cue.key for cue in model.cues if cue.active}
