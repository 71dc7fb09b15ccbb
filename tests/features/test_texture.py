import numpy as np
import pytest

from attrstudio.features.cues.structure import LAYOUT, REPETITION, SHAPE, segment_cues
from attrstudio.features.segments import segments
from attrstudio.features.texture import MEASURES, SCALE_STEP, texture_at
from attrstudio.images.picture import Picture

Y, X = np.mgrid[:256, :256]


def measures(pattern, turn=0.3, period=8.0, scale=0, channel=0, gain=40):
    u, v = ((X * np.cos(t) + Y * np.sin(t)) * 2 * np.pi / period for t in (turn, turn + np.pi / 2))
    lab = np.full((256, 256, 3), 30, np.float32)
    lab[..., channel] += gain * pattern(u, v)
    return dict(zip(MEASURES, texture_at(lab, np.array([[128.0, 128]]))[0, scale], strict=True))


def stripes(u, v):
    return np.sin(u)


def dots(u, v):
    return np.exp(2 * (np.cos(u) + np.cos(v) - 2))


def checks(u, v):
    return np.tanh(3 * np.sin(u) * np.sin(v))


def test_each_pattern_has_its_signature():
    striped, dotted, checked = measures(stripes), measures(dots), measures(checks, period=12)
    edge = measures(lambda u, v: np.tanh(u - u[128, 128]))
    assert striped["alignment"] > 0.9 > 0.2 > max(dotted["alignment"], checked["alignment"])
    assert min(striped["periodicity"], dotted["periodicity"]) > 0.6 > edge["periodicity"]
    assert striped["continuity"] > 0.8 > 0.3 > dotted["continuity"]
    assert dotted["one_polarity"] > 0.8 > 0.2 > checked["one_polarity"]
    assert checked["saddles"] > 0.3 > 0.05 > striped["saddles"]
    assert striped["two_sidedness"] > 0.9 > 0.2 > edge["two_sidedness"]


@pytest.mark.parametrize(
    "change", [{"turn": 1.2}, {"channel": 1}, {"gain": 25}, {"period": 8 * SCALE_STEP**2, "scale": 2}]
)
def test_measures_survive_rotation_colour_lighting_and_scale(change):
    plain, changed = measures(stripes), measures(stripes, **change)
    for name in ("alignment", "evenness", "blobs", "periodicity", "alternation", "fineness"):
        assert changed[name] == pytest.approx(plain[name], abs=0.15)


def test_dots_are_enclosed_twins_and_their_ground_lies_beside_them():
    rgb = np.where((np.hypot(X % 32 - 16, Y % 32 - 16) < 9)[..., None], (0, 0, 0), (255, 255, 255))
    found = segments(Picture.from_pixels(rgb, "dots"))
    ground, dot = (
        dict(zip(SHAPE + LAYOUT + REPETITION, segment_cues(found)[found.labels[at, at]], strict=True))
        for at in (0, 112)
    )
    assert dot["enclosure"] == 1
    assert dot["twins"] > 0.6 > ground["twins"] == 0
    assert ground["neighbour_twins"] > 0.5
    assert ground["relative_area"] > 0.8 > 0.2 > dot["relative_area"]
