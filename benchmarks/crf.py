"""The CRF's training time and memory, a stroke's latency, and the lecture's model on real cows.

    python -m benchmarks.crf DATA [--deep] [--model FILE.crf]

DATA is MSRC-21, as classes.csv and {train,test}/{images,labels}. With --model, training is left out.
"""

import argparse
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from attrstudio.base.executor import LOCAL
from attrstudio.base.jobs import ignore
from attrstudio.crf import lecture
from attrstudio.crf.canvas import class_canvas
from attrstudio.crf.classes import LabelClass
from attrstudio.crf.inference import max_product
from attrstudio.crf.labelled import LabelledPicture, measure_training_data
from attrstudio.crf.labels import LabelImage, read_label_set
from attrstudio.crf.learn import train_segmenter
from attrstudio.crf.model import potentials
from attrstudio.crf.segmenter import SEGMENTER_FILE, Segmenter
from attrstudio.crf.settings import SegmentSettings
from attrstudio.crf.strokes import Stroke
from attrstudio.features.descriptors import class_superpixels
from attrstudio.gui.segment.annotation import Annotation, View, render
from attrstudio.images.overlay import OverlayStyle


def train(data: Path, deep: bool, work: Path) -> Path:
    command = [
        sys.executable,
        "-m",
        "attrstudio",
        "crf",
        "train",
        "--out",
        work / "msrc.crf",
        *["--deep"] * deep,
    ]
    command += [
        "--images",
        data / "train/images",
        "--labels",
        data / "train/labels",
        "--classes",
        data / "classes.csv",
    ]
    began = time.perf_counter()
    subprocess.run(command, check=True, env=os.environ | {"ATTRSTUDIO_CACHE": str(work / "empty")})
    megabytes = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024
    print(f"Training from an empty cache: {time.perf_counter() - began:.0f} s, peak {megabytes:.0f} MB")
    return work / "msrc.crf"


def strokes(
    segmenter: Segmenter | None, classes: tuple[LabelClass, ...], tests: tuple[LabelImage, ...]
) -> None:
    """Dabs on the worst error of each picture: the time to the redrawn picture, and what they mend.

    Without a model, each class in the picture starts with one dab.
    """
    times, right = [], np.zeros(4)
    for each in tests:
        canvas, size = class_canvas(segmenter, len(classes), each.picture), each.picture.size()
        truth, rgb = each.painted(size), cv2.resize(each.picture.pixels(), (1400, 1400 * size[1] // size[0]))
        present = np.unique(truth[truth >= 0]).tolist()
        first = () if segmenter else tuple(dab(truth == label, label)[1] for label in present)
        sheet = Annotation(each.picture, lambda canvas=canvas: canvas, classes, first)
        for turn in range(len(right)):
            wrong = (truth >= 0) & (canvas.segment(sheet.strokes).class_map(size) != truth)
            right[turn] += (1 - wrong.sum() / (truth >= 0).sum()) / len(tests)
            if wrong.any():
                dabs = (dab(wrong & (truth == label), label) for label in present)
                sheet = replace(sheet, strokes=(*sheet.strokes, max(dabs, key=lambda pair: pair[0])[1]))
                began = time.perf_counter()
                render(sheet, View.LABELS, 0, OverlayStyle(), True, rgb.copy())
                times.append(1000 * (time.perf_counter() - began))
    print(
        f"Strokes {'with' if segmenter else 'without'} a model, drawn 1400 px wide: median "
        f"{statistics.median(times):.0f} ms, 95th percentile {np.percentile(times, 95):.0f} ms; "
        f"pixel accuracy after 0 to 3 corrections {right.round(3)}"
    )


def dab(area: np.ndarray, label: int) -> tuple[float, Stroke]:
    """How deep the area is, and a dab at its deepest point."""
    depth = cv2.distanceTransform(np.pad(area, 1).astype(np.uint8), cv2.DIST_L2, 3)[1:-1, 1:-1]
    y, x = np.unravel_index(depth.argmax(), area.shape)
    return depth.max(), Stroke(label, ((x / area.shape[1], y / area.shape[0]),), 0.02)


def cows(
    classes: tuple[LabelClass, ...], training: tuple[LabelImage, ...], tests: tuple[LabelImage, ...]
) -> None:
    chosen = [[each.name for each in classes].index(name) for name in ("grass", "cow")]

    def with_cows(images: tuple[LabelImage, ...]) -> list[LabelledPicture]:
        two = (replace(each, codes=tuple(each.codes[index] for index in chosen)) for each in images)
        return [LabelledPicture(each.picture, each) for each in two if (each.painted((80, 60)) == 1).any()]

    labelled, unseen = with_cows(training), with_cows(tests)
    model, _ = train_segmenter(labelled, [classes[index] for index in chosen], SegmentSettings(lecture=True))
    assert model.greenness
    pictures = measure_training_data(labelled, 2, False, np.random.default_rng(0), ignore, LOCAL).crf_pictures
    joint = lecture.fit_joint_model([(each.measured.regions, each.labels) for each in pictures])
    right, total = np.zeros(3), 0
    for each in unseen:
        regions = class_superpixels(each.picture)
        counts, graph = each.counts(regions.labels, 2), model.greenness.graph(regions)
        fields = (
            potentials(graph, model.weights),
            potentials(graph, model.unary_weights),
            joint.potentials(regions),
        )
        right += [counts[np.arange(len(counts)), max_product(field)[0]].sum() for field in fields]
        total += counts.sum()
    print(f"The lecture's model on {len(labelled)} training and {len(unseen)} test pictures of cows:")
    print(f"  weights {dict(zip(lecture.TITLES, model.weights.vector().round(2).tolist(), strict=True))}")
    for contestant, pixels in zip(model.report.contestants, right, strict=True):
        print(
            f"  {contestant.title:14} {pixels / total:.3f} on test, {contestant.inference_calls} inferences"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--deep", action="store_true")
    parser.add_argument("--model", type=Path)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as work:
        segmenter = SEGMENTER_FILE.load(options.model or train(options.data, options.deep, Path(work)))
    training, tests = (
        read_label_set(
            options.data / part / "images", options.data / part / "labels", options.data / "classes.csv"
        )
        for part in ("train", "test")
    )
    mixed = tuple(each for each in tests.labelled[::8] if len(set(each.painted((80, 60)).flat) - {-1}) > 1)
    for model in (segmenter, None):
        strokes(model, tests.classes, mixed)
    cows(training.classes, training.labelled, tests.labelled)


if __name__ == "__main__":
    main()
