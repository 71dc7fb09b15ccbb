"""The cues of a superpixel's mean colour."""

from collections.abc import Mapping

import cv2
import numpy as np

from attrstudio.base.arrays import Array
from attrstudio.features.cues.cue import BIN_CENTRES, BINS, Cue, CueBytes, Family, as_bytes
from attrstudio.features.store import stored
from attrstudio.features.superpixels import superpixels
from attrstudio.images.colours import colour_name
from attrstudio.images.picture import Picture

# A grey has no hue to speak of, so the hue's byte also holds how much it counts.
_HUES, _STRENGTHS, _CHROMA_STEPS = 64, (0.0, 0.4, 0.75, 1.0), (7, 13, 22)
_HUE_SPREAD, _HUE_WIDTH = 1.5, 0.06  # of the prior: in log odds, and in turns of the wheel


class HueCue(Cue):
    """Its table runs round the colour wheel, and fades towards grey."""

    curve_count = 16

    def bin_colours(self) -> Array:
        hues = np.c_[(np.arange(BINS) + 0.5) * 360 / BINS, np.full((BINS, 2), 0.85)].astype(np.float32)
        return (cv2.cvtColor(hues[None], cv2.COLOR_HSV2RGB)[0] * 255).astype(np.uint8)

    @staticmethod
    def covariance() -> Array:
        hues, strengths = np.repeat(np.arange(_HUES) / _HUES, len(_STRENGTHS)), np.tile(_STRENGTHS, _HUES)
        apart = np.sin(np.pi * (hues[:, None] - hues)) / np.pi
        return _HUE_SPREAD**2 * np.exp(-((apart / _HUE_WIDTH) ** 2) / 2) * np.outer(strengths, strengths)

    def curve(self, effect: Array) -> tuple[Array, Array]:
        """At full strength."""
        return (np.arange(_HUES) + 0.5) / _HUES, effect.reshape(_HUES, -1)[:, -1]

    def byte_weights(self) -> Array:
        return np.tile(_STRENGTHS, _HUES)


_CUES = (
    HueCue("hue", "red", "red again", "The place on the colour wheel."),
    Cue("saturation", "washed-out", "vivid", "How little white is mixed in."),
    Cue("chroma", "colourless", "colourful", "The distance from grey."),
    Cue("lightness", "dark", "light", "From black to white."),
)


@stored("colour", 1, disk=False)
def colour_cues(picture: Picture) -> CueBytes:
    """HSV's hue and saturation survive shading, which CIELAB's do not."""
    lab = superpixels(picture).colours
    hue, saturation, _ = cv2.cvtColor(cv2.cvtColor(lab[None], cv2.COLOR_Lab2RGB), cv2.COLOR_RGB2HSV)[0].T
    chroma = np.hypot(lab[:, 1], lab[:, 2])
    coded = (hue / 360 * _HUES).astype(int) % _HUES * len(_STRENGTHS) + np.digitize(chroma, _CHROMA_STEPS)
    return CueBytes(as_bytes(np.c_[coded / 255, saturation, np.sqrt(chroma / 110), lab[:, 0] / 100]))


def _read(picture: Picture, rows: Array | slice) -> dict[str, Array]:
    return dict(zip(FAMILY.by_key, colour_cues(picture).values[rows].T, strict=True))


def _name(foregrounds: Mapping[str, Array]) -> str:
    """The name of the foreground's commonest hue, at its mean saturation and lightness."""
    hue = foregrounds["hue"]
    around = (hue.argmax() + np.array([-1, 0, 1])) % BINS
    angle = np.angle(hue[around] @ np.exp(2j * np.pi * BIN_CENTRES[around]), deg=True) % 360
    saturation, lightness = (foregrounds[key] @ BIN_CENTRES for key in ("saturation", "lightness"))
    if hue[around].sum() < 0.5 and saturation > 0.3:
        return "colourful"
    shades = np.c_[np.full(32, angle), np.full(32, saturation), np.linspace(0, 1, 32)].astype(np.float32)
    lab = cv2.cvtColor(cv2.cvtColor(shades[None], cv2.COLOR_HSV2RGB), cv2.COLOR_RGB2Lab)[0]
    nearest = lab[np.abs(lab[:, 0] - 100 * lightness).argmin()]
    return colour_name(nearest * (1, *[foregrounds["chroma"] @ BIN_CENTRES > 0.33] * 2))


def _adjective(foregrounds: Mapping[str, Array], words: Mapping[str, str]) -> str:
    """A hue is named only where the hue is evidence, not where the regions merely happen to share one."""
    name = _name(foregrounds)
    if "hue" in words or (name in ("black", "grey", "white") and "lightness" in words):
        return name
    return ", ".join([*words.values()][:2])


FAMILY = Family("colour", 1, _CUES, _read, adjective=_adjective)
