"""Progress and remarks, on standard error."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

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
    from tqdm import tqdm

    for item in skipped:
        tqdm.write(item.sentence, sys.stderr)  # above the bar, if there is one


def pictures_in(paths: Iterable[Path]) -> tuple["Picture", ...]:
    from attrstudio.images.find import require_pictures

    with progress_bar() as observer:
        return require_pictures(list(paths), list_skipped, observer)


def fetch_weights(needed: Iterable[str], wanted: Iterable[str] = ()) -> None:
    """`--deep` is the user's consent to download them. Work goes on without those that are only wanted."""
    from attrstudio.attributes.networks import obtain_networks
    from attrstudio.features.networks import weights

    needed, wanted = tuple(needed), tuple(wanted)
    for backbone in weights.missing((*needed, *wanted)):
        print(
            f"Downloading {backbone.title}, once: {backbone.download_bytes // 10**6:,} MB.", file=sys.stderr
        )
    with progress_bar() as observer:
        lacking = obtain_networks(needed, wanted, observer)
    if lacking:
        print(lacking, file=sys.stderr)


def masks_in(folder: Path | None, positives: Sequence["Picture"]) -> dict[str, "Picture"]:
    from attrstudio.datasets.masks import require_masks

    return require_masks(positives, pictures_in([folder]), list_skipped) if folder else {}
