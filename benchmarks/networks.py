"""How fast each network measures pictures against transformers on PyTorch, and what 8 bits cost in EER.

    python -m benchmarks.networks TASK... [--reference-python PYTHON] [--limit N]

Each TASK folder has train/ and test/, each with positive/ and negative/. PYTHON has torch and transformers.
Both sides are timed on the same decoded pictures and the same cores, after warming up, and PyTorch's best way
to use the cores counts. The EER is that of a linear probe on the pooled vectors; higher is better.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import normalize

from attrstudio.base.executor import core_count
from attrstudio.evaluation.metrics import Curves, equal_error_rate
from attrstudio.features.networks import weights
from attrstudio.features.networks.dinov2 import DINOV2, dinov2_pixels, run_dinov2
from attrstudio.features.networks.siglip2 import SIGLIP2, run_siglip2, siglip2_pixels
from attrstudio.images.find import find_pictures

# Each with the side at which it is timed. One shape lets PyTorch make batches.
NETWORKS = (DINOV2, run_dinov2, dinov2_pixels, 280), (SIGLIP2, run_siglip2, siglip2_pixels, 224)


def labelled(folder, limit):
    """The pictures, and which are positive."""
    positives, negatives = (
        find_pictures([folder / side]).pictures[:limit] for side in ("positive", "negative")
    )
    return [*positives, *negatives], np.arange(len(positives) + len(negatives)) < len(positives)


def our_rate(run, pixels, pool):
    list(pool.map(run, pixels[: core_count()]))
    start = time.perf_counter()
    list(pool.map(run, pixels))
    return len(pixels) / (time.perf_counter() - start)


def reference_rates(backbone, pixels, python):
    with tempfile.TemporaryDirectory() as folder:
        np.save(path := Path(folder, "pictures.npy"), pixels)
        script = Path(__file__).with_name("networks_reference.py")
        command = [python, script, "speed", backbone.name, backbone.file(), path, str(core_count())]
        return json.loads(subprocess.check_output(command))


def compare_speed(pictures, options, pool):
    for backbone, run, pixels_of, side in NETWORKS:
        pixels = [cv2.resize(pixels_of(picture), (side, side)) for picture in pictures]
        # Ours is timed on both sides of the reference, in case the machine's speed drifts.
        before = our_rate(run, pixels, pool)
        reference = reference_rates(backbone, pixels, options.reference_python)
        ours = (before + our_rate(run, pixels, pool)) / 2
        print(f"{backbone.title}, {len(pixels)} pictures on {core_count()} cores, in pictures a second")
        for way, rate in reference.items():
            print(f"  {rate:6.2f}  PyTorch, {way}")
        print(f"  {ours:6.2f}  attrstudio: {ours / max(reference.values()):.2f} times the best", flush=True)


def pooled_vectors(run, pixels_of, pictures, pool):
    """Picture → 2 × channels: its exact and its 8-bit vector, of unit length."""

    def measure(picture):
        rgb = pixels_of(picture)
        return normalize(np.array([run(rgb, exact=exact).pooled for exact in (True, False)], float))

    return dict(zip(pictures, pool.map(measure, pictures), strict=True))


def probe_eer(vectors, train, test, row):
    def matrix(pictures):
        return np.array([vectors[picture][row] for picture in pictures])

    probe = LogisticRegression(C=10, class_weight="balanced", max_iter=1000).fit(matrix(train[0]), train[1])
    return equal_error_rate(*Curves(probe.decision_function(matrix(test[0])), test[1]).roc())


def compare_accuracy(tasks, pictures, pool):
    for backbone, run, pixels_of, _ in NETWORKS:
        vectors = pooled_vectors(run, pixels_of, pictures, pool)
        eers = {name: list(map(partial(probe_eer, vectors, *sets), (0, 1))) for name, sets in tasks.items()}
        eers["mean"] = np.mean(list(eers.values()), axis=0)
        cosines = [exact @ rounded for exact, rounded in vectors.values()]
        print(f"{backbone.title}, EER with exact and with 8-bit vectors")
        for name, (exact, rounded) in eers.items():
            print(f"  {exact:.3f}  {rounded:.3f}  {name}")
        print(
            f"  cosine over {len(cosines)} pictures: mean {np.mean(cosines):.4f}, least {min(cosines):.4f}",
            flush=True,
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("tasks", type=Path, nargs="+", metavar="TASK")
    parser.add_argument("--reference-python", default=sys.executable, metavar="PYTHON")
    parser.add_argument("--limit", type=int, metavar="N", help="pictures from each folder (default: all)")
    parser.add_argument("--timed", type=int, default=24, metavar="N", help="pictures to time (default: 24)")
    parser.add_argument("--only", choices=("speed", "accuracy"))
    options = parser.parse_args()
    weights.obtain(backbone.name for backbone, *_ in NETWORKS)
    tasks = {t.name: [labelled(t / part, options.limit) for part in ("train", "test")] for t in options.tasks}
    pictures = list(dict.fromkeys(p for sets in tasks.values() for found, _ in sets for p in found))
    with ThreadPoolExecutor(core_count()) as pool:
        if options.only != "accuracy":
            compare_speed(pictures[: options.timed], options, pool)
        if options.only != "speed":
            compare_accuracy(tasks, pictures, pool)


if __name__ == "__main__":
    main()
