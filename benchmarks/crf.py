"""The CRF's training time and memory, a stroke's latency, and the lecture's model on real cows.

    python -m benchmarks.crf DATA [--deep] [--model FILE.crf] [--cows]

DATA is MSRC-21, as classes.csv and {train,test}/{images,labels}. With --model, training is left out.
With --cows, all but the lecture's model is.
"""

import argparse
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from attrstudio.crf.canvas import class_canvas
from attrstudio.crf.classes import LabelClass
from attrstudio.crf.inference import sum_product
from attrstudio.crf.labelled import LabelledPicture
from attrstudio.crf.labels import LabelImage, read_label_set
from attrstudio.crf.learn import train_segmenter
from attrstudio.crf.model import Potentials, Weights, potentials
from attrstudio.crf.segmenter import SEGMENTER_FILE, Contestant, Segmenter
from attrstudio.crf.settings import SegmentSettings
from attrstudio.crf.strokes import Stroke
from attrstudio.features.descriptors import class_superpixels
from attrstudio.features.superpixels import Superpixels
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
                render(sheet, View.LABELS, 0, OverlayStyle(), Contestant.CRF, rgb.copy())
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
    greenness, joint, last = model.greenness, model.joint, model.history[-1]
    assert greenness and joint
    pictures = [(class_superpixels(each.picture), each) for each in unseen]
    pictures = [(regions, each.counts(regions.labels, 2)) for regions, each in pictures]

    def accuracy(field_of: Callable[[Superpixels], Potentials]) -> float:
        right = sum(
            counts[np.arange(len(counts)), sum_product(field_of(regions)).marginals.argmax(1)].sum()
            for regions, counts in pictures
        )
        return right / sum(counts.sum() for _, counts in pictures)

    def with_weights(weights: Weights) -> float:
        return accuracy(lambda regions: potentials(greenness.graph(regions), weights))

    print(f"The lecture's model on {len(labelled)} training and {len(unseen)} test pictures of cows.")
    print(model.summary())
    print(f"Objective by step: {[round(step.objective, 4) for step in model.history]}")
    print(f"Gradient norm: {model.history[0].gradient_norm:.2g} at first, {last.gradient_norm:.2g} at last")
    print(
        f"On test: CRF {with_weights(model.weights):.3f}, without edges "
        f"{with_weights(model.unary_weights):.3f}, MRF {accuracy(joint.potentials):.3f}"
    )
    for agreement in (0.1, 0.2, 0.3, 0.4, 0.8):
        weights = replace(model.weights, edges=np.array([agreement]))
        print(f"  the CRF with agreement set to {agreement}: {with_weights(weights):.3f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--deep", action="store_true")
    parser.add_argument("--model", type=Path)
    parser.add_argument("--cows", action="store_true")
    options = parser.parse_args()
    training, tests = (
        read_label_set(
            options.data / part / "images", options.data / part / "labels", options.data / "classes.csv"
        )
        for part in ("train", "test")
    )
    cows(training.classes, training.labelled, tests.labelled)
    if options.cows:
        return
    with tempfile.TemporaryDirectory() as work:
        segmenter = SEGMENTER_FILE.load(options.model or train(options.data, options.deep, Path(work)))
    mixed = tuple(each for each in tests.labelled[::8] if len(set(each.painted((80, 60)).flat) - {-1}) > 1)
    for model in (segmenter, None):
        strokes(model, tests.classes, mixed)


if __name__ == "__main__":
    main()
