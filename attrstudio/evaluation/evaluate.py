"""Score a model on test pictures, or its settings by cross-validation."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from attrstudio.attributes.apply import detections
from attrstudio.attributes.attribute import Attribute
from attrstudio.attributes.contract import Detection, Model
from attrstudio.attributes.recordings import with_recordings_joined
from attrstudio.attributes.settings import LearnSettings
from attrstudio.attributes.training import FEWEST_POSITIVES, TrainingSet
from attrstudio.attributes.unsorted import MOST_UNSORTED
from attrstudio.attributes.verdicts import deal_folds
from attrstudio.base.arrays import Array
from attrstudio.base.errors import AttrstudioError, UnreadableImage
from attrstudio.base.executor import LOCAL
from attrstudio.base.jobs import Observer, Progress, counted, ignore, span
from attrstudio.datasets.labelled import NEGATIVE, POSITIVE, LabelledSet
from attrstudio.datasets.masks import read_mask_and_void
from attrstudio.evaluation.metrics import Curves, Estimate, Verdicts, mean_estimate, ranking_estimates
from attrstudio.features.duplicates import duplicate_groups
from attrstudio.images.find import Skipped
from attrstudio.images.frames import frame_origin
from attrstudio.images.overlay import resize_mask
from attrstudio.images.picture import Picture

FOLDS = 5
FIGURES = ("AUC", "EER", "AP", "IoU", "Accuracy")
_COARSE_SIDE = 16


def was_learnt_from(attribute: Attribute, labelled: LabelledSet) -> bool:
    """As far as its file can tell."""
    used, given = set(attribute.trained_on), {picture.digest for picture in labelled.pictures}
    positives = sum(picture.digest in used for picture in set(labelled.positives))
    return (
        used <= given | {picture.digest for picture in labelled.unsorted}
        and len(given - used) <= len(attribute.skipped)
        and positives == attribute.report.positives
        and len(labelled.masks) >= attribute.report.masks
    )


@dataclass(frozen=True)
class Case:
    picture: Picture
    positive: bool
    score: float
    model: Model | None  # the one that scored it; a baseline has none
    iou: float | None = None
    seen: bool = False  # it, or a copy of it, was learnt from
    copy_of: str = ""  # the lowest digest among its copies
    fold: int = 0  # of cross-validation
    coarse_mask: int = 0  # the model's mask, a bit for each of 16 × 16 cells

    @property
    def group(self) -> str:
        """Shared by the copies of one picture."""
        return self.copy_of or self.picture.digest

    @property
    def label(self) -> str:
        return POSITIVE if self.positive else NEGATIVE


@dataclass(frozen=True)
class Evaluation:
    cases: tuple[Case, ...]  # the highest score first
    threshold: float
    cross_validated: bool
    skipped: tuple[Skipped, ...]
    auc: Estimate
    eer: Estimate
    ap: Estimate
    iou: Estimate | None

    @classmethod
    def of(
        cls, cases: Sequence[Case], threshold: float, cross_validated: bool, skipped: Sequence[Skipped]
    ) -> "Evaluation":
        cases = sorted(cases, key=lambda case: (-case.score, case.picture.digest))
        scores, positive = _columns(cases)
        for side, name in ((positive, "positive"), (~positive, "negative")):
            if not side.any():
                raise AttrstudioError(f"Evaluating needs at least one readable picture that is only {name}.")
        ious = np.array([case.iou for case in cases if case.iou is not None])
        auc, eer, ap = ranking_estimates(scores, positive)
        iou = mean_estimate(ious) if len(ious) else None
        return cls(tuple(cases), threshold, cross_validated, tuple(skipped), auc, eer, ap, iou)

    @cached_property
    def columns(self) -> tuple[Array, Array]:
        """Each case's score, and whether it is positive."""
        return _columns(self.cases)

    @property
    def ranking(self) -> Curves:
        return Curves(*self.columns)

    def verdicts(self, threshold: float | None = None) -> Verdicts:
        scores, positive = self.columns
        return Verdicts.of(scores > (self.threshold if threshold is None else threshold), positive)

    @property
    def figures(self) -> dict[str, Estimate | float]:
        """Those of `FIGURES` that it has, by name."""
        found = self.auc, self.eer, self.ap, self.iou, self.verdicts().balanced_accuracy
        return {name: figure for name, figure in zip(FIGURES, found, strict=True) if figure is not None}

    @property
    def values(self) -> dict[str, float]:
        """`figures` without their intervals."""
        return {name: f.value if isinstance(f, Estimate) else f for name, f in self.figures.items()}

    def mistakes(self, threshold: float) -> tuple[list[Case], list[Case]]:
        """The false alarms and the misses, the worst of each first."""
        return (
            [case for case in self.cases if case.score > threshold and not case.positive],
            [case for case in self.cases[::-1] if case.score <= threshold and case.positive],
        )

    @property
    def basis(self) -> str:
        """What the figures rest on, as a phrase."""
        positives, masks = self.columns[1].sum(), sum(case.iou is not None for case in self.cases)
        counts = f"{positives:,} positive and {len(self.cases) - positives:,} negative"
        if self.cross_validated:
            return f"Cross-validated on {counts} training pictures, against the folders' labels"
        return f"Tested on {counts} pictures" + (f", {masks:,} with a true mask" if masks else "")

    @cached_property
    def warning(self) -> str:
        """Says so if test pictures were also learnt from. They stay in the figures: a test set is frozen."""
        from sklearn.metrics import roc_auc_score

        seen = [case.picture.name for case in self.cases if case.seen]
        if not seen:
            return ""
        names = ", ".join(seen[:3]) + ", …" * (len(seen) > 3)
        count = "1 test picture is" if len(seen) == 1 else f"{len(seen):,} test pictures are"
        forms = "resized, mirrored or cropped"
        if any(frame_origin(case.picture) for case in self.cases if case.seen):
            forms += ", or as another frame of one recording"
        text = f"{count} also among the training pictures ({names}), perhaps {forms}. "
        text += "So these figures may flatter."
        scores, positive = _columns([case for case in self.cases if not case.seen])
        if positive.any() and not positive.all():
            text += f" On the rest, the AUC is {roc_auc_score(positive, scores):.3f}."
        return text


def _columns(cases: Sequence[Case]) -> tuple[Array, Array]:
    return np.array([case.score for case in cases]), np.array([case.positive for case in cases], bool)


def titled_span(observer: Observer, title: str, index: int, count: int) -> Observer:
    """An observer for one of several equal parts of a job, which puts its title before each stage."""
    part = span(observer, index / count, (index + 1) / count)

    def titled(progress: Progress) -> None:
        part(replace(progress, stage=f"{progress.stage} ({title})", snapshot=None))

    return titled


def _coarse_mask(detection: Detection) -> int:
    cells = resize_mask(detection.foreground[detection.labels], (_COARSE_SIDE, _COARSE_SIDE))
    return int.from_bytes(np.packbits(cells).tobytes())


def copy_groups(pictures: Sequence[Picture], observer: Observer) -> Mapping[str, int]:
    """A number for each digest, shared by copies of one picture and by the frames of one recording."""
    return with_recordings_joined(duplicate_groups(pictures, observer), pictures)


def _with_copies(cases: Sequence[Case], groups: Mapping[str, int]) -> list[Case]:
    lowest = {groups[digest]: digest for digest in sorted((c.picture.digest for c in cases), reverse=True)}
    return [replace(case, copy_of=lowest[groups[case.picture.digest]]) for case in cases]


def mask_iou(detection: Detection, picture: Picture, mask: Picture) -> float:
    truth, void = read_mask_and_void(mask, picture)
    found = detection.mask(picture.pixels(max(truth.shape)), (truth.shape[1], truth.shape[0])) & ~void
    union = np.count_nonzero(truth | found)
    return np.count_nonzero(truth & found) / union if union else 1.0


def evaluate(
    attribute: Attribute, test: LabelledSet, observer: Observer = ignore, *, training: Sequence[Picture] = ()
) -> Evaluation:
    """With the `training` pictures at hand, resized, mirrored and cropped copies of them are noticed too."""
    model, seen = attribute.model, set(attribute.trained_on)
    labels, skipped = test.labels()
    training = [picture for picture in training if picture.digest in seen]

    def score(picture: Picture) -> tuple[Case | None, Skipped | None]:
        case, mask = None, test.masks.get(picture.digest)
        try:
            found = model.detect(picture)
            case = Case(
                picture, labels[picture] == POSITIVE, found.score, model, coarse_mask=_coarse_mask(found)
            )
            return replace(case, iou=mask_iou(found, picture, mask) if mask else None), None
        except UnreadableImage as error:
            return case, Skipped(str((mask if case and mask else picture).path), error.reason)

    results = list(counted(LOCAL.map(score, labels), len(labels), "Scoring pictures", span(observer, 0, 0.8)))
    groups = copy_groups([*training, *labels], span(observer, 0.8, 1))
    learnt = {groups[digest] for digest in seen & groups.keys()}
    cases = [replace(case, seen=groups[case.picture.digest] in learnt) for case, _ in results if case]
    skipped += [failure for _, failure in results if failure]
    return Evaluation.of(_with_copies(cases, groups), model.threshold, False, skipped)


def cross_validate(settings: LearnSettings, training: LabelledSet, observer: Observer = ignore) -> Evaluation:
    """Each picture is scored by a model that saw neither it nor a copy of it.

    Every fold is learnt from the start, so the choice of cues is held out too. Unsorted pictures are
    learnt from in every fold, and never scored.
    """
    from sklearn.model_selection import PredefinedSplit

    from attrstudio.attributes.learn import learn  # imports the learners, which takes a while

    labels, skipped = training.labels()
    pictures = sorted(labels, key=lambda picture: picture.digest)
    positive = np.array([labels[picture] == POSITIVE for picture in pictures], bool)
    everyone = np.ones(len(pictures), bool)
    unsorted = sorted(set(training.unsorted) - set(pictures), key=lambda p: p.digest)[:MOST_UNSORTED]
    groups = copy_groups([*pictures, *unsorted], span(observer, 0, 0.1))
    numbers = np.array([groups[picture.digest] for picture in pictures])
    if min(len(set(numbers[side])) for side in (positive, ~positive)) <= FEWEST_POSITIVES:
        raise AttrstudioError(
            f"Cross-validation needs at least {FEWEST_POSITIVES + 1} different pictures on each side. "
            + "The frames of one recording count as one. " * any(map(frame_origin, pictures))
            + ("Guesses do not count: label some" if unsorted else "Add some")
            + ", or choose test pictures."
        )
    folds = deal_folds(
        TrainingSet(tuple(pictures), positive, everyone, ~everyone), numbers, FOLDS, settings.seed
    )
    cases, thresholds, splits = [], [], list(PredefinedSplit(folds).split())
    for index, (kept, held_out) in enumerate(splits):
        part = titled_span(span(observer, 0.1, 1), f"fold {index + 1} of {len(splits)}", index, len(splits))
        fold, tested = training.only({pictures[place].digest for place in kept}), set(numbers[held_out])
        fold = replace(fold, unsorted=tuple(p for p in unsorted if groups[p.digest] not in tested))
        model = learn(fold, settings, span(part, 0, 0.9)).model
        thresholds.append(model.threshold)
        for picture, found in detections(model, [pictures[place] for place in held_out], span(part, 0.9, 1)):
            if isinstance(found, Skipped):
                skipped.append(found)
            else:
                case = Case(picture, labels[picture] == POSITIVE, found.score, model, fold=index)
                cases.append(replace(case, coarse_mask=_coarse_mask(found)))
    return Evaluation.of(_with_copies(cases, groups), float(np.mean(thresholds)), True, skipped)


@dataclass(frozen=True)
class Result:
    """A run with its figures, to stand beside others."""

    title: str
    attribute: Attribute
    evaluation: Evaluation


def assess(
    title: str, attribute: Attribute, training: LabelledSet, test: LabelledSet, observer: Observer = ignore
) -> Result:
    """On the test pictures or, without them, by cross-validation."""
    if test:
        given = (*training.pictures, *training.unsorted)
        return Result(title, attribute, evaluate(attribute, test, observer, training=given))
    if not training and attribute.settings.words and not attribute.report.positives:
        raise AttrstudioError(
            f"{title} was learnt without labels, and its own guesses cannot test it. "
            "Label some pictures, or choose test pictures."
        )
    if attribute.report.guessed and not training.unsorted:
        raise AttrstudioError(f"{title} came without its unsorted pictures, so it needs test pictures.")
    if not training:
        raise AttrstudioError(f"{title} came without its training pictures, so it needs test pictures.")
    return Result(title, attribute, cross_validate(attribute.settings, training, observer))
