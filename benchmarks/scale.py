"""Time and peak memory of learn, review and apply on ever more pictures, each from an empty cache.

    python -m benchmarks.scale FOLDER [--counts 1000 --counts 10000]    # FOLDER holds positive/ and negative/

The pictures are random crops of FOLDER's, so that every file differs. Unix only.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import click

from benchmarks.crops import write_crops


def timed(*arguments: object) -> str:
    with tempfile.TemporaryDirectory() as cache:
        started = time.perf_counter()
        command = [sys.executable, "-m", "attrstudio", *map(str, arguments)]
        child = subprocess.Popen(
            command, env=os.environ | {"ATTRSTUDIO_CACHE": cache}, stdout=subprocess.DEVNULL
        )
        _, status, usage = os.wait4(child.pid, 0)
        if status:
            raise click.ClickException(f"{arguments[0]} failed")
        megabytes = usage.ru_maxrss >> (20 if sys.platform == "darwin" else 10)
        return f"{arguments[0]:7}{time.perf_counter() - started:6.1f} s {megabytes:5} MB"


@click.command()
@click.argument("folder", type=click.Path(exists=True, path_type=Path))
@click.option("--counts", type=int, multiple=True, default=(1000, 10000))
def main(folder: Path, counts: tuple[int, ...]) -> None:
    for count in counts:
        with tempfile.TemporaryDirectory() as scratch:
            work = Path(scratch)
            write_crops(folder, work / "set", count)
            sides = "--positive", work / "set/positive", "--negative", work / "set/negative"
            for arguments in (
                ("learn", *sides, "--out", work / "m.attr"),
                ("review", *sides, "--out", work / "review.csv"),
                ("apply", work / "m.attr", work / "set", "--out", work / "out", "--scores-only"),
            ):
                print(f"{count:6} {timed(*arguments)}", flush=True)


if __name__ == "__main__":
    main()
