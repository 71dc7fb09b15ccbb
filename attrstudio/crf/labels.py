"""Pair pictures with their label images, and read those as classes."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from attrstudio.base.arrays import Array
from attrstudio.base.errors import AttrstudioError, UnreadableImage
from attrstudio.base.executor import Threads
from attrstudio.base.jobs import Observer, counted, ignore, span
from attrstudio.crf.classes import MAX_CLASSES, ClassList, LabelClass, default_colour, read_class_list
from attrstudio.crf.model import UNLABELLED
from attrstudio.images.decode import fitted, opened
from attrstudio.images.find import Skipped, find_pictures, split_skipped
from attrstudio.images.picture import Picture

_GREY_MODES = ("1", "L", "LA", "I", "I;16", "I;16B")
_IGNORED_INDEX = 255


@dataclass(frozen=True)
class LabelImage:
    picture: Picture
    drawn: Picture  # the label image
    codes: tuple[int, ...]  # what stands for each class: an index, or a colour as 0xRRGGBB
    indexed: bool

    def painted(self, size: tuple[int, int]) -> Array:
        """Each pixel's class or UNLABELLED, at a width and height."""
        codes = _read_codes(self.drawn.path, self.indexed, size)
        painted = np.full(codes.shape, UNLABELLED, np.int16)
        for label, code in enumerate(self.codes):
            painted[codes == code] = label
        return painted


@dataclass(frozen=True)
class LabelImages:
    classes: tuple[LabelClass, ...]
    labelled: tuple[LabelImage, ...]
    skipped: tuple[Skipped, ...]

    @property
    def pictures(self) -> tuple[Picture, ...]:
        """Label images included."""
        return tuple(picture for each in self.labelled for picture in (each.picture, each.drawn))


def read_label_set(
    images: Path, labels: Path, class_list: Path | None, observer: Observer = ignore
) -> LabelImages:
    """A picture whose label image is missing or does not fit is skipped, with the reason."""
    if images.resolve() == labels.resolve():
        raise AttrstudioError("The pictures and their label images must lie in different folders.")
    listed = read_class_list(class_list) if class_list else None
    pictures, drawn = (
        find_pictures([f], span(observer, a, a + 0.2)) for f, a in ((images, 0), (labels, 0.2))
    )
    for folder, found, what in ((images, pictures, "pictures"), (labels, drawn, "label images")):
        if not found.pictures:
            raise AttrstudioError(f"There are no {what} in {folder}.")
    photos = _outside(pictures.pictures, images, labels)
    paired = list(_pair(photos, images, _outside(drawn.pictures, labels, images), labels))
    fitting = list(
        counted(map(_check, paired), len(paired), "Pairing label images", span(observer, 0.4, 0.5))
    )
    indexed = _is_indexed({item[2] for item in fitting if not isinstance(item, Skipped)}, listed)

    def list_codes(
        item: tuple[Picture, Picture, str] | Skipped,
    ) -> tuple[Picture, Picture, set[int]] | Skipped:
        if isinstance(item, Skipped):
            return item
        picture, label_image, _ = item
        try:
            codes = set(np.unique(_read_codes(label_image.path, indexed)).tolist()) - {-1}
        except UnreadableImage as error:
            return Skipped(str(picture.path), f"its label image {label_image.name} is {error.reason}")
        if not listed and len(codes) > MAX_CLASSES + 1:
            raise AttrstudioError(_too_many(f"{label_image.path} has", len(codes)))
        return picture, label_image, codes

    read = counted(Threads().map(list_codes, fitting), len(fitting), "Reading labels", span(observer, 0.5, 1))
    usable, unusable = split_skipped(read)
    if not usable:
        raise AttrstudioError(
            f"No picture has a usable label image. {unusable[0].path}: {unusable[0].reason}."
        )
    present = set().union(*(item[2] for item in usable))
    classes, codes = _listed_classes(listed, indexed) if listed else _found_classes(present, indexed)
    if not present & set(codes):
        hint = f"colours or indices that {class_list} lists" if listed else "pixels that are not transparent"
        raise AttrstudioError(f"The label images in {labels} have none of the {hint}.")
    labelled = tuple(LabelImage(picture, label_image, codes, indexed) for picture, label_image, _ in usable)
    return LabelImages(classes, labelled, (*pictures.skipped, *drawn.skipped, *unusable))


def _outside(pictures: Sequence[Picture], folder: Path, other: Path) -> list[Picture]:
    """Without the other folder's files, where that lies inside this one."""
    nested = other.resolve().is_relative_to(folder.resolve())
    return [each for each in pictures if not (nested and each.path.resolve().is_relative_to(other.resolve()))]


def _pair(
    pictures: Sequence[Picture], images: Path, drawn: Sequence[Picture], labels: Path
) -> Iterator[tuple[Picture, Picture] | Skipped]:
    """By name without the extension. Where several have that name, the subfolder decides."""
    named = defaultdict(list)
    for each in drawn:
        named[each.path.stem.casefold()].append(each)
    namesakes = Counter(picture.path.stem.casefold() for picture in pictures)
    for picture in pictures:
        path, stem = picture.path, picture.path.stem.casefold()
        found = named.get(path.name.casefold()) or named[stem]
        if len(found) > 1 or namesakes[stem] > 1:
            found = [each for each in found if _subfolder(each.path, labels) == _subfolder(path, images)]
        if len(found) == 1:
            yield picture, found[0]
        elif found:
            yield Skipped(str(path), f"both {found[0].name} and {found[1].name} could be its label image")
        else:
            yield Skipped(str(path), f"its label image {path.stem}.png is missing from {labels}")


def _subfolder(path: Path, root: Path) -> str:
    return os.path.relpath(path.parent, root).casefold()


def _check(item: tuple[Picture, Picture] | Skipped) -> tuple[Picture, Picture, str] | Skipped:
    """The pair and the label image's mode, if their sizes agree."""
    if isinstance(item, Skipped):
        return item
    picture, label_image = item
    try:
        size, drawn = picture.size(), label_image.size()
        with opened(label_image.path) as image:
            mode, lossy = image.mode, image.format in ("JPEG", "MPO")
    except UnreadableImage as error:
        return Skipped(str(error.path), error.reason)
    if lossy:
        fault = "a JPEG, which blurs labels; use PNG"
    elif size != drawn:
        fault = f"{drawn[0]}×{drawn[1]}, but the picture is {size[0]}×{size[1]}"
        fault += " when upright" * (size == drawn[::-1])
    else:
        return picture, label_image, mode
    return Skipped(str(picture.path), f"its label image {label_image.name} is {fault}")


def _is_indexed(modes: set[str], listed: ClassList | None) -> bool:
    """Whether the values in these files are indices rather than colours."""
    if listed and (listed.indices or not listed.coloured):
        if modes <= {*_GREY_MODES, "P"}:
            return True
        if not listed.coloured:
            raise AttrstudioError(
                "The label images are in colour, so the class list needs red, green and blue."
            )
    elif listed and all(len(set(each.colour)) == 1 for each in listed.classes):
        return False
    return modes <= set(_GREY_MODES)


def _read_codes(path: Path, indexed: bool, size: tuple[int, int] | None = None) -> Array:
    """Each pixel's index or colour, or -1 where it is transparent. Colour profiles must not apply here."""
    with opened(path) as image:
        upright = ImageOps.exif_transpose(image)
        small = upright.resize(
            size or fitted(upright.size, min(320, max(upright.size))), Image.Resampling.NEAREST
        )
        rgba = np.asarray(small.convert("RGBA"), np.int32)
        if indexed:
            codes = np.asarray(small.convert("L") if small.mode == "LA" else small).astype(np.int32)
        else:
            codes = rgba[..., 0] << 16 | rgba[..., 1] << 8 | rgba[..., 2]
        return np.where(rgba[..., 3] < 128, -1, codes)


def _listed_classes(listed: ClassList, indexed: bool) -> tuple[tuple[LabelClass, ...], tuple[int, ...]]:
    if indexed:
        return listed.classes, listed.indices or tuple(range(len(listed.classes)))
    return listed.classes, tuple(int.from_bytes(bytes(each.colour)) for each in listed.classes)


def _found_classes(present: set[int], indexed: bool) -> tuple[tuple[LabelClass, ...], tuple[int, ...]]:
    others = present - {_IGNORED_INDEX}
    # 255 is the object of a 0/255 mask, but "unlabelled" among small indices.
    codes = tuple(sorted(others if indexed and len(others) > 1 and max(others) <= MAX_CLASSES else present))
    if len(codes) > MAX_CLASSES:
        raise AttrstudioError(_too_many("The label images have", len(codes)))
    if indexed:
        return tuple(LabelClass(f"class {code}", default_colour(n)) for n, code in enumerate(codes)), codes
    return tuple(LabelClass(f"#{c:06x}", (c >> 16, c >> 8 & 255, c & 255)) for c in codes), codes


def _too_many(opening: str, count: int) -> str:
    return (
        f"{opening} {count} different values, and the limit is {MAX_CLASSES} classes. "
        "If the edges were smoothed, give a class list: other colours then count as unlabelled."
    )
