"""How soon the window appears, and how it answers with 10,000 pictures.

    python -m benchmarks.window PHOTOS [--count 10000] [--learn-seconds 600] [--keep FOLDER]

PHOTOS has subfolders `positive` and `negative`, whose photos are cropped into as many files as are needed.
Without a display, set QT_QPA_PLATFORM=offscreen.
"""

import argparse
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

_START = """
from PySide6.QtCore import QTimer
from attrstudio.cli.main import main
from attrstudio.gui.shell.welcome import Welcome
def painted(self, event):
    print(flush=True)
    QTimer.singleShot(0, self.window().close)
Welcome.paintEvent = painted
main([])
"""


def seconds_to_appear() -> float:
    began = time.perf_counter()
    with subprocess.Popen([sys.executable, "-c", _START], stdout=subprocess.PIPE) as process:
        assert process.stdout and process.stdout.readline()
        seconds = time.perf_counter() - began
        process.communicate()
    return seconds


def drive(window, sets: Path, learn_seconds: float) -> Iterator[tuple[str, Callable[[], object]]]:
    """Each phase's name, and when it is over."""
    session, grid = window.session, window.sidebar.set_views["positive"].grid
    ready = time.perf_counter() + 2  # nobody drops a folder sooner
    yield "starting", lambda: session.jobs.idle and time.perf_counter() > ready
    for side in ("positive", "negative"):
        window.importer.add(side, [sets / side])
    yield "to the first thumbnail", lambda: grid.tiles and grid.thumbnail(grid.tiles[0])
    yield "loading the rest", lambda: session.jobs.idle and not session.document.is_dirty
    bar = grid.verticalScrollBar()

    def scroll() -> bool:
        bar.setValue(bar.value() + bar.maximum() // 500 + 1)
        return bar.value() == bar.maximum()

    yield "scrolling", scroll
    job, deadline = session.learn(), time.perf_counter() + learn_seconds
    yield "learning", lambda: not job.running or time.perf_counter() > deadline
    if job.running:
        job.cancel()
        yield "cancelling", lambda: not job.running
    else:
        yield "ranking", lambda: session.jobs.idle


def measure(window, sets: Path, learn_seconds: float) -> None:
    from PySide6.QtCore import Qt, QTimer

    phases = drive(window, sets, learn_seconds)
    name, over = next(phases)
    began = last = time.perf_counter()
    gap = 0.0

    def tick() -> None:
        nonlocal name, over, began, last, gap
        now = time.perf_counter()
        gap, last = max(gap, now - last), now
        if over():
            print(f"{name:24}{now - began:7.1f} s, longest gap {1000 * gap:4.0f} ms", flush=True)
            began, gap = now, 0.0
            name, over = next(phases, ("", lambda: False))
            if not name:
                window.close()

    window.session.noticed.connect(lambda notice: notice.level == "error" and print(notice.text))
    timer = QTimer(window, interval=10, timerType=Qt.TimerType.PreciseTimer)
    timer.timeout.connect(tick)
    timer.start()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("photos", type=Path)
    parser.add_argument("--count", type=int, default=10_000)
    parser.add_argument("--learn-seconds", type=float, default=600, help="cancel learning after this long")
    parser.add_argument("--keep", type=Path, help="a folder in which to keep the cropped files between runs")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for name in ("ATTRSTUDIO_CACHE", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME"):
            os.environ[name] = f"{scratch}/{name}"
        os.environ["OPENBLAS_NUM_THREADS"] = "1"
        print(f"{'window appears':24}{statistics.median(seconds_to_appear() for _ in range(5)):7.2f} s")
        from benchmarks.crops import write_crops

        sets = arguments.keep or Path(scratch)
        write_crops(arguments.photos, sets, arguments.count)

        from attrstudio.gui.shell.application import run

        run(lambda window: measure(window, sets, arguments.learn_seconds))
    print(f"{'peak memory':24}{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:7.0f} MB")


if __name__ == "__main__":
    main()
