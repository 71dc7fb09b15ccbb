"""Copy the set as the decisions leave it, and account for every file. The originals are only read."""

import shutil
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from attrstudio.base.atomic import atomic_folder, check_empty
from attrstudio.base.errors import AttrstudioError, UnreadableImage
from attrstudio.base.jobs import Observer, counted, ignore
from attrstudio.base.tables import write_table
from attrstudio.cleaning.decisions import EXCLUDE, LABELS, UNSURE, Decisions
from attrstudio.cleaning.exports import FORMATS
from attrstudio.cleaning.exports.format import Exported, Format
from attrstudio.cleaning.exports.names import Names, stem_and_suffix
from attrstudio.cleaning.review_set import ReviewSet
from attrstudio.collect.credits import CREDITS_NAME, credits_beside, write_credits
from attrstudio.datasets.labelled import LabelledSet
from attrstudio.datasets.sources import Source, SourceFile
from attrstudio.datasets.sources.folders import ACCOUNT_COLUMNS, ACCOUNT_NAME
from attrstudio.datasets.sources.source import given_name
from attrstudio.images.picture import Picture

_CONTENTS = "the cleaned set"
_KEPT, _RELABELLED, _UNLABELLED = "kept", "relabelled", "unlabelled"
_EXCLUDED, _COPY, _SKIPPED = "excluded", "copy", "skipped"


@dataclass(frozen=True)
class _Outcome:
    file: SourceFile
    kind: str
    label: str = ""  # final
    reason: str = ""
    picture: Picture | None = None  # where it is copied


def check_destination(folder: Path) -> None:
    check_empty(folder, _CONTENTS)


def export_cleaned(
    found: ReviewSet,
    decisions: Decisions,
    folder: Path,
    observer: Observer = ignore,
    *,
    source: Source | None = None,
    format: str = "folders",
) -> str:
    """Fill the folder in one of `FORMATS`, whole or not at all, and return a sentence on it."""
    check_destination(folder)
    source, layout = source or _source_of(found), FORMATS[format]
    outcomes = _outcomes(source, found, decisions)
    exported = _placed([each for each in outcomes if each.picture], layout)
    credits = credits_beside(each.picture.path for each in exported.values())
    with atomic_folder(folder, _CONTENTS, last=ACCOUNT_NAME) as partial:
        places = {(partial / each.path).parent for each in exported.values()}
        if format == "folders" and _is_attribute(source):
            places |= {partial / label for label in LABELS}
        for place in places:
            place.mkdir(parents=True, exist_ok=True)
        for each in counted(exported.values(), len(exported), "Copying pictures", observer):
            shutil.copyfile(each.picture.path, partial / each.path)
            if Picture.from_file(partial / each.path) != each.picture:
                raise AttrstudioError(f"{each.picture.path} has changed since it was reviewed.")
        layout.write_labels([e for e in exported.values() if e.label or layout.holds_unlabelled], partial)
        if credited := {e.path: credits[digest] for digest, e in exported.items() if digest in credits}:
            write_credits(credited, partial / CREDITS_NAME)
        write_table(partial / ACCOUNT_NAME, ACCOUNT_COLUMNS, (_row(each, exported) for each in outcomes))
    return f"Copied to {folder}: {_summary(outcomes, _is_attribute(source))}"


def _source_of(found: ReviewSet) -> Source:
    classes = defaultdict(list)
    for entry in found.entries:
        for picture, label in entry.files:
            classes[label].append(picture)
    return Source.from_labelled("", LabelledSet({label: tuple(each) for label, each in classes.items()}))


def _is_attribute(source: Source) -> bool:
    return source.labelled.classes.keys() == set(LABELS) and not any(file.split for file in source.files)


def _outcomes(source: Source, found: ReviewSet, decisions: Decisions) -> list[_Outcome]:
    """What becomes of each file. Of identical files one is copied, and a test set keeps its own."""
    pictures = {picture.digest: picture for picture in (*source.labelled.unsorted, *source.labelled.pictures)}
    copies = defaultdict(list)
    for number, file in enumerate(source.files):
        copies[file.digest].append((number, file))
    outcomes = {number: _Outcome(file, _SKIPPED, reason=file.skipped) for number, file in copies.pop("", [])}
    for digest, files in copies.items():
        if problem := _problem(pictures.get(digest), found):
            outcomes |= {number: _Outcome(file, _SKIPPED, reason=problem) for number, file in files}
            continue
        given = sorted({file.class_name for _, file in files} - {""})
        decision = decisions.get(digest, UNSURE if len(given) > 1 else "".join(given))
        if decision == EXCLUDE:
            outcomes |= {number: _Outcome(file, _EXCLUDED) for number, file in files}
            continue
        (number, first), *others = sorted(
            files, key=lambda f: (not _is_test(f[1]), "train" in f[1].split, f[1].class_name != decision)
        )
        label = "" if decision == UNSURE else given_name(decision)
        kind = (_KEPT if first.class_name == decision else _RELABELLED) if label else decision or _UNLABELLED
        conflict = f"it is in the classes {', '.join(given)}" * (len(given) > 1 and digest not in decisions)
        outcomes[number] = _Outcome(first, kind, label, conflict, pictures[digest])
        outcomes |= {n: _Outcome(file, _COPY, label, f"the same file as {first.path}") for n, file in others}
    return [outcomes[number] for number in range(len(source.files))]


def _is_test(file: SourceFile) -> bool:
    return "test" in file.split.lower()


def _problem(picture: Picture | None, found: ReviewSet) -> str:
    if picture is None:
        return "no such file"
    if picture.digest in found.places:
        entry = found.entry(picture.digest)
        return "" if entry.readable else entry.problem
    try:
        picture.size()  # a picture without a label was not part of the review
    except UnreadableImage as error:
        return error.reason
    return ""


def _placed(copied: list[_Outcome], layout: Format) -> dict[str, Exported]:
    """By digest. A file whose label stays has the first claim to its name."""
    reserved = (UNSURE, _UNLABELLED, ACCOUNT_NAME, CREDITS_NAME)
    splits = Names(reserved).claim_all(each.file.split or layout.default_split for each in copied)
    at_top = splits.values() if any(not each.file.split for each in copied) else ()
    labels = Names((*reserved, *at_top)).claim_all(each.label for each in copied)
    names: dict[PurePosixPath, Names] = defaultdict(Names)
    exported = {}
    for each in sorted(copied, key=lambda each: each.kind != _KEPT):
        assert each.picture
        split = splits[each.file.split or layout.default_split]
        if each.label or layout.holds_unlabelled:
            folder = PurePosixPath(layout.folder.format(split=split, label=labels[each.label]).strip("/"))
        else:
            folder = PurePosixPath(each.kind)
        stem, suffix = stem_and_suffix(PurePosixPath(each.file.path).name, each.picture)
        path = str(folder / (names[folder].claim(stem) + suffix))  # some tools know a picture by its stem
        exported[each.file.digest] = Exported(each.picture, path, each.label, each.file.label, split)
    return dict(sorted(exported.items(), key=lambda item: item[1].path))


def _row(outcome: _Outcome, exported: Mapping[str, Exported]) -> tuple[str, ...]:
    file = outcome.file
    path = exported[file.digest].path if file.digest in exported else ""
    return file.path, file.label, outcome.label, file.split, outcome.kind, outcome.reason, path, file.digest


def _summary(outcomes: list[_Outcome], attribute: bool) -> str:
    kinds = Counter(each.kind for each in outcomes)
    labels = Counter(each.label for each in outcomes if each.picture and each.label)
    if attribute:
        counts = [f"{labels[label]} {label}" for label in LABELS]
    else:
        counts = [f"{labels.total()} in {len(labels)} classes ({kinds[_RELABELLED]} relabelled)"]
    counts += [f"{kinds[UNSURE]} unsure", *[f"{kinds[_UNLABELLED]} unlabelled"] * bool(kinds[_UNLABELLED])]
    sentence = f"{', '.join(counts)}; {kinds[_EXCLUDED] + kinds[_COPY] + kinds[_SKIPPED]} left out."
    tests = sum(_is_test(e.file) and e.kind in (_RELABELLED, _EXCLUDED, _COPY, UNSURE) for e in outcomes)
    warning = f" Test pictures changed: {tests}, so new scores will not compare with earlier ones."
    return sentence + warning * bool(tests)
