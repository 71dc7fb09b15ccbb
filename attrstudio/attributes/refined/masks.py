"""Learn from the user's masks how far a refined model's own masks should reach, and how to outline them."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from attrstudio.attributes.outline_learning import learn_outline
from attrstudio.attributes.refined import constants
from attrstudio.attributes.refined.bags import inside_shares
from attrstudio.attributes.refined.model import RefinedModel
from attrstudio.attributes.refined.pooling import NAMED, MaskLevel, peak
from attrstudio.base.arrays import Array
from attrstudio.features.superpixels import superpixels
from attrstudio.images.picture import Picture

Example = tuple[RefinedModel, Picture, Array]  # a model that never saw the picture, and the picture's mask


def taught(
    model: RefinedModel, examples: Sequence[Example], allow_cancel: Callable[[], object]
) -> RefinedModel:
    level = best_level(examples, allow_cancel)
    if len(examples) < 2:  # an outline is checked on a mask that it has not seen
        return replace(model, mask_level=level)
    maps = [
        (picture, replace(each, mask_level=level).coarse(picture), mask) for each, picture, mask in examples
    ]
    fine = bool(np.median([mask.mean() for *_, mask in examples]) < constants.SMALL_MASK)
    return replace(model, mask_level=level, outline=learn_outline(maps, fine, allow_cancel)[0])


def best_level(examples: Sequence[Example], allow_cancel: Callable[[], object]) -> MaskLevel:
    """The one whose regions overlap the masks best, less a charge for leaving the level that needs none."""
    contexts, depths, shifts = map(np.array, (constants.CONTEXTS, constants.DEPTHS, constants.SHIFTS))
    overlaps = np.zeros((len(contexts), len(depths), len(shifts)))
    for (model, picture, mask), (row, context) in product(examples, enumerate(contexts)):
        allow_cancel()
        regions, inside = superpixels(picture), inside_shares(picture, mask)
        pooled = replace(model, mask_level=MaskLevel(context, NAMED.depth, 0)).pooled(picture)
        levels = (depths * model.floor + (1 - depths) * peak(pooled, regions))[:, None] + shifts
        found = (pooled > levels[..., None]) * regions.areas
        overlaps[row] += found @ inside / (found @ (1 - inside) + regions.areas @ inside + 1e-9)
    away = (1 - contexts)[:, None, None] + abs(depths - NAMED.depth)[:, None] * 2 + abs(shifts) / 2
    row, column, index = np.unravel_index((overlaps - constants.LEVEL_CHARGE * away).argmax(), overlaps.shape)
    return MaskLevel(float(contexts[row]), float(depths[column]), float(shifts[index]))
