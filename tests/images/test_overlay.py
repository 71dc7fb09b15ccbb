"""What makes an overlay readable, on a square object in a grey picture."""

import cv2
import numpy as np
import pytest

from attrstudio.images.overlay import (
    COLORMAPS,
    Look,
    OverlayStyle,
    colour_table,
    paint_heat_map,
    paint_likelihood,
)

OBJECT, MIDDLE, REST = np.s_[60:240, 60:240], (150, 150), np.s_[:50]
LIKELIHOOD = np.full((150, 150), 0.1, np.float32)
LIKELIHOOD[30:120, 30:120] = 1


def scene(colour):
    rgb = np.full((300, 300, 3), 120, np.uint8)
    rgb[OBJECT] = colour
    return rgb


def hue(pixel):
    return 2 * int(cv2.cvtColor(pixel[None, None], cv2.COLOR_RGB2HSV)[0, 0, 0])


@pytest.mark.parametrize("colour", [(200, 20, 20), (30, 60, 170), (30, 150, 60), (230, 210, 40)])
def test_the_object_keeps_its_hue_its_edge_stands_out_and_the_rest_is_untouched(colour):
    rgb = scene(colour)
    painted = paint_likelihood(rgb, LIKELIHOOD, OverlayStyle())
    assert abs((hue(painted[MIDDLE]) - hue(rgb[MIDDLE]) + 180) % 360 - 180) <= 20
    assert (painted[REST] == rgb[REST]).all()
    assert painted[150, 58:63].min(axis=1).max() > 200  # the white outline
    assert np.abs(painted[150, 62:66].astype(int) - colour).max() > 100
    assert (rgb == scene(colour)).all()


def test_saturated_likelihoods_are_graded_by_the_evidence_on_one_scale():
    def colours(evidence):
        style = OverlayStyle(look=Look.ON_BLACK)
        painted = paint_likelihood(scene(0), LIKELIHOOD, style, evidence=np.tile(evidence, (10, 1)))
        assert not painted[REST].any()
        return [hue(painted[150, x]) for x in (90, 150, 210)]

    weak, middling, strong = colours(np.linspace(0, 9, 10))
    assert weak - 20 > middling > strong + 20
    assert colours(np.full(10, 4.5)) == pytest.approx([middling] * 3, abs=6)


def test_a_no_has_no_outline_and_only_a_faint_tint():
    rgb = scene((120, 120, 120))
    painted = paint_likelihood(rgb, LIKELIHOOD, OverlayStyle(), present=False)
    assert 0 < np.abs(painted.astype(int) - rgb).max() < 35
    assert not paint_likelihood(rgb, LIKELIHOOD, OverlayStyle(look=Look.ON_BLACK), present=False).any()


def test_a_spotlight_dims_only_the_rest_and_a_wipe_paints_only_the_right():
    rgb = scene((200, 20, 20))
    lit = paint_likelihood(rgb, LIKELIHOOD, OverlayStyle(look=Look.SPOTLIGHT))
    assert (lit[65:235, 65:235] == rgb[MIDDLE]).all() and lit[REST].max() < 40
    wiped = paint_likelihood(rgb, LIKELIHOOD, OverlayStyle(look=Look.WIPE, wipe=0.4))
    assert (wiped[:, :118] == rgb[:, :118]).all()
    assert (wiped[:, 120:] == paint_likelihood(rgb, LIKELIHOOD, OverlayStyle())[:, 120:]).all()


@pytest.mark.parametrize("shape", [(1, 1), (1, 700), (700, 2), (37, 53)])
def test_every_look_paints_any_shape_of_picture(shape):
    rgb = np.zeros((*shape, 3), np.uint8)
    for look in Look:
        style = OverlayStyle(look=look, outlines=True)
        assert paint_likelihood(rgb, LIKELIHOOD, style, regions=np.eye(4, dtype=np.uint16)).shape == rgb.shape


def test_a_heat_map_mixes_by_its_opacity_and_each_colormap_is_its_own():
    painted = paint_heat_map(scene(0), np.ones((2, 2)), OverlayStyle(opacity=0.25))
    assert painted == pytest.approx(0.75 * scene(0) + 0.25 * np.array([128, 0, 0]), abs=1)
    assert len({colour_table(name).tobytes() for name in COLORMAPS}) == len(COLORMAPS)
