"""Bring pictures into the sets: dropped, pasted, browsed for or collected."""

import hashlib
import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QMimeData, QObject, Qt, Signal
from PySide6.QtGui import QDropEvent, QImage
from PySide6.QtWidgets import QWidget

from attrstudio.base.jobs import Observer, Progress
from attrstudio.gui.common import imports
from attrstudio.gui.common.jobs import Job
from attrstudio.gui.common.pixels import to_array
from attrstudio.gui.common.preferences import ask_files, ask_folder
from attrstudio.gui.common.session import Session
from attrstudio.gui.common.widgets import plural
from attrstudio.images.find import Found
from attrstudio.images.output import save_pixels
from attrstudio.images.picture import Picture
from attrstudio.project import intake
from attrstudio.project.state import Project, Side, Study


def dropped_paths(data: QMimeData | None) -> list[Path]:
    urls = data.urls() if data else []
    return [Path(os.path.normpath(url.toLocalFile())) for url in urls if url.isLocalFile()]


class _Scanned(NamedTuple):
    paths: list[Path]
    found: Found
    name: str
    groups: tuple[intake.Subfolder, ...]


def _scan(paths: list[Path], observer: Observer) -> _Scanned:
    found = intake.scan(paths, observer)
    groups = intake.subfolders(paths[0], found.pictures) if len(paths) == 1 else ()
    return _Scanned(paths, found, intake.suggested_name(paths), groups)


class Importer(QObject):
    started = Signal()
    tests_added = Signal()  # new test pictures came for a learnt attribute
    changed = Signal()  # what is on its way

    def __init__(self, session: Session, window: QWidget) -> None:
        super().__init__(window)
        self._session, self._window = session, window
        self._arriving: dict[Job, tuple[str, Side, tuple[Picture, ...]]] = {}

    @property
    def busy(self) -> bool:
        return bool(self._arriving)

    def arriving(self, side: Side) -> tuple[Picture, ...]:
        """Found so far for the current attribute. They join the set together, as one step of undo."""
        here = self._session.study.id, side
        return sum((entry[2] for entry in self._arriving.values() if entry[:2] == here), ())

    def browse_folder(self, side: Side) -> None:
        if folder := ask_folder(self._window, f"Add a folder of {side} pictures"):
            self.add(side, [folder])

    def browse_files(self, side: Side) -> None:
        if paths := ask_files(self._window, f"Add {side} pictures"):
            self.add(side, paths)

    def collect(self, side: Side) -> None:
        def show(module: object, error: str | None) -> None:
            if error:
                self._session.fail(error)
            else:
                self.started.emit()
                vars(module)["CollectDialog"](self._session, side, self._window).open()

        self._session.jobs.submit(lambda: imports.load("gui.collect.dialog"), show)

    def take_drop(self, event: QDropEvent, take: Callable[[list[Path]], object]) -> None:
        """A browser drops the pixels rather than a file."""
        data = event.mimeData()
        if paths := dropped_paths(data):
            take(paths)
        elif data.hasImage():
            self.keep_image(QImage(data.imageData()), take)
        # After a move, a file manager would delete the originals.
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()

    def keep_image(self, image: QImage, take: Callable[[list[Path]], object]) -> None:
        """Give pixels a file inside the project."""
        folder = self._session.document.own_pictures()

        def write(observer: Observer) -> list[Path]:
            pixels = to_array(image)
            path = folder / f"pasted-{hashlib.sha256(pixels.data).hexdigest()[:10]}.png"
            save_pixels(pixels, path)
            return [path]

        self._session.jobs.start("Pasting", write, take, quiet=True)

    def add(self, side: Side, paths: list[Path]) -> None:
        study_id = self._session.study.id

        def progressed(progress: Progress) -> None:
            if progress.snapshot:
                self._arriving[job] = study_id, side, progress.snapshot
                self.changed.emit()

        def done(scanned: _Scanned) -> None:
            self._arriving[job] = study_id, side, ()
            self._added(study_id, side, scanned)

        def ended() -> None:
            del self._arriving[job]
            self.changed.emit()

        job = self._session.jobs.start("Finding pictures", partial(_scan, paths), done)
        job.progressed.connect(progressed)
        job.ended.connect(ended)
        self._arriving[job] = study_id, side, ()
        self.started.emit()
        self.changed.emit()

    def add_subfolders(self, folder: Path | None = None) -> None:
        """An attribute for each subfolder."""
        if not (
            folder := folder or ask_folder(self._window, "Choose a folder with a subfolder per attribute")
        ):
            return

        def done(scanned: _Scanned) -> None:
            if len(scanned.groups) < 2:
                self._session.fail(f"{folder} needs at least two subfolders with pictures in them.")
            else:
                self._split(scanned.groups, scanned.found, lambda project: project)

        self._session.jobs.start("Finding pictures", partial(_scan, [folder]), done)

    def _added(self, study_id: str, side: Side, scanned: _Scanned) -> None:
        session, (paths, found, name, groups) = self._session, scanned
        if (before := session.project.find(study_id)) is None:
            return
        present = set(before.side(side))
        new = [picture.digest for picture in found.pictures if picture.digest not in present]
        session.edit_study(
            f"Add {side} pictures",
            lambda s: intake.with_found(s, side, found, name),
            found.pictures,
            study_id,
        )
        self._tell(side, paths, found, len(new))
        if side == "test" and found.pictures and session.study.id == study_id and session.run:
            session.present(found.pictures[0])
            self.tests_added.emit()
        if side == "positive" and len(groups) > 1:
            session.notify(
                f"{paths[0].name} has {len(groups)} subfolders. "
                "Is each an attribute, with the others as its negatives?",
                action=("One attribute each", lambda: self._split(groups, found, _taking_back(before, new))),
                topic="subfolders",
            )

    def _tell(self, side: Side, paths: list[Path], found: Found, added: int) -> None:
        session, skipped = self._session, found.skipped
        if not found.pictures:
            where = paths[0] if len(paths) == 1 else "what you added"
            only = f"{skipped[0].path}: {skipped[0].reason}." if len(skipped) == len(paths) == 1 else ""
            session.notify(only or f"There are no pictures in {where}.", "warning")
            return
        text = f"Added {plural(added, side + ' picture')}." if added else "Those pictures are there already."
        session.notify(text + f" Skipped {plural(len(skipped), 'file')}." * bool(skipped), "success")
        if side in ("positive", "negative") and (
            both := len(set(session.study.positive) & set(session.study.negative))
        ):
            text = f"Both sets hold {plural(both, 'picture')}. Learning leaves out what is on both sides."
            session.notify(text, "warning", topic="both sides")

    def _split(
        self, groups: tuple[intake.Subfolder, ...], found: Found, first: Callable[[Project], Project]
    ) -> None:
        studies = intake.one_against_the_rest(groups)
        studies[0] = intake.with_skipped(studies[0], found.skipped)
        self._session.edit("Add attributes", lambda project: first(project).with_new(studies), found.pictures)


def _taking_back(before: Study, added: list[str]) -> Callable[[Project], Project]:
    def take_back(project: Project) -> Project:
        project = project.with_study(before.id, lambda study: study.removed("positive", added))
        study = project.find(before.id)
        unused = study and not (
            study.positive or study.negative or study.test or study.unsorted or study.runs
        )
        return project.without(before.id) if unused else project

    return take_back
