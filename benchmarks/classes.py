"""How the time and memory of a many-class review grow, and how well the errors left are estimated.

    python -m benchmarks.classes [--pictures 5000 50000] [--classes 100]

No picture is decoded and no network runs: those costs are the same for each picture. The embeddings and
fingerprints are made up, in their real sizes. One label in ten is wrong, and one picture in fifty is a copy.
Each size runs in a process of its own. Then right answers are given on the top twelfth.
"""

import argparse
import resource
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

from attrstudio.attributes.settings import LearnSettings
from attrstudio.base.feature_store import MemoryStore
from attrstudio.base.jobs import ignore
from attrstudio.cleaning.audit import errors_left
from attrstudio.cleaning.judge import judge
from attrstudio.cleaning.ranking import rank
from attrstudio.cleaning.review_set import ReviewEntry, assemble
from attrstudio.features.duplicates import Fingerprint, first_copies
from attrstudio.images.picture import Picture

WIDTHS = {"histograms": 391, "dinov2": 768, "siglip2": 768}


def fingerprints(count, random):
    prints = []
    for number in range(count):
        made = Fingerprint(
            random.integers(0, 250, (64, 64), np.uint8),
            np.zeros((32, 32, 2), np.int8),
            random.normal(50, 10, 15),
            np.array([640, 480]),
            random.random((48, 3), np.float32) + 0.01,
            random.normal(0, 127 / 24**0.5, (48, 24)).astype(np.int8),
        )
        prints.append(prints[-1] if number % 50 == 49 else made)
    return prints


def made_up(true, given, classes, originals, random, apart=0.08):
    """A `ReviewSet`. `apart` is the distance between the classes, against the spread within them."""
    names, store = tuple(f"class {number}" for number in range(classes)), MemoryStore()
    entries = tuple(
        ReviewEntry(
            ((Picture(str(n), Path(f"{n}.jpg"), store=store), names[label]),), True, "", 640, 480, 1, first
        )
        for n, (label, first) in enumerate(zip(given.tolist(), originals, strict=True))
    )
    vectors = {}
    for kind, width in WIDTHS.items():
        centres = random.standard_normal((classes, width), np.float32)
        noise = random.standard_normal((len(true), width), np.float32)
        vectors[kind] = ((apart * centres[true] + noise) / width**0.5).astype(np.float16)
    words = centres + 2 * random.standard_normal(centres.shape, np.float32)
    return assemble(names, entries, vectors, words / np.linalg.norm(words, axis=1, keepdims=True))


def measure(count, classes):
    random, seconds = np.random.default_rng(0), {}

    def timed(stage, work, *arguments):
        start = time.process_time()
        result = work(*arguments)
        seconds[stage] = time.process_time() - start
        return result

    prints = fingerprints(count, random)  # kept, as the feature store keeps them
    originals = timed("copies", first_copies, prints, ignore)
    true = random.integers(classes, size=count)[originals]
    given = np.where(random.random(count) < 0.1, random.integers(classes, size=count), true)
    found = timed("describe", made_up, true, given, classes, originals, random)
    judged = timed("judge", judge, found, {}, LearnSettings())
    ranking = timed("rank", rank, found, judged, {})
    first = errors_left(ranking, {})
    places = np.argsort(-ranking.suspicion)[: count // 12].tolist()
    decisions = {found.entries[place].digest: found.classes[true[place]] for place in places}
    total = sum(seconds.values())
    ranking = timed("rank again", rank, found, judged, decisions)
    later = timed("errors left", errors_left, ranking, decisions)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    stages = ", ".join(f"{stage} {took:.2f}" for stage, took in seconds.items())
    print(f"{count} pictures: {total:.1f} s of processor time to the first ranking ({stages}); {peak:.2f} GB")
    print(f"  {(true != given).sum()} errors. {first.sentence}")
    print(
        f"  {np.delete(true != given, places).sum()} after {len(places)} answers. {later.sentence}",
        flush=True,
    )
    return total


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--pictures", type=int, nargs="+", default=[5000, 50_000])
    parser.add_argument("--classes", type=int, default=100)
    options = parser.parse_args()
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        totals = [pool.submit(measure, count, options.classes).result() for count in options.pictures]
    more = options.pictures[-1] / options.pictures[0]
    print(f"{more:.0f} times the pictures take {totals[-1] / totals[0]:.1f} times as long.")


if __name__ == "__main__":
    main()
