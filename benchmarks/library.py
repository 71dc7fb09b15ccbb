"""A query's time and memory on a large index, and the index's size.

    python -m benchmarks.library [--count 100000]

The vectors, regions and words are made up (seeded noise), and no picture file exists. So this measures the
index and the ranking, not their accuracy. Encoding a new word is not included. Unix only.
"""

import hashlib
import os
import resource
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from unittest.mock import patch

import click
import numpy as np
from threadpoolctl import threadpool_limits

from attrstudio.features.networks.siglip2_text import unit
from attrstudio.library.index import index_folder, open_index
from attrstudio.library.layout import layout
from attrstudio.library.library import Library
from attrstudio.library.records import OVERVIEW, REGION_COUNT, REGIONS, STEP

QUERIES = ("plaid", "red", "red and plaid", "red and plaid and not shiny")
PAGE = 60


def fill(folder: Path, count: int) -> None:
    random = np.random.default_rng(0)
    overview = np.zeros((), OVERVIEW)
    regions = np.frombuffer(bytearray(random.bytes(100 * REGIONS.itemsize)), REGIONS)
    regions["labels"] %= REGION_COUNT
    with open_index(index_folder()) as index:
        for number in range(count):
            overview["vector"] = unit(random.standard_normal(768, np.float32)).clip(-0.18, 0.18) / STEP
            overview["colours"] = random.integers(0, 256, overview["colours"].shape)
            digest = hashlib.sha256(str(number).encode()).hexdigest()
            path = folder / f"a holiday in the year {number // 1000}" / f"IMG_{number:06}.jpg"
            slot = index.put_picture(digest, overview, regions[number % 100])
            index.put_file(os.fsencode(path), f"{3_000_000:x} {time.time_ns():x} {time.time_ns():x}", slot)


def milliseconds(work: Callable[[], object], turns: int = 9) -> float:
    """The median, in processor time on one thread, which other programs disturb less than the clock."""
    times = []
    for _ in range(turns):
        started = time.process_time()
        work()
        times.append(time.process_time() - started)
    return 1000 * float(np.median(times))


def made_up_vector(word: str) -> np.ndarray:
    return unit(np.random.default_rng(list(word.encode())).normal(size=768))


@click.command()
@click.option("--count", type=click.IntRange(1), default=100_000, show_default=True)
def main(count: int) -> None:
    threadpool_limits(1)
    with (
        tempfile.TemporaryDirectory() as scratch,
        patch("attrstudio.library.library.word_vector", made_up_vector),
    ):
        os.environ["ATTRSTUDIO_CACHE"] = scratch
        fill(photos := Path(scratch, "photos"), count)
        size = sum(path.stat().st_size for path in index_folder().iterdir())
        print(f"{count} made-up pictures, {size / count:.0f} bytes each")
        library = Library([photos])
        print(f"opening the index {milliseconds(library.contents, 1):.0f} ms")
        times = {q: milliseconds(lambda q=q: library.search(q).hits(0, PAGE)) for q in QUERIES}
        megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> (
            20 if sys.platform == "darwin" else 10
        )
        vectors = library.contents().vectors(slice(None))
        plain = milliseconds(lambda: vectors @ vectors[0])
        print(f"one NumPy pass over their float32 vectors {plain:.1f} ms")
        for query, taken in times.items():
            print(f"first page of {query:30}{taken:6.1f} ms {taken / plain:5.2f} passes")
        print(f"peak memory up to the queries' end {megabytes} MB")
        print(f"the map {milliseconds(lambda: layout(library.contents()), 1) / 1000:.1f} s")


if __name__ == "__main__":
    main()
