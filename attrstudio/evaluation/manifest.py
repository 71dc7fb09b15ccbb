"""A run written down: which pictures, settings and versions gave which result."""

import codecs
import math
import os
import platform
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import msgspec

from attrstudio import __version__
from attrstudio.attributes.settings import LearnSettings, upgrade_settings
from attrstudio.base.atomic import atomic_file
from attrstudio.base.errors import AttrstudioError, UnreadableImage
from attrstudio.base.jobs import Observer, counted, ignore, span
from attrstudio.base.names import as_text
from attrstudio.base.storage import FileFormat
from attrstudio.datasets.labelled import LabelledSet
from attrstudio.evaluation.evaluate import Result
from attrstudio.images.find import find_pictures
from attrstudio.images.picture import Picture


@dataclass(frozen=True)
class PictureRecord:
    sha256: str
    path: str  # from the manifest's folder


@dataclass(frozen=True)
class SetRecord:
    positive: tuple[PictureRecord, ...] = ()
    negative: tuple[PictureRecord, ...] = ()
    masks: dict[str, PictureRecord] = field(default_factory=dict)  # by a positive's SHA-256
    confirmed: tuple[str, ...] = ()
    unsorted: tuple[PictureRecord, ...] = ()  # nobody labelled these; learning guesses anew

    def entries(self) -> tuple[PictureRecord, ...]:
        return (*self.positive, *self.negative, *self.unsorted, *self.masks.values())


@dataclass(frozen=True)
class Outcome:
    sentence: str
    active: tuple[str, ...]
    figures: dict[str, float]

    @classmethod
    def of(cls, result: Result) -> "Outcome":
        model, found = result.attribute.model, result.evaluation
        estimates = {"auc": found.auc, "eer": found.eer, "ap": found.ap, "iou": found.iou}
        figures = {name: estimate.value for name, estimate in estimates.items() if estimate}
        active = tuple(cue.key for cue in model.cues if cue.active)
        return cls(model.sentence, active, {"threshold": float(model.threshold), **figures})

    def differences(self, now: "Outcome") -> list[str]:
        found = [
            f"{name} was {value:.4f} and is {now.figures.get(name, math.nan):.4f}"
            for name, value in self.figures.items()
            if not math.isclose(value, now.figures.get(name, math.nan), abs_tol=1e-4)
        ]
        if self.active != now.active:
            was, has = (", ".join(keys) or "none" for keys in (self.active, now.active))
            found.append(f"the active properties were {was} and are {has}")
        return found


@dataclass(frozen=True)
class Manifest:
    format: str
    version: int  # that it was saved in
    name: str
    software: dict[str, str]
    settings: LearnSettings
    outcome: Outcome
    training: SetRecord
    test: SetRecord  # empty where the figures come from cross-validation


def _to_version_2(stored: Any) -> Any:
    upgrade_settings(stored["settings"])
    for pictures in (stored["training"], stored["test"]):
        pictures["unsorted"] = []
    return stored | {"version": 2}


_FORMAT = FileFormat("manifest", Manifest, (_to_version_2,), limit=64 * 2**20)


def software() -> dict[str, str]:
    import cv2
    import numba
    import numpy
    import PIL
    import scipy

    libraries = {library.__name__: library.__version__ for library in (numpy, scipy, numba, cv2, PIL)}
    return {"attrstudio": __version__, "python": platform.python_version(), **libraries}


def write_manifest(result: Result, training: LabelledSet, test: LabelledSet, path: Path) -> None:
    """Masks that were corrected by hand are written beside it, in training-masks."""
    folder = Path(os.path.realpath(path.parent))

    def entry(picture: Picture) -> PictureRecord:
        if isinstance(content := picture.content, bytes):  # a corrected mask, which has no file until now
            picture = replace(picture, path=folder / "training-masks" / f"{picture.digest}.png")
            with atomic_file(picture.path) as file:
                file.write(content)
        same_drive = picture.path.anchor == folder.anchor
        where = Path(os.path.relpath(picture.path, folder)) if same_drive else picture.path
        return PictureRecord(picture.digest, as_text(where.as_posix()))

    def sides(given: LabelledSet) -> SetRecord:
        masks = {digest: entry(mask) for digest, mask in given.masks.items()}
        return SetRecord(
            tuple(map(entry, given.positives)),
            tuple(map(entry, given.negatives)),
            masks,
            tuple(given.trusted),
            tuple(map(entry, given.unsorted)),
        )

    attribute = result.attribute
    manifest = Manifest(
        "attrstudio manifest",
        _FORMAT.version,
        attribute.name,
        software(),
        attribute.settings,
        Outcome.of(result),
        sides(training),
        sides(test),
    )
    with atomic_file(path) as file:
        file.write(msgspec.json.format(msgspec.json.encode(manifest)) + b"\n")


def read_manifest(path: Path) -> Manifest:
    with _FORMAT.opened(path) as file:
        text = file.read().removeprefix(codecs.BOM_UTF8)
        return _FORMAT.decode(text, text, path)  # a manifest is its own header


def gather(
    manifest: Manifest, folder: Path, elsewhere: Sequence[Path] = (), observer: Observer = ignore
) -> tuple[LabelledSet, LabelledSet]:
    """The training and the test pictures, known by content: where they lay, or else under `elsewhere`."""
    entries = manifest.training.entries() + manifest.test.entries()
    found: dict[str, Picture] = {}
    for entry in counted(entries, len(entries), "Checking pictures", span(observer, 0, 0.5)):
        path = Path(os.path.realpath(folder)) / entry.path
        with suppress(UnreadableImage):
            if os.path.isfile(path):  # noqa: PTH113 (never raises)
                picture = Picture.from_file(path)
                found[picture.digest] = picture
    if any(entry.sha256 not in found for entry in entries):
        found = {p.digest: p for p in find_pictures(elsewhere, span(observer, 0.5, 1)).pictures} | found
    if missing := [entry.path for entry in entries if entry.sha256 not in found]:
        raise AttrstudioError(
            f"{len(missing)} of the {len(entries)} pictures are missing or have changed, "
            f"such as {missing[0]}. "
            "Say where they lie now with --pictures."
        )

    def labelled(sides: SetRecord) -> LabelledSet:
        positives, negatives = ([found[e.sha256] for e in side] for side in (sides.positive, sides.negative))
        masks = {digest: found[entry.sha256] for digest, entry in sides.masks.items()}
        unsorted = tuple(found[entry.sha256] for entry in sides.unsorted)
        return replace(LabelledSet.binary(positives, negatives, masks, sides.confirmed), unsorted=unsorted)

    return labelled(manifest.training), labelled(manifest.test)
