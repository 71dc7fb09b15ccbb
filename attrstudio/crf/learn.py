"""Train a segmenter: first its classifier, then the CRF over that one's held-out scores."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from attrstudio.base.arrays import Array
from attrstudio.base.errors import AttrstudioError
from attrstudio.base.executor import LOCAL, Executor
from attrstudio.base.jobs import Observer, Progress, counted, ignore, span
from attrstudio.crf import lecture
from attrstudio.crf.classes import LabelClass
from attrstudio.crf.classifier import FOLDS, fit_classifier
from attrstudio.crf.graphs import class_graph, untrained_weights
from attrstudio.crf.inference import sum_product
from attrstudio.crf.labelled import LabelledPicture, TrainingData, TrainingPicture, measure_training_data
from attrstudio.crf.model import UNLABELLED, Potentials, Weights, potentials
from attrstudio.crf.segmenter import Contestant, ModelAccuracy, Segmenter, TrainingReport
from attrstudio.crf.settings import SegmentSettings
from attrstudio.crf.training import Example, Step, fit, labelled_nodes, restraint
from attrstudio.crf.views import classifier_inputs
from attrstudio.images.find import Skipped

_RESTRAINT, _PAIR_RESTRAINT, _LEAST_STRENGTH = 0.5, 0.02, 5.0
_PAINTED_SHARE = 0.3  # with less of the pictures labelled, the labels are taken for strokes
_SOLVER = partial(sum_product, tolerance=1e-3)


def train_segmenter(
    labelled: Sequence[LabelledPicture],
    classes: Sequence[LabelClass],
    settings: SegmentSettings,
    observer: Observer = ignore,
    executor: Executor = LOCAL,
) -> tuple[Segmenter, tuple[Skipped, ...]]:
    """The model, and the pictures that could not be used. Snapshots are the CRF's `Step`s so far."""
    if settings.lecture and len(classes) > 2:
        raise AttrstudioError(f"The lecture's model tells two classes apart, and there are {len(classes)}.")
    rng = np.random.default_rng(settings.seed)
    measuring = 0.7 if settings.deep else 0.35
    data = measure_training_data(
        labelled, len(classes), settings.deep, rng, span(observer, 0, measuring), executor
    )
    pixels = sum(each.counts.sum(0) for each in data.crf_pictures)
    present = [classes[index].name for index in np.flatnonzero(pixels).tolist()]
    if not present:
        first = f" {data.skipped[0].path}: {data.skipped[0].reason}." if data.skipped else ""
        raise AttrstudioError(f"There is nothing labelled to learn from.{first}")
    if len(present) == 1:
        raise AttrstudioError(f'The labels show only one class, "{present[0]}". At least two are needed.')
    rest = span(observer, measuring, 1)
    if settings.lecture:
        return _train_lecture(data, tuple(classes), settings, rest), data.skipped
    return _train_general(data, tuple(classes), settings, rng, rest), data.skipped


def _train_general(
    data: TrainingData,
    classes: tuple[LabelClass, ...],
    settings: SegmentSettings,
    rng: np.random.Generator,
    observer: Observer,
) -> Segmenter:
    picture_folds = _picture_folds(data.pixels)

    def folds(pictures: Array, superpixels: Array) -> Array:
        return superpixels % FOLDS if picture_folds is None else picture_folds[pictures]

    labels = data.shares.argmax(1)
    # How much of a class someone paints says nothing of how common it is.
    painted = np.mean([(each.labels != UNLABELLED).mean() for each in data.crf_pictures]) < _PAINTED_SHARE
    importance = np.bincount(labels)[labels] ** (-1.0 if painted else -0.5)
    ridge = min(1.0, 0.05 + len(labels) / 5000)
    targets, row_folds = data.shares - 1 / len(classes), folds(*data.origins.T)
    classifier, held_out = fit_classifier(
        data.groups, targets, importance, row_folds, ridge, rng, span(observer, 0, 0.3)
    )
    data.groups.clear()  # the CRF's messages need the memory

    def example(picture: TrainingPicture) -> Example:
        superpixels = np.arange(len(picture.counts))
        own = folds(np.full(len(superpixels), picture.number), superpixels)
        outputs = (classifier.similarity(classifier_inputs(picture.measured)) @ held_out)[own, superpixels]
        return Example(class_graph(picture.measured, outputs), picture.labels)

    scored = LOCAL.map(example, data.crf_pictures)
    examples = list(
        counted(scored, len(data.crf_pictures), "Scoring held-out pictures", span(observer, 0.3, 0.4))
    )
    prior = untrained_weights(len(classes))
    least = prior.with_vector(np.full(len(prior.vector()), _LEAST_STRENGTH))
    if painted:
        least = replace(least, nodes=least.nodes * 1000, pairs=least.pairs * 1000)
    strength = replace(least, pairs=np.zeros(0)).vector()
    unary = _fit_without_edges(examples, prior, strength, span(observer, 0.4, 0.5))
    prior = replace(prior, scores=unary.scores, nodes=unary.nodes)
    history = _fit_with_edges(examples, prior, least.vector(), span(observer, 0.5, 0.97))

    def decode(example: Example) -> Array:
        return _likeliest(potentials(example.graph, history[-1].weights))

    decoded = counted(LOCAL.map(decode, examples), len(examples), "Checking", span(observer, 0.97, 1))
    contestants = (
        ModelAccuracy(Contestant.CRF, _accuracy(list(decoded), data), history[-1].inference_calls),
        _without_edges(examples, unary, data),
    )
    report = TrainingReport(
        len(data.pixels), contestants, picture_folds is not None, _notes(data, classes, history)
    )
    return Segmenter(classes, settings, classifier, None, unary, history, report)


def _train_lecture(
    data: TrainingData, classes: tuple[LabelClass, ...], settings: SegmentSettings, observer: Observer
) -> Segmenter:
    labellings = [(each.measured.regions, each.labels) for each in data.crf_pictures]
    greenness, joint = lecture.fit_greenness(labellings), lecture.fit_joint_model(labellings)
    examples = [Example(greenness.graph(regions), labels) for regions, labels in labellings]
    unary = _fit_without_edges(examples, lecture.UNTRAINED, 1.0, span(observer, 0, 0.1))
    history = fit(examples, lecture.UNTRAINED, span(observer, 0.1, 1), steps=25, tolerance=1e-6)
    by_crf = (_likeliest(potentials(example.graph, history[-1].weights)) for example in examples)
    by_mrf = (_likeliest(joint.potentials(regions)) for regions, _ in labellings)
    contestants = (
        ModelAccuracy(Contestant.CRF, _accuracy(by_crf, data), history[-1].inference_calls),
        _without_edges(examples, unary, data),
        ModelAccuracy(Contestant.MRF, _accuracy(by_mrf, data), joint.inference_calls),
    )
    report = TrainingReport(len(data.pixels), contestants, False, _notes(data, classes, history))
    return Segmenter(classes, settings, None, greenness, unary, history, report, joint)


def _likeliest(field: Potentials) -> Array:
    """Each node's likeliest class, which is what labelling a picture gives."""
    return _SOLVER(field).marginals.argmax(1)


def _picture_folds(pixels: Array) -> Array | None:
    """Each picture's fold, with every class spread evenly. None if too few pictures share their classes.

    `pixels` is pictures × classes.
    """
    pictures_with = (pixels > 0).sum(0)
    if len(pixels) < FOLDS or pixels[:, pictures_with >= 3].sum() < 0.9 * pixels.sum():
        return None
    rarest = np.where(pixels > 0, pictures_with, np.inf).argmin(1)
    return np.argsort(np.argsort(rarest, kind="stable")) % FOLDS


def _fit_without_edges(
    examples: Sequence[Example], prior: Weights, strength: float | Array, observer: Observer
) -> Weights:
    edgeless = [Example(example.graph.without_edges(), example.labels) for example in examples]
    start = replace(prior, edges=np.zeros_like(prior.edges), pairs=np.zeros(0))

    def without_snapshots(progress: Progress) -> None:
        observer(replace(progress, stage="Learning without edges", snapshot=None))

    return fit(edgeless, start, without_snapshots, strength=strength)[-1].weights


def _fit_with_edges(
    examples: Sequence[Example], prior: Weights, least: Array, observer: Observer
) -> tuple[Step, ...]:
    # Which classes go together takes many pictures to tell. With few, it would be learnt by heart.
    per_class = len(examples) / prior.nodes.shape[1]
    pairs = np.full(prior.pairs.shape, max(_PAIR_RESTRAINT, 2 / per_class**3) * labelled_nodes(examples))
    strength = replace(restraint(examples, prior, _RESTRAINT), pairs=pairs).vector() + least
    return fit(examples, prior, observer, strength=strength, steps=15, tolerance=2e-4, solver=_SOLVER)


def _without_edges(examples: Sequence[Example], weights: Weights, data: TrainingData) -> ModelAccuracy:
    labels = (potentials(example.graph, weights).unary.argmax(1) for example in examples)
    return ModelAccuracy(Contestant.WITHOUT_EDGES, _accuracy(labels, data), 0)


def _accuracy(labellings: Iterable[Array], data: TrainingData) -> float:
    """The share of labelled pixels that are right, given a class for each superpixel of each picture."""
    pairs = zip(data.crf_pictures, labellings, strict=True)
    right = sum(each.counts[np.arange(len(labels)), labels].sum() for each, labels in pairs)
    return float(right / sum(each.counts.sum() for each in data.crf_pictures))


def _notes(data: TrainingData, classes: Sequence[LabelClass], history: Sequence[Step]) -> tuple[str, ...]:
    notes = []
    if absent := [classes[index].name for index in np.flatnonzero(data.pixels.sum(0) == 0).tolist()]:
        notes.append(f"Nothing is labelled as {', '.join(absent)}, so the model has not learnt that.")
    if plain := int(((data.pixels > 0).sum(1) == 1).sum()):
        notes.append(
            f"{plain} of the {len(data.pixels)} pictures are labelled with only one class. "
            "They teach its look, but nothing about borders."
        )
    if unsettled := history[-1].unconverged:
        notes.append(f"Belief propagation did not converge on {unsettled} of the pictures.")
    return tuple(notes)
