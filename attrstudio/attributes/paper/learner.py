"""The paper's method, as a `Learner`."""

import numpy as np

from attrstudio.attributes.apply import detections
from attrstudio.attributes.contract import Detection
from attrstudio.attributes.folds import training_masks
from attrstudio.attributes.paper import constants
from attrstudio.attributes.paper.search import FormSearch
from attrstudio.attributes.settings import LearnSettings
from attrstudio.attributes.training import Judged, Learnt, TrainingSet
from attrstudio.base.arrays import Array
from attrstudio.base.jobs import Observer, span
from attrstudio.features.codebook import patches
from attrstudio.images.picture import Picture

_MASKS_NOTE = "The paper's method learns from the folders alone, so the masks were not used."


def measure(settings: LearnSettings, picture: Picture) -> None:
    patches(picture)


def pasted_positives(training: TrainingSet, settings: LearnSettings) -> tuple[Picture, ...]:
    return ()


def learn(training: TrainingSet, folds: Array, settings: LearnSettings, observer: Observer) -> Learnt:
    """The form is chosen on all pictures. Its geometry is learnt again without each fold, for the scores."""
    search = FormSearch(training, settings, observer)
    scores = np.choose(folds, [search.refitted(mask).scores for mask in training_masks(folds)])
    search.report(search.ranked[0], 1.0)
    models = tuple(search.model(steps[-1]) for steps in search.ranked[: constants.MODELS_KEPT])
    return Learnt(models, scores, notes=(_MASKS_NOTE,) if training.masks else ())


def judge(training: TrainingSet, folds: Array, settings: LearnSettings, observer: Observer) -> Judged:
    """Each fold is searched from the start."""
    models, scores, masks = [], np.zeros(len(folds)), training_masks(folds)
    for fold, mask in enumerate(masks):
        part = span(observer, fold / len(masks), (fold + 1) / len(masks))
        search = FormSearch(training.subset(mask), settings, part)
        models.append(search.model(search.ranked[0][-1]))
        found = detections(models[-1], training.subset(~mask).pictures, span(part, 0.9, 1))
        scores[~mask] = [each.score if isinstance(each, Detection) else 0 for _, each in found]
    return Judged(models, scores, np.log(scores + constants.LEAST_SCORE))
