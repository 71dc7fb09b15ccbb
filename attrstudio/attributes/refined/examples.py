"""Patches of the training pictures that show what a refined model responds to."""

import cv2
import numpy as np

from attrstudio.attributes.contract import Swatch
from attrstudio.attributes.refined import constants
from attrstudio.attributes.refined.additive import sigmoid
from attrstudio.attributes.refined.objective import Objective, Solution
from attrstudio.base.arrays import Array
from attrstudio.features.cues.registry import cue_of
from attrstudio.features.superpixels import superpixels
from attrstudio.features.texture import SCALE_STEP
from attrstudio.images.picture import Picture


def swatches(objective: Objective, solution: Solution) -> tuple[Swatch, ...]:
    """The best region of each of the best covered pictures: of the positives, and then of the negatives."""
    bags, (log_odds, scales) = objective.bags, objective.log_odds(solution)
    ranked = np.argsort(-objective.coverage(sigmoid(log_odds)), kind="stable")
    scaled = any(cue_of(key).scaled for key in solution.weights)

    def patch(bag: int) -> Array:
        row = bags.starts[bag] + log_odds[bags.starts[bag] : bags.starts[bag + 1]].argmax()
        side = constants.FINEST_CROP * SCALE_STEP ** scales[:, row].argmax() if scaled else 0
        return _patch(objective.training.pictures[bag], bags.regions[row], max(side, constants.LEAST_CROP))

    found = []
    for title, positive in (("strongest", True), ("near misses", False)):
        side = ranked[(objective.judged & (objective.positive == positive))[ranked]]
        found.append(Swatch(title, np.array([*map(patch, side[: constants.PATCHES])]), positive))
    return tuple(found)


def _patch(picture: Picture, region: int, side: float) -> Array:
    """The RGB pixels in a square round a region, whose `side` is in working pixels."""
    rgb, regions = picture.pixels(constants.PATCH_SOURCE_SIDE), superpixels(picture)
    size, zoom = np.array(rgb.shape[1::-1]), max(rgb.shape[:2]) / max(regions.labels.shape)
    side = int(np.clip(side * zoom, 1, size.min()))
    x, y = np.clip((regions.centres[region] + 0.5) * zoom - side / 2, 0, size - side).astype(int)
    method = cv2.INTER_AREA if side > constants.PATCH_SIDE else cv2.INTER_CUBIC
    return cv2.resize(rgb[y : y + side, x : x + side], (constants.PATCH_SIDE,) * 2, interpolation=method)
