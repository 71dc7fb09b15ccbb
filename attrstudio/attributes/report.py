"""How far a model can be trusted, from its held-out scores."""

from dataclasses import replace
from itertools import compress

import numpy as np
from scipy.special import logit
from sklearn.metrics import roc_auc_score

from attrstudio.attributes.contract import Curve, Report
from attrstudio.attributes.recordings import UNTESTED_NOTE, one_frame_each, recording_weights
from attrstudio.attributes.training import Learnt, TrainingSet
from attrstudio.attributes.verdicts import beats_chance
from attrstudio.attributes.wrong_labels import wrong_share_range
from attrstudio.base.arrays import Array

_DEVIATIONS, _DEVIATIONS_IN_SAMPLE = 2.2, 3.2  # scores of fitted pictures must stand further from chance
FEWEST_ANSWERS = 5  # a side, before an AUC is quoted
_ANSWERS_NOTE = (
    "The AUC is rough: it is of the pictures that you labelled, and those also steered the guesses. "
    "Evaluate measures it apart from them."
)
_CURVE_HELP = "The estimated share of positives that lack the attribute, as each fold is held out in turn."


def build_report(training: TrainingSet, learnt: Learnt, held_out: bool) -> Report:
    positive, own = training.positive, training.own
    negatives, judged = int((own & ~positive).sum()), _judged(training, learnt)
    weights = recording_weights(training)[judged]
    auc = float(roc_auc_score(positive[judged], learnt.scores[judged], sample_weight=weights))
    separates = beats_chance(auc, positive[judged], _DEVIATIONS if held_out else _DEVIATIONS_IN_SAMPLE)
    notes = []
    if not separates:
        notes.append(
            "Nothing was found that separates the two sets more than chance could, so do not rely on "
            "this model. Check the folders, or add pictures."
        )
    if not negatives:
        notes.append("There were no negative pictures, so it was learnt against generated ones only.")
    # Most of the paper's scores are exactly 0, which says nothing of how wrong labels score.
    estimable = held_out and separates and learnt.models[0].method != "paper"
    counted = judged & _independent(training)
    wrong = wrong_share_range(_evidence(learnt)[counted], positive[counted]) if estimable else None
    return Report(
        int(positive.sum()),
        negatives,
        int((~own & ~np.isnan(learnt.scores)).sum()),
        learnt.pasted,
        auc,
        held_out,
        wrong[1] if wrong else None,
        separates,
        (*notes, *learnt.notes),
        wrong[::2] if wrong else None,
        len(training.masks),
    )


def report_on_recordings(training: TrainingSet, learnt: Learnt) -> Report:
    """Where the folds are stretches of the same few recordings."""
    report = build_report(training, learnt, held_out=False)
    return replace(report, auc=None, notes=(*report.notes, UNTESTED_NOTE))


def report_on_answers(training: TrainingSet, learnt: Learnt) -> Report:
    """Where most labels are guesses, which can vouch for nothing."""
    answered = training.own & [picture.digest not in training.guessed for picture in training.pictures]
    judged = answered & ~np.isnan(learnt.scores)
    positives, negatives = (int((answered & (training.positive == side)).sum()) for side in (True, False))
    auc, notes = None, learnt.notes
    if min(positives, negatives) >= FEWEST_ANSWERS:
        auc = float(roc_auc_score(training.positive[judged], learnt.scores[judged]))
        notes = (_ANSWERS_NOTE, *notes)
    return Report(
        positives,
        negatives,
        0,
        0,
        auc,
        True,
        None,
        True,
        notes,
        masks=len(training.masks),
        guessed=len(training.guessed),
    )


def wrong_share_curve(training: TrainingSet, learnt: Learnt, folds: Array) -> Curve:
    """From the positives of the first fold, of the first two, and so on. It ends at the report's."""
    judged, positive = _judged(training, learnt) & _independent(training), training.positive
    parts = (judged & (~positive | (folds <= fold)) for fold in np.unique(folds[judged & positive]))
    ranges = (wrong_share_range(_evidence(learnt)[part], positive[part]) for part in parts)
    return Curve("share of wrong labels", _CURVE_HELP, tuple(each[1] for each in ranges if each))


def _judged(training: TrainingSet, learnt: Learnt) -> Array:
    """Generated negatives count only where the user gave none."""
    return ~np.isnan(learnt.scores) & (training.own | (not (training.own & ~training.positive).any()))


def _independent(training: TrainingSet) -> Array:
    """One recording that the model misses when it is held out is not many wrong labels."""
    sides = (compress(training.pictures, training.positive == side) for side in (True, False))
    kept = {picture for side in sides for picture in one_frame_each(side)}
    return np.array([picture in kept for picture in training.pictures])


def _evidence(learnt: Learnt) -> Array:
    return logit(learnt.scores.clip(1e-9, 1 - 1e-9))
