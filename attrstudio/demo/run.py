"""The demo without a window."""

from pathlib import Path

from attrstudio.attributes.apply import export_detections
from attrstudio.attributes.learn import learn
from attrstudio.attributes.settings import LearnSettings
from attrstudio.base.jobs import Observer, ignore, span
from attrstudio.datasets.labelled import LabelledSet
from attrstudio.datasets.masks import pair_masks
from attrstudio.demo.scenes import ATTRIBUTES
from attrstudio.demo.sets import demo_set
from attrstudio.evaluation.evaluate import Result, assess, titled_span
from attrstudio.evaluation.export import export_evaluation
from attrstudio.images.find import find_pictures


def run_demo(out: Path, observer: Observer = ignore) -> list[Result]:
    """Learn each attribute from its scenes, and write the test scenes' overlays and a report below `out`."""
    count = len(ATTRIBUTES)
    return [
        _learn(name, out / name, titled_span(observer, name, index, count))
        for index, name in enumerate(ATTRIBUTES)
    ]


def _learn(name: str, out: Path, observer: Observer) -> Result:
    made = demo_set(name, span(observer, 0, 0.2))
    positives, negatives, test_positives, test_negatives, masks = (
        find_pictures([folder]).pictures
        for folder in (made.positive, made.negative, made.test_positive, made.test_negative, made.masks)
    )
    training = LabelledSet.binary(positives, negatives)
    test = LabelledSet.binary(test_positives, test_negatives, pair_masks(test_positives, masks)[0])
    attribute = learn(training, LearnSettings(), span(observer, 0.2, 0.8), name=name)
    result = assess(name, attribute, training, test, span(observer, 0.8, 0.9))
    export_detections(attribute.model, test.pictures, out, span(observer, 0.9, 0.95))
    export_evaluation([result], training, test, out, span(observer, 0.95, 1))
    return result
