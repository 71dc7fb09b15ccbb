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
from filelock import FileLock, Timeout

from attrstudio.base.errors import AttrstudioError
from attrstudio.base.folders import data_folder
from attrstudio.images.picture import Picture
from attrstudio.project.file import STATE_FILE, read_state, write_state
from attrstudio.project.history import History
from attrstudio.project.labelled import LabelledDigests
from attrstudio.project.state import Project, Run, describe_settings, new_study

if TYPE_CHECKING:  # it brings in Numba and SciPy, which the window opens without
    from attrstudio.attributes.attribute import Attribute

T = TypeVar("T")
SUFFIX = ".attrstudio"
_MODELS, _PICTURES, _LOCK = "models", "pictures", ".lock"


def untitled_folder() -> Path:
    return data_folder() / "untitled"


def project_folder(path: Path) -> Path:
    """A project may be named by its folder, or by the state file in it."""
    return Path(os.path.abspath(path.parent if path.name == STATE_FILE else path))  # noqa: PTH100


def is_project(path: Path) -> bool:
    return os.path.isfile(project_folder(path) / STATE_FILE)  # noqa: PTH113 (never raises)


def is_in_use(folder: Path) -> bool:
    try:
        _acquire(folder).release()
    except OSError as error:
        return isinstance(error, Timeout)
    return False


class Document:
    def __init__(self, folder: Path, project: Project, pictures: dict[str, Picture]) -> None:
        self.folder = folder
        self.history = History(project)
        self.pictures = pictures  # by digest; replaced whole, so that a save never sees it change
        self.remark = ""  # what the user should know about where the project is kept
        self._saved = project, pictures
        self._lock: FileLock | None = None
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
            lock, obstacle = _acquire(folder), ""
        except Timeout:
            lock, obstacle = None, "is open in another window"
        except OSError:
            lock, obstacle = None, "is read-only"
        try:
            document = cls(folder, *read_state(folder))
        except AttrstudioError:
            if lock:
                lock.release()
            raise
        document._lock = lock
        if obstacle:
            remark = f"{document.name} {obstacle}, so you are working on a copy. Use Save As to keep it."
            document.save_as(_new_untitled())
            document.remark = remark
        return document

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
        return self.folder / _PICTURES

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
                self._loaded[name] = load(self.folder / _MODELS / name)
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
            project, pictures = self.project, self.pictures
            if self._lock is None:
                self._lock = _create(self.folder)
            self._write(self.folder, project, pictures)
            for name in project.attachments() & self._unwritten.keys():
                self._loaded[name] = self._unwritten.pop(name)[0]
            self._saved = project, pictures

    def save_as(self, folder: Path) -> None:
        """Carry on in a new folder. An untitled project's old folder is deleted."""
        folder = Path(os.path.abspath(folder))  # noqa: PTH100
        with self._disk:
            old, project = self.folder, self.project
            if folder == old:
                return self.save()
            if os.path.lexists(folder) or folder.is_relative_to(old):
                raise AttrstudioError(
                    f"{folder} exists already, or lies in this project. Choose another name."
                )
            moved = {
                digest: replace(picture, path=folder / picture.path.relative_to(old))
                for digest, picture in self.pictures.items()
                if picture.path.is_relative_to(old / _PICTURES)
            }
            lock = _create(folder)
            try:
                _copy_files(old, folder)
                self._write(folder, project, self.pictures | moved)
            except AttrstudioError:
                lock.release()
                shutil.rmtree(folder, ignore_errors=True)
                raise
            disposable = self.is_untitled and self._lock is not None
            self._release()
            self.folder, self._lock = folder, lock
            self.remember(moved.values())
            self._saved = project, self.pictures
            if disposable:
                shutil.rmtree(old, ignore_errors=True)

    def close(self, *, discard: bool = False) -> None:
        """Let go of the folder, and of the models that only undo could have brought back."""
        with self._disk:
            self._closed = True
            if self._lock is None:
                return
            needed = self._saved[0].attachments()
            for path in (self.folder / _MODELS).glob("*"):
                if path.name not in needed:
                    with suppress(OSError):
                        path.unlink()
            self._release()
            if self.is_untitled and (discard or self._saved[0].is_empty):
                shutil.rmtree(self.folder, ignore_errors=True)

    def _write(self, folder: Path, project: Project, pictures: dict[str, Picture]) -> None:
        for name in project.attachments() & self._unwritten.keys():
            value, save = self._unwritten[name]
            save(value, folder / _MODELS / name)
        write_state(folder, project, pictures)

    def _release(self) -> None:
        if self._lock:
            self._lock.release()
        self._lock = None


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


def _acquire(folder: Path) -> FileLock:
    """The system drops the lock when its process dies, so a kill leaves nothing to clean up."""
    lock = FileLock(folder / _LOCK, thread_local=False)
    lock.acquire(blocking=False)
    return lock


def _create(folder: Path) -> FileLock:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        return _acquire(folder)
    except OSError as error:
        raise AttrstudioError(f"Cannot write {folder}: {error.strerror or error}.") from error


def _copy_files(source: Path, target: Path) -> None:
    try:
        for name in (_MODELS, _PICTURES):
            if (source / name).is_dir():
                for path in filter(Path.is_file, (source / name).rglob("*")):
                    copy = target / path.relative_to(source)
                    copy.parent.mkdir(parents=True, exist_ok=True)
                    shutil.copyfile(path, copy)
    except OSError as error:
        raise AttrstudioError(f"Cannot write {target}: {error.strerror or error}.") from error
