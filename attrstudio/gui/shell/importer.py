"""Bring pictures and sets of classes into the project: dropped, pasted, browsed for or collected."""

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
from attrstudio.base.names import as_text
from attrstudio.datasets.sources import is_source, read_source
from attrstudio.gui.common import imports
from attrstudio.gui.common.jobs import Job
from attrstudio.gui.common.mask_files import add_mask_files
from attrstudio.gui.common.pixels import to_array
from attrstudio.gui.common.preferences import ask_file, ask_files, ask_folder
from attrstudio.gui.common.session import Session
from attrstudio.gui.common.truth import choose_tests
from attrstudio.gui.common.widgets import plural
from attrstudio.images.find import Found
from attrstudio.images.output import save_pixels
from attrstudio.images.picture import Picture
from attrstudio.project import intake
from attrstudio.project.history import Change
from attrstudio.project.parts import both_sides
from attrstudio.project.state import Project, Side, Study

_SOURCES = "Labelled sets (*.zip *.csv *.tsv *.json *.jsonl *.xml);;All files (*)"
_Parts = dict[str, list[Path]]


def dropped_paths(data: QMimeData | None) -> list[Path]:
    urls = data.urls() if data else []
    return [Path(os.path.normpath(url.toLocalFile())) for url in urls if url.isLocalFile()]


class _Scanned(NamedTuple):
    paths: list[Path]
    found: Found
    name: str
    has_classes: bool


def _has_classes(paths: list[Path]) -> bool:
    return len(paths) == 1 and is_source(paths[0])


def _scan(paths: list[Path], by_name: bool, frames: Path, observer: Observer) -> _Scanned | _Parts:
    if by_name and (parts := both_sides(paths)):
        return parts
    found = intake.scan(paths, observer, frames)
    return _Scanned(paths, found, intake.suggested_name(paths), _has_classes(paths))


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
        """Folders named positive and negative go to their own sets, or on Test become the labelled tests."""
        self._add(self._session.study.id, side, paths, by_name=side != "unsorted")

    def _add(
        self,
        study_id: str,
        side: Side,
        paths: list[Path],
        masks: Path | None = None,
        *,
        by_name: bool = False,
    ) -> None:
        def progressed(progress: Progress) -> None:
            if progress.snapshot:
                self._arriving[job] = study_id, side, progress.snapshot
                self.changed.emit()

        def done(scanned: _Scanned | _Parts) -> None:
            self._arriving[job] = study_id, side, ()
            if isinstance(scanned, _Scanned):
                self._added(study_id, side, scanned)
                if masks and scanned.found.pictures:
                    add_mask_files(self._session, self._window, masks, study_id)
            elif side == "test":
                choose_tests(self._session, scanned, study_id)
            else:
                self._add(study_id, "positive", scanned["positive"], *scanned.get("masks", ()))
                self._add(study_id, "negative", scanned["negative"])

        def ended() -> None:
            del self._arriving[job]
            self.changed.emit()

        scan = partial(_scan, paths, by_name, self._session.document.own_pictures())
        job = self._session.jobs.start("Finding pictures", scan, done)
        job.progressed.connect(progressed)
        job.ended.connect(ended)
        self._arriving[job] = study_id, side, ()
        self.started.emit()
        self.changed.emit()

    def take(self, paths: list[Path]) -> None:
        """Files that were dropped or pasted on no set in particular."""
        study = self._session.study
        side: Side = (
            "test" if study.positive or study.runs else "unsorted" if study.settings.words else "positive"
        )

        def route(has_classes: bool) -> None:
            # Folders that words are to search often have subfolders, which are no classes.
            if has_classes and not (side == "unsorted" and os.path.isdir(paths[0])):  # noqa: PTH112
                self.add_classes(paths[0])
            else:
                self.add(side, paths)

        def has_classes(_: Observer) -> bool:
            return _has_classes(paths) and not (side == "positive" and both_sides(paths))

        self._session.jobs.start("Finding pictures", has_classes, route, quiet=True)

    def browse_class_folders(self) -> None:
        if folder := ask_folder(self._window, "Choose a folder with a subfolder for each class"):
            self.add_classes(folder)

    def browse_class_file(self) -> None:
        if path := ask_file(self._window, "Choose a zip, or a file of labels", _SOURCES):
            self.add_classes(path)

    def add_classes(self, path: Path, first: Change = lambda project: project) -> None:
        """One set of classes, which opens in Review. `first` is part of the same step of undo."""
        session, folder = self._session, self._session.document.own_pictures()

        def read(observer: Observer) -> tuple[Study, tuple[Picture, ...]]:
            source = read_source(path, observer, folder)
            return intake.class_study(source), source.labelled.pictures + source.labelled.unsorted

        def done(result: tuple[Study, tuple[Picture, ...]]) -> None:
            study, pictures = result
            assert study.classes
            session.edit(f"Add {study.name}", lambda project: first(project).with_new([study]), pictures)
            count = len(study.classes.digests)
            text = f"Added {plural(count, 'picture')} in {len(study.classes.sizes):,} classes."
            if unlabelled := count - len(study.classes.labels):
                text += f" Not reviewed, for want of a label: {unlabelled:,}."
            session.notify(
                text + f" Skipped {plural(len(study.skipped), 'file')}." * bool(study.skipped), "success"
            )
            session.workspace_requested.emit("review")

        session.jobs.start("Finding pictures", read, done)
        self.started.emit()

    def _added(self, study_id: str, side: Side, scanned: _Scanned) -> None:
        session, (paths, found, name, has_classes) = self._session, scanned
        if (before := session.project.find(study_id)) is None:
            return
        if has_classes and not found.pictures:  # a zip, or a file of labels
            self.add_classes(paths[0])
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
        if has_classes and side in ("positive", "test"):
            review = partial(self.add_classes, paths[0], _taking_back(before, side, new))
            text = f"Does {as_text(paths[0].name)} hold a folder for each class?"
            session.notify(text, action=("Review it as classes", review), topic="subfolders")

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


def _taking_back(before: Study, side: Side, added: list[str]) -> Change:
    def take_back(project: Project) -> Project:
        project = project.with_study(before.id, lambda study: study.removed(side, added))
        study = project.find(before.id)
        unused = study and not (study.has_sets or study.runs or study.classes or study.settings.words)
        return project.without(before.id) if unused else project

    return take_back
