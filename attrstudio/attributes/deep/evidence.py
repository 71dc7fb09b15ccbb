"""Where the attribute lies: each cell's log odds, as a sum of named parts."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

import cv2
import numpy as np

from attrstudio.attributes.deep import constants
from attrstudio.attributes.deep.filters import Filter, top_mean
from attrstudio.attributes.deep.layers import PARTS, SURFACE, resized
from attrstudio.base.arrays import Array
from attrstudio.features.networks.dinov2 import dinov2_features
from attrstudio.images.picture import Picture


@dataclass(frozen=True)
class Locator:
    own: tuple[Filter, ...]  # count in the cell that they fire in
    shared: tuple[Filter, ...]  # are averaged over the picture's like cells
    centre: float  # the weight of lying near the centre, where subjects are
    # Folder labels give no absolute level, so without masks each picture gets its own cut.
    cut: Literal["between classes", "half peak", "zero"]

    @property
    def layers(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(each.layer for each in (*self.own, *self.shared)))

    def cue_maps(self, picture: Picture) -> tuple[dict[str, Array], dict[str, Array]]:
        """By layer, on the finest grid of any: all that it adds, and the part of that which is shared."""
        maps = [each.on(picture) for each in (*self.own, *self.shared)]
        shape = max((dinov2_features(picture).late.shape[:2], *(each.shape for each in maps)), key=np.prod)
        cues, shared = ({key: np.zeros(shape, np.float32) for key in self.layers} for _ in range(2))
        for index, (each, values) in enumerate(zip((*self.own, *self.shared), maps, strict=True)):
            cues[each.layer] += (values := resized(values, shape))
            shared[each.layer] += values * (index >= len(self.own))
        return cues, shared

    def parts(self, picture: Picture, off: Collection[str] = ()) -> tuple[dict[str, Array], dict[str, Array]]:
        """Maps of log odds, by cue and by later step. Their sum is above 0 inside the attribute."""
        cues, shared = self.cue_maps(picture)
        nothing = np.zeros_like(next(iter(cues.values())))
        cues = {key: values for key, values in cues.items() if key not in off}
        steps = {}
        if self.shared:
            steps["centre"] = self.centre * _centrality(*nothing.shape)
            before = sum((shared[key] for key in cues), steps["centre"])
            steps["look-alikes"] = _mean_of_like_cells(before, PARTS.cells(picture)) - before
            total = sum((*cues.values(), *steps.values()), nothing)
            steps["neighbours"] = cv2.GaussianBlur(total, (0, 0), constants.NEIGHBOUR_BLUR) - total
        if self.cut == "zero":
            return cues, steps | {"cut": nothing}
        total = sum((*cues.values(), *steps.values()), nothing)
        cut = between_classes(total) if self.cut == "between classes" else half_peak(total)
        inside = total > cut
        contrast = np.inf
        if 0 < inside.sum() < inside.size:
            contrast = total[inside].mean() - total[~inside].mean()
            # A cut always finds two classes, even in a picture that is the attribute all over.
            likeness = sum((shared[key] for key in cues if key != SURFACE.key), nothing)
            ratio = likeness[~inside].mean() / max(likeness[inside].mean(), 1e-3)
            cut -= 1.5 * contrast * float(np.interp(ratio, constants.FILLED, (0, 1)))
        gain = np.float32(constants.CONTRAST / max(contrast, 1e-3))
        cues, steps = ({key: gain * values for key, values in each.items()} for each in (cues, steps))
        return cues, steps | {"cut": nothing - gain * np.float32(cut) - constants.MARGIN}

    def log_odds(self, picture: Picture) -> Array:
        """rows × columns."""
        cues, steps = self.parts(picture)
        return np.sum([*cues.values(), *steps.values()], axis=0)


def between_classes(values: Array) -> float:
    """Midway between the means of the values above and below it (Ridler and Calvard), starting from above."""
    cut = (values.max() + np.median(values)) / 2
    for _ in range(20):
        if (above := values > cut).any() and not above.all():
            cut = (values[above].mean() + values[~above].mean()) / 2
    return float(cut)


def half_peak(values: Array) -> float:
    """For things too small to form a class of their own."""
    return (float(np.median(values)) + top_mean(values, constants.PEAK_SHARE)) / 2


def _centrality(rows: int, columns: int) -> Array:
    down, across = (((np.arange(count) + 0.5) / count - 0.5) ** 2 for count in (rows, columns))
    return np.exp(-(down[:, None] + across) / (2 * constants.CENTRE_SPREAD**2)).astype(np.float32)


def _mean_of_like_cells(values: Array, cells: Array) -> Array:
    """It carries evidence from where the attribute is clearest to the rest of the object."""
    flat = cells.reshape(-1, cells.shape[2])
    likeness = np.exp((flat @ flat.T - 1) / np.float32(constants.LIKENESS_SOFTNESS))
    means = likeness @ resized(values, cells.shape).ravel() / likeness.sum(axis=1)
    return resized(means.reshape(cells.shape[:2]), values.shape)
