"""A colour cast: highlights that should be white, or shadows that should be black, are tinted."""

from dataclasses import dataclass

import numpy as np

from attrstudio.attributes.shortcuts.edited import Edit
from attrstudio.attributes.shortcuts.sample import Finding, Sample, strongest
from attrstudio.attributes.shortcuts.views import Views, as_bytes
from attrstudio.base.arrays import Array
from attrstudio.images.picture import Picture

_GAPS = {"white_tint": 0.04, "black_tint": 0.03}
_STRONGEST = {"white_tint": 0.5, "black_tint": 0.16}  # beyond this it is the colour of a thing
_LEAST_EXCESS = 0.55
_LEAST_VARIETY = 0.7  # as a share of the other side's
_WORDS = ("red", "yellow", "green", "blue-green", "blue", "purple")


@dataclass(frozen=True)
class Balance(Edit):
    gains: tuple[float, ...]  # for red, green and blue
    offsets: tuple[float, ...]

    def apply(self, rgb: Array) -> Array:
        return as_bytes(rgb * np.array(self.gains, np.float32) + np.array(self.offsets, np.float32))


def measure(views: Views) -> dict[str, float | Array]:
    """A tint is the three channels less their mean: in logs for highlights, and from 0 to 1 for shadows."""
    channels = np.ascontiguousarray(views.rgb[::3, ::3].reshape(-1, 3).T)
    ranked, few = np.sort(channels, kind="stable"), channels.shape[1] // 200
    white, black = np.log(ranked[:, -1 - few] + 16.0), ranked[:, few] / 255
    tints = np.log(views.thumbnail.reshape(-1, 3).T + 16, order="C")
    tints -= tints.mean(axis=0)
    return {
        "extremes": ranked[:, [few, -1 - few]].T,
        "white_tint": white - white.mean(),
        "black_tint": black - black.mean(),
        "tint_variety": np.sqrt(tints.var(axis=1).sum()),
    }


def find(sample: Sample) -> Finding | None:
    return strongest(*(_cast_on(sample, name, side) for name in _GAPS for side in (True, False)))


def _cast_on(sample: Sample, name: str, side: bool) -> Finding | None:
    rows, tints = sample.positive == side, sample[name]
    here, there = np.median(tints[rows], axis=0), np.median(tints[~rows], axis=0)
    if np.linalg.norm(here) <= np.linalg.norm(there):
        return None
    direction = (here - there) / np.linalg.norm(here - there)
    strengths = tints @ direction * (np.linalg.norm(tints, axis=1) < _STRONGEST[name])
    if (contrast := sample.contrast(strengths, _GAPS[name], _LEAST_EXCESS, side)) is None:
        return None
    # A cast shifts all colours alike. Things of one colour that fill the frame leave fewer colours in it.
    variety = sample["tint_variety"]
    if np.median(variety[contrast.affected]) < _LEAST_VARIETY * np.median(variety[~rows]):
        return None
    (black, white), (true_black, true_white) = (
        np.median(sample["extremes"][each], axis=0).astype(float) for each in (contrast.affected, ~rows)
    )
    gains = ((true_white - true_black) / np.maximum(white - black, 1)).clip(0.4, 2.5)
    edit = Balance(*(tuple(each.round(3).tolist()) for each in (gains, true_black - gains * black)))

    def remedy(picture: Picture, positive: bool, draw: float) -> Edit | None:
        tinted = positive == side and sample.measure(picture)[name] @ direction > contrast.cut
        return edit if tinted else None

    red, green, blue = direction
    sixths = np.arctan2(np.sqrt(3) * (green - blue), 2 * red - green - blue) * 3 / np.pi
    return Finding(contrast, f"have a {_WORDS[round(sixths) % 6]} cast", lambda: remedy)
