"""Progress and remarks, on standard error."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

from attrstudio.base.errors import AttrstudioError
from attrstudio.base.jobs import Observer, Progress

if TYPE_CHECKING:
    from attrstudio.images.find import Skipped
    from attrstudio.images.picture import Picture


@contextmanager
def progress_bar() -> Iterator[Observer]:
    """An observer that draws a bar, where standard error is a terminal."""
    from tqdm import tqdm

    with tqdm(total=1.0, bar_format="{percentage:3.0f}% |{bar:24}| {desc}", leave=False, disable=None) as bar:

        def observer(progress: Progress) -> None:
            count = f" {progress.done}/{progress.total}" if progress.total else ""
            bar.set_description_str(progress.stage + count, refresh=False)
            bar.update(progress.fraction - bar.n)

        yield observer


def list_skipped(skipped: Iterable["Skipped"]) -> None:
    for item in skipped:
        click.echo(f"Skipped {item.path}: {item.reason}", err=True)


def pictures_in(paths: Iterable[Path]) -> tuple["Picture", ...]:
    """The pictures in or below the paths. Other files are listed; finding no picture is an error."""
    from attrstudio.images.find import find_pictures

    paths = list(paths)
    with progress_bar() as observer:
        found = find_pictures(paths, observer)
    list_skipped(found.skipped)
    if not found.pictures:
        raise AttrstudioError(f"There are no pictures in {', '.join(map(str, paths))}.")
    return found.pictures


def fetch_weights(networks: Iterable[str]) -> None:
    """`--deep` is the user's consent to download them."""
    from attrstudio.features.networks import weights

    with progress_bar() as observer:
        weights.obtain(networks, observer)
