"""The longest stall of the window's event loop while the Library tab works on a large index.

    python -m benchmarks.library_window [--count 100000]

The vectors, regions and words are made up (seeded noise). No picture file exists, so the library is one on a
missing drive, and every thumbnail is drawn from the same made-up pixels. Indexing itself is not measured.
Each gap is given by the clock, and as the processor time of the window's thread, which other programs on the
machine do not disturb. Without a display, set QT_QPA_PLATFORM=offscreen. Unix only.
"""

import os
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path
from unittest.mock import patch

import click
import numpy as np
from PySide6.QtCore import QPoint, Qt, QTimer
from PySide6.QtTest import QTest

from attrstudio.gui.library.findings import NAME, Sorting
from attrstudio.gui.library.indexer import remember_folders
from attrstudio.gui.shell.application import run
from benchmarks.library import fill, made_up_vector

LEFT = Qt.MouseButton.LeftButton


def drive(window) -> Iterator[str | None]:
    """Yields a phase's name once it has begun it, and None to let the event loop turn."""
    yield "starting"
    window.open_workspace("library")
    yield "opening the tab"
    tab = window.workspace("library")
    for query in ("plaid", "red and plaid and not shiny"):
        tab.query.setText(query)
        tab.query.enter()
        yield query
    tab.pictures.turn(1)
    yield "the next page"
    tab.show_view(1)
    bar = tab.table.verticalScrollBar()
    for step in range(50):
        yield None
        bar.setValue(step * bar.maximum() // 49)
    yield "scrolling the table"
    for column in (NAME, "red"):
        tab.hits.set_sorting(Sorting(column))
        yield f"sorting by {column.lower()}"
    tab.table.selectAll()
    yield "selecting every row"
    tab.filters.text.setText("year 1")
    tab.action_set["filter"].trigger()
    yield "filtering"
    tab.action_set["filter"].trigger()
    yield "ending the filter"
    tab.show_view(2)
    yield "laying out the map"
    canvas = tab.map.canvas
    turns = np.linspace(0, 2 * np.pi, 40)
    ring = [canvas.rect().center() + QPoint(int(120 * np.cos(t)), int(120 * np.sin(t))) for t in turns]
    for name in ("hovering", "a lasso"):
        for point in ring:
            QTest.mouseMove(canvas, point)
            yield None
        (QTest.mousePress if name == "hovering" else QTest.mouseRelease)(canvas, LEFT, pos=ring[0])
        yield name
    tab.map.colour_by.setCurrentText("Folder")
    yield "colouring by folder"
    tab.show_view(1)
    yield f"{len(tab.hits.selection):,} selected, in the table"
    tab.send("test")
    yield "adding them to a set"


def measure(window, drive: Callable = drive) -> None:
    steps = drive(window)
    phase, quiet = next(steps), 0
    began = time.perf_counter()
    last, gaps = np.array([began, time.thread_time()]), np.zeros(2)

    def tick() -> None:
        nonlocal phase, quiet, began, last, gaps
        now = np.array([time.perf_counter(), time.thread_time()])
        last, gaps = now, np.maximum(gaps, 1000 * (now - last))
        quiet = quiet + 1 if window.session.jobs.idle else 0
        if phase and quiet < 20:
            return
        if phase:
            line = f"{now[0] - began:6.1f} s, longest gap {gaps[0]:4.0f} ms, processor {gaps[1]:3.0f} ms"
            print(f"{phase:34}{line}", flush=True)
            began, gaps = now[0], np.zeros(2)
        phase, quiet = next(steps, ""), 0
        if phase == "":
            timer.stop()
            window.close()

    window.session.noticed.connect(lambda notice: notice.level == "error" and print(notice.text))
    window.setWindowState(Qt.WindowState.WindowNoState)
    window.resize(1280, 720)
    timer = QTimer(window, interval=10, timerType=Qt.TimerType.PreciseTimer)
    timer.timeout.connect(tick)
    timer.start()


@click.command()
@click.option("--count", type=click.IntRange(1), default=100_000, show_default=True)
def main(count: int) -> None:
    pixels = np.random.default_rng(0).integers(0, 256, (480, 640, 3), np.uint8)
    made_up: dict[str, Callable] = {
        "attrstudio.library.library.word_vector": made_up_vector,
        "attrstudio.features.networks.weights.missing": lambda names: (),
        "attrstudio.images.picture.Picture.pixels": lambda _, side: pixels[: side * 3 // 4, :side].copy(),
    }
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as patches:
        for name in ("ATTRSTUDIO_CACHE", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME"):
            os.environ[name] = f"{scratch}/{name}"
        for target, stand_in in made_up.items():
            patches.enter_context(patch(target, stand_in))
        fill(photos := Path(scratch, "photos"), count)
        remember_folders([photos])
        run(measure)
    print(f"{count} made-up pictures; load {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores")


if __name__ == "__main__":
    main()
