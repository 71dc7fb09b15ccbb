"""Judge each training picture's label with a model that never saw it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from attrstudio.attributes.apply import detections
from attrstudio.attributes.contract import Detection, Model
from attrstudio.attributes.learn import group_numbers, measured
from attrstudio.attributes.paper.search import learn_paper
from attrstudio.attributes.refined.additive import sigmoid
from attrstudio.attributes.refined.model import score_of
from attrstudio.attributes.refined.search import RefinedSearch
from attrstudio.attributes.settings import LearnSettings
from attrstudio.attributes.training import TrainingSet
from attrstudio.attributes.verdicts import deal_folds, wrong_share
from attrstudio.base.arrays import Array
from attrstudio.base.errors import AttrstudioError
from attrstudio.base.executor import LOCAL, Executor
from attrstudio.base.jobs import Observer, ignore, span
from attrstudio.datasets.labelled import LabelledSet

_FOLDS = 5
_SLOPE = 1.2
_Judged = tuple[Sequence[Model], Array, Array]  # a model per fold; a score and log evidence per picture


@dataclass(frozen=True)
class OutOfFoldScore:
    score: float
    suspicion: float  # the probability that the label is wrong
    model: Model  # of the picture's fold


def out_of_fold(
    labelled: LabelledSet,
    settings: LearnSettings,
    observer: Observer = ignore,
    *,
    groups: Mapping[str, int] | None = None,
    executor: Executor = LOCAL,
) -> dict[str, OutOfFoldScore]:
    """By digest. Pictures of one group share a fold; those that cannot be used are absent."""
    training, _ = measured(labelled, settings, executor, span(observer, 0, 0.5))
    folds = deal_folds(training, group_numbers(training, groups), _FOLDS, settings.seed)
    if len(set(folds[training.positive])) < 2:
        raise AttrstudioError("The positive pictures are all copies of one, so none can be left out.")
    judging = span(observer, 0.5, 1)
    if settings.method == "paper":
        models, scores, evidence = _by_paper(training, folds, settings, judging)
    else:
        models, scores, evidence = _by_refined(training, folds, settings, judging)
    own, positive = training.own, training.positive
    # Halfway, on a log scale, from the negatives that come closest to the typical positive.
    middle = (np.quantile(evidence[~positive], 0.9) + np.quantile(evidence[positive], 0.7)) / 2
    prior = np.clip(wrong_share(evidence, positive), 0.05, 0.6)
    missed = np.clip((evidence[~positive] > middle).mean(), 0.02, 0.2)
    shown = _SLOPE * (evidence - middle)
    suspicions = sigmoid(np.where(positive, _logit(prior) - shown, _logit(missed) + shown))
    return {
        training.pictures[row].digest: OutOfFoldScore(
            float(scores[row]), float(suspicions[row]), models[folds[row]]
        )
        for row in np.flatnonzero(own)
    }


def _logit(chance: float) -> float:
    return float(np.log(chance / (1 - chance)))


def _by_refined(training: TrainingSet, folds: Array, settings: LearnSettings, observer: Observer) -> _Judged:
    models, evidence = RefinedSearch(training, folds, settings, observer).review()
    return models, score_of(np.exp(evidence), models[0].cut), evidence


def _by_paper(training: TrainingSet, folds: Array, settings: LearnSettings, observer: Observer) -> _Judged:
    models, scores, count = [], np.zeros(len(folds)), folds.max() + 1
    for fold in range(count):
        part = span(observer, fold / count, (fold + 1) / count)
        models.append(
            learn_paper(training.subset(folds != fold), None, settings, span(part, 0, 0.9)).models[0]
        )
        found = detections(models[-1], training.subset(folds == fold).pictures, span(part, 0.9, 1))
        scores[folds == fold] = [each.score if isinstance(each, Detection) else 0 for _, each in found]
    return models, scores, np.log(scores + 0.01)
