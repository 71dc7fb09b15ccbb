"""Keep each picture's measurements, in memory and on disk, by the picture's content."""

import functools
import io
import os
import shutil
import threading
import zipfile
from collections.abc import Callable
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import fields
from pathlib import Path
from typing import Any, TypeVar, get_type_hints

import numpy as np
from cachetools import LRUCache

from attrstudio.base.errors import AttrstudioError
from attrstudio.base.folders import feature_cache_folder
from attrstudio.base.storage import atomic_file
from attrstudio.images.picture import Picture

T = TypeVar("T")
MEMORY_LIMIT = 400 * 2**20
DISK_LIMIT = 4 * 2**30


def _arrays(value: Any) -> dict[str, np.ndarray]:
    return {item.name: getattr(value, item.name) for item in fields(value)}


_memory: LRUCache = LRUCache(MEMORY_LIMIT, lambda value: sum(a.nbytes for a in _arrays(value).values()))
_lock = threading.Lock()
_written_since_trim: int | None = None
# Where set, it collects the entries that are looked up, for `adopt` on another machine.
RECORD: ContextVar[dict[str, Any] | None] = ContextVar("record", default=None)


def cached(
    name: str, version: int, *, disk: bool = True
) -> Callable[[Callable[[Picture], T]], Callable[[Picture], T]]:
    """Cache a function from a picture to a dataclass of arrays.

    Raise `version` whenever the result changes, through its own constants or those of what it calls.
    """

    def decorate(measure: Callable[[Picture], T]) -> Callable[[Picture], T]:
        kind = get_type_hints(measure)["return"]

        @functools.wraps(measure)
        def lookup(picture: Picture) -> T:
            key = f"{picture.digest[:40]}-{name}-{version}"
            with _lock:
                value = _memory.get(key)
            if value is None:
                path = _path(key)
                value = _read(path, kind) if disk else None
                if value is None:
                    value = measure(picture)
                    if disk:
                        _write(path, value)
                with _lock:
                    _memory[key] = value
            if disk and (record := RECORD.get()) is not None:
                record[key] = value
            return value

        return lookup

    return decorate


def adopt(key: str, value: Any) -> None:
    with _lock:
        _memory[key] = value
    _write(_path(key), value)


def _path(key: str) -> Path:
    return feature_cache_folder() / key[:2] / f"{key}.npz"


def _read(path: Path, kind: type[T]) -> T | None:
    """The entry, or None if it is missing or fails its checksums."""
    try:
        with zipfile.ZipFile(path) as archive:
            arrays = {
                n.removesuffix(".npy"): np.load(io.BytesIO(archive.read(n))) for n in archive.namelist()
            }
        with suppress(OSError):
            os.utime(path)
        return kind(**arrays)
    except Exception:  # whatever the damage, measuring again mends it
        return None


def _write(path: Path, value: object) -> None:
    global _written_since_trim
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, array in _arrays(value).items():
            entry = io.BytesIO()
            np.save(entry, array, allow_pickle=False)
            # Label maps are most of the bytes, and the only arrays that shrink much.
            packing = zipfile.ZIP_DEFLATED if array.dtype == np.uint16 else zipfile.ZIP_STORED
            archive.writestr(f"{name}.npy", entry.getvalue(), packing, compresslevel=1)
    # A full or read-only disk only costs time.
    with suppress(AttrstudioError), atomic_file(path, durable=False) as file:
        file.write(buffer.getbuffer())
    with _lock:
        due = _written_since_trim is None or _written_since_trim > DISK_LIMIT // 16
        _written_since_trim = buffer.tell() + (0 if due else _written_since_trim or 0)
    if due:
        _trim()


def _entries() -> list[tuple[float, int, Path]]:
    entries = []
    for path in feature_cache_folder().glob("??/*"):
        with suppress(OSError):  # another process may be trimming too
            status = path.stat()
            entries.append((status.st_mtime, status.st_size, path))
    return entries


def _trim() -> None:
    """Delete what was used longest ago, leaving room for what is written before the next trim."""
    room = DISK_LIMIT - DISK_LIMIT // 16
    for _, size, path in sorted(_entries(), reverse=True):
        room -= size
        if room < 0:
            with suppress(OSError):
                path.unlink()


def cache_size() -> int:
    return sum(size for _, size, _ in _entries())


def clear_cache() -> None:
    with _lock:
        _memory.clear()
    for folder in feature_cache_folder().glob("??"):
        shutil.rmtree(folder, ignore_errors=True)
