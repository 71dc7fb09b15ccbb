"""Find the pictures among what a user names or drops."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from attrstudio.base.errors import AttrstudioError, UnreadableImage
from attrstudio.base.jobs import Observer, Progress, counted, ignore
from attrstudio.images.decode import opened
from attrstudio.images.picture import Picture

T = TypeVar("T")
_SYSTEM_NAME = re.compile(
    r"""\..*
    | __macosx | icon\r | network\ trash\ folder | temporary\ items | thevolumesettingsfolder  # macOS
    | (eh)?thumbs(_vista)?\.db(:encryptable)? | desktop\.ini | \$recycle\.bin | recycler | ~\$.*  # Windows
    | system\ volume\ information | found\.\d{3} | dfsrprivate | .*[:\uf03a]zone\.identifier
    | lost\+found | lost\.dir | __pycache__  # Linux, Android and Python
    | @eadir | @tmp | @sharebin | \#recycle | \#snapshot | @syno.* | .*@syno(resource|eastream)  # Synology
    | @recycle | @recently-snapshot | @__thumb | @transcode | ~snapshot  # QNAP and NetApp
    | .*\.lrdata  # Lightroom's previews
    """,
    re.IGNORECASE | re.VERBOSE | re.DOTALL,
)


@dataclass(frozen=True)
class Skipped:
    path: str
    reason: str

    def __post_init__(self) -> None:
        # A name that is not valid Unicode could be neither saved nor printed.
        object.__setattr__(self, "path", self.path.encode(errors="backslashreplace").decode())

    @property
    def sentence(self) -> str:
        return f"Skipped {self.path}: {self.reason}"


@dataclass(frozen=True)
class Found:
    pictures: tuple[Picture, ...]  # one per file, so copies of a picture each appear
    skipped: tuple[Skipped, ...]


def attempt(function: Callable[[Picture], T], picture: Picture) -> T | Skipped:
    """The function's result, or why the picture could not be read."""
    try:
        return function(picture)
    except UnreadableImage as error:
        return Skipped(str(picture.path), error.reason)


def split_skipped(results: Iterable[T | Skipped]) -> tuple[tuple[T, ...], tuple[Skipped, ...]]:
    results = list(results)
    usable = tuple(each for each in results if not isinstance(each, Skipped))
    return usable, tuple(each for each in results if isinstance(each, Skipped))


def is_hidden(name: str) -> bool:
    """Whether a system or a network drive left a file or folder of this name."""
    return bool(_SYSTEM_NAME.fullmatch(name))


def list_files(paths: Iterable[str | os.PathLike[str]], observer: Observer = ignore) -> list[Path | Skipped]:
    """Every file in or below the paths, once, in name order. Extensions are ignored, since they often lie.

    Hidden files and those that a system leaves are passed over, unless they are named outright.
    """
    visited: set[str] = set()

    def visit(path: Path) -> Iterator[Path | Skipped]:
        real = os.path.realpath(path)
        if real in visited:
            return
        visited.add(real)
        try:
            if path.is_dir():
                for child in sorted(path.iterdir()):
                    if not is_hidden(child.name):
                        yield from visit(child)
            elif path.is_file():
                yield path
            else:
                yield Skipped(str(path), "not an ordinary file" if path.exists() else "no such file")
        except OSError as error:
            yield Skipped(str(path), str(error.strerror).lower())

    files = []
    for path in paths:
        for file in visit(Path(os.path.abspath(path))):  # noqa: PTH100 (`resolve` would rename links)
            files.append(file)
            observer(Progress("Finding pictures", 0.0))
    return files


def identify(found: Path | Skipped) -> Picture | Skipped:
    """The file as a picture if its header is one. Damage further in shows when it is decoded."""
    if isinstance(found, Skipped):
        return found
    try:
        with opened(found):
            return Picture.from_file(found)
    except UnreadableImage as error:
        return Skipped(str(found), error.reason)


def existing_files(
    paths: Iterable[str | os.PathLike[str]], observer: Observer = ignore
) -> list[Path | Skipped]:
    """As `list_files`, but a path that is named outright must exist."""
    paths = list(paths)
    for path in paths:
        if not os.path.lexists(path):
            raise AttrstudioError(f"{path} does not exist.")
    return list_files(paths, observer)


def find_pictures(paths: Iterable[str | os.PathLike[str]], observer: Observer = ignore) -> Found:
    files = existing_files(paths, observer)
    return Found(*split_skipped(counted(map(identify, files), len(files), "Finding pictures", observer)))


def require_pictures(
    paths: Sequence[str | os.PathLike[str]],
    report: Callable[[Iterable[Skipped]], None],
    observer: Observer = ignore,
) -> tuple[Picture, ...]:
    """The pictures in or below the paths. Other files are reported; finding no picture is an error."""
    found = find_pictures(paths, observer)
    report(found.skipped)
    if not found.pictures:
        raise AttrstudioError(f"There are no pictures in {', '.join(map(str, paths))}.")
    return found.pictures
