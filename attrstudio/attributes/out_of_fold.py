"""Judge each training picture's label with a model that never saw it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np
from scipy.special import logit

from attrstudio.attributes.contract import Model
from attrstudio.attributes.learn import group_numbers, measured
from attrstudio.attributes.learners import LEARNERS
from attrstudio.attributes.refined.additive import sigmoid
from attrstudio.attributes.settings import LearnSettings
from attrstudio.attributes.verdicts import deal_folds, wrong_share
from attrstudio.base.errors import AttrstudioError
from attrstudio.base.executor import LOCAL, Executor
from attrstudio.base.jobs import Observer, ignore, span
from attrstudio.datasets.labelled import LabelledSet

_FOLDS = 5
_SLOPE = 1.2  # log odds of a wrong label, for each unit of evidence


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
    settings = replace(settings, words="")
    training, _ = measured(labelled, settings, executor, span(observer, 0, 0.5))
    folds = deal_folds(training, group_numbers(training, groups), _FOLDS, settings.seed)
    if len(set(folds[training.positive])) < 2:
        raise AttrstudioError("The positive pictures are all copies of one, so none can be left out.")
    judged = LEARNERS[settings.method].judge(training, folds, settings, span(observer, 0.5, 1))
    evidence, positive = judged.evidence, training.positive
    # Halfway, on a log scale, from the negatives that come closest to the typical positive.
    middle = (np.quantile(evidence[~positive], 0.9) + np.quantile(evidence[positive], 0.7)) / 2
    prior = np.clip(wrong_share(evidence, positive), 0.05, 0.6)
    missed = np.clip((evidence[~positive] > middle).mean(), 0.02, 0.2)
    shown = _SLOPE * (evidence - middle)
    suspicions = sigmoid(np.where(positive, logit(prior) - shown, logit(missed) + shown))
    models = (judged.models[fold] for fold in folds)
    scores = map(OutOfFoldScore, judged.scores.tolist(), suspicions.tolist(), models)
    return dict(compress(zip((each.digest for each in training.pictures), scores, strict=True), training.own))
