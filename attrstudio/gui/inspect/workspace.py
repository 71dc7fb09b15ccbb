"""Assembles the three views, and chooses the model that they show."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QComboBox, QMenu, QPushButton, QStackedWidget

from attrstudio.attributes.contract import Model
from attrstudio.base.arrays import Array
from attrstudio.base.jobs import Observer
from attrstudio.evaluation.contact_sheet import contact_sheet, spread
from attrstudio.evaluation.evidence import RegionExample
from attrstudio.gui.common.pixels import to_array
from attrstudio.gui.common.preferences import ask_new_file
from attrstudio.gui.common.session import Session
from attrstudio.gui.common.widgets import (
    GAP,
    MARGIN,
    ElidedLabel,
    EmptyState,
    Segments,
    action_button,
    button,
    column,
    holder,
    menu_text,
    row,
    tip,
)
from attrstudio.gui.common.workspace import Workspace
from attrstudio.gui.inspect.behind import RegionsBehind
from attrstudio.gui.inspect.explain import ExplainView
from attrstudio.gui.inspect.replay import Audience, ReplayView
from attrstudio.gui.inspect.strip import PictureStrip
from attrstudio.gui.inspect.together import TogetherView
from attrstudio.gui.plots.batch import ask_export_folder, export_panels
from attrstudio.gui.plots.live import active_keys, cue_names
from attrstudio.images.output import save_pixels

EXPLAIN, REPLAY, TOGETHER = range(3)


class InspectWorkspace(Workspace):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.explain, self.replay, self.together = (
            ExplainView(session),
            ReplayView(session),
            TogetherView(session),
        )
        self.strip, self.behind = PictureStrip(session), RegionsBehind(session)
        self.audience: Audience | None = None
        self._rivals: tuple[Model, ...] = ()
        self._shown_model: Model | None = None
        self._behind_open = False
        titles = "Explain", "Replay", "All attributes"
        self.switch, self.views = Segments("View", titles), QStackedWidget()
        for index, view in enumerate((self.explain, self.replay, self.together)):
            self.views.addWidget(view)
            self.add_action(titles[index], partial(self.show_view, index), str(index + 1))
        self.models = QComboBox()
        self.models.setAccessibleName("Model")
        self.models.setToolTip(tip("The chosen model, and those that it beat."))
        self.models.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.models.setMaximumWidth(340)
        self.cues = QPushButton("Properties")
        self.cues.setToolTip(tip("Switch a property off or on. Nothing is learnt again."))
        self.cues.setMenu(QMenu(self.cues))
        self.sentence = ElidedLabel("", "muted")
        export = QPushButton("Export")
        export.setMenu(QMenu(export))
        export.menu().addActions(self._add_actions())
        self.reset_button, self.present_button = action_button(self.reset), action_button(self.present)
        bar = row(
            self.switch, None, (self.models, 9), self.cues, self.reset_button, self.present_button, export
        )
        self.page = holder(
            column(bar, self.sentence, (self.views, 1), self.strip, self.behind, spacing=GAP - 2)
        )
        self._learn = button("Learn", session.learn, primary=True)
        self.empty = EmptyState("", "", self._learn)
        self.setLayout(layout := column(self.page, self.empty))
        layout.setContentsMargins(MARGIN, GAP - 2, MARGIN, MARGIN)

        self.switch.chosen.connect(self.show_view)
        self.models.activated.connect(
            lambda index: session.set_override(self._rivals[index] if index else None)
        )
        self.cues.menu().aboutToShow.connect(self._list_cues)
        self.cues.menu().triggered.connect(lambda action: self.toggle_cue(action.data()))
        self.explain.distributions.plot.switched.connect(self.toggle_cue)
        self.explain.failed.connect(session.fail)
        for panels in (self.explain, self.replay.live):
            panels.make_clickable()
            panels.bar_clicked.connect(self.show_bar)
            panels.swatch_clicked.connect(self.show_swatch)
        self.behind.chosen.connect(self._show_example)
        self.behind.closed.connect(self._close_behind)
        self.follow(
            self._refresh,
            session.project_changed,
            session.model_changed,
            session.picture_changed,
            session.learning_changed,
        )

    def _add_actions(self) -> list[QAction]:
        """Returns those that export."""
        self.add_separator()
        self.add_action("Previous picture or step", lambda: self._step(-1), "Left")
        self.add_action("Next picture or step", lambda: self._step(1), "Right")
        self.add_action("Explain the next strongest region", self._explain_next, "E")
        self.reset = self.add_action(
            "Reset", lambda: self.session.set_override(None), "R", "Back to the model as it was learnt"
        )
        self.add_separator()
        self.add_action("Play or pause the replay", self._play, "Space")
        self.present = self.add_action(
            "Full screen", self._present, "F", "Play the run slowly, for an audience"
        )
        self.add_separator()
        return [
            self.add_action("Export plots…", self._export_plots, "Ctrl+E", "As SVG, PDF, PNG and CSV"),
            self.add_action("Export picture…", self._export_picture),
            self.add_action("Export contact sheet…", self._export_sheet),
        ]

    def show_view(self, view: int) -> None:
        if view != self.views.currentIndex():
            self.switch.set_index(view)
            self._refresh()

    def _refresh(self) -> None:
        session, view = self.session, self.switch.index
        attribute, model = session.attribute, session.model
        self.page.setVisible(model is not None)
        self.empty.setVisible(model is None)
        for action in self.actions():
            action.setEnabled(model is not None)
        if attribute is None or model is None:
            self._rivals = ()
            self._learn.setVisible(bool(session.study.positive) and not session.run and not session.learning)
            if session.run or session.learning:
                self.empty.set_text("Opening the model…" if session.run else "Learning…")
            else:
                self.empty.set_text(
                    "Nothing to inspect yet", "Learn this attribute, then ask here why it says what it says."
                )
            return
        if not self._rivals or self._rivals[0] is not attribute.model:
            self._rivals = attribute.model, *attribute.runners_up
            self.models.clear()
            self.models.addItems(
                [f"{'Runner-up' if n else 'Chosen'}: {m.title}" for n, m in enumerate(self._rivals)]
            )
            self.explain.forget()
            self.behind.stop()
            self._behind_open = False
        if session.override is None:
            self.models.setCurrentIndex(0)
        if model is not self._shown_model:
            self._shown_model = model
            self.strip.grid.show_model(model)
        self.sentence.setText(model.sentence)
        self.sentence.setToolTip(tip(self.sentence.text()))
        self.reset.setEnabled(session.override is not None)
        self.views.setCurrentIndex(view)
        for widget in (self.models, self.cues, self.reset_button, self.sentence):
            widget.setVisible(view != REPLAY)
        self.present_button.setVisible(view == REPLAY)
        self.behind.setVisible(self._behind_open)
        self.strip.setVisible(view != REPLAY and not self._behind_open)
        self.strip.refresh()
        if view == EXPLAIN:
            self.explain.refresh(active_keys(self._rivals[self.models.currentIndex()], attribute.history[-1]))
        else:
            (self.replay if view == REPLAY else self.together).refresh()

    def toggle_cue(self, key: str) -> None:
        if model := self.session.model:
            base = self._rivals[self.models.currentIndex()]
            changed = model.with_cue(key, key not in _active(model))
            # Switching back gives the very model that was learnt, free of rounding.
            changed = base if _active(changed) == _active(base) else changed
            self.session.set_override(None if changed is self._rivals[0] else changed)

    def show_bar(self, key: str, bar: int) -> None:
        if model := self._open_behind():
            self.behind.show_bar(model, key, bar)

    def show_swatch(self, index: int) -> None:
        if model := self._open_behind():
            self.behind.show_swatch(model, index)

    def _open_behind(self) -> Model | None:
        """Returns the model whose plots were clicked."""
        self._behind_open = True
        self._refresh()
        if self.switch.index == REPLAY and self.replay.history:
            self.replay.pause()
            return self.replay.history[self.replay.slider.value()].model
        return self.session.model

    def _close_behind(self) -> None:
        self._behind_open = False
        self.behind.stop()
        self._refresh()

    def _show_example(self, example: RegionExample) -> None:
        self.show_view(EXPLAIN)
        self.session.set_picture(example.picture)
        self.explain.explain_region(example.region)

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
            self.replay if self.switch.index == REPLAY else self.behind if self._behind_open else self.strip
        ).step(by)

    def _explain_next(self) -> None:
        self.show_view(EXPLAIN)
        self.explain.explain_next()

    def _play(self) -> None:
        self.show_view(REPLAY)
        self.replay.toggle()

    def _present(self) -> None:
        self.replay.pause()
        self.audience = Audience(self.session, self)
        self.audience.showFullScreen()
        self.audience.activateWindow()
        self.audience.replay.toggle()

    def _export_plots(self) -> None:
        panels = self.explain.panels, self.replay.live.panels, (self.together.scores,)
        if folder := ask_export_folder(self, f"{self.session.study.name} plots"):
            export_panels(self.session, panels[self.switch.index], folder)

    def _export_picture(self) -> None:
        if self.switch.index == REPLAY:
            self.show_view(EXPLAIN)
        viewer = self.together.viewer if self.switch.index == TOGETHER else self.explain.viewer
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
        self.session.jobs.start(
            "Exporting",
            lambda observer: save_pixels(pixels(observer), path),
            lambda _: self.session.notify(f"Exported {path}", "success"),
        )


def _active(model: Model) -> set[str]:
    return {cue.key for cue in model.cues if cue.active}
