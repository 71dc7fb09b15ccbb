"""Replace a result only if we wrote it and nobody has changed it since.

A hidden record in the folder has its version, then a line for each file: its SHA-256 and its name. Lines are
appended as files are written, and the last one counts, so the record is right after a kill too.
"""

import csv
import hashlib
import io
import os
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import quote, unquote_to_bytes

from attrstudio.base.atomic import atomic_file, clear_partial_files, holds_nothing, remove_file, when_free
from attrstudio.base.errors import AttrstudioError

RECORD_NAME = ".attrstudio-written"
_TITLE, _VERSION = "attrstudio written files", 1
_HEADER = f"{_TITLE} {_VERSION}\n".encode()
_BEING_WRITTEN = "-"


class Outputs:
    """The results in `folder`, by their paths from it. Write each once, in a `with` block, from any thread.

    Version 0.1.0 kept no record, so `is_released` tells its files by their look.
    """

    def __init__(self, folder: Path, is_released: Callable[[Path], bool] = lambda path: False) -> None:
        self.folder, self._is_released = folder, is_released
        self._record, self._appending = folder / RECORD_NAME, threading.Lock()
        self._digests = self._read()  # of earlier runs; nothing is held for what this one writes

    def __enter__(self) -> "Outputs":
        clear_partial_files(self.folder)
        return self

    def __exit__(self, *_: object) -> None:
        """Shorten the record to a line for each file that is still there."""
        with suppress(AttrstudioError, OSError):
            if kept := [(name, sha) for name, sha in self._read().items() if (self.folder / name).exists()]:
                with atomic_file(self._record, durable=False) as file:
                    file.write(_HEADER)
                    file.writelines(_line(*each) for each in sorted(kept))
            else:
                self._record.unlink(missing_ok=True)

    def is_recorded(self, name: str) -> bool:
        """By an earlier run."""
        return name in self._digests

    def is_replaceable(self, name: str) -> bool:
        path = self.folder / name
        try:
            if holds_nothing(path):
                return True
            if not path.is_file():
                return False
            if name not in self._digests:
                return self._is_released(path)
            return self._digests[name] in (_BEING_WRITTEN, _digest(path))
        except OSError as error:
            raise AttrstudioError(f"Cannot open {path}: {error.strerror}.") from error

    def check(self, names: Iterable[str]) -> None:
        """Call it before long work too, so that a refusal comes at once."""
        for name in names:
            if not self.is_replaceable(name):
                why = (
                    "has changed since it was written"
                    if name in self._digests
                    else "is not from an earlier run"
                )
                raise AttrstudioError(
                    f"{self.folder / name} {why}, so it is not replaced. Choose another name, or move it."
                )

    @contextmanager
    def writing(self, *names: str) -> Iterator[None]:
        """The block may write these files."""
        self.check(names)
        self._note(dict.fromkeys(names, _BEING_WRITTEN))
        try:
            yield
        finally:
            with suppress(AttrstudioError, OSError):  # they stay ours, though a change would go unnoticed
                self._note({name: _digest(self.folder / name) for name in names})

    def remove(self, *names: str) -> None:
        """Delete those that are ours and unchanged."""
        for name in filter(self.is_replaceable, names):
            remove_file(self.folder / name)

    def _read(self) -> dict[str, str]:
        digests = {}
        with suppress(OSError), self._record.open(encoding="ascii", errors="replace") as file:
            for line in file:
                start, _, end = line.strip().rpartition(" ")
                if start == _TITLE and end.isdigit() and int(end) > _VERSION:
                    raise AttrstudioError(
                        f"A newer attrstudio wrote into {self.folder}. Upgrade, or choose another folder."
                    )
                if start == _BEING_WRITTEN or len(start) == 64:
                    digests[os.fsdecode(unquote_to_bytes(end))] = start
        return digests

    def _note(self, digests: dict[str, str]) -> None:
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            with self._appending, when_free(self._record, lambda: self._record.open("ab")) as file:
                file.write(b"\n" if file.tell() else _HEADER)  # a full disk may have cut the last line off
                file.writelines(map(_line, digests, digests.values()))
        except OSError as error:
            raise AttrstudioError(f"Cannot write {self.folder}: {error.strerror}.") from error
        for name in digests:
            self._digests.pop(name, None)


def is_table_of(path: Path, *columns: str) -> bool:
    """Whether the file has these columns alone, and is byte for byte as `write_table` lays its cells out."""
    content, again = path.read_bytes(), io.StringIO()
    with suppress(csv.Error, UnicodeDecodeError):
        rows = list(csv.reader(io.StringIO(content.decode("utf-8-sig"), newline="")))
        csv.writer(again).writerows(rows)
        shaped = rows[:1] == [list(columns)] and all(len(row) == len(columns) for row in rows)
        return shaped and again.getvalue().encode("utf-8-sig") == content
    return False


def _digest(path: Path) -> str:
    if not path.exists():
        return hashlib.sha256().hexdigest()
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _line(name: str, digest: str) -> bytes:
    return f"{digest} {quote(os.fsencode(name))}\n".encode()
