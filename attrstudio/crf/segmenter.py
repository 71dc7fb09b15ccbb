"""A trained model that labels every part of a picture, and its file."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from scipy.special import softmax

from attrstudio.base.storage import FileFormat
from attrstudio.crf import lecture
from attrstudio.crf.classes import LabelClass
from attrstudio.crf.classifier import Classifier
from attrstudio.crf.graphs import GRAPH_EDGE_TITLES, class_graph
from attrstudio.crf.inference import sum_product
from attrstudio.crf.model import Graph, Weights, potentials
from attrstudio.crf.segmentation import Segmentation
from attrstudio.crf.settings import SegmentSettings
from attrstudio.crf.training import Step
from attrstudio.crf.views import SuperpixelFeatures, classifier_inputs, measure
from attrstudio.images.picture import Picture

SUFFIX = ".crf"


class Contestant(StrEnum):
    """The models that training compares. Only the lecture's has the MRF."""

    CRF = "CRF"
    WITHOUT_EDGES = "Without edges"
    MRF = "MRF"


@dataclass(frozen=True)
class ModelAccuracy:
    title: str
    accuracy: float  # the share of labelled pixels that it gets right
    inference_calls: int  # in training


@dataclass(frozen=True)
class TrainingReport:
    pictures: int
    contestants: tuple[ModelAccuracy, ...]  # titled as `Contestant`s
    held_out: bool  # whether each picture was scored by a classifier that never saw it
    notes: tuple[str, ...]


@dataclass(frozen=True)
class Segmenter:
    classes: tuple[LabelClass, ...]
    settings: SegmentSettings
    classifier: Classifier | None
    greenness: lecture.Greenness | None  # the lecture's model has this in place of a classifier
    unary_weights: Weights  # of the best model without edges
    history: tuple[Step, ...]  # the last step holds the CRF's weights
    report: TrainingReport
    joint: lecture.JointModel | None = None  # the lecture's model as an MRF

    def __post_init__(self) -> None:
        if not self.history or (self.classifier is None) == (self.greenness is None):
            raise ValueError("a segmenter needs weights, and one source of node scores")

    @property
    def weights(self) -> Weights:
        return self.history[-1].weights

    def graph(self, measured: SuperpixelFeatures) -> Graph:
        if self.classifier:
            return class_graph(measured, self.classifier.predict(classifier_inputs(measured)))
        assert self.greenness
        return self.greenness.graph(measured.regions)

    def segment(self, picture: Picture, *, edges: bool = True) -> Segmentation:
        measured = measure(picture, self.settings.deep)
        field = potentials(self.graph(measured), self.weights if edges else self.unary_weights)
        if not edges:
            return Segmentation(measured.regions.labels, softmax(field.unary, 1))
        beliefs = sum_product(field, tolerance=0.01)
        return Segmentation(measured.regions.labels, beliefs.marginals, beliefs.converged)

    def weights_in_words(self, contestant: str) -> tuple[str, ...]:
        """A phrase for each of the lecture's two features. Other models have too many weights to list."""
        if contestant == Contestant.MRF and self.joint:
            spreads = zip(self.classes, self.joint.means, self.joint.deviations, strict=False)
            gaussians = ", ".join(f"{each.name} {mean:.1f} ± {spread:.1f}" for each, mean, spread in spreads)
            return f"greenness: {gaussians}", f"agreement: {self.joint.agreement:.2f}"
        if contestant == Contestant.MRF or not self.greenness:
            return ()
        if contestant == Contestant.WITHOUT_EDGES:
            return f"greenness: {self.unary_weights.scores[0]:.2f}", "agreement: none"
        return f"greenness: {self.weights.scores[0]:.2f}", f"agreement: {self.weights.edges[0]:.2f}"

    def summary(self) -> str:
        report = self.report
        where = "pictures held out from the classifier" if report.held_out else "the training labels"
        pictures = f"{report.pictures} picture" + "s" * (report.pictures != 1)
        lines = [f"Learnt {len(self.classes)} classes from {pictures}. Pixel accuracy on {where}:"]
        for each in report.contestants:
            calls = f"  ({each.inference_calls:,} inference calls)" if each.inference_calls else ""
            lines.append(f"  {each.title:14} {each.accuracy:.3f}{calls}")
            lines += [f"    {phrase}" for phrase in self.weights_in_words(each.title)]
        return "\n".join([*lines, *report.notes])


def feature_titles(settings: SegmentSettings, classes: Sequence[LabelClass]) -> tuple[str, ...]:
    """In the order of `Weights.vector`."""
    if settings.lecture:
        return lecture.TITLES
    names = [each.name for each in classes]
    pairs = (f"{first} with {second}" for index, first in enumerate(names) for second in names[index:])
    return (
        "deep cues" if settings.deep else "colour and texture",
        *(f"bias for {name}" for name in names),
        *GRAPH_EDGE_TITLES,
        *pairs,
    )


def _to_version_2(stored: Any) -> Any:
    """In version 1, greenness was linear and the MRF was not kept."""
    if stored["greenness"]:
        stored["greenness"]["width"] = None
    return stored | {"joint": None}


SEGMENTER_FILE = FileFormat("segmentation model", Segmenter, (_to_version_2,))
