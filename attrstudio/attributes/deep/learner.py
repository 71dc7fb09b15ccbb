"""Learn with the networks, beside the named cues, and keep the simpler model when they tie."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from scipy.special import logit
from sklearn.metrics import roc_auc_score

from attrstudio.attributes.deep import constants
from attrstudio.attributes.deep.detectors import BROAD, PEAK, FittedFilter
from attrstudio.attributes.deep.fit import DeepFit
from attrstudio.attributes.deep.layers import (
    MEANING,
    PARTS,
    SURFACE,
)
from attrstudio.attributes.deep.presence import separation
from attrstudio.attributes.deep.sample import Sample
from attrstudio.attributes.deep.words import word_filters
from attrstudio.attributes.refined import learner as named_learner
from attrstudio.attributes.settings import LearnSettings
from attrstudio.attributes.training import Learnt, TrainingSet
from attrstudio.base.arrays import Array
from attrstudio.base.executor import Executor
from attrstudio.base.jobs import Observer, Progress, in_background, span
from attrstudio.features.cues.registry import family_of, is_built_in
from attrstudio.features.networks import weights

_ONE_NETWORK_NOTE = "It was learnt with DINOv2 alone. It would be stronger with SigLIP 2 as well."


def learn(
    training: TrainingSet,
    folds: Array,
    groups: Array,
    settings: LearnSettings,
    observer: Observer,
    executor: Executor,
) -> Learnt:
    """The named cues are learnt while the networks run, so that there is an overlay to show meanwhile."""
    layers = [layer for layer in (MEANING, PARTS, SURFACE) if not weights.missing([layer.network])]
    sample, named = Sample(training, folds, groups, layers, executor), None
    with in_background(partial(sample.fit, layers, (PEAK, BROAD))) as networks:
        if settings.has_named_cues:
            named = named_learner.learn(training, folds, settings.without_networks(), span(observer, 0, 0.15))
        fitted = networks(span(observer, 0.15, 0.7))
    if settings.words:
        fitted += word_filters(settings.words, sample.pictures, sample.positive)
    resembles = sample.resembles()
    # The filters were checked on unlike pictures, so named cues that seem to tie must pass the same check.
    if (
        named
        and _ties(named, sample, fitted)
        and _ties(_on_unlike_pictures(training, folds, sample, settings, observer), sample, fitted)
    ):
        note = "Deep cues were tried and left out, since the named cues do as well."
        observer(Progress("Done", 1.0))
        return replace(named, notes=(*named.notes, note), resembles=resembles)
    learnt = DeepFit(sample, fitted, resembles, settings.words, span(observer, 0.7, 1)).learnt()
    notes = (*learnt.notes, *[_ONE_NETWORK_NOTE] * (MEANING not in layers))
    return replace(learnt, models=(*learnt.models, *(named.models[:1] if named else ())), notes=notes)


def _on_unlike_pictures(
    training: TrainingSet, folds: Array, sample: Sample, settings: LearnSettings, observer: Observer
) -> Learnt:
    unlike = np.minimum(folds, sample.folds.max())
    unlike[sample.rows] = sample.folds
    waiting = Progress("Checking the named cues on unlike pictures", 0.7)
    return named_learner.learn(training, unlike, settings.without_networks(), lambda _: observer(waiting))


def _ties(named: Learnt, sample: Sample, fitted: Sequence[FittedFilter]) -> bool:
    evidence, positive = logit(named.scores[sample.rows].clip(1e-3, 1 - 1e-3)), sample.positive
    own, best = separation(evidence, positive), max(separation(each.held_out, positive) for each in fitted)
    # The networks see all that texture and shape do, and carry it over better. Colour is another matter, and
    # so may a user's own cue be.
    active = [cue.key for cue in named.models[0].cues if cue.active]
    unseen = [not is_built_in(key) or family_of(key).name == "colour" for key in active]
    if not any(unseen):
        return False
    if not all(unseen):
        return own >= constants.NAMED_TIE * best
    ranks_as_well = roc_auc_score(positive, evidence) >= max(
        roc_auc_score(positive, each.held_out) for each in fitted
    )
    return ranks_as_well or own >= constants.COLOUR_TIE * best
