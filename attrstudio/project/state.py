"""What a user has, as immutable values. Pictures appear by digest; no dict here is changed in place."""

import secrets
import unicodedata
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from itertools import filterfalse
from typing import Literal

from attrstudio.attributes.settings import LearnSettings
from attrstudio.features.networks import weights
from attrstudio.images.find import Skipped
from attrstudio.project.classes import ClassSet
from attrstudio.project.labelled import LabelledDigests
from attrstudio.project.review import ReviewState
from attrstudio.project.segment import Correction, SegmentState

Side = Literal["positive", "negative", "unsorted", "test"]
SIDES: tuple[Side, ...] = ("unsorted", "positive", "negative", "test")
RUNS_KEPT = 12
MASKS_LEARNT = 100  # the latest corrections; each run keeps a copy of those that it learnt from


@dataclass(frozen=True)
class Run:
    file: str  # the attachment that holds its `Attribute`; also its identity
    number: int
    label: str
    settings: LearnSettings
    inputs: LabelledDigests | None  # None for a model that was opened from a file
    threshold: float | None = None  # one that the user chose in place of the learnt one
    automatic: bool = False  # nobody pressed Learn for it, so the next such run takes its place
    name: str = ""  # the user's own; a named run is never dropped or replaced

    @property
    def title(self) -> str:
        return self.name or f"Run {self.number}: {self.label}"


@dataclass(frozen=True)
class Study:
    """One attribute of a project: its pictures, settings, runs and decisions. Or a set of `classes`."""

    name: str
    id: str = field(default_factory=lambda: secrets.token_hex(6))
    positive: tuple[str, ...] = ()
    negative: tuple[str, ...] = ()
    test: tuple[str, ...] = ()
    truth: LabelledDigests = field(default_factory=LabelledDigests)
    skipped: tuple[Skipped, ...] = ()  # files that were added and could not be used
    settings: LearnSettings = field(default_factory=LearnSettings)
    runs: tuple[Run, ...] = ()  # oldest first
    shown_run: str | None = None  # a run's file
    decisions: dict[str, str] = field(default_factory=dict)  # they outrank the folders' labels, which stay
    review: ReviewState = field(default_factory=ReviewState)
    corrections: dict[str, Correction] = field(default_factory=dict)
    mask_weights: tuple[float, ...] = ()  # version 1 learnt these from corrections; kept, and not used
    unsorted: tuple[str, ...] = ()
    unanswered: tuple[str, ...] = ()  # unsorted pictures whose question was skipped
    classes: ClassSet | None = None  # in place of the sets above; it is reviewed, and never learnt from

    def side(self, side: Side) -> tuple[str, ...]:
        return getattr(self, side)

    @property
    def run(self) -> Run | None:
        """The run that is shown: the chosen one, or else the latest."""
        latest = self.runs[-1] if self.runs else None
        return next((run for run in self.runs if run.file == self.shown_run), latest)

    @property
    def has_sets(self) -> bool:
        return any(map(self.side, SIDES)) or bool(self.truth.digests())

    @property
    def can_learn(self) -> bool:
        return bool(self.positive or self.settings.words)

    @property
    def learns_from_unsorted(self) -> bool:
        return bool(self.unsorted and self.settings.words)

    def unlabelled(self) -> tuple[str, ...]:
        """The unsorted pictures that are in no other set, and so neither labelled nor kept for testing."""
        others = {*self.positive, *self.negative, *self.test, *self.truth.digests()}
        return tuple(digest for digest in self.unsorted if digest not in others)

    def inputs(self) -> LabelledDigests:
        """What learning is given. Decisions outrank folder labels, and only positives have masks."""
        labels = {d: made for d, made in self.decisions.items() if made in ("positive", "negative")}
        trusted = tuple(dict.fromkeys(filter(labels.__contains__, self.positive + self.negative)))

        def side(name: Side, other: Side) -> tuple[str, ...]:
            left = {d for d, made in self.decisions.items() if made not in (name, "unsure")}
            came = (d for d in filter(labels.__contains__, self.side(other)) if labels[d] == name)
            return tuple(dict.fromkeys((*filterfalse(left.__contains__, self.side(name)), *came)))

        positive = side("positive", "negative")
        eligible = set(positive)
        masks = [(d, made.mask) for d, made in self.corrections.items() if made.mask and d in eligible]
        unsorted = self.unlabelled() if self.settings.words else ()
        return LabelledDigests(
            positive, side("negative", "positive"), {}, trusted, dict(masks[-MASKS_LEARNT:]), unsorted
        )

    def is_stale(self, run: Run) -> bool:
        """Whether the pictures, labels or masks have changed since the run."""
        return run.inputs is not None and not run.inputs.same_as(self.inputs())

    def with_side(self, side: Side, digests: Iterable[str]) -> "Study":
        return replace(self, **{side: tuple(dict.fromkeys(digests))})  # type: ignore[arg-type]

    def added(self, side: Side, digests: Iterable[str]) -> "Study":
        return self.with_side(side, (*self.side(side), *digests))

    def removed(self, side: Side, digests: Collection[str]) -> "Study":
        """Decisions go too, or they would overrule a later move to the other set."""
        gone = set(digests)
        study = self.with_side(side, (digest for digest in self.side(side) if digest not in gone))
        return study if side in ("test", "unsorted") else study.decided(dict.fromkeys(gone))

    def moved(self, source: Side, target: Side, digests: Collection[str]) -> "Study":
        study = self.out_of_tests(digests) if source == "test" else self.removed(source, digests)
        return study.added(target, digests)

    def is_tested_on(self, digest: str) -> bool:
        return digest in self.test or digest in self.truth.positive or digest in self.truth.negative

    def out_of_tests(self, digests: Collection[str]) -> "Study":
        """Both the pictures to try the model on and the labelled ones lose them."""
        return replace(self.removed("test", digests), truth=self.truth.without(set(digests)))

    def confirmed(self, digest: str, label: Literal["positive", "negative"], *, move: bool = True) -> "Study":
        """It is learnt from with this label. Unless it is to `move`, the label overrules its set's."""
        study = self.out_of_tests([digest]).removed("unsorted", [digest])
        if move or digest not in self.positive + self.negative:
            study = study.moved("negative" if label == "positive" else "positive", label, [digest])
        still_open = {d: theirs for d, theirs in self.review.disagreements.items() if d != digest}
        return replace(study.decided({digest: label}), review=replace(self.review, disagreements=still_open))

    def corrected(self, corrections: Mapping[str, Correction | None]) -> "Study":
        """They become the latest. None takes a correction back."""
        others = {digest: made for digest, made in self.corrections.items() if digest not in corrections}
        return replace(self, corrections=others | {d: made for d, made in corrections.items() if made})

    def decided(self, decisions: Mapping[str, str | None]) -> "Study":
        """None takes a decision back."""
        merged = dict(self.decisions)
        for digest, made in decisions.items():
            if made:
                merged[digest] = made
            else:
                merged.pop(digest, None)
        return replace(self, decisions=merged)

    def with_skipped(self, skipped: Iterable[Skipped]) -> "Study":
        by_path = {item.path: item for item in (*self.skipped, *skipped)}
        return replace(self, skipped=tuple(by_path.values()))

    def without_skipped(self, paths: Collection[str]) -> "Study":
        return replace(self, skipped=tuple(item for item in self.skipped if item.path not in paths))

    def with_run(self, run: Run, *, show: bool = True, named: Collection[str] = ()) -> "Study":
        """The run replaces one that had the same pictures and settings, and the oldest beyond the limit.

        Named runs stay, and so do those whose files are among `named`, though undo has taken the name back.
        """
        shown = run if show or self.run is None else self.run

        def is_replaced(old: Run) -> bool:
            same = (old.settings, old.inputs, old.threshold) == (run.settings, run.inputs, run.threshold)
            return (old.automatic and run.automatic) or bool(run.inputs and same)

        unnamed = [old for old in self.runs if not old.name and old.file not in named]
        spare = [old for old in unnamed if old is not shown]
        gone = [old for old in spare if is_replaced(old)]
        excess = max(len(unnamed) - len(gone) + 1 - RUNS_KEPT, 0)
        gone += [old for old in spare if old not in gone][:excess]
        return replace(self, runs=(*(old for old in self.runs if old not in gone), run), shown_run=shown.file)

    def with_run_named(self, file: str, name: str) -> "Study":
        """An empty name takes the name back."""
        name = " ".join(name.split())
        name = name and unused_name(name, {run.title for run in self.runs if run.file != file})
        return replace(self, runs=tuple(replace(r, name=name) if r.file == file else r for r in self.runs))


def new_study(name: str = "attribute") -> Study:
    """It uses the pretrained networks if their weights are on this disk."""
    return Study(name, settings=LearnSettings(deep=not weights.missing(LearnSettings(deep=True).networks)))


@dataclass(frozen=True)
class Project:
    studies: tuple[Study, ...] = field(default_factory=lambda: (Study("attribute"),))
    current: str | None = None  # a study's id
    segment: SegmentState = field(default_factory=SegmentState)

    def __post_init__(self) -> None:
        if not self.studies:
            raise ValueError("a project has at least one attribute")

    @property
    def study(self) -> Study:
        return self.find(self.current) or self.studies[0]

    def find(self, study_id: str | None) -> Study | None:
        return next((study for study in self.studies if study.id == study_id), None)

    def with_study(self, study_id: str, change: Callable[[Study], Study]) -> "Project":
        """A new name that another has gets a number. Nothing changes if the study has been deleted."""
        if (old := self.find(study_id)) is None:
            return self
        new = change(old)
        if new.name != old.name:
            new = replace(new, name=unused_name(new.name, [s.name for s in self.studies if s is not old]))
        return replace(self, studies=tuple(new if study is old else study for study in self.studies))

    def with_new(self, studies: Iterable[Study]) -> "Project":
        """Add attributes and turn to the first. They take the place of one that was never used."""
        kept = [old for old in self.studies if old != Study("attribute", old.id, settings=old.settings)]
        first = len(kept)
        for study in studies:
            kept.append(replace(study, name=unused_name(study.name, {old.name for old in kept})))
        return replace(self, studies=tuple(kept), current=kept[first].id)

    def with_words(self, words: str) -> "Project":
        """For the current attribute, which is named after its words until the user names it."""
        old = self.study
        if old.classes:
            return self.with_new([new_study()]).with_words(words)
        deep = old.settings.deep and not weights.missing(LearnSettings(deep=True).networks)
        method = "refined" if words.strip() else old.settings.method
        settings = old.settings if deep else old.settings.without_networks()
        settings, name = replace(settings, method=method, words=words), old.name
        if settings.words and (old.name == old.settings.words or old.name.split()[:1] == ["attribute"]):
            name = settings.words
        return self.with_study(old.id, lambda study: replace(study, name=name, settings=settings))

    def without(self, study_id: str) -> "Project":
        kept = tuple(study for study in self.studies if study.id != study_id)
        return replace(self, studies=kept or (new_study(),))

    def digests(self) -> set[str]:
        sets = (study.side(side) for study in self.studies for side in SIDES)
        truths = (study.truth.digests() for study in self.studies)
        classes = (study.classes.digests for study in self.studies if study.classes)
        return set(self.segment.digests()).union(*sets, *truths, *classes)

    def attachments(self) -> set[str]:
        return {run.file for study in self.studies for run in study.runs} | set(self.segment.attachments())

    @property
    def is_empty(self) -> bool:
        used = self.study.runs or self.study.classes or self.study.has_sets or set(self.segment.digests())
        return len(self.studies) == 1 and not used


def unused_name(name: str, taken: Collection[str]) -> str:
    """Names that differ only in case, spacing or the encoding of accents are the same name."""

    def plain(text: str) -> str:
        return " ".join(unicodedata.normalize("NFKC", text).casefold().split())

    used = set(map(plain, taken))
    numbered = (f"{name} {number}" for number in range(2, len(used) + 2))
    return next(candidate for candidate in (name, *numbered) if plain(candidate) not in used)


def describe_settings(settings: LearnSettings) -> str:
    """A few words that tell a run from its neighbours: "paper, no layout"."""
    paper = settings.method == "paper"
    remarks = {
        "networks": settings.deep and not settings.words,
        f"“{settings.words}”": bool(settings.words),
        "no geometry": paper and not settings.geometry,
        "no layout": paper and settings.geometry and not settings.layout,
        **{f"no {family}": not paper for family in settings.without},
        "no generated negatives": not settings.clutter,
        "no pasted positives": not paper and not settings.augment,
        f"accepts {' and '.join(settings.accept)}": bool(settings.accept),
        f"seed {settings.seed}": settings.seed != 0,
    }
    return ", ".join([settings.method, *(remark for remark, applies in remarks.items() if applies)])
