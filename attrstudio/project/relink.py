"""Find a project's pictures again, by their content. These functions only read; they change nothing."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from attrstudio.base.errors import AttrstudioError
from attrstudio.base.jobs import Observer, counted, ignore
from attrstudio.images.find import attempt, find_pictures, identify
from attrstudio.images.picture import Picture
from attrstudio.project.state import SIDES, Project, Study


@dataclass(frozen=True)
class FileCheck:
    moved: tuple[Picture, ...]  # found under another of the project's names
    replaced: dict[str, Picture]  # by the old digest: the new picture in its file
    missing: frozenset[str]


def check_files(pictures: Sequence[Picture], observer: Observer = ignore) -> FileCheck:
    """Compare each picture with the file that it was last seen in."""
    lost: dict[str, Picture | None] = {}
    for picture in counted(pictures, len(pictures), "Checking pictures", observer):
        if attempt(lambda known: Picture.from_file(known.path), picture) != picture:
            now = identify(picture.path)
            lost[picture.digest] = now if isinstance(now, Picture) else None
    moved = {now.digest: now for now in lost.values() if now and now.digest in lost}
    replaced = {old: now for old, now in lost.items() if now and old not in moved and now.digest not in moved}
    return FileCheck(tuple(moved.values()), replaced, frozenset(lost.keys() - moved.keys() - replaced.keys()))


def with_replacements(project: Project, replaced: Mapping[str, Picture]) -> Project:
    """New pictures take the old ones' places in the sets, but not their decisions."""

    def follow(study: Study) -> Study:
        for side in SIDES:
            study = study.with_side(
                side, (replaced[d].digest if d in replaced else d for d in study.side(side))
            )
        if study.classes:
            digests = {old: new.digest for old, new in replaced.items()}
            study = replace(study, classes=study.classes.with_replacements(digests))
        return study

    return replace(project, studies=tuple(map(follow, project.studies)))


def search(folder: Path, missing: Collection[str], observer: Observer = ignore) -> tuple[Picture, ...]:
    """The missing pictures that lie in or below the folder, whatever their names now are."""
    found = {p.digest: p for p in find_pictures([folder], observer).pictures if p.digest in missing}
    if not found:
        raise AttrstudioError(f"None of the missing pictures is in {folder}. Nothing was changed.")
    return tuple(found.values())
