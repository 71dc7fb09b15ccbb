"""True masks: which picture each belongs to, and what it marks."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import takewhile

import numpy as np

from attrstudio.base.arrays import Array
from attrstudio.base.errors import AttrstudioError, UnreadableImage
from attrstudio.images.find import Skipped
from attrstudio.images.picture import Picture

_MAX_SIDE = 2048
_MAX_ASPECT_CHANGE = 0.03


def pair_masks(
    pictures: Sequence[Picture], masks: Sequence[Picture]
) -> tuple[dict[str, Picture], tuple[Skipped, ...]]:
    """Masks by the digest of the picture with the same stem. Among namesakes, the subfolders decide."""
    namesakes: dict[str, tuple[list[Picture], list[Picture]]] = defaultdict(lambda: ([], []))
    for side, files in enumerate((pictures, masks)):
        for file in files:
            namesakes[file.path.stem.casefold()][side].append(file)
    paired, skipped = {}, []
    for candidates, rivals in namesakes.values():
        for mask in rivals:
            picture = _nearest(mask, candidates)
            if picture is not None and _nearest(picture, rivals) is mask:
                paired[picture.digest] = mask
            elif candidates:
                skipped.append(
                    Skipped(str(mask.path), "several files have its name; sort them into like subfolders")
                )
            else:
                skipped.append(Skipped(str(mask.path), "no positive picture has its name"))
    return paired, tuple(skipped)


def require_masks(
    pictures: Sequence[Picture], masks: Sequence[Picture], tell: Callable[[Iterable[Skipped]], None]
) -> dict[str, Picture]:
    """Like `pair_masks`, but it is an error if no mask can be used."""
    paired, unpaired = pair_masks(pictures, masks)
    if not paired:
        raise AttrstudioError(f"No mask can be used: for {unpaired[0].path}, {unpaired[0].reason}.")
    tell(unpaired)
    return paired


def _nearest(file: Picture, others: Sequence[Picture]) -> Picture | None:
    """The one whose folders agree with the file's the furthest up, unless there is a tie."""

    def agreement(other: Picture) -> int:
        folders = zip(file.path.parts[-2::-1], other.path.parts[-2::-1], strict=False)
        return len(list(takewhile(lambda pair: pair[0] == pair[1], folders)))

    depths = [agreement(other) for other in others]
    return others[depths.index(max(depths))] if depths and depths.count(max(depths)) == 1 else None


def read_mask(mask: Picture, picture: Picture) -> Array:
    """Boolean, at most 2048 px long.

    The brighter half of the mask's values is the attribute, so 0/1, 0/255 and coloured masks all work.
    """
    (width, height), (mask_width, mask_height) = picture.size(), mask.size()
    if abs(np.log(width * mask_height / (height * mask_width))) > _MAX_ASPECT_CHANGE:
        raise UnreadableImage(
            mask.path, f"it is {mask_width} × {mask_height} and its picture, upright, is {width} × {height}"
        )
    values = mask.pixels(_MAX_SIDE).max(axis=2)
    return values > values.max() / 2
