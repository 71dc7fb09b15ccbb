"""Pictures that darken towards all four corners."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from attrstudio.attributes.shortcuts.edited import Edit
from attrstudio.attributes.shortcuts.sample import Finding, Sample
from attrstudio.attributes.shortcuts.views import Views, as_bytes, grey_of, size_of
from attrstudio.base.arrays import Array
from attrstudio.images.picture import Picture

_RINGS = np.array([0.15, 0.4, 0.55, 0.7, 0.82, 0.93])  # 0 at the centre and 1 in a corner
_GREATEST_GAIN = 4


def _radii(width: int, height: int) -> Array:
    across, down = (
        (np.arange(length, dtype=np.float32) + 0.5) * 2 / length - 1 for length in (width, height)
    )
    return np.sqrt((across**2 + down[:, None] ** 2) / 2)


@dataclass(frozen=True)
class BrightenCorners(Edit):
    gains: tuple[float, ...]  # for each ring

    def apply(self, rgb: Array) -> Array:
        # A smooth curve, since a kink would leave a ring.
        curve = np.polyfit(_RINGS**2, np.log(self.gains), 2)
        return as_bytes(rgb * np.exp(np.polyval(curve, _radii(*size_of(rgb)) ** 2))[..., None])


@cache
def _sectors(side: int) -> Array:
    """Each pixel's number among rings × quadrants."""
    rings = abs(_radii(side, side)[..., None] - _RINGS).argmin(axis=2)
    half = np.arange(side) * 2 // side
    return (4 * rings + 2 * half[:, None] + half).ravel()


def measure(views: Views) -> dict[str, Array]:
    sectors = _sectors(len(views.thumbnail))
    light = np.bincount(sectors, grey_of(views.thumbnail).ravel()) / np.bincount(sectors)
    return {"ring_light": np.log(light + 4).reshape(len(_RINGS), 4)}


def _darkening(light: Array) -> Array:
    """What three corners of four reach. The inner rings are left out, since a bright subject lies there."""
    return np.sort(light[..., 2:4, :].mean(axis=-2) - light[..., -1, :], axis=-1)[..., 1]


def find(sample: Sample) -> Finding | None:
    light = sample["ring_light"]
    if (contrast := sample.contrast(np.maximum(_darkening(light), 0), 0.06)) is None:
        return None
    profiles = (light - light[:, :1]).mean(axis=2)
    loss = np.median(profiles[~contrast.side], axis=0) - np.median(profiles[contrast.affected], axis=0)
    edit = BrightenCorners(
        tuple(np.exp(np.maximum.accumulate(loss)).clip(1, _GREATEST_GAIN).astype(float).round(2).tolist())
    )

    def remedy(picture: Picture, positive: bool, draw: float) -> Edit | None:
        if positive != contrast.positive:
            return None
        return edit if _darkening(sample.measure(picture)["ring_light"]) > contrast.cut / 2 else None

    return Finding(contrast, "darken towards their corners", lambda: remedy)
