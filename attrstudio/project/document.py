"""An open project: its history, its pictures, and the folder that it is saved in.

`history` and `pictures` belong to one thread. Whatever touches the disk may be called from any other.
"""

from __future__ import annotations

import os
import secrets
import shutil
import tempfile
import threading
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from cachetools import LRUCache
from filelock import Timeout

from attrstudio.base.errors import AttrstudioError
from attrstudio.base.folders import data_folder
from attrstudio.images.picture import Picture
from attrstudio.project.file import BACKUP_FILE, STATE_FILE
from attrstudio.project.folder import MODELS, PICTURES, ProjectFolder, acquire
from attrstudio.project.history import History
from attrstudio.project.labelled import LabelledDigests
from attrstudio.project.state import Project, Run, describe_settings, new_study

if TYPE_CHECKING:  # it brings in Numba and SciPy, which the window opens without
    from attrstudio.attributes.attribute import Attribute

T = TypeVar("T")
SUFFIX = ".attrstudio"


class IncompleteCopy(AttrstudioError):
    """The project carries on in the new folder, but without some files that were lost before."""


def untitled_folder() -> Path:
    return data_folder() / "untitled"


def project_folder(path: Path) -> Path:
    """A project may be named by its folder, or by the state file in it."""
    return Path(os.path.abspath(path.parent if path.name == STATE_FILE else path))  # noqa: PTH100


def is_project(path: Path) -> bool:
    names = STATE_FILE, BACKUP_FILE
    return any(os.path.isfile(project_folder(path) / name) for name in names)  # noqa: PTH113 (never raises)


def is_in_use(folder: Path) -> bool:
    try:
        acquire(folder).release()
    except OSError as error:
        return isinstance(error, Timeout)
    return False


class Document:
    def __init__(self, folder: Path, project: Project, pictures: dict[str, Picture]) -> None:
        self._home = ProjectFolder(folder)
        self.history = History(project)
        self.pictures = pictures  # by digest; replaced whole, so that a save never sees it change
        self.remark = ""  # what the user should know about where the project is kept
        self._saved = project, pictures
        self._closed = False
        self._disk, self._remembering = threading.RLock(), threading.Lock()
        self._unwritten: dict[str, tuple[Any, Callable[[Any, Path], None]]] = {}
        self._loaded: LRUCache = LRUCache(16)

    @classmethod
    def new(cls) -> Document:
        """A project with no name yet. Its folder appears at the first save."""
        return cls(_new_untitled(), Project((new_study(),)), {})

    @classmethod
    def open(cls, path: Path) -> Document:
        """Open a project's folder. One that is in use or read-only opens as an untitled copy."""
        folder = project_folder(path)
        if not is_project(folder):
            raise AttrstudioError(f"{path} is no attrstudio project.")
        # Locked first, so that what is read is the other window's last word.
        try:
            lock, obstacle = acquire(folder), ""
        except Timeout:
            lock, obstacle = None, "is open in another window"
        except OSError:
            lock, obstacle = None, "is read-only"
        home = ProjectFolder(folder, lock)
        try:
            project, pictures, from_backup = home.read()
        except AttrstudioError:
            home.release()
            raise
        document = cls(folder, project, pictures)
        document._home, remarks = home, []
        if from_backup:
            remarks.append(
                f"The file {STATE_FILE} of {document.name} was damaged or missing, so its backup was opened. "
                "Please check your last changes."
            )
        if obstacle:
            remarks.append(
                f"{document.name} {obstacle}, so you are working on a copy. Use Save As to keep it."
            )
            try:
                document.save_as(_new_untitled())
            except IncompleteCopy as error:
                remarks.append(str(error))
        document.remark = " ".join(remarks)
        return document

    @property
    def folder(self) -> Path:
        return self._home.path

    @property
    def project(self) -> Project:
        return self.history.project

    @property
    def is_untitled(self) -> bool:
        return self.folder.parent.name == "untitled" and self.folder.name.startswith("Untitled ")

    @property
    def name(self) -> str:
        return "Untitled" if self.is_untitled else self.folder.name.removesuffix(SUFFIX)

    @property
    def is_dirty(self) -> bool:
        return self._saved[0] is not self.project or self._saved[1] is not self.pictures

    def remember(self, pictures: Iterable[Picture]) -> None:
        """Note where pictures lie, before their digests enter the state."""
        with self._remembering:
            self.pictures = self.pictures | {picture.digest: picture for picture in pictures}

    def own_pictures(self) -> Path:
        """The folder for pictures that have no other home, such as pasted ones."""
        return self._home.current_path() / PICTURES

    def attach(self, value: T, save: Callable[[T, Path], None], suffix: str) -> str:
        """Keep a model with the project, under the name returned. It is written at the next save."""
        name = secrets.token_hex(8) + suffix
        self._unwritten[name] = value, save
        return name

    def attachment(self, name: str, load: Callable[[Path], T]) -> T:
        with self._disk:
            if name in self._unwritten:
                return self._unwritten[name][0]
            if name not in self._loaded:
                self._follow_renaming()
                self._loaded[name] = self._home.load(name, load)
            return self._loaded[name]

    def add_run(
        self,
        study_id: str,
        attribute: Attribute,
        inputs: LabelledDigests | None,
        label: str = "",
        show: bool = True,
        threshold: float | None = None,
        automatic: bool = False,
    ) -> Run:
        """A run is no step of the history, so undoing a decision never loses a model."""
        study = self.project.find(study_id)
        runs = study.runs if study else ()
        named = {run.file for run in runs if run.name}
        kept = (run for run in runs if run.name or not (automatic and run.automatic))
        number = max((run.number for run in kept), default=0) + 1
        file = self.attach(attribute, _save_attribute, ".attr")
        label = label or describe_settings(attribute.settings)
        label += "" if threshold is None else f", threshold {threshold:.3g}"
        run = Run(file, number, label, attribute.settings, inputs, threshold, automatic)
        self.history.amend(
            lambda project: project.with_study(
                study_id, lambda old: old.with_run(run, show=show, named=named)
            ),
            everywhere=True,
        )
        return run

    def attribute(self, run: Run) -> Attribute:
        from attrstudio.attributes.file import load_attribute  # imports the learners, which takes a while

        return self.attachment(run.file, load_attribute)

    def save(self) -> None:
        """Models first and the state last, each atomically: a failure leaves the last good state."""
        with self._disk:
            if self._closed:
                return
            self._follow_renaming()
            if problem := self._home.problem():
                raise AttrstudioError(f"{problem} Use Save As to keep your work.")
            project, pictures = self.project, self.pictures
            if self._home.lock is None:
                self._home.create()
            self._write(self._home, project, pictures)
            for name in project.attachments() & self._unwritten.keys():
                self._loaded[name] = self._unwritten.pop(name)[0]
            self._saved = project, pictures

    def save_as(self, folder: Path) -> None:
        """Carry on in a new folder. An untitled project's old folder is deleted."""
        folder = Path(os.path.abspath(folder))  # noqa: PTH100
        with self._disk:
            self._follow_renaming()
            old, new, project = self._home, ProjectFolder(folder), self.project
            is_there = not old.problem()
            if folder == old.path and is_there:
                return self.save()
            if os.path.lexists(folder) or old.path in folder.parents:
                raise AttrstudioError(
                    f"{folder} exists already, or lies in this project. Choose another name."
                )
            new.create()
            try:
                old.copy_to(new)
                moved = self._moved_pictures(old.path, folder)
                self._write(new, project, self.pictures | moved)
            except AttrstudioError:
                new.release()
                shutil.rmtree(folder, ignore_errors=True)
                raise
            if self.is_untitled and old.lock and is_there:
                old.delete()
            old.release()
            self._home = new
            self.remember(moved.values())
            self._saved = project, self.pictures
            self._check_copy(old.path, moved)

    def close(self, *, discard: bool = False) -> None:
        """Let go of the folder, and of the models that only undo could have brought back."""
        with self._disk:
            self._closed = True
            self._follow_renaming()
            if self._home.lock and not self._home.problem():
                self._home.delete_models(needed=self._saved[0].attachments())
                if self.is_untitled and (discard or self._saved[0].is_empty):
                    self._home.delete()
            self._home.release()

    def _write(self, home: ProjectFolder, project: Project, pictures: dict[str, Picture]) -> None:
        for name in project.attachments() & self._unwritten.keys():
            value, save = self._unwritten[name]
            save(value, home.path / MODELS / name)
        home.write(project, pictures)

    def _follow_renaming(self) -> None:
        former, self._home.path = self.folder, self._home.current_path()
        if self.folder != former:
            self.remember(self._moved_pictures(former, self.folder).values())

    def _moved_pictures(self, old: Path, new: Path) -> dict[str, Picture]:
        """Those that lay in the old folder, and now lie in the new one."""
        inside = (picture for picture in self.pictures.values() if picture.path.is_relative_to(old))
        moved = (replace(picture, path=new / picture.path.relative_to(old)) for picture in inside)
        return {picture.digest: picture for picture in moved if os.path.exists(picture.path)}  # noqa: PTH110

    def _check_copy(self, old: Path, moved: dict[str, Picture]) -> None:
        project = self._saved[0]
        left = (self.pictures[digest].path for digest in project.digests() - moved.keys())
        counts = {
            "models": len(self._home.lacking(project)),
            "own pictures": sum(path.is_relative_to(old / PICTURES) for path in left),
        }
        if lacking := " and ".join(f"{count} of its {kind}" for kind, count in counts.items() if count):
            raise IncompleteCopy(
                f"{self.folder} has your sets and decisions, but lacks {lacking}, which had left {old}."
            )


def _save_attribute(attribute: Attribute, path: Path) -> None:
    from attrstudio.attributes.file import save_attribute

    save_attribute(attribute, path)


def _new_untitled() -> Path:
    parent = untitled_folder()
    with suppress(OSError):
        parent.mkdir(parents=True, exist_ok=True)
    if not os.access(parent, os.W_OK):
        parent = Path(tempfile.mkdtemp(prefix="attrstudio-")) / parent.name
    return parent / f"Untitled {datetime.now():%Y-%m-%d %H.%M} {secrets.token_hex(3)}{SUFFIX}"
