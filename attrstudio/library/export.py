"""Write results as a table, and copy chosen pictures."""

import hashlib
import math
import secrets
import shutil
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from attrstudio.base.errors import AttrstudioError
from attrstudio.base.jobs import Observer, counted, ignore
from attrstudio.base.tables import write_table
from attrstudio.collect.credits import CREDITS_NAME, credits_beside, write_credits
from attrstudio.images.output import output_stem
from attrstudio.images.picture import Picture
from attrstudio.library.index import DamagedIndex, index_folder, open_index
from attrstudio.library.results import Results


def columns(results: Results) -> tuple[str, ...]:
    """The path, the score and the terms. A term that has one of the first two names is put in quotes."""
    return "path", "score", *(f'"{term}"' if term in ("path", "score") else term for term in results.terms)


def rows(results: Results, numbers: Iterable[int] | None = None) -> Iterator[list[str | float | None]]:
    """The cells under `columns`, for these pictures or else all, best first. What is unknown is None."""
    for number in results.order.tolist() if numbers is None else numbers:
        figures = (float(results.scores[number]), *results.values[number].tolist())
        yield [
            results.contents.path(number),
            *(None if math.isnan(x) else float(f"{x:.7g}") for x in figures),
        ]


def _digest(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


def check_replaceable(path: Path) -> None:
    """Refuse a file, unless it is empty or just as `write_results` left it: ours may have been annotated."""
    try:
        if not path.exists() or (path.is_file() and not path.stat().st_size):
            return
        digest = _digest(path) if path.is_file() else b""
    except OSError as error:
        raise AttrstudioError(f"Cannot open {path}: {error.strerror}.") from error
    with suppress(DamagedIndex), open_index(index_folder()) as index:
        if index.has_written(digest):
            return
    raise AttrstudioError(
        f"{path} exists, and is not as a search left it. Choose another name, or delete it."
    )


def write_results(results: Results, path: Path, numbers: Iterable[int] | None = None) -> None:
    """Write `rows` as CSV. It replaces the file, so ask the user or `check_replaceable` first."""
    write_table(path, columns(results), rows(results, numbers))
    with open_index(results.contents.index_folder) as index:
        index.note_written(_digest(path))


def export_pictures(pictures: Sequence[Picture], folder: Path, observer: Observer = ignore) -> None:
    """Copy pictures and their credits into a new or empty folder, all or none. Equal names get a suffix."""
    pictures = list({picture.path: picture for picture in pictures}.values())
    uses = Counter([CREDITS_NAME.casefold(), *(picture.name.casefold() for picture in pictures)])
    credits, credited = credits_beside(picture.path for picture in pictures), {}
    partial = folder / f".attrstudio-{secrets.token_hex(6)}.partial"
    try:
        if folder.exists() and not (folder.is_dir() and next(folder.glob("[!.]*"), None) is None):
            raise AttrstudioError(f"{folder} is not empty. Choose a new or empty folder for the pictures.")
        partial.mkdir(parents=True)
        for picture in counted(pictures, len(pictures), "Copying pictures", observer):
            plain = uses[picture.name.casefold()] == 1 and not picture.name.startswith(".")
            name = picture.name if plain else output_stem(picture) + picture.path.suffix[:12]
            shutil.copyfile(picture.path, partial / name)
            if picture.digest in credits:
                credited[name] = credits[picture.digest]
        if credited:
            write_credits(credited, partial / CREDITS_NAME)
        copies = list(partial.iterdir())
        if any((folder / copy.name).exists() for copy in copies):
            raise AttrstudioError(f"{folder} is no longer empty, so nothing was copied.")
        for copy in copies:
            copy.rename(folder / copy.name)
    except OSError as error:
        raise AttrstudioError(f"Cannot copy {error.filename or 'the pictures'}: {error.strerror}.") from error
    finally:
        shutil.rmtree(partial, ignore_errors=True)
