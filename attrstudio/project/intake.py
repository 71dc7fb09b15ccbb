"""Turn what a user drops into a project's pictures."""

import os
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from attrstudio.base.jobs import Observer, Progress, ignore
from attrstudio.images.find import Found, Skipped, identify, list_files
from attrstudio.images.picture import Picture
from attrstudio.project.state import Side, Study, new_study

_BATCH_SECONDS = 0.4


def as_text(name: str) -> str:
    """A file's name need not be valid text, but what we store and show must be."""
    return os.fsencode(name).decode(errors="replace")


def scan(paths: Iterable[Path], observer: Observer = ignore) -> Found:
    """As `find_pictures`, with what has been found so far as the snapshot, so that thumbnails come early."""
    files = list_files(paths, observer)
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


@dataclass(frozen=True)
class Subfolder:
    name: str
    digests: tuple[str, ...]


def subfolders(folder: Path, pictures: Iterable[Picture]) -> tuple[Subfolder, ...]:
    """The folder's pictures by the subfolder that each lies in."""
    groups: dict[str, list[str]] = {}
    depth = len(folder.parts)
    for picture in pictures:
        if len(parts := picture.path.parts) > depth + 1:
            groups.setdefault(parts[depth], []).append(picture.digest)
    return tuple(Subfolder(as_text(name), tuple(digests)) for name, digests in groups.items())


def one_against_the_rest(groups: Sequence[Subfolder]) -> list[Study]:
    """An attribute for each subfolder, with the others as its negatives."""
    return [
        replace(
            new_study(group.name),
            positive=group.digests,
            negative=tuple(digest for other in groups if other is not group for digest in other.digests),
        )
        for group in groups
    ]
