"""What shows a person what a deep model has learnt: its cues' distributions, example patches and words."""

from collections.abc import Sequence

import cv2
import numpy as np

from attrstudio.attributes.contract import Swatch
from attrstudio.attributes.deep import constants
from attrstudio.attributes.deep.evidence import Locator
from attrstudio.attributes.deep.layers import resized
from attrstudio.attributes.deep.model import Detector, Histograms, cue_values
from attrstudio.base.arrays import Array
from attrstudio.images.picture import Picture

_PICTURES = 12  # a side, for the histograms
_PATCH_SHARES = {"half peak": 0.15, "between classes": 0.4, "zero": 0.3}  # of the picture's mean side


def histograms(
    detectors: tuple[Detector, ...],
    locator: Locator,
    positives: Sequence[Picture],
    negatives: Sequence[Picture],
) -> dict[str, Histograms]:
    """Each cue's values inside the positives' masks, and anywhere in the negatives."""
    inside: dict[str, list[Array]] = {}
    for picture in positives[:_PICTURES]:
        log_odds = locator.log_odds(picture)
        for key, values in cue_values(detectors, locator, picture).items():
            inside.setdefault(key, []).append(
                resized(values, log_odds.shape)[log_odds >= min(log_odds.max(), 0)]
            )
    outside = [cue_values(detectors, locator, picture) for picture in negatives[:_PICTURES]]
    found = {}
    for key, parts in inside.items():
        sides = np.concatenate(parts), np.concatenate([each[key].ravel() for each in outside])
        ends = np.array([np.quantile(side, (0.01, 0.99)) for side in sides])
        edges = np.linspace(ends.min(), ends.max() + 1e-3, constants.BINS + 1)
        shares = (
            np.histogram(side.clip(edges[0] + 1e-6, edges[-1] - 1e-6), edges)[0] / len(side) for side in sides
        )
        found[key] = Histograms(edges, *shares)
    return found


def empty_histograms() -> Histograms:
    return Histograms(np.linspace(-2, 2, constants.BINS + 1), *np.zeros((2, constants.BINS)))


def swatches(
    locator: Locator, positives: Sequence[Picture], negatives: Sequence[Picture]
) -> tuple[Swatch, ...]:
    """The peaks of the first pictures of each side, which should be those that score highest."""
    return tuple(
        Swatch(
            title, np.array([_peak_patch(locator, picture) for picture in side[: constants.PATCHES]]), chosen
        )
        for title, side, chosen in (("strongest", positives, True), ("near misses", negatives, False))
    )


def _peak_patch(locator: Locator, picture: Picture) -> Array:
    rgb, log_odds = picture.pixels(640), locator.log_odds(picture)
    size, share = np.array(rgb.shape[:2]), _PATCH_SHARES[locator.cut]
    smooth = cv2.GaussianBlur(log_odds, (0, 0), 5 * share)
    centre = (np.array(np.unravel_index(smooth.argmax(), smooth.shape)) + 0.5) / smooth.shape * size
    side = int(np.clip(share * size.prod() ** 0.5, 1, size.min()))
    top, left = np.clip(centre - side / 2, 0, size - side).astype(int)
    method = cv2.INTER_AREA if side > constants.PATCH_SIDE else cv2.INTER_CUBIC
    return cv2.resize(
        rgb[top : top + side, left : left + side], (constants.PATCH_SIDE,) * 2, interpolation=method
    )
