"""Judge each training picture's label with a model that never saw it."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from attrstudio.attributes.apply import detections
from attrstudio.attributes.contract import Detection, Model
from attrstudio.attributes.learn import group_numbers, measured
from attrstudio.attributes.paper.search import learn_paper
from attrstudio.attributes.refined.additive import sigmoid
from attrstudio.attributes.refined.search import RefinedSearch
from attrstudio.attributes.settings import LearnSettings
from attrstudio.attributes.training import TrainingSet
from attrstudio.attributes.verdicts import deal_folds, wrong_share
from attrstudio.base.arrays import Array
from attrstudio.base.errors import AttrstudioError
from attrstudio.base.executor import LOCAL, Executor
from attrstudio.base.jobs import Observer, ignore, span
from attrstudio.images.picture import Picture

_FOLDS = 5
_WRONG_NEGATIVES = 0.04
_SLOPE = 1.5


@dataclass(frozen=True)
class Opinion:
    score: float
    suspicion: float  # the probability that the label is wrong
    model: Model  # of the picture's fold


def out_of_fold(
    positives: Sequence[Picture],
    negatives: Sequence[Picture],
    settings: LearnSettings,
    observer: Observer = ignore,
    *,
    groups: Mapping[str, int] | None = None,
    trusted: Collection[str] = (),
    executor: Executor = LOCAL,
) -> dict[str, Opinion]:
    """By digest. Pictures of one group share a fold; those that cannot be used are absent."""
    training, _ = measured(positives, negatives, settings, trusted, executor, span(observer, 0, 0.5))
    folds = deal_folds(training, group_numbers(training, groups), _FOLDS, settings.seed)
    if len(set(folds[training.positive])) < 2:
        raise AttrstudioError("The positive pictures are all copies of one, so none can be left out.")
    models = _fold_models(training, folds, settings, span(observer, 0.5, 0.9))
    scores = np.zeros(len(folds))
    for fold, model in enumerate(models):
        rows = np.flatnonzero(folds == fold)
        part = span(observer, 0.9 + 0.1 * fold / len(models), 0.9 + 0.1 * (fold + 1) / len(models))
        found = detections(model, [training.pictures[row] for row in rows], part)
        scores[rows] = [each.score if isinstance(each, Detection) else model.threshold for _, each in found]
    thresholds = np.array([model.threshold for model in models])[folds]
    evidence = _SLOPE * (_logit(scores) - _logit(thresholds))
    prior = np.clip(wrong_share(scores, training.positive), 0.05, 0.6)
    suspicions = sigmoid(np.where(training.positive, _logit(prior) - evidence, _logit(_WRONG_NEGATIVES) + evidence))
    return {
        training.pictures[row].digest: Opinion(float(scores[row]), float(suspicions[row]), models[folds[row]])
        for row in np.flatnonzero(training.own)
    }


def _logit(chance: Array | float) -> Array:
    return np.log((chance + 1e-4) / (1 - chance + 1e-4))


def _fold_models(training: TrainingSet, folds: Array, settings: LearnSettings, observer: Observer) -> list[Model]:
    if settings.method == "paper":
        count = folds.max() + 1
        return [
            learn_paper(training.subset(folds != f), settings, span(observer, f / count, (f + 1) / count)).models[0]
            for f in range(count)
        ]
    return [*RefinedSearch(training, folds, settings, observer).fold_models()]
