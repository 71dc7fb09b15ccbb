"""How long learning takes: from an empty cache, and again in a running program after one label has changed.

python -m benchmarks.learning FOLDER    # FOLDER holds positive/ and negative/
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import click

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def from_empty_cache(folder: Path, method: str) -> float:
    """The whole command, start-up included."""
    with tempfile.TemporaryDirectory() as scratch:
        flags = [
            "--positive",
            folder / "positive",
            "--negative",
            folder / "negative",
            "--out",
            f"{scratch}/m.attr",
        ]
        started = time.perf_counter()
        subprocess.run(
            [sys.executable, "-m", "attrstudio", "learn", "--method", method, *flags],
            env=os.environ | {"ATTRSTUDIO_CACHE": scratch},
            stdout=subprocess.DEVNULL,
            check=True,
        )
        return time.perf_counter() - started


def after_one_change(folder: Path, method: str) -> list[float]:
    from attrstudio.attributes.learn import learn
    from attrstudio.attributes.settings import LearnSettings
    from attrstudio.datasets.labelled import LabelledSet
    from attrstudio.images.find import find_pictures

    positives, negatives = (
        list(find_pictures([folder / side]).pictures) for side in ("positive", "negative")
    )
    times = []
    for _ in range(4):
        started = time.perf_counter()
        learn(LabelledSet.binary(positives, negatives), LearnSettings(method=method))
        times.append(time.perf_counter() - started)
        negatives.append(positives.pop())
    return times[1:]


@click.command()
@click.argument("folder", type=click.Path(exists=True, path_type=Path))
def main(folder: Path) -> None:
    for method in ("refined", "paper"):
        again = median(after_one_change(folder, method))  # first, so that the kernels are compiled
        empty = median(from_empty_cache(folder, method) for _ in range(3))
        print(f"{method:8} empty cache {empty:.1f} s   after one change {again:.1f} s")


if __name__ == "__main__":
    main()
