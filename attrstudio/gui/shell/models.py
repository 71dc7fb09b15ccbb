"""Open and save models, and export what they find."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QWidget

from attrstudio.base.jobs import Observer
from attrstudio.gui.common.imports import load_learners
from attrstudio.gui.common.preferences import ask_file, ask_folder, ask_new_file
from attrstudio.gui.common.session import Session
from attrstudio.gui.common.widgets import plural
from attrstudio.images.find import Skipped
from attrstudio.project.state import Study

if TYPE_CHECKING:  # it brings in Numba and SciPy, which the window opens without
    from attrstudio.attributes.attribute import Attribute

MODEL_SUFFIX = ".attr"
_KINDS = f"Attribute models (*{MODEL_SUFFIX})"


class ModelFiles(QObject):
    """The learners are imported inside each job, away from the window's thread."""

    def __init__(self, session: Session, window: QWidget) -> None:
        super().__init__(window)
        self._session, self._window = session, window

    def open(self, path: Path | None = None) -> None:
        """The model becomes an attribute of its own."""
        if not (path := path or ask_file(self._window, "Open a model", _KINDS)):
            return

        def work(observer: Observer) -> Attribute:
            load_learners()
            from attrstudio.attributes.file import load_attribute

            return load_attribute(path)

        def done(attribute: Attribute) -> None:
            study = Study(attribute.name, settings=attribute.settings.without_own_cues())
            self._session.edit("Open a model", lambda project: project.with_new([study]))
            self._session.add_run(study.id, attribute, None)

        self._session.jobs.start("Opening the model", work, done)

    def save(self, path: Path | None = None) -> None:
        session, name = self._session, self._session.study.name
        if not (attribute := session.attribute):
            return
        if not (path := path or ask_new_file(self._window, "Save the model", name + MODEL_SUFFIX, _KINDS)):
            return

        def work(observer: Observer) -> None:
            load_learners()
            from attrstudio.attributes.file import save_attribute

            save_attribute(replace(attribute, name=name), path)

        session.start_saving("Saving the model", work, f"Saved {path}.")

    def export(self, folder: Path | None = None) -> None:
        """Scores, masks and overlays of the test pictures, or of the training ones if there are none."""
        session, study = self._session, self._session.study
        model, style = session.model, session.style
        pictures = session.pictures(
            study.test or dict.fromkeys(study.positive + study.negative + study.unsorted)
        )
        if not model or not (
            folder := folder or ask_folder(self._window, "Export overlays, masks and scores")
        ):
            return

        def work(observer: Observer) -> tuple[Skipped, ...]:
            load_learners()
            from attrstudio.attributes.apply import export_detections

            return export_detections(model, pictures, folder, observer, style=style)

        def done(skipped: tuple[Skipped, ...]) -> None:
            session.list_skipped(study.id, skipped)
            text = f"Exported {plural(len(pictures) - len(skipped), 'picture')} to {folder}."
            show = "Show folder", lambda: QDesktopServices.openUrl(QUrl.fromLocalFile(folder))
            session.notify(
                text + f" Skipped {len(skipped)}." * bool(skipped), "success", show, topic="export"
            )

        session.jobs.start("Exporting", work, done)
