"""The index on disk: SQLite for files and scores, and two files of records of a fixed size.

One index serves all of a user's folders. A picture is known by its content and keeps its slot in the record
files for good, so one that is moved, copied or away for a while is never measured again. A record is written
before the row that holds its checksum is committed, so a kill leaves nothing half done.
"""

import os
import sqlite3
import time
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import numpy as np

from attrstudio.base.arrays import Array
from attrstudio.base.errors import AttrstudioError
from attrstudio.base.folders import feature_cache_folder
from attrstudio.features.networks.siglip2 import SIGLIP2
from attrstudio.images.find import Skipped
from attrstudio.library.records import OVERVIEW, REGIONS, VERSION

_SCHEMA = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
CREATE TABLE IF NOT EXISTS files (path BLOB PRIMARY KEY, stamp, slot, reason, present) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS pictures (slot INTEGER PRIMARY KEY, digest BLOB UNIQUE, overview_sum, regions_sum);
CREATE TABLE IF NOT EXISTS models (model INTEGER PRIMARY KEY, fingerprint UNIQUE, used);
CREATE TABLE IF NOT EXISTS scores (model, slot, score, map, PRIMARY KEY (model, slot)) WITHOUT ROWID;
"""
_KEPT_MODELS = 32  # each new learning has a new fingerprint, so the scores of old ones have to go
_NOT_DAMAGE = (
    sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED, sqlite3.SQLITE_FULL, sqlite3.SQLITE_READONLY,
    sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_PERM, sqlite3.SQLITE_NOMEM,
    sqlite3.SQLITE_PROTOCOL,
)  # fmt: skip
_DATABASE, _OVERVIEWS, _REGIONS = "index.sqlite", "overviews.bin", "regions.bin"


class DamagedIndex(AttrstudioError):
    """The index has been deleted, so the next attempt starts a new one."""


def index_folder() -> Path:
    return feature_cache_folder().parent / "library" / f"{VERSION}-{SIGLIP2.version}"


@contextmanager
def open_index(folder: Path) -> Iterator["Index"]:
    """For one thread. Other threads and processes may have it open too."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for name in _OVERVIEWS, _REGIONS:
            (folder / name).open("ab").close()
        with closing(sqlite3.connect(folder / _DATABASE, timeout=30)) as database:
            database.executescript(_SCHEMA)
            yield Index(folder, database)
    except OSError as error:
        raise AttrstudioError(f"Cannot use the index in {folder}: {error.strerror}.") from error
    except sqlite3.DatabaseError as error:
        if getattr(error, "sqlite_errorcode", 0) & 255 in _NOT_DAMAGE:
            raise AttrstudioError(f"Cannot use the index in {folder}: {error}.") from error
        for file in folder.iterdir():
            with suppress(OSError):
                file.unlink()
        raise DamagedIndex(f"The index in {folder} was damaged. Try again, and it is rebuilt.") from error


def _within(folders: Sequence[Path]) -> tuple[str, list[bytes]]:
    """An SQL condition on `path`, and its values."""
    values = []
    for folder in folders:
        start = os.fsencode(folder / "x")[:-1]  # with the separator, which a root has already
        values += [os.fsencode(folder), start, start[:-1] + bytes([start[-1] + 1])]
    return "(" + (" OR ".join(["path = ? OR path >= ? AND path < ?"] * len(folders)) or "0") + ")", values


class Index:
    """Paths are bytes, as a file's name need not be Unicode. A stamp changes when its file does."""

    def __init__(self, folder: Path, database: sqlite3.Connection) -> None:
        self._folder, self._database = folder, database

    def _write(self, statement: str, rows: Iterable[Sequence[object]]) -> None:
        with self._database:
            self._database.executemany(statement, rows)

    def verify(self) -> None:
        """Mark pictures with damaged overviews as not measured. Regions are checked as they are read."""
        if self._database.execute("PRAGMA quick_check(1)").fetchone() != ("ok",):
            raise sqlite3.DatabaseError("damaged")
        sums = self._database.execute("SELECT slot, overview_sum FROM pictures").fetchall()
        rows = self.overviews()
        whole = min(len(rows), (self._folder / _REGIONS).stat().st_size // REGIONS.itemsize)
        self._distrust(slot for slot, sum_ in sums if not 0 <= slot < whole or zlib.crc32(rows[slot]) != sum_)

    def _distrust(self, slots: Iterable[int]) -> None:
        self._write("UPDATE pictures SET overview_sum = NULL WHERE slot = ?", [(slot,) for slot in slots])

    def files(self, folders: Sequence[Path]) -> dict[bytes, tuple[str, int | None, bool]]:
        """Every file ever seen there: its stamp, its slot if it is measured, and whether it is present."""
        condition, values = _within(folders)
        rows = self._database.execute(
            "SELECT path, stamp, iif(overview_sum IS NULL, NULL, slot), present "
            f"FROM files LEFT JOIN pictures USING (slot) WHERE {condition}",
            values,
        )
        return {row[0]: row[1:] for row in rows}

    def pictures(self, folders: Sequence[Path]) -> list[tuple[bytes, bytes, int]]:
        """The path, digest and slot of each measured picture that is there, in the order of the paths."""
        condition, values = _within(folders)
        return self._database.execute(
            "SELECT path, digest, slot FROM files JOIN pictures USING (slot) "
            f"WHERE present AND overview_sum IS NOT NULL AND {condition} ORDER BY path",
            values,
        ).fetchall()

    def skipped(self, folders: Sequence[Path]) -> tuple[Skipped, ...]:
        condition, values = _within(folders)
        rows = self._database.execute(
            f"SELECT path, reason FROM files WHERE present AND reason IS NOT NULL AND {condition}", values
        )
        return tuple(Skipped(os.fsdecode(path), reason) for path, reason in sorted(rows))

    def set_present(self, paths: Iterable[bytes], present: bool) -> None:
        self._write("UPDATE files SET present = ? WHERE path = ?", ((present, path) for path in paths))

    def put_file(self, path: bytes, stamp: str, slot: int | None, reason: str | None = None) -> None:
        reason = reason and reason.encode(errors="replace").decode()
        self._write("REPLACE INTO files VALUES (?, ?, ?, ?, 1)", [(path, stamp, slot, reason)])

    def slot_of(self, digest: str) -> int | None:
        row = self._database.execute(
            "SELECT slot FROM pictures WHERE digest = ? AND overview_sum IS NOT NULL", [bytes.fromhex(digest)]
        ).fetchone()
        return row and row[0]

    def put_picture(self, digest: str, overview: Array, regions: Array) -> int:
        records = {_OVERVIEWS: overview.tobytes(), _REGIONS: regions.tobytes()}
        with self._database:
            [(slot,)] = self._database.execute(
                "INSERT INTO pictures VALUES ((SELECT coalesce(max(slot) + 1, 0) FROM pictures), ?, ?, ?) "
                "ON CONFLICT (digest) DO UPDATE "
                "SET overview_sum = excluded.overview_sum, regions_sum = excluded.regions_sum RETURNING slot",
                [bytes.fromhex(digest), *map(zlib.crc32, records.values())],
            ).fetchall()
            for name, record in records.items():
                with (self._folder / name).open("r+b") as file:
                    file.seek(slot * len(record))
                    file.write(record)
        return slot

    def overviews(self) -> Array:
        """Slots × bytes of an `OVERVIEW`, as int8, mapped from the file."""
        path = self._folder / _OVERVIEWS
        shape = path.stat().st_size // OVERVIEW.itemsize, OVERVIEW.itemsize
        return (
            np.asarray(np.memmap(path, np.int8, "r", shape=shape)) if shape[0] else np.zeros(shape, np.int8)
        )

    def regions(self, slots: Sequence[int]) -> tuple[Array, Array]:
        """The `REGIONS` records, and whether each is sound. A damaged one is zero until the next update."""
        rows, sound = np.zeros((len(slots), REGIONS.itemsize), np.uint8), np.zeros(len(slots), bool)
        places = ",".join("?" * len(slots))
        sums = dict(
            self._database.execute(f"SELECT slot, regions_sum FROM pictures WHERE slot IN ({places})", slots)
        )
        with (self._folder / _REGIONS).open("rb", buffering=0) as file:
            for number, slot in enumerate(slots):
                file.seek(slot * REGIONS.itemsize)
                file.readinto(rows[number])
                sound[number] = zlib.crc32(rows[number]) == sums.get(slot)
        if not sound.all():
            rows[~sound] = 0
            self._distrust(np.array(slots)[~sound].tolist())
        return rows.view(REGIONS)[:, 0], sound

    def use_models(self, fingerprints: Sequence[str]) -> list[int]:
        """The numbers under which these models' scores are kept. Models long unused lose theirs."""
        self._write(
            "INSERT INTO models VALUES (NULL, ?, ?) "
            "ON CONFLICT (fingerprint) DO UPDATE SET used = excluded.used",
            [(each, time.time()) for each in fingerprints],
        )
        numbers = dict(self._database.execute("SELECT fingerprint, model FROM models ORDER BY used DESC"))
        old = [(numbers[each],) for each in list(numbers)[_KEPT_MODELS:] if each not in fingerprints]
        self._write("DELETE FROM scores WHERE model = ?", old)
        self._write("DELETE FROM models WHERE model = ?", old)
        return [numbers[each] for each in fingerprints]

    def scores(self, fingerprint: str) -> dict[int, float]:
        """By slot."""
        return dict(
            self._database.execute(
                "SELECT slot, score FROM scores JOIN models USING (model) WHERE fingerprint = ?",
                [fingerprint],
            )
        )

    def put_score(self, model: int, slot: int, score: float) -> None:
        self._write("REPLACE INTO scores VALUES (?, ?, ?, NULL)", [(model, slot, float(score))])

    def model_map(self, fingerprint: str, slot: int) -> bytes | None:
        row = self._database.execute(
            "SELECT map FROM scores JOIN models USING (model) WHERE fingerprint = ? AND slot = ?",
            [fingerprint, slot],
        ).fetchone()
        return row and row[0]

    def put_model_map(self, fingerprint: str, slot: int, cells: bytes) -> None:
        self._write(
            "UPDATE scores SET map = ? "
            "WHERE model = (SELECT model FROM models WHERE fingerprint = ?) AND slot = ?",
            [(cells, fingerprint, slot)],
        )
