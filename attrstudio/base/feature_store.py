"""Where pictures' measurements are kept: in memory, and for files also on disk."""

import io
import sqlite3
import threading
import zipfile
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, Protocol

import diskcache
import numpy as np
from cachetools import LRUCache

from attrstudio.base.folders import feature_cache_folder

Arrays = dict[str, np.ndarray]
MEMORY_LIMIT, DISK_LIMIT = 400 * 2**20, 4 * 2**30  # bytes
_FILE_SIZE = diskcache.DEFAULT_SETTINGS["disk_min_file_size"]  # smaller entries lie in the index
_DISK_FAULTS = (
    OSError,
    sqlite3.Error,
    diskcache.Timeout,
)  # a full, damaged or read-only disk only costs time


class FeatureStore(Protocol):
    def get(self, key: str, disk: bool = True) -> Arrays | None: ...

    def put(self, key: str, arrays: Arrays, disk: bool = True) -> None:
        """`disk` is False for what is quicker to measure again than to read."""


class MemoryStore:
    """Leaves nothing on disk, and drops what was used longest ago."""

    def __init__(self) -> None:
        self._entries: LRUCache = LRUCache(MEMORY_LIMIT, lambda entry: sum(a.nbytes for a in entry.values()))
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        return MemoryStore, ()

    def get(self, key: str, disk: bool = True) -> Arrays | None:
        with self._lock:
            return self._entries.get(key)

    def put(self, key: str, arrays: Arrays, disk: bool = True) -> None:
        with self._lock:
            self._entries[key] = arrays


class _BytesOnly(diskcache.Disk):
    def fetch(self, mode: int, *entry: Any) -> Any:
        return None if mode == diskcache.core.MODE_PICKLE else super().fetch(mode, *entry)


class DiskStore:
    """A folder that several processes may share, with the entries last used also in memory."""

    def __init__(self, folder: Path, limit: int = DISK_LIMIT) -> None:
        self.folder, self.limit, self._memory = folder, limit, MemoryStore()
        self._disk = cache(self._open)

    def __reduce__(self) -> tuple[Any, ...]:
        return user_store, ()  # a cluster's worker has its own

    def for_one_use(self) -> "DiskStore":
        """The same folder, with a memory that lasts only as long as the result does."""
        store = DiskStore(self.folder, self.limit)
        store._disk = self._disk
        return store

    def _open(self) -> diskcache.Cache:
        for former in self.folder.glob("??/*.npz"):  # entries of version 0.1.0, which nothing would evict
            former.unlink(missing_ok=True)
        return diskcache.Cache(
            self.folder, 5, _BytesOnly, size_limit=self.limit, eviction_policy="least-recently-used"
        )

    def get(self, key: str, disk: bool = True) -> Arrays | None:
        if (arrays := self._memory.get(key)) is None and disk:
            with suppress(Exception):  # missing, or failing its checksums: measuring again mends it
                with zipfile.ZipFile(io.BytesIO(self._disk()[key])) as archive:
                    arrays = {name: np.load(io.BytesIO(archive.read(name))) for name in archive.namelist()}
                self._memory.put(key, arrays)
        return arrays

    def put(self, key: str, arrays: Arrays, disk: bool = True) -> None:
        self._memory.put(key, arrays)
        if disk:
            with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
                for name, array in arrays.items():
                    np.save(entry := io.BytesIO(), array, allow_pickle=False)
                    # Label maps are the only arrays that shrink much.
                    packing = zipfile.ZIP_DEFLATED if array.dtype == np.uint16 else zipfile.ZIP_STORED
                    archive.writestr(name, entry.getvalue(), packing, compresslevel=1)
            with suppress(*_DISK_FAULTS):
                # diskcache writes bytes to a file line by line, but a stream in one piece.
                large = buffer.tell() >= _FILE_SIZE
                buffer.seek(0)
                self._disk().set(key, buffer if large else buffer.getvalue(), read=large)

    def size(self) -> int:
        """On disk, in bytes."""
        with suppress(*_DISK_FAULTS):
            return self._disk().volume() if len(self._disk()) else 0
        return 0

    def clear(self) -> None:
        """Also mends a store whose index is damaged."""
        self._memory = MemoryStore()
        try:
            self._disk().clear()
        except _DISK_FAULTS:
            for file in (*self.folder.glob("cache.db*"), *self.folder.glob("??/??/*.val")):
                with suppress(OSError):
                    file.unlink()
            self._disk.cache_clear()


_store_in = cache(DiskStore)


def user_store() -> DiskStore:
    """The store in the user's cache folder, which pictures from files use unless they are given another."""
    return _store_in(feature_cache_folder())
