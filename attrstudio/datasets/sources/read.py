"""Turn a folder, a zip or a file of labels into a `Source`."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from attrstudio.base.errors import AttrstudioError
from attrstudio.base.folders import data_folder
from attrstudio.base.jobs import Observer, Progress, counted, ignore, span
from attrstudio.datasets.sources.archive import unpacked
from attrstudio.datasets.sources.files import children, walk
from attrstudio.datasets.sources.folders import (
    ACCOUNT_NAME,
    exported_labels,
    folder_labels,
    is_split,
    split_word,
)
from attrstudio.datasets.sources.label_files import READERS, has_standard_name, read_rows
from attrstudio.datasets.sources.locate import MISSING, Locator
from attrstudio.datasets.sources.rows import NoLabels, Row
from attrstudio.datasets.sources.source import Source, SourceFile
from attrstudio.images.find import Skipped, identify
from attrstudio.images.picture import Picture

_Pairs = list[tuple[SourceFile, Picture | None]]
_Identified = Mapping[Path, Picture | Skipped]
_MAX_CANDIDATES = 12  # more files of labels than this are notes on single pictures
_MAX_LOOSE_FILES = 4  # beside a set's one folder, such as a README
_COMPANIONS = (ACCOUNT_NAME, "credits.csv", "label_config.xml")  # of our own exports


def is_source(path: Path) -> bool:
    """Whether it looks like a labelled set. It reads a few folders' names and the start of a table."""
    try:
        if not path.is_dir():
            if path.suffix.lower() not in (".csv", ".tsv"):
                return path.suffix.lower() in (".zip", *READERS)
            with path.open("rb") as file:
                lines = file.read(4096).lower().splitlines()  # a title may stand above the header
            return not any({b"path", b"decision"} <= set(re.findall(rb"\w+", line)) for line in lines)
        for _ in range(4):
            folders, files = children(path)
            if len(folders) > 1 or any(map(has_standard_name, files)):
                return True
            if not folders or len(files) > _MAX_LOOSE_FILES:
                return False
            if any(file.suffix.lower() in READERS for file in files):
                return True
            path = folders[0]
    except (OSError, AttrstudioError):
        pass
    return False


def read_source(
    path: str | os.PathLike[str], observer: Observer = ignore, unpack_to: Path | None = None
) -> Source:
    """A zip is unpacked to a folder inside `unpack_to`, or else inside the user's data folder."""
    path = Path(os.path.abspath(path))  # noqa: PTH100 (`resolve` would rename links)
    if not path.exists():
        raise AttrstudioError(f"{path} does not exist.")
    if path.is_dir():
        name = f"{path.parent.name} {path.name}" if path.name in ("train", "val", "test") else path.name
        return _checked(name, _read_folder(path, observer, confined=False), path)
    if path.suffix.lower() == ".zip":
        with unpacked(path, unpack_to or data_folder() / "unpacked", span(observer, 0, 0.5)) as folder:
            return _checked(path.stem, _read_folder(folder, span(observer, 0.5, 1), confined=True), path)
    root = path.parent
    rows = read_rows(path)
    locator = Locator(root, lambda: _listed(root, observer), confined=False)
    located = locator.locate(rows, path, span(observer, 0, 0.1))
    identified = _identified((each for each in located if isinstance(each, Path)), span(observer, 0.1, 1))
    name = root.name if has_standard_name(path) else path.stem
    return _checked(name, _from_rows(root, {path: (rows, located)}, identified), path)


def _listed(root: Path, observer: Observer) -> Iterator[Path]:
    for file in walk(root):
        yield file
        observer(Progress("Finding pictures", 0.0))


def _identified(files: Iterable[Path], observer: Observer) -> dict[Path, Picture | Skipped]:
    distinct = dict.fromkeys(files)
    return {file: identify(file) for file in counted(distinct, len(distinct), "Finding pictures", observer)}


def _read_folder(root: Path, observer: Observer, confined: bool) -> _Pairs:
    files = list(_listed(root, observer))
    identified = _identified(files, span(observer, 0, 0.9))
    others = [file for file in files if isinstance(identified[file], Skipped)]
    by_folders = _from_folders(root, identified, others)
    classes = {file.label for file, picture in by_folders if picture} - {""}
    tables = _label_files([file for file in others if file.suffix.lower() in READERS], classes)
    if not tables:
        return by_folders
    locator, located = Locator(root, lambda: files, confined), {}
    for number, (table, rows) in enumerate(tables.items()):
        part = span(span(observer, 0.9, 1), number / len(tables), (number + 1) / len(tables))
        located[table] = rows, locator.locate(rows, table, part)
    named = {each for _, paths in located.values() for each in paths if isinstance(each, Path)}
    needed = 1 if any(map(has_standard_name, tables)) else (len(files) - len(others)) / 2
    if len(classes) > 1 and len(named) < needed:
        return by_folders  # the table is about something else
    identified |= _identified(named - identified.keys(), span(observer, 1, 1))
    ours = _COMPANIONS if any(file.name == ACCOUNT_NAME for file in others) else ()
    unnamed = [
        _pair(root, file, "", _split_in(file.parent.relative_to(root).parts), identified)
        for file in files
        if file not in named and file not in tables and file.name not in ours
    ]
    return _from_rows(root, located, identified) + unnamed


def _from_folders(root: Path, identified: _Identified, others: Sequence[Path]) -> _Pairs:
    folders = {file: file.parent.relative_to(root).parts for file in identified}
    exported = exported_labels(root, others)
    with_pictures = {folders[file] for file, each in identified.items() if isinstance(each, Picture)}
    apart = {folder for folder, (label, _) in exported.items() if not label}
    labels = folder_labels(sorted(with_pictures - apart)) | exported
    return [
        _pair(root, file, *labels.get(folder, ("", "")), identified)
        for file, folder in folders.items()
        if not (exported and file.name in _COMPANIONS)
    ]


def _label_files(candidates: list[Path], classes: set[str]) -> dict[Path, list[Row]]:
    """Those of a folder's files that give the labels: one, or one for each split; none for class folders."""
    tables: dict[Path, list[Row]] = {}
    errors: list[AttrstudioError] = []
    standard = [file for file in candidates if has_standard_name(file)]
    for file in standard:
        try:
            tables[file] = read_rows(file)
        except NoLabels as error:
            errors.append(error)
    if not tables:
        top = min((len(file.parts) for file in candidates), default=0)
        rest = [file for file in candidates if len(file.parts) == top and file not in standard]
        for file in rest if len(rest) <= _MAX_CANDIDATES else ():
            try:
                tables[file] = read_rows(file)
            except AttrstudioError as error:
                errors.append(error)
        # A table that uses the folders' own classes is a note on them, and the folders count.
        if len(classes) > 1 and any(classes & set(row.labels) for rows in tables.values() for row in rows):
            return {}
    if errors and not tables and len(classes) < 2:
        raise errors[0]
    beside = defaultdict(list)
    for file in tables:
        beside[file.parent, split_word(file.stem)].append(file)
    if rivals := next((files for files in beside.values() if len(files) > 1), None):
        raise AttrstudioError(f"Both {rivals[0]} and {rivals[1].name} hold labels. Open the one to use.")
    return tables


def _from_rows(
    root: Path, located: Mapping[Path, tuple[list[Row], list[Path | str]]], identified: _Identified
) -> _Pairs:
    pairs: dict[SourceFile, Picture | None] = {}  # a row that is repeated counts once
    for table, (rows, paths) in located.items():
        of_table = _split_in(table.parent.relative_to(root).parts) or split_word(table.stem)
        for row, path in zip(rows, paths, strict=True):
            for label in [each for each in row.labels if each] or [""]:
                if isinstance(path, str):
                    pairs[SourceFile(row.reference[:1000], label, row.split or of_table, "", path)] = None
                    continue
                folders = path.parent.relative_to(root).parts if path.is_relative_to(root) else ()
                in_path = _split_in([name for name in folders if name not in row.labels])
                pairs.update([_pair(root, path, label, row.split or in_path or of_table, identified)])
    labelled = {file.path for file in pairs if file.label}
    return [(file, picture) for file, picture in pairs.items() if file.label or file.path not in labelled]


def _split_in(names: Sequence[str]) -> str:
    return next((name for name in names if is_split(name)), "")


def _pair(
    root: Path, file: Path, label: str, split: str, identified: _Identified
) -> tuple[SourceFile, Picture | None]:
    each, relative = identified[file], file.as_posix()
    with suppress(ValueError):  # on another drive
        relative = Path(os.path.relpath(file, root)).as_posix()
    if isinstance(each, Picture):
        return SourceFile(relative, label, split, each.digest), each
    unused = file.suffix.lower() in READERS and file.exists()
    return SourceFile(relative, label, split, "", "not used for labels" if unused else each.reason), None


def _checked(name: str, pairs: _Pairs, path: Path) -> Source:
    source = Source.from_pairs(Skipped(name, "").path, pairs)
    if len(source.labelled.classes) > 1:
        return source
    lost = [file for file in source.files if file.label and file.skipped]
    if lost and not source.labelled:
        cure = " Put the pictures in the same folder as their labels." * (lost[0].skipped == MISSING)
        raise AttrstudioError(
            f"None of the labelled pictures of {path} can be read, such as {lost[0].path}: "
            f"{lost[0].skipped}.{cure}"
        )
    raise AttrstudioError(
        f"{path} needs pictures of at least two classes: a folder for each, or a file of labels."
    )
