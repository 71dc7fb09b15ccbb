"""An attribute's masks: which picture each belongs to, and what it marks."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from attrstudio.base.arrays import Array
from attrstudio.base.errors import AttrstudioError, UnreadableImage
from attrstudio.datasets.drawn import MAX_INDEX, Drawn, brightest, read_drawn
from attrstudio.datasets.mask_names import pair_by_name
from attrstudio.images.find import Skipped
from attrstudio.images.picture import Picture

_MAX_SIDE = 2048
_NEARLY_WHITE = 230
_LEAST_GROUND = 0.1  # the share of what is opaque that must be black, for black to be the ground


def pair_masks(
    pictures: Sequence[Picture], masks: Sequence[Picture]
) -> tuple[dict[str, Picture], tuple[Skipped, ...]]:
    """Masks by their pictures' digests, and those that have none. One of the two is never empty."""
    found = pair_by_name(pictures, masks)
    several = "several files have its name; sort them into like subfolders"
    skipped = [
        Skipped(str(mask.path), several if rivals else "no positive picture has its name")
        for mask, rivals in found.lone_masks
    ]
    if masks and not found.pairs and not skipped:
        skipped = [Skipped(str(masks[0].path), "it is one of the pictures, and is not named like a mask")]
    return {picture.digest: mask for picture, mask in found.pairs}, tuple(skipped)


def require_masks(
    pictures: Sequence[Picture], masks: Sequence[Picture], tell: Callable[[Iterable[Skipped]], None]
) -> dict[str, Picture]:
    """Like `pair_masks`, but it is an error if no mask can be used."""
    paired, unpaired = pair_masks(pictures, masks)
    if not paired:
        raise AttrstudioError(f"No mask can be used: for {unpaired[0].path}, {unpaired[0].reason}.")
    tell(unpaired)
    return paired


def read_mask(mask: Picture, picture: Picture) -> Array:
    """Boolean, at most 2048 px long."""
    return read_mask_and_void(mask, picture)[0]


def read_mask_and_void(mask: Picture, picture: Picture) -> tuple[Array, Array]:
    """As `read_mask`, and the pixels that the mask says to ignore."""
    drawn = read_drawn(mask, picture, _MAX_SIDE)
    shown = drawn.opaque & ~drawn.void
    marked = _marked(drawn, shown) if shown.any() else shown
    if marked is None:
        raise UnreadableImage(
            mask.path, "it has several values, and no 0 or black to say which is the ground"
        )
    return marked & shown, drawn.void


def _marked(drawn: Drawn, shown: Array) -> Array | None:
    """All but the ground, which is transparent, or else black, or white among colours, or the darker half."""
    level = drawn.indices if drawn.grey else brightest(drawn.colours)
    if drawn.paletted and not level.any():  # a palette that is all black says nothing
        level = drawn.indices
    levels = level[shown]
    low, high = int(levels.min()), int(levels.max())
    if not drawn.opaque.all() and (low == high or (levels == 0).mean() < _LEAST_GROUND):
        return shown
    if low == 0 and not drawn.soft:
        return level > 0
    if not drawn.grey and low > high / 4:
        whiteness = 255 - brightest(255 - drawn.colours)
        darkest, whitest = int(whiteness[shown].min()), int(whiteness[shown].max())
        coloured = (level != whiteness).any()
        if coloured and darkest < _NEARLY_WHITE <= whitest:
            return whiteness < ((darkest + whitest) / 2 if drawn.soft else whitest)
        if coloured and drawn.paletted and not drawn.soft and drawn.indices.min() == 0 < drawn.indices.max():
            return drawn.indices > 0
    if low == high and not np.ptp(drawn.codes(drawn.grey)[shown]):
        return level > 0
    if drawn.grey and high <= MAX_INDEX and not drawn.soft and len(np.unique(levels)) > 2:
        return None
    return level > (low + high) / 2 if drawn.grey or low <= high / 2 else None
