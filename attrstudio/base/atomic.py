"""Write files and folders so that a crash, a full disk or another program never leaves half of one."""

import os
import re
import secrets
import shutil
import socket
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import IO, TypeVar

from attrstudio.base.errors import AttrstudioError, FileInUse

T = TypeVar("T")
_PAUSES = 0.05, 0.1, 0.2, 0.4, 0.8  # seconds; a virus scanner soon lets go of a file
_HOST = f"{zlib.crc32(os.fsencode(socket.gethostname())):08x}"
_PARTIAL = re.compile(
    r"\.attrstudio-[0-9a-f]{12}(?:-(?P<host>[0-9a-f]{8})-(?P<pid>\d{1,9}))?\.partial(\.\w+)?"
)
_ABANDONED_SECONDS = 3600


@contextmanager
def atomic_path(path: Path, suffix: str = "") -> Iterator[Path]:
    """Where to write a file that replaces `path` only once it is whole. Some writers go by a `suffix`."""
    partial = _partial_path(path.parent, suffix)
    try:
        if path.is_char_device() or path.is_fifo():
            raise AttrstudioError(f"Cannot write {path}: it is not an ordinary file.")
        path.parent.mkdir(parents=True, exist_ok=True)
        _clear_once(path.parent)
        try:
            yield partial
            when_free(path, lambda: partial.replace(path))
        finally:
            with suppress(OSError):
                partial.unlink()
    except OSError as error:
        raise AttrstudioError(f"Cannot write {path}: {error.strerror or error}.") from error


@contextmanager
def atomic_file(path: Path, *, durable: bool = True) -> Iterator[IO[bytes]]:
    """A binary file that replaces `path` only once it is whole. `durable` also waits for the disk."""
    with atomic_path(path) as partial, partial.open("wb") as file:
        yield file
        if durable:
            file.flush()
            os.fsync(file.fileno())


def check_empty(folder: Path, contents: str) -> None:
    """What an earlier export left would mix with a new one, and deleting it is not up to us."""
    if folder.exists() and not (folder.is_dir() and next(folder.glob("[!.]*"), None) is None):
        raise AttrstudioError(f"{folder} is not empty. Choose a new or empty folder for {contents}.")


@contextmanager
def atomic_folder(folder: Path, contents: str, last: str = "") -> Iterator[Path]:
    """A hidden place in a new or empty folder. Its files move up once whole, with `last` at the end."""
    partial, moved = _partial_path(folder), list[Path]()
    try:
        check_empty(folder, contents)
        for killed in folder.glob(".attrstudio-*.partial"):
            shutil.rmtree(killed, ignore_errors=True)
        partial.mkdir(parents=True)
        yield partial
        check_empty(folder, contents)
        for child in sorted(partial.iterdir(), key=lambda child: child.name == last):
            moved.append(_move(child, folder))
        moved.clear()
    except OSError as error:
        source = contents if not error.filename or partial.name in str(error.filename) else error.filename
        raise AttrstudioError(f"Cannot copy {source} to {folder}: {error.strerror}.") from error
    finally:
        for child in moved:
            _move(child, partial)
        shutil.rmtree(partial, ignore_errors=True)


def _move(path: Path, folder: Path) -> Path:
    return when_free(folder / path.name, lambda: path.rename(folder / path.name))


def remove_file(path: Path) -> None:
    try:
        when_free(path, lambda: path.unlink(missing_ok=True))
    except OSError as error:
        raise AttrstudioError(f"Cannot write {path}: {error.strerror}.") from error


def when_free(path: Path, change: Callable[[], T]) -> T:
    """Windows neither replaces nor deletes a file while any program has it open."""
    for pause in _PAUSES:
        with suppress(PermissionError):
            return change()
        time.sleep(pause)
    try:
        return change()
    except PermissionError as error:
        raise FileInUse(f"Cannot write {path}: it is open in another program, or read-only.") from error


def holds_nothing(path: Path) -> bool:
    """Whether there is no such file, or an empty one."""
    return not path.exists() or (path.is_file() and not path.stat().st_size)


def _partial_path(folder: Path, suffix: str = "") -> Path:
    """A hidden name for an unfinished file or folder. It names this process, to tell when it is abandoned."""
    return folder / f".attrstudio-{secrets.token_hex(6)}-{_HOST}-{os.getpid()}.partial{suffix}"


def clear_partial_files(folder: Path) -> None:
    """Delete the unfinished files that a killed process left."""
    with suppress(OSError):
        for path in folder.glob(".attrstudio-*.partial*"):
            with suppress(OSError):
                if (name := _PARTIAL.fullmatch(path.name)) and _is_abandoned(path, name["host"], name["pid"]):
                    path.unlink()


_clear_once = lru_cache(1024)(clear_partial_files)


def _is_abandoned(path: Path, host: str | None, pid: str | None) -> bool:
    if pid is None:  # as version 0.1.0 named them
        return True
    if host != _HOST or os.name != "posix":  # there is no asking whether the process lives
        return time.time() - path.stat().st_mtime > _ABANDONED_SECONDS
    try:
        os.kill(int(pid), 0)
    except ProcessLookupError:
        return True
    return False
