"""The memory and the longest stall of the window while Review works on a large set of classes.

    python -m benchmarks.classes_window [--count 50000] [--classes 100]

The files are real, but 8 × 8 pixels, and their vectors are made up: seeded noise round a centre for each
class, with 5% misfiled and 1% copied. So measuring the pictures is left out. Reading the folders, finding
neighbours, judging, ranking, drawing and saving the project are the product's own.
Without a display, set QT_QPA_PLATFORM=offscreen. Unix only.
"""

import os
import resource
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from unittest.mock import patch

import click
import numpy as np
from PIL import Image

from attrstudio.cleaning import queues
from attrstudio.cleaning.review_set import ReviewEntry, assemble
from attrstudio.gui.shell.application import run
from benchmarks.library_window import measure

WIDTHS = {"histograms": 391, "dinov2": 768, "siglip2": 768}


def write_files(folder: Path, count: int, classes: int) -> None:
    random = np.random.default_rng(0)
    for number in range(count):
        path = folder / f"class {number % classes}" / f"{number}.bmp"
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(random.integers(0, 256, (8, 8, 3), np.uint8)).save(path)


def made_up_set(labelled, deep, observer):
    random, classes = np.random.default_rng(0), tuple(labelled.classes)
    files = [(picture, name) for name, pictures in labelled.classes.items() for picture in pictures]
    entries = tuple(
        ReviewEntry((file,), True, "", 8, 8, 246, place - (place % 100 == 1))
        for place, file in enumerate(files)
    )
    true = np.repeat(np.arange(len(classes)), [len(pictures) for pictures in labelled.classes.values()])
    true = np.where(random.random(len(true)) < 0.05, random.integers(0, len(classes), len(true)), true)
    vectors = {}
    for kind, width in WIDTHS.items():
        vectors[kind] = random.standard_normal((len(true), width), np.float32)
        vectors[kind] += 0.8 * random.standard_normal((len(classes), width), np.float32)[true]
    return assemble(classes, entries, vectors, None, observer)


def drive(folder: Path, window) -> Iterator[str | None]:
    """Yields a phase's name once it has begun it, and None to let the event loop turn."""
    window.open_workspace("review")
    yield "starting"
    tab = window.workspace("review")

    def press(action: str, times: int) -> Iterator[None]:
        for _ in range(times):
            tab.action_set[action].trigger()
            yield from [None] * 10

    window.take_files([folder])
    yield "opening and ranking"
    yield from press("accept", 30)
    yield f"{len(window.session.study.decisions)} single decisions"
    yield from press("next", 20)
    yield "stepping through the queue"
    for queue in (queues.SUSPECTS, queues.EASY):
        tab.open_queue(queue)
        yield from press("grid", 1)
        yield from press("accept", 5)
        yield f"five pages of {queue}"
    yield from press("confusion", 1)
    for bar in (tab.confusion.table.verticalScrollBar(), tab.confusion.table.horizontalScrollBar()):
        for step in range(20):
            bar.setValue(step * bar.maximum() // 19)
            yield None
    yield "scrolling the confusion matrix"
    tab.open_queue(queues.DUPLICATES)
    yield from press("keep_every_best", 1)
    yield "keeping the best of every copy"
    window.session.undo()
    yield "undoing that"


@click.command()
@click.option("--count", type=click.IntRange(100), default=50_000, show_default=True)
@click.option("--classes", type=click.IntRange(2), default=100, show_default=True)
def main(count: int, classes: int) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        for name in ("ATTRSTUDIO_CACHE", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME"):
            os.environ[name] = f"{scratch}/{name}"
        write_files(folder := Path(scratch, "set"), count, classes)
        with patch("attrstudio.gui.review.ranker.describe_set", made_up_set):
            run(partial(measure, drive=partial(drive, folder)))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    print(f"{count} pictures in {classes} classes, with made-up vectors; peak memory {peak:.2f} GB")
    print(f"load {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores")


if __name__ == "__main__":
    main()
