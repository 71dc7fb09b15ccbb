"""Find each picture's mask or label image by its name."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from attrstudio.images.picture import Picture

_MASK_WORDS = (
    "masks?|labels?|lab|label(?:train)?ids|gt|gtfine|gtcoarse|ground.?truth|truth|seg|segmentation|"
    "simple segmentation|anno?|annotations?|alpha|matte|trimap|target|colou?r|class|pixels0|manual1?"
)
_PICTURE_WORDS = "images?|img|photo|picture|leftimg8bit|rgb|sat|raw|input|orig|original|training|test"
_MASK_AFFIX = re.compile(
    rf"^(?:{_MASK_WORDS})(?:[-_. ]|(?=\d)|$)|(?:(?:[-_. ]|(?<=\d))(?:{_MASK_WORDS})|_[lm])+$"
)
_PICTURE_AFFIX = re.compile(
    rf"^(?:{_PICTURE_WORDS})(?:[-_. ]|(?=\d)|$)|(?:[-_. ]|(?<=\d))(?:{_PICTURE_WORDS})$"
)
_PHOTO_SUFFIXES = (".jpg", ".jpeg", ".heic", ".heif", ".avif", ".webp")
# Cityscapes has several label images for each picture.
_INDICES_FIRST = ("_labeltrainids", "_labelids", "_color")


@dataclass(frozen=True)
class Pairing:
    pairs: list[tuple[Picture, Picture]]  # a picture and its mask, in the pictures' order
    # Each file that is left over, with those that it could equally belong to.
    lone_pictures: list[tuple[Picture, list[Picture]]]
    lone_masks: list[tuple[Picture, list[Picture]]]


def _plain(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def _name(path: Path) -> str:
    return _plain(path.name)


def _stem(path: Path) -> str:
    return _plain(path.stem)


def _bare_mask(path: Path) -> str:
    return _MASK_AFFIX.sub("", _stem(path))


def _without_mask_ending(path: Path) -> str:
    """Spares the start, which in label_7_mask.png is the picture's own."""
    return _MASK_AFFIX.sub("", f"/{_stem(path)}")[1:]


def _bare_picture(path: Path) -> str:
    return _PICTURE_AFFIX.sub("", _stem(path))


# What a picture and a mask must agree in, surest first. The mask of 1.jpg is, in turn, 1.jpg.png, 1.png,
# 1_mask.png, 1.jpg_mask.png and mask_1.png; the last rule pairs image_1.jpg with mask_1.png.
_Key = Callable[[Path], str]
_RULES: tuple[tuple[_Key, _Key], ...] = (
    (_name, _stem),
    (_stem, _stem),
    (_stem, _without_mask_ending),
    (_name, _bare_mask),
    (_stem, _bare_mask),
    (_bare_picture, _bare_mask),
)


def pair_by_name(
    pictures: Sequence[Picture], masks: Sequence[Picture], prefer_colour: bool = False
) -> Pairing:
    """Among namesakes the folders decide. The two lists may overlap, as when they are of one folder."""
    pictures, masks = _set_apart(pictures, masks)
    masks = _one_version_each(masks, _INDICES_FIRST[:: -1 if prefer_colour else 1])
    top = [min((len(file.path.parts) for file in side), default=0) for side in (pictures, masks)]
    mask_of: dict[Path, Picture] = {}
    used: set[Path] = set()
    rivals: dict[Path, list[Picture]] = {}
    ending = _shared_ending(masks)
    for picture_key, mask_key in (*_RULES, (_stem, lambda path: _stem(path).removesuffix(ending))):
        namesakes: dict[str, tuple[_Namesakes, _Namesakes]] = defaultdict(
            lambda: (_Namesakes(top[0] - top[1]), _Namesakes(top[1] - top[0]))
        )
        for picture in pictures:
            if picture.path not in mask_of:
                namesakes[picture_key(picture.path)][0].add(picture)
        for mask in masks:
            # One that has several pictures by a surer rule must not go to the last one left.
            if mask.path not in used and mask.path not in rivals:
                namesakes[mask_key(mask.path)][1].add(mask)
        for own_pictures, own_masks in namesakes.values():
            for mask in own_masks.files:
                nearest = own_pictures.nearest(mask)
                back = own_masks.nearest(nearest[0]) if nearest else []
                if len(nearest) == len(back) == 1 and back[0] is mask:
                    mask_of[nearest[0].path] = mask
                    used.add(mask.path)
                elif nearest:
                    rivals[mask.path] = nearest
                    rivals.update(dict.fromkeys((each.path for each in nearest), back))
    return Pairing(
        [(each, mask_of[each.path]) for each in pictures if each.path in mask_of],
        [(each, rivals.get(each.path, [])) for each in pictures if each.path not in mask_of],
        [(each, rivals.get(each.path, [])) for each in masks if each.path not in used],
    )


def _shared_ending(masks: Sequence[Picture]) -> str:
    """The words that end every mask's name, such as _rust in 1_rust.png and 2_rust.png."""
    shared = os.path.commonprefix([_stem(mask.path)[::-1] for mask in masks])[::-1]  # noqa: RUF071
    words = re.search(r"[-_. ]\D+$", shared)
    return words[0] if words and len(masks) > 1 else ""


class _Namesakes:
    """The pictures, or the masks, of one name."""

    def __init__(self, deeper: int) -> None:
        self._deeper = deeper  # by how many folders this side's top lies below the other's
        self.files: list[Picture] = []
        self._by_folder: dict[str, list[Picture]] = defaultdict(list)

    def add(self, file: Picture) -> None:
        self.files.append(file)
        self._by_folder[_plain(file.path.parent.name)].append(file)

    def nearest(self, file: Picture) -> list[Picture]:
        """Those whose folders agree best with the file's: from below, then from above, then in depth."""
        candidates = self._by_folder.get(_plain(file.path.parent.name)) or self.files
        if len(candidates) < 2:
            return candidates
        own = _folders(file)
        scores = [
            (_shared(own[::-1], other[::-1]), _shared(own, other), -abs(len(other) - self._deeper - len(own)))
            for other in map(_folders, candidates)
        ]
        best = max(scores)
        return [each for each, score in zip(candidates, scores, strict=True) if score == best]


def _folders(file: Picture) -> list[str]:
    return _plain(str(file.path.parent)).split(os.sep)  # noqa: PTH206 (quicker than `parts`)


def _shared(first: list[str], second: list[str]) -> int:
    return len(os.path.commonprefix([first, second]))  # noqa: RUF071


def _set_apart(pictures: Sequence[Picture], masks: Sequence[Picture]) -> tuple[list[Picture], list[Picture]]:
    """Give each file that is in both lists to one of them."""
    picture_paths, mask_paths = ({file.path for file in side} for side in (pictures, masks))
    both = picture_paths & mask_paths
    if both == mask_paths != picture_paths:  # the masks' folder lies inside the pictures'
        drawn = both
    elif both == picture_paths != mask_paths:
        drawn = set()
    else:
        drawn = {path for path in both if _bare_mask(path) != _stem(path) or _in_mask_folder(path)}
        photos = {_stem(path) for path in both - drawn if path.suffix.lower() in _PHOTO_SUFFIXES}
        photos |= {_name(path) for path in both - drawn}
        drawn |= {
            path for path in both if _stem(path) in photos and path.suffix.lower() not in _PHOTO_SUFFIXES
        }
    return (
        list({each.path: each for each in pictures if each.path not in drawn}.values()),
        list({each.path: each for each in masks if each.path in drawn or each.path not in both}.values()),
    )


def _in_mask_folder(path: Path) -> bool:
    return bool(re.fullmatch(f"(?:{_MASK_WORDS}|segmentationclass)", _plain(path.parent.name)))


def _one_version_each(masks: Sequence[Picture], endings: Sequence[str]) -> list[Picture]:
    present = {(mask.path.parent, _stem(mask.path)) for mask in masks}

    def has_better(path: Path) -> bool:
        start, bar, last = _stem(path).rpartition("_")
        if bar + last not in (order := [*endings, "_instanceids"]):
            return False
        return any((path.parent, start + better) in present for better in order[: order.index(bar + last)])

    return [mask for mask in masks if not has_better(mask.path)]
