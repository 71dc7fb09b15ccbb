"""Show the pictures that learning makes up, and let the user switch them off."""

from dataclasses import replace
from functools import partial

from PySide6.QtWidgets import QCheckBox, QWidget

from attrstudio.attributes.settings import LearnSettings
from attrstudio.base.settings import describe
from attrstudio.gui.common.dialogs import Dialog
from attrstudio.gui.common.grid import ThumbnailGrid
from attrstudio.gui.common.imports import load_learners
from attrstudio.gui.common.jobs import Lookup
from attrstudio.gui.common.layout import column
from attrstudio.gui.common.session import Session
from attrstudio.gui.common.widgets import button, label
from attrstudio.images.picture import Picture


class GeneratedDialog(Dialog):
    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(parent, "Generated pictures")
        self._session = session
        study, inputs = session.study, session.study.inputs()
        self.grids: dict[str, ThumbnailGrid] = {}
        self.switches: dict[str, QCheckBox] = {}
        for name in ("clutter", "augment"):
            description = describe(LearnSettings)[name]
            if study.settings.method in (description.methods or (study.settings.method,)):
                self.grids[name] = grid = ThumbnailGrid(
                    session, description.label, size=104, empty="Generating…"
                )
                self.switches[name] = box = QCheckBox(description.label)
                box.setChecked(getattr(study.settings, name))
                box.toggled.connect(partial(self._switch, name))
                self.body.addLayout(column(box, label(description.help, "caption"), (grid, 1), spacing=4), 1)
        self.add_buttons(
            label("Changes apply when you next learn.", "muted"),
            None,
            button("Done", self.accept, primary=True),
        )
        self.resize(800, 580)

        def generate() -> tuple[tuple[Picture, ...], ...]:
            load_learners()
            from attrstudio.attributes.learn import generated_pictures

            return generated_pictures(labelled, replace(study.settings, clutter=True, augment=True))

        labelled = inputs.resolved(session.document.pictures)
        Lookup(session.jobs, self).request(generate, self._show, self._show_nothing)

    def _show(self, sets: tuple[tuple[Picture, ...], ...]) -> None:
        self._show_nothing("None can be made from these sets.")
        for grid, pictures in zip(self.grids.values(), sets, strict=False):
            grid.set_pictures(pictures)

    def _show_nothing(self, reason: str) -> None:
        for grid in self.grids.values():
            grid.set_empty(reason)

    def _switch(self, name: str, on: bool) -> None:
        self._session.change_settings(replace(self._session.study.settings, **{name: on}))  # type: ignore[arg-type]
