"""What a plain classifier of whole pictures achieves from the same training pictures."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from attrstudio.base.arrays import Array
from attrstudio.base.errors import AttrstudioError, UnreadableImage
from attrstudio.base.executor import LOCAL
from attrstudio.base.jobs import Observer, counted, ignore, span
from attrstudio.datasets.labelled import POSITIVE, LabelledSet
from attrstudio.evaluation.evaluate import Case, Evaluation, copy_groups, titled_span
from attrstudio.features.networks import weights
from attrstudio.features.networks.dinov2 import dinov2_features
from attrstudio.features.networks.siglip2 import siglip2_features
from attrstudio.features.working import working
from attrstudio.images.find import Skipped
from attrstudio.images.picture import Picture

_INVERSE_STRENGTHS = (0.1, 1.0, 10.0, 100.0, 1000.0)  # scikit-learn's C, for vectors whose mean square is 1
_USUAL_INVERSE_STRENGTH = 10.0  # where the pictures are too few to hold any out
_FOLDS = 4


@dataclass(frozen=True)
class Baseline:
    title: str
    evaluation: Evaluation  # its cases have no model, and so no mask


def colour_histogram(picture: Picture) -> Array:
    """512 values: the square roots of the pixels' shares in 8 × 8 × 8 bins of RGB."""
    bins = (working(picture).rgb.reshape(-1, 3) >> 5) @ np.array([64, 8, 1])
    return np.sqrt(np.bincount(bins, minlength=512) / len(bins))


def _dinov2_vector(picture: Picture) -> Array:
    """768 values: the class token, and the mean of the last layer's cells."""
    features = dinov2_features(picture)
    return np.r_[features.pooled, features.late.mean(axis=(0, 1), dtype=np.float32)]


def _siglip2_vector(picture: Picture) -> Array:
    return siglip2_features(picture).pooled


# A row's title, the networks that it needs, and how it describes a picture.
_KINDS = (
    ("Baseline: colour histogram", (), colour_histogram),
    ("Baseline: DINOv2 linear probe", ("dinov2",), _dinov2_vector),
    ("Baseline: SigLIP 2 linear probe", ("siglip2",), _siglip2_vector),
)


def baselines(evaluation: Evaluation, training: LabelledSet, observer: Observer = ignore) -> list[Baseline]:
    """On the pictures of a run's evaluation, and in its folds if it has any. Nothing is downloaded."""
    labels = {picture: label == POSITIVE for picture, label in training.labels()[0].items()}
    _require_both_sides(list(labels.values()))
    groups = copy_groups(list(labels), span(observer, 0, 0.1))
    kinds = [(title, describe) for title, networks, describe in _KINDS if not weights.missing(networks)]
    observers = (titled_span(span(observer, 0.1, 1), kind[0], i, len(kinds)) for i, kind in enumerate(kinds))
    return [
        Baseline(title, _evaluated(describe, evaluation, labels, groups, part))
        for (title, describe), part in zip(kinds, observers, strict=True)
    ]


def _require_both_sides(positive: Sequence[bool]) -> None:
    if len(set(positive)) < 2:
        raise AttrstudioError("Baselines need readable training pictures, both positive and negative.")


def _evaluated(
    describe: Callable[[Picture], Array],
    evaluation: Evaluation,
    labels: Mapping[Picture, bool],
    groups: Mapping[str, int],
    observer: Observer,
) -> Evaluation:
    pictures = list(dict.fromkeys([*labels, *(case.picture for case in evaluation.cases)]))
    measured = LOCAL.map(partial(_unit_vector, describe), pictures)
    found = list(counted(measured, len(pictures), "Measuring pictures", span(observer, 0, 0.8)))
    vectors = {p: each for p, each in zip(pictures, found, strict=True) if not isinstance(each, Skipped)}
    tested = [case for case in evaluation.cases if case.picture in vectors]
    folds, cases = sorted({case.fold for case in tested}), list[Case]()
    for index, fold in enumerate(folds):
        held_out = [case for case in tested if case.fold == fold]
        if evaluation.cross_validated:
            given = [case.picture for case in tested if case.fold != fold]
        else:
            given = [picture for picture in labels if picture in vectors]
        given.sort(key=lambda picture: picture.digest)
        _require_both_sides([labels[picture] for picture in given])
        scores = probe_scores(
            np.array([vectors[picture] for picture in given]),
            np.array([labels[picture] for picture in given]),
            np.array([groups[picture.digest] for picture in given]),
            np.array([vectors[case.picture] for case in held_out]),
            span(span(observer, 0.8, 1), index / len(folds), (index + 1) / len(folds)),
        )
        cases += [
            replace(case, score=score, model=None, iou=None, coarse_mask=0)
            for case, score in zip(held_out, scores.tolist(), strict=True)
        ]
    skipped = [each for each in found if isinstance(each, Skipped)]
    return Evaluation.of(cases, 0.5, evaluation.cross_validated, skipped)


def _unit_vector(describe: Callable[[Picture], Array], picture: Picture) -> Array | Skipped:
    try:
        vector = describe(picture).astype(float)
    except UnreadableImage as error:
        return Skipped(str(picture.path), error.reason)
    return vector / np.linalg.norm(vector)


def probe_scores(
    vectors: Array, positive: Array, groups: Array, tested: Array, observer: Observer = ignore
) -> Array:
    """A logistic regression's probability for each row of `tested`, with both sides weighed alike.

    `vectors` are training pictures × values; `positive` and `groups`, which copies share, have one per
    picture. The penalty is the one with the least log loss on held-out training pictures.
    """
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import StratifiedGroupKFold

    def log_odds(inverse_strength: float, rows: Array, others: Array) -> Array:
        centre = vectors[rows].mean(axis=0)
        scale = np.sqrt(vectors[rows].var(axis=0).sum()) or 1
        regression = LogisticRegression(C=inverse_strength, class_weight="balanced", max_iter=1000)
        regression.fit((vectors[rows] - centre) / scale, positive[rows])
        return regression.decision_function((others - centre) / scale)

    count = min(_FOLDS, *(len(set(groups[side])) for side in (positive, ~positive)))
    dealt = StratifiedGroupKFold(count).split(vectors, positive, groups) if count > 1 else ()
    splits = [(kept, held_out) for kept, held_out in dealt if len(set(positive[kept])) > 1 and len(held_out)]
    signs, shares = np.where(positive, 1, -1), 1 / np.where(positive, positive.sum(), (~positive).sum())
    trials = [(value, *split) for value in _INVERSE_STRENGTHS for split in splits]
    losses: dict[float, float] = {}
    for value, kept, held_out in counted(trials, len(trials), "Fitting", observer):
        margins = signs[held_out] * log_odds(value, kept, vectors[held_out])
        losses[value] = losses.get(value, 0) + shares[held_out] @ np.logaddexp(0, -margins)
    best = min(losses, key=losses.__getitem__, default=_USUAL_INVERSE_STRENGTH)
    return np.exp(-np.logaddexp(0, -log_odds(best, np.arange(len(vectors)), tested)))
