"""Pair pictures with their label images, and read those as classes."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from attrstudio.base.arrays import Array
from attrstudio.base.errors import AttrstudioError, UnreadableImage
from attrstudio.base.executor import Threads
from attrstudio.base.jobs import Observer, counted, ignore, span
from attrstudio.crf.class_files import read_class_list
from attrstudio.crf.classes import MAX_CLASSES, ClassList, LabelClass, default_colour
from attrstudio.crf.model import UNLABELLED
from attrstudio.datasets.drawn import MAX_INDEX, TRANSPARENT, read_drawn
from attrstudio.datasets.mask_names import pair_by_name
from attrstudio.datasets.soft_edges import NOISE, Patch, meant_colours, nearest_colour, patches
from attrstudio.images.find import Skipped, find_pictures, split_skipped
from attrstudio.images.picture import Picture

_SURVEY_SIDE = 320
_GROUND_NAMES = ("background", "bg", "clear label", "unlabeled", "unlabelled", "void", "none", "other")


@dataclass(frozen=True)
class LabelImage:
    picture: Picture
    drawn: Picture  # the label image
    codes: tuple[int, ...]  # what stands for each class: an index, or a colour as 0xRRGGBB
    indexed: bool

    def painted(self, size: tuple[int, int]) -> Array:
        """Each pixel's class or UNLABELLED, at a width and height."""
        drawn = read_drawn(self.drawn, self.picture, max(*size, _SURVEY_SIDE))
        codes = drawn.codes(self.indexed)
        painted = np.full(codes.shape, UNLABELLED, np.int32)
        if drawn.soft and (labels := [label for label, code in enumerate(self.codes) if code >= 0]):
            meant = np.array([_shade(self.codes[label], self.indexed) for label in labels])
            nearest = nearest_colour(drawn.colours, meant)
            painted = np.where((nearest >= 0) & drawn.opaque, np.array(labels, np.int32)[nearest], painted)
        for label, code in enumerate(self.codes):
            painted[codes == code] = label
        return np.array(Image.fromarray(painted).resize(size, Image.Resampling.NEAREST), np.int16)


@dataclass(frozen=True)
class LabelImages:
    classes: tuple[LabelClass, ...]
    labelled: tuple[LabelImage, ...]
    skipped: tuple[Skipped, ...]

    @property
    def pictures(self) -> tuple[Picture, ...]:
        """Label images included."""
        return tuple(picture for each in self.labelled for picture in (each.picture, each.drawn))


@dataclass(frozen=True)
class _Survey:
    """What one label image holds."""

    picture: Picture
    drawn: Picture
    grey: bool
    paletted: bool
    indices: set[int]  # these two without the void, and empty where the edges are soft
    colours: set[int]
    patches: list[Patch]  # in their place
    distinct: int
    transparent: bool


def read_label_set(
    images: Path, labels: Path, class_list: Path | None, observer: Observer = ignore
) -> LabelImages:
    """A picture whose label image is missing or does not fit is skipped, with the reason."""
    listed = read_class_list(class_list) if class_list else None
    pictures, drawn = (
        find_pictures([f], span(observer, a, a + 0.2)) for f, a in ((images, 0), (labels, 0.2))
    )
    for folder, found, what in ((images, pictures, "pictures"), (labels, drawn, "label images")):
        if not found.pictures:
            raise AttrstudioError(f"There are no {what} in {folder}.")
    by_colour = bool(listed and listed.coloured and not listed.indices)
    paired = pair_by_name(pictures.pictures, drawn.pictures, prefer_colour=by_colour)
    read = Threads().map(_survey, paired.pairs)
    usable, unusable = split_skipped(
        counted(read, len(paired.pairs), "Reading labels", span(observer, 0.4, 1))
    )
    unusable += tuple(_unpaired(picture, rivals, labels) for picture, rivals in paired.lone_pictures)
    if not usable:
        first = f"{unusable[0].path}: {unusable[0].reason}" if unusable else "All are named like label images"
        raise AttrstudioError(f"No picture has a usable label image. {first}.")
    indexed = _is_indexed(usable, listed)
    if listed and class_list:
        classes, codes = listed.classes, _listed_codes(usable, listed, indexed, class_list)
    else:
        classes, codes = _found_classes(usable, indexed, labels)
    labelled = tuple(LabelImage(each.picture, each.drawn, codes, indexed) for each in usable)
    # Tools put their class list among the label images.
    own_list = class_list and class_list.resolve()
    others = (each for each in (*pictures.skipped, *drawn.skipped) if Path(each.path).resolve() != own_list)
    return LabelImages(classes, labelled, tuple(dict.fromkeys((*others, *unusable))))


def _unpaired(picture: Picture, rivals: Sequence[Picture], labels: Path) -> Skipped:
    reason = f"its label image {picture.path.stem}.png is missing from {labels}"
    if len(rivals) > 1:
        reason = f"both {rivals[0].name} and {rivals[1].name} could be its label image"
    elif rivals:
        reason = (
            f"{rivals[0].name} could also be another picture's label image; sort them into like subfolders"
        )
    return Skipped(str(picture.path), reason)


def _survey(pair: tuple[Picture, Picture]) -> _Survey | Skipped:
    picture, file = pair

    def skipped(fault: str) -> Skipped:
        return Skipped(str(picture.path), f"its label image {file.name} {fault}")

    try:
        size, drawn = picture.size(), read_drawn(file, picture, _SURVEY_SIDE)
    except UnreadableImage as error:
        if error.path != file.path:
            return Skipped(str(picture.path), error.reason)
        return skipped(f"cannot be used: {error.reason}")
    if size != drawn.size:
        return skipped(f"is {drawn.size[0]}×{drawn.size[1]}, but the picture is {size[0]}×{size[1]}")
    if drawn.lossy and 0 < drawn.indices.max() <= MAX_INDEX:
        return skipped("is a JPEG, which blurs indices; use PNG")
    shown = drawn.opaque & ~drawn.void
    indices, colours = (set(np.unique(drawn.codes(indexed)[shown]).tolist()) for indexed in (True, False))
    distinct, found = max(len(indices), len(colours)), []
    if drawn.soft:
        indices, colours, found = set(), set(), patches(drawn.colours, shown)
        if found and (nearest_colour(drawn.colours, _shades(found), NOISE // 2) >= 0)[shown].mean() < 0.5:
            found = []  # a photo, or hardly anything but blends
    transparent = not drawn.opaque.all()
    return _Survey(picture, file, drawn.grey, drawn.paletted, indices, colours, found, distinct, transparent)


def _shades(found: Sequence[Patch]) -> Array:
    return np.array([patch.colour for patch in found[:MAX_CLASSES]])


def _shade(code: int, indexed: bool) -> tuple[int, ...]:
    return (code if code < 256 else code // 257,) * 3 if indexed else tuple(code.to_bytes(3))


def _colour_codes(listed: ClassList) -> tuple[int, ...]:
    return tuple(int.from_bytes(bytes(each.colour)) for each in listed.classes)


def _index_codes(listed: ClassList, present: set[int]) -> tuple[int, ...]:
    if listed.indices:
        return listed.indices
    is_two_tone = len(listed.classes) == 2 and present == {0, 255}
    return (0, 255) if is_two_tone else tuple(range(len(listed.classes)))


def _present(surveys: Sequence[_Survey], indexed: bool) -> set[int]:
    """The codes that are meant."""
    hard = set().union(*(each.indices if indexed else each.colours for each in surveys))
    if indexed and 0 < max(hard - {255}, default=0) <= MAX_INDEX:
        hard -= {255}  # also in a file that has nothing but ground and void
    found = [patch for each in surveys for patch in each.patches]
    soft = meant_colours(found, [_shade(code, indexed) for code in hard]) if found else []
    return hard | {max(colour) if indexed else int.from_bytes(bytes(colour)) for colour in soft}


def _is_indexed(surveys: Sequence[_Survey], listed: ClassList | None) -> bool:
    """Whether the values in these files are indices rather than colours."""
    grey = all(each.grey for each in surveys)
    if not all(each.grey or each.paletted for each in surveys):
        if listed and not listed.coloured:
            raise AttrstudioError(
                "The label images are in colour, so the class list needs red, green and blue."
            )
        return False
    if not listed:  # a palette may give two indices one colour
        return grey or any(len(each.colours) < len(each.indices) for each in surveys)
    if not listed.coloured:
        return True
    indices, colours = _present(surveys, True), _present(surveys, False)
    by_index, by_colour = (
        len(indices & {*_index_codes(listed, set())}),
        len(colours & {*_colour_codes(listed)}),
    )
    if listed.indices:
        return by_index >= by_colour
    if not grey:
        return by_colour <= 1 < by_index
    return len(indices & {*_index_codes(listed, indices)}) > by_colour


def _listed_codes(
    surveys: Sequence[_Survey], listed: ClassList, indexed: bool, file: Path
) -> tuple[int, ...]:
    present = _present(surveys, indexed)
    codes = _index_codes(listed, present) if indexed else _colour_codes(listed)
    grounds = [each.name.strip("_").lower() in _GROUND_NAMES for each in listed.classes]
    if (
        not listed.coloured
        and not listed.indices
        and not grounds[0]
        and max(present - {*codes}, default=0) == len(codes)
    ):
        raise AttrstudioError(
            f"{file} lists {len(codes)} classes, which count from 0, but the label images "
            f"go up to {len(codes)}. If 0 is the background, list that first."
        )
    used = present & set(codes)
    if soft := [patch for each in surveys for patch in each.patches]:
        shades = np.array([patch.colour for patch in soft])
        used |= {code for code in codes if np.abs(shades - _shade(code, indexed)).max(axis=1).min() <= NOISE}
    if not used:
        raise AttrstudioError(f"The label images have none of the colours or indices that {file} lists.")
    unused_ground = next(
        (c for c, ground in zip(codes, grounds, strict=True) if ground and c not in used), None
    )
    if any(each.transparent for each in surveys):
        return tuple(TRANSPARENT if code == unused_ground else code for code in codes)
    return codes


def _found_classes(
    surveys: Sequence[_Survey], indexed: bool, folder: Path
) -> tuple[tuple[LabelClass, ...], tuple[int, ...]]:
    codes = sorted(_present(surveys, indexed))
    most = max(len(codes), *(each.distinct for each in surveys))
    transparent = any(each.transparent for each in surveys)
    if len(codes) > MAX_CLASSES or (len(codes) < 2 - transparent and most > len(codes)):
        raise AttrstudioError(
            f"The label images have {most} different values, and "
            + (f"the limit is {MAX_CLASSES} classes. " if most > MAX_CLASSES else "few plain areas. ")
            + "If the edges were smoothed, give a class list: other colours then count as unlabelled."
        )
    if not codes:
        raise AttrstudioError(f"The label images in {folder} are wholly transparent.")
    classes = [
        LabelClass(f"class {c}", default_colour(n))
        if indexed
        else LabelClass(f"#{c:06x}", (c >> 16, c >> 8 & 255, c & 255))
        for n, c in enumerate(codes)
    ]
    if len(codes) == 1 and transparent:  # one class alone could not be learnt
        ground = next(colour for colour in ((0, 0, 0), (255, 255, 255)) if colour != classes[0].colour)
        return (LabelClass("background", ground), *classes), (TRANSPARENT, *codes)
    return tuple(classes), tuple(codes)
