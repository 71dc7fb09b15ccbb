"""Write results as a table, and copy chosen pictures."""

import math
import shutil
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from attrstudio.base.atomic import atomic_folder
from attrstudio.base.jobs import Observer, counted, ignore
from attrstudio.base.outputs import Outputs
from attrstudio.base.tables import write_table
from attrstudio.collect.credits import CREDITS_NAME, credits_beside, write_credits
from attrstudio.images.output import output_stem
from attrstudio.images.picture import Picture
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


def check_replaceable(path: Path) -> None:
    """Refuse a file, unless it is empty or just as `write_results` left it: ours may have been annotated."""
    Outputs(path.parent).check([path.name])


def write_results(results: Results, path: Path, numbers: Iterable[int] | None = None) -> None:
    """Write `rows` as CSV, unless `check_replaceable` refuses."""
    with Outputs(path.parent) as outputs, outputs.writing(path.name):
        write_table(path, columns(results), rows(results, numbers))


def export_pictures(pictures: Sequence[Picture], folder: Path, observer: Observer = ignore) -> None:
    """Copy pictures and their credits into a new or empty folder, all or none. Equal names get a suffix."""
    pictures = list({picture.path: picture for picture in pictures}.values())
    uses = Counter([CREDITS_NAME.casefold(), *(picture.name.casefold() for picture in pictures)])
    credits, credited = credits_beside(picture.path for picture in pictures), {}
    with atomic_folder(folder, "the pictures") as partial:
        for picture in counted(pictures, len(pictures), "Copying pictures", observer):
            plain = uses[picture.name.casefold()] == 1 and not picture.name.startswith(".")
            name = picture.name if plain else output_stem(picture) + picture.path.suffix[:12]
            shutil.copyfile(picture.path, partial / name)
            if picture.digest in credits:
                credited[name] = credits[picture.digest]
        if credited:
            write_credits(credited, partial / CREDITS_NAME)
