"""Turn what a user drops into a project's pictures."""

import os
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import cast

from attrstudio.base.jobs import Observer, Progress, ignore
from attrstudio.base.names import as_text
from attrstudio.cleaning.decisions import LABELS
from attrstudio.datasets.labelled import LabelledSet
from attrstudio.datasets.sources import Source
from attrstudio.images.find import Found, Skipped, identify, list_files
from attrstudio.images.picture import Picture
from attrstudio.project.classes import ClassSet
from attrstudio.project.labelled import LabelledDigests
from attrstudio.project.state import Side, Study, new_study
from attrstudio.video.stills import with_videos_as_frames

MOST_NEGATIVES = 2000  # taken evenly from the other classes, so that a hundred attributes fit in a project
_BATCH_SECONDS = 0.4


def scan(paths: Iterable[Path], observer: Observer = ignore, frames: Path | None = None) -> Found:
    """As `find_pictures`, with what has been found so far as the snapshot, so that thumbnails come early.

    Videos leave a spread of their frames in the folder `frames`.
    """
    files = list_files(paths, observer)
    if frames:
        files = with_videos_as_frames(files, frames, observer)
    pictures: dict[str, Picture] = {}
    skipped: list[Skipped] = []
    due = time.monotonic() + _BATCH_SECONDS / 4
    for done, item in enumerate(map(identify, files), 1):
        if isinstance(item, Skipped):
            skipped.append(item)
        elif item.digest in pictures:
            skipped.append(Skipped(str(item.path), f"a copy of {pictures[item.digest].name}, which is used"))
        else:
            pictures[item.digest] = item
        so_far = None
        if time.monotonic() > due:
            so_far, due = tuple(pictures.values()), time.monotonic() + _BATCH_SECONDS
        observer(Progress("Finding pictures", done / len(files), done, len(files), so_far))
    return Found(tuple(pictures.values()), tuple(skipped))


def with_skipped(study: Study, skipped: Iterable[Skipped]) -> Study:
    return study.with_skipped(Skipped(as_text(item.path), as_text(item.reason)) for item in skipped)


def with_found(study: Study, side: Side, found: Found, name: str = "") -> Study:
    """An attribute that still has its default name is named after its first folder of positives."""
    if side == "positive" and name and study.name.split()[:1] == ["attribute"] and not study.positive:
        study = replace(study, name=name)
    return with_skipped(study.added(side, (picture.digest for picture in found.pictures)), found.skipped)


def suggested_name(paths: Sequence[Path]) -> str:
    """`stripes/train/positive` suggests "stripes"."""
    if len(paths) != 1 or not os.path.isdir(paths[0]):  # noqa: PTH112 (never raises)
        return ""
    plain = {"positive", "positives", "pos", "yes", "train", "training", "images", "pictures", "photos"}
    return next((as_text(part) for part in paths[0].parts[:0:-1] if part.lower() not in plain), "")


def class_study(source: Source) -> Study:
    classes = ClassSet(source.files)
    _ = classes.digests, classes.sizes  # worked out here, so that the window's thread need not
    return with_skipped(replace(new_study(as_text(source.name)), classes=classes), source.skipped)


def class_attributes(study: Study, names: Sequence[str], known: Mapping[str, Picture]) -> list[Study]:
    """An attribute for each of these classes of a set, against the rest, as the decisions leave them.

    A picture that is in the class and in another one as well is in both sets, as a conflict to settle.
    """
    assert study.classes
    source = study.classes.source(study.name, known)
    classes: dict[str, list[Picture]] = {name: [] for name in source.labelled.classes}
    for name, pictures in source.labelled.classes.items():
        for picture in pictures:
            decision = study.decisions.get(picture.digest, name)
            if decision in classes:  # neither excluded nor unsure
                classes[decision].append(picture)
    decided = LabelledSet({name: tuple(dict.fromkeys(pictures)) for name, pictures in classes.items()})
    tests = {file.digest for file in source.files if file.split == "test"}
    if tests >= study.classes.digests:  # nothing would be left to learn from
        tests = set()
    return [_attribute(study, name, decided.one_against_rest(name), tests) for name in names]


def _attribute(study: Study, name: str, sets: LabelledSet, tests: set[str]) -> Study:
    assert study.classes
    count, labels = min(len(sets.negatives), MOST_NEGATIVES), study.classes.labels
    positive = [picture.digest for picture in sets.positives]
    negative = [sets.negatives[place * len(sets.negatives) // count].digest for place in range(count)]
    negative += [digest for digest in positive if digest not in study.decisions and len(labels[digest]) > 1]
    truth = LabelledDigests(
        tuple(d for d in positive if d in tests), tuple(d for d in negative if d in tests)
    )
    made = Study(name, settings=study.settings, truth=truth).with_side("test", truth.digests())
    for side, digests in zip(LABELS, (positive, negative), strict=True):
        learnt = [digest for digest in digests if digest not in tests]
        made = made.with_side(cast(Side, side), learnt)
        made = made.decided({digest: side for digest in learnt if digest in study.decisions})
    return made
