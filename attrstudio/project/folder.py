"""The folder of an open project, which anybody may rename, move or delete meanwhile."""

import os
import shutil
import tempfile
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from filelock import FileLock

from attrstudio.base.atomic import atomic_file, clear_partial_files
from attrstudio.base.errors import AttrstudioError, DamagedFile
from attrstudio.images.picture import Picture
from attrstudio.project.file import BACKUP_FILE, STATE_FILE, read_state, write_state
from attrstudio.project.state import Project

T = TypeVar("T")
MODELS, PICTURES, _LOCK = "models", "pictures", ".lock"
_REMEMBERED_BYTES = 128 * 2**20  # of model files


def acquire(folder: Path) -> FileLock:
    """The system drops the lock when its process dies, so a kill leaves nothing to clean up."""
    lock = FileLock(folder / _LOCK, thread_local=False)
    lock.acquire(blocking=False)
    return lock


class ProjectFolder:
    """It remembers the state and the models that it holds, to notice a loss and to make up for it."""

    def __init__(self, path: Path, lock: FileLock | None = None) -> None:
        self.path, self.lock = path, lock
        self._state: bytes | None = None  # as last read or written
        self._identity: os.stat_result | None = None
        self._models: dict[str, bytes | None] = {}  # all that are ours; None where memory does not allow

    def create(self) -> None:
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            self.lock = acquire(self.path)
        except OSError as error:
            raise AttrstudioError(f"Cannot write {self.path}: {error.strerror or error}.") from error

    def read(self) -> tuple[Project, dict[str, Picture], bool]:
        """The last is whether the state was damaged or missing, so that its backup was read."""
        try:
            name, (project, pictures) = STATE_FILE, read_state(self.path)
        except AttrstudioError as error:
            if not isinstance(error, DamagedFile) and os.path.lexists(self.path / STATE_FILE):
                raise
            try:
                name, (project, pictures) = BACKUP_FILE, read_state(self.path, BACKUP_FILE)
            except AttrstudioError:
                raise error from None
        self._note_state(name)
        self._note_models(project.attachments())
        if self.lock:
            for folder in self.path, self.path / MODELS, self.path / PICTURES:
                clear_partial_files(folder)
            if name == BACKUP_FILE:
                with suppress(AttrstudioError, OSError):  # then the next save does it
                    self._set_damaged_state_aside()
                    self._write_copy(STATE_FILE)
        return project, pictures, name == BACKUP_FILE

    def write(self, project: Project, pictures: Mapping[str, Picture]) -> None:
        """The state, once its models are written. Those that have vanished are put back."""
        self._note_models(project.attachments() - self._models.keys())
        for name in self.lacking(project):
            if content := self._models[name]:
                with atomic_file(self.path / MODELS / name) as file:
                    file.write(content)
        write_state(self.path, project, pictures)
        self._note_state(STATE_FILE)
        with suppress(AttrstudioError):  # the work is saved, and the last backup stays
            self._write_copy(BACKUP_FILE)

    def lacking(self, project: Project) -> list[str]:
        return [name for name in project.attachments() if not os.path.isfile(self.path / MODELS / name)]  # noqa: PTH113

    def load(self, name: str, load: Callable[[Path], T]) -> T:
        path, content = self.path / MODELS / name, self._models.get(name)
        if not content or os.path.exists(path):  # noqa: PTH110 (never raises)
            return load(path)
        with tempfile.TemporaryDirectory() as scratch:
            (path := Path(scratch, name)).write_bytes(content)
            return load(path)

    def problem(self) -> str:
        """Why the project may not be saved here any more, or ""."""
        if self._state is None or (state := _content(self.path / STATE_FILE)) == self._state:
            return ""
        if state is None:
            is_there = _content(self.path / BACKUP_FILE) == self._state or self._is_at(self.path)
            return "" if is_there else f"{self.path} has been moved or deleted."
        try:
            read_state(self.path)
        except DamagedFile:
            return ""
        except AttrstudioError:
            pass
        return f"Another program has changed or replaced {self.path}."

    def current_path(self) -> Path:
        """It is looked for only beside its old name: a folder that has gone elsewhere may be in the bin."""
        if self._state is not None and not self._is_at(self.path):
            with suppress(OSError):
                for other in self.path.parent.iterdir():
                    if self._is_at(other) and _content(other / STATE_FILE) == self._state:
                        return other
        return self.path

    def copy_to(self, other: "ProjectFolder") -> None:
        other._models = dict(self._models)
        try:
            for name in (MODELS, PICTURES):
                for path in filter(Path.is_file, (self.path / name).rglob("*")):
                    copy = other.path / path.relative_to(self.path)
                    copy.parent.mkdir(parents=True, exist_ok=True)
                    shutil.copyfile(path, copy)
        except OSError as error:
            raise AttrstudioError(f"Cannot write {other.path}: {error.strerror or error}.") from error

    def delete_models(self, needed: Collection[str]) -> None:
        """Only our own, and none while the backup is behind and may need them."""
        if _content(self.path / BACKUP_FILE) == self._state:
            self._delete(*self._unchanged_models(self._models.keys() - set(needed)))

    def delete(self) -> None:
        """Whatever a person has saved in it stays, and then the folder does too."""
        self.release()
        shutil.rmtree(self.path / PICTURES, ignore_errors=True)
        self._delete(STATE_FILE, BACKUP_FILE, _LOCK, *self._unchanged_models(self._models))
        for folder in self.path / MODELS, self.path:
            with suppress(OSError):
                folder.rmdir()

    def release(self) -> None:
        if self.lock:
            self.lock.release()
        self.lock = None

    def _is_at(self, path: Path) -> bool:
        """A new folder may get a deleted one's number, so it must also hold the lock's file."""
        with suppress(OSError):
            same = self._identity and os.path.samestat(path.stat(), self._identity)
            return bool(same) and (path / _LOCK).exists()
        return False

    def _note_state(self, name: str) -> None:
        self._state = _content(self.path / name)
        with suppress(OSError):
            self._identity = self.path.stat()

    def _note_models(self, names: Collection[str]) -> None:
        room = _REMEMBERED_BYTES - sum(len(content or b"") for content in self._models.values())
        for name in names:
            path, self._models[name] = self.path / MODELS / name, None
            with suppress(OSError):
                if (size := path.stat().st_size) <= room:
                    self._models[name], room = _content(path), room - size

    def _unchanged_models(self, names: Collection[str]) -> list[str]:
        paths = {f"{MODELS}/{name}": self._models[name] for name in names}
        return [path for path, ours in paths.items() if ours is None or ours == _content(self.path / path)]

    def _write_copy(self, name: str) -> None:
        if self._state:
            with atomic_file(self.path / name) as file:
                file.write(self._state)

    def _set_damaged_state_aside(self) -> None:
        if (state := self.path / STATE_FILE).exists():
            number = len(list(self.path.glob(f"{STATE_FILE}.damaged*")))
            state.rename(self.path / f"{STATE_FILE}.damaged{number or ''}")

    def _delete(self, *names: str) -> None:
        for name in names:
            with suppress(OSError):
                (self.path / name).unlink()


def _content(path: Path) -> bytes | None:
    with suppress(OSError):
        return path.read_bytes()
    return None
