"""What a project keeps of segmenting and of corrected masks."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import msgspec

from attrstudio.attributes.boxes import Box
from attrstudio.crf.classes import LabelClass, default_colour
from attrstudio.crf.labels import LabelImages
from attrstudio.crf.model import UNLABELLED
from attrstudio.crf.settings import SegmentSettings
from attrstudio.crf.strokes import Stroke

_NO_CODE = -2  # no pixel of a label image reads as this


@dataclass(frozen=True)
class Correction:
    """A person's changes to one picture's attribute mask. Without any, they kept the mask as it was."""

    strokes: tuple[Stroke, ...] = ()  # class 1 adds to the mask, and class 0 takes away
    mask: bytes = b""  # the result, as a PNG; empty for the moment that it takes to compute
    boxes: tuple[Box, ...] = ()
    start: bytes = b""  # the mask before the changes, as a PNG; empty until it has been taken from the model

    @property
    def only_removes(self) -> bool:
        labels = [stroke.label for stroke in self.strokes] + [box.label for box in self.boxes]
        return bool(labels) and 1 not in labels

    def changed(self, strokes: tuple[Stroke, ...], boxes: tuple[Box, ...]) -> "Correction":
        """From the same start. A mask from a file, or from version 1, is its own start."""
        return Correction(strokes, b"", boxes, self.start or self.mask)


@dataclass(frozen=True)
class LabelFiles:
    drawn: dict[str, str] = field(default_factory=dict)  # a picture's digest, to its label image's
    codes: tuple[int, ...] = ()  # what stands for each class in them
    indexed: bool = False


@dataclass(frozen=True)
class SegmentState:
    classes: tuple[LabelClass, ...] = (
        LabelClass("object", default_colour(0)),
        LabelClass("background", default_colour(1)),
    )
    pictures: tuple[str, ...] = ()
    strokes: dict[str, tuple[Stroke, ...]] = field(default_factory=dict)
    label_files: LabelFiles = field(default_factory=LabelFiles)
    settings: SegmentSettings = field(default_factory=SegmentSettings)
    model: str | None = None  # an attachment; it knows the first so many classes
    trained_on: str | None = None  # the `fingerprint` at its training; None for a model from a file

    def digests(self) -> tuple[str, ...]:
        """The pictures whose places the project must remember."""
        return (*self.pictures, *self.label_files.drawn.values())

    def attachments(self) -> tuple[str, ...]:
        """The names from `Document.attach` that are still needed."""
        return (self.model,) if self.model else ()

    def fingerprint(self) -> str:
        inputs = self.strokes, self.label_files, self.settings, len(self.classes)
        return hashlib.sha256(msgspec.json.encode(inputs, order="sorted")).hexdigest()

    @property
    def is_stale(self) -> bool:
        return bool(self.model and self.trained_on and self.trained_on != self.fingerprint())

    def added(self, digests: Iterable[str]) -> "SegmentState":
        return replace(self, pictures=tuple(dict.fromkeys((*self.pictures, *digests))))

    def removed(self, digests: Iterable[str]) -> "SegmentState":
        gone = set(digests)
        drawn = {digest: label for digest, label in self.label_files.drawn.items() if digest not in gone}
        return replace(
            self,
            pictures=tuple(digest for digest in self.pictures if digest not in gone),
            strokes={digest: strokes for digest, strokes in self.strokes.items() if digest not in gone},
            label_files=replace(self.label_files, drawn=drawn),
        )

    def with_strokes(self, digest: str, strokes: tuple[Stroke, ...]) -> "SegmentState":
        merged = {**self.strokes, digest: strokes}
        return replace(self, strokes={each: kept for each, kept in merged.items() if kept})

    def with_new_class(self) -> "SegmentState":
        count = len(self.classes)
        names, colours = {each.name for each in self.classes}, {each.colour for each in self.classes}
        name = next(name for n in range(count + 1, 2 * count + 2) if (name := f"class {n}") not in names)
        colour = next(colour for colour in map(default_colour, range(count + 1)) if colour not in colours)
        return replace(self, classes=(*self.classes, LabelClass(name, colour)))

    def with_class(self, index: int, changed: LabelClass) -> "SegmentState":
        return replace(self, classes=(*self.classes[:index], changed, *self.classes[index + 1 :]))

    def without_class(self, index: int) -> "SegmentState":
        return self.with_classes(self.classes[:index] + self.classes[index + 1 :])

    def with_classes(self, classes: tuple[LabelClass, ...]) -> "SegmentState":
        """Strokes and label images follow their class's name; the model, which no longer fits, goes."""
        if classes == self.classes:
            return self
        new = {each.name: index for index, each in enumerate(classes)}
        moved = {index: new[each.name] for index, each in enumerate(self.classes) if each.name in new}
        codes = {moved[old]: code for old, code in enumerate(self.label_files.codes) if old in moved}
        moved[UNLABELLED] = UNLABELLED
        strokes = {
            digest: tuple(replace(s, label=moved[s.label]) for s in old if s.label in moved)
            for digest, old in self.strokes.items()
        }
        files = replace(
            self.label_files, codes=tuple(codes.get(index, _NO_CODE) for index in range(len(classes)))
        )
        kept = {digest: each for digest, each in strokes.items() if each}
        return replace(
            self, classes=classes, strokes=kept, label_files=files if codes else LabelFiles(), model=None
        )

    def with_label_set(self, found: LabelImages) -> "SegmentState":
        """Its label images join the present ones if they mean the same, and else take their place."""
        drawn = {each.picture.digest: each.drawn.digest for each in found.labelled}
        files = LabelFiles(drawn, found.labelled[0].codes, found.labelled[0].indexed)
        old = self.label_files
        if found.classes == self.classes and (old.codes, old.indexed) == (files.codes, files.indexed):
            files = replace(files, drawn=old.drawn | drawn)
        return replace(self.with_classes(found.classes).added(drawn), label_files=files)
