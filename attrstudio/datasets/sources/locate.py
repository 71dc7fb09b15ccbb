"""Find the file that each row names. A name that could mean two pictures finds neither."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path, PureWindowsPath
from urllib.parse import unquote

from attrstudio.base.jobs import Observer, counted
from attrstudio.datasets.sources.files import Parts, path_parts, shared_ending
from attrstudio.datasets.sources.folders import is_split, split_word
from attrstudio.datasets.sources.label_files import READERS
from attrstudio.datasets.sources.rows import Row

MISSING, AMBIGUOUS = "no such file", "its name could mean several pictures"
_ADDRESS = re.compile(r"[a-z][a-z0-9+.-]+://|data:", re.IGNORECASE)
# The two ways in which Label Studio serves files. It puts a random prefix before an upload's name.
_LOCAL_FILE = re.compile(r"(?:https?://[^/]+)?/data/local-files/?\?d=(.*)")
_UPLOAD = re.compile(r"(?:https?://[^/]+)?/data/upload/(?:\d+/)?((?:[0-9a-f]{8}-)?(.*))")


class Locator:
    def __init__(self, root: Path, files: Callable[[], Iterable[Path]], confined: bool) -> None:
        """`files` lists those under `root`. Rows of a `confined` source may name no others."""
        self._root, self._files, self._confined = root, files, confined

    def locate(self, rows: Sequence[Row], labels: Path, observer: Observer) -> list[Path | str]:
        """For each row of the file `labels`, its picture's file or why there is none."""
        rows = [replace(row, split=row.split or split_word(labels.stem)) for row in rows]
        exact = [self._exact(row, labels) for row in counted(rows, len(rows), "Finding pictures", observer)]
        # Rows that spell a folder alike mean one folder, so a deleted file's namesake elsewhere is no match.
        votes: dict[tuple, Counter[Path]] = defaultdict(Counter)
        for row, paths in zip(rows, exact, strict=True):
            votes[_spelling(row)].update(path.parent for path in paths[:1])
        homes = {spelling: each.most_common(1)[0][0] for spelling, each in votes.items() if each}
        found: list[Path | str] = []
        claims = defaultdict(set)
        for row, paths in zip(rows, exact, strict=True):
            home = homes.get(_spelling(row))
            found.append(
                next((p for p in paths if p.parent == home), None) or self._search(row, labels.parent, home)
            )
            claims[found[-1]].add(_key(path_parts(row.reference)) + row.folders + (row.split,))
        return [
            AMBIGUOUS if isinstance(path, Path) and path not in paths and len(claims[path]) > 1 else path
            for path, paths in zip(found, exact, strict=True)
        ]

    def _exact(self, row: Row, labels: Path) -> list[Path]:
        """The files that have just the row's path, from the folders where pictures are usually kept."""
        reference = _local(row.reference)
        if not reference or _UPLOAD.fullmatch(row.reference):
            return []
        usual = (row.split, f"images/{row.split}", "", labels.stem, "images") if row.split else ()
        folders = row.folders or usual or ("", labels.stem, "images")
        joined = (labels.parent / folder / reference.replace("\\", "/") for folder in folders)
        paths = dict.fromkeys(Path(os.path.normpath(path)) for path in joined)
        allowed = (path for path in paths if not self._confined or path.is_relative_to(self._root))
        return [path for path in allowed if os.path.isfile(path)]  # noqa: PTH113 (never raises)

    def _search(self, row: Row, beside: Path, home: Path | None) -> Path | str:
        """By the end of the path, whatever its capitals, and with or without its extension."""
        if not row.reference:
            return "the row names no file"
        if not (reference := _local(row.reference)):
            return "an address on the web, which is never fetched"
        upload = _UPLOAD.fullmatch(row.reference)
        for name in map(unquote, upload.groups()) if upload else [reference]:
            parts = _key(path_parts(name))
            elsewhere = bool(PureWindowsPath(name).anchor or _LOCAL_FILE.fullmatch(row.reference))
            fitting = defaultdict(list)
            for own, path in self._by_name.get(parts[-1], ()) if parts else ():
                shared = shared_ending(parts, own)
                whole = shared in (len(parts), len(own)) or (elsewhere and shared == len(own) - 1)
                splits = {split_word(folder) for folder in own[1:-shared]} - {""}
                other_split = is_split(row.split) and splits and split_word(row.split) not in splits
                if whole and home in (None, path.parent) and not other_split:
                    usual = any(path.parents[shared - 1] == beside / folder for folder in row.folders)
                    fitting[usual, shared].append(path)
            if fitting:
                best = fitting[max(fitting)]
                return best[0] if len(best) == 1 else AMBIGUOUS
        return MISSING

    @cached_property
    def _by_name(self) -> dict[str, list[tuple[Parts, Path]]]:
        """Each file's path from the root's own name on, with and without its extension."""
        index = defaultdict(list)
        for path in self._files():
            if path.suffix.lower() not in (*READERS, ".txt"):
                *folders, name = _key(path_parts(str(path.relative_to(self._root.parent))))
                for each in {name, name.rpartition(".")[0]} - {""}:
                    index[each].append(((*folders, each), path))
        return index


def _local(reference: str) -> str:
    """The path in a reference, or "" for an address on the web."""
    if served := _LOCAL_FILE.fullmatch(reference) or _UPLOAD.fullmatch(reference):
        return unquote(served[1])
    if file := re.fullmatch(r"file://(?:/(?=[A-Za-z]:))?(.*)", reference):
        return unquote(file[1])
    return "" if _ADDRESS.match(reference) else reference


def _spelling(row: Row) -> tuple:
    return path_parts(_local(row.reference))[:-1], row.split, row.folders


def _key(parts: Parts) -> Parts:
    return tuple(part.casefold() for part in parts)
