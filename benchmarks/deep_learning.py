"""Learning with networks from 100 photos: from an empty cache, and again in the same program.

python -m benchmarks.deep_learning FOLDER    # FOLDER holds positive/ and negative/
"""

import os
import resource
import sys
import tempfile
import time
from pathlib import Path

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

from attrstudio.attributes.learn import learn
from attrstudio.attributes.settings import LearnSettings
from attrstudio.datasets.labelled import LabelledSet
from attrstudio.images.find import find_pictures

PHOTOS = 100


def timed(folder: Path) -> str:
    started, overlays = time.perf_counter(), []
    positives, negatives = (find_pictures([folder / side]).pictures for side in ("positive", "negative"))
    positives = positives[: PHOTOS // 2]
    labelled = LabelledSet.binary(positives, negatives[: PHOTOS - len(positives)])
    learn(
        labelled,
        LearnSettings(deep=True),
        lambda each: each.snapshot and overlays.append(time.perf_counter()),
    )
    seconds = time.perf_counter() - started
    return (
        f"{len(labelled.pictures)} photos in {seconds:.1f} s, first overlay at {overlays[0] - started:.1f} s"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as empty:
        os.environ["ATTRSTUDIO_CACHE"] = empty
        for title in ("Empty cache", "Again", "Again", "Again"):
            print(f"{title}: {timed(Path(sys.argv[1]))}", flush=True)
    print(f"Peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10} MB")
