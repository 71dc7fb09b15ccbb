import threading
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image, ImageOps
from PySide6.QtCore import QPointF, Qt

from attrstudio.gui.common.grid import LazyTiles, ThumbnailGrid, Tile
from attrstudio.gui.common.overlay_bar import OverlayBar
from attrstudio.gui.common.viewer import Viewer, value_at
from attrstudio.images.overlay import colour_table
from attrstudio.images.picture import Picture
from tests.evaluation.toy import ToyModel, banded
from tests.gui.user_input import click_tile, colour_at
from tests.project.pictures import folder_of

LEFT = Qt.MouseButton.LeftButton


@pytest.mark.parametrize("orientation", range(1, 9))
def test_thumbnail_viewer_and_brush_agree_on_a_turned_photo(
    qtbot, tmp_path, session, show, settle, orientation
):
    rgb = np.full((41, 61, 3), (0, 0, 255), np.uint8)
    rgb[:16, :24] = 255, 0, 0
    exif = Image.Exif()
    exif[274] = orientation
    Image.fromarray(rgb).save(tmp_path / "a.jpg", exif=exif, quality=95)
    with Image.open(tmp_path / "a.jpg") as image:
        red = np.asarray(ImageOps.exif_transpose(image))[..., 0] > 128
    y, x = np.argwhere(red).mean(0) / red.shape
    picture = Picture.from_file(tmp_path / "a.jpg")
    grid, viewer = show(ThumbnailGrid(session, "Grid"), (200, 200)), show(Viewer(session), (300, 200))
    grid.set_pictures([picture])
    viewer.show_picture(picture)
    viewer.set_brush(0.02)
    settle()
    for shown in (grid.thumbnail(grid.tiles[0]), viewer.image):
        assert colour_at(shown, x, y) == pytest.approx((255, 0, 0), abs=20)
        assert colour_at(shown, 1 - x, 1 - y) == pytest.approx((0, 0, 255), abs=20)
    with qtbot.waitSignal(viewer.stroke_ended) as stroke:
        qtbot.mouseClick(viewer, LEFT, pos=viewer.to_widget(x, y).toPoint())
    assert value_at(red, *stroke.args[0][0])


def test_a_click_lands_on_the_region_drawn_under_it_at_any_zoom(qtbot, tmp_path, session, show, settle):
    viewer = show(Viewer(session), (500, 300))
    session.set_style(replace(session.style, opacity=1.0))
    viewer.show_picture(banded(tmp_path / "a.png", 0.6, 1, 0.8, 0.7), ToyModel().detect)
    settle()
    anchor = viewer.to_widget(0.375, 0.5)
    for zoom in (1, 3):
        viewer.zoom_by(zoom, anchor)
        with qtbot.waitSignal(viewer.clicked) as click:
            qtbot.mouseClick(viewer, LEFT, pos=anchor.toPoint())
        assert (viewer.zoom, value_at(viewer.detection.labels, *click.args)) == (zoom, 1)
        drawn = colour_at(viewer.grab().toImage(), anchor.x() / 500, anchor.y() / 300)
        assert list(drawn) in colour_table("jet")[225:].tolist()
    with qtbot.assertNotEmitted(viewer.clicked):
        qtbot.mousePress(viewer, LEFT, pos=anchor.toPoint())
        qtbot.mouseMove(viewer, (anchor + QPointF(-40, 0)).toPoint())
        qtbot.mouseRelease(viewer, LEFT, pos=(anchor + QPointF(-40, 0)).toPoint())
    assert viewer.to_widget(0.375, 0.5).x() == pytest.approx(anchor.x() - 40, abs=1)


def test_the_last_picture_fades_while_the_next_one_is_slow(qtbot, session, show, settle):
    red, blue = (
        Picture.from_pixels(np.full((40, 60, 3), rgb), "plain") for rgb in ((255, 0, 0), (0, 0, 255))
    )
    viewer, released = show(Viewer(session), (300, 200)), threading.Event()

    def middle():
        return tuple(colour_at(viewer.grab().toImage(), 0.5, 0.5))

    def slow(picture):
        released.wait(30)

    viewer.show_picture(red)
    settle()
    viewer.show_picture(blue, slow)
    assert middle() == (255, 0, 0)
    qtbot.waitUntil(lambda: middle() != (255, 0, 0))
    released.set()
    settle()
    assert middle() == (0, 0, 255)


def test_the_overlay_follows_its_controls(qtbot, tmp_path, session, show, settle):
    viewer = show(Viewer(session))
    bar = show(OverlayBar(session, viewer), (500, 40))
    picture = banded(tmp_path / "a.png", 0, 1, 1, 1)
    viewer.show_picture(picture, ToyModel().detect)
    bar.look.setCurrentText("On black")
    bar.colormap.setCurrentText("viridis")
    settle()
    assert colour_at(viewer.image, 0.1, 0.5) == (0, 0, 0)
    assert list(colour_at(viewer.image, 0.375, 0.5)) in colour_table("viridis")[200:].tolist()
    qtbot.mousePress(bar.hide_button, LEFT)
    assert colour_at(viewer.image, 0.375, 0.5) == tuple(picture.pixels()[15, 15])
    qtbot.mouseRelease(bar.hide_button, LEFT)
    assert colour_at(viewer.image, 0.1, 0.5) == (0, 0, 0)


def test_the_wipe_follows_the_pointer_and_every_control(qtbot, tmp_path, session, show, settle):
    viewer = show(Viewer(session))
    bar = show(OverlayBar(session), (500, 40))
    picture = banded(tmp_path / "a.png", 1, 1, 1, 1)
    viewer.show_picture(picture, ToyModel().detect)
    bar.look.setCurrentText("Wipe")
    settle()

    def is_plain(x):
        seen = viewer.grab().toImage().pixelColor(viewer.to_widget(x, 0.03).toPoint())
        return seen.getRgb()[:3] == pytest.approx(picture.pixels()[0, int(40 * x)].tolist(), abs=6)

    assert [is_plain(x) for x in (0.4, 0.7, 0.9)] == [True, False, False]
    with qtbot.assertNotEmitted(viewer.clicked):
        qtbot.mousePress(viewer, LEFT, pos=viewer.to_widget(0.5, 0.5).toPoint())
        qtbot.mouseMove(viewer, viewer.to_widget(0.8, 0.5).toPoint())
        assert [is_plain(x) for x in (0.4, 0.7, 0.9)] == [True, True, False]
        qtbot.mouseRelease(viewer, LEFT, pos=viewer.to_widget(0.8, 0.5).toPoint())
    assert (bar.amount.value(), session.style.opacity) == (80, 0.6)


def test_a_long_grid_decodes_only_what_is_in_sight(session, show, settle, monkeypatch):
    decoded = set()
    monkeypatch.setattr(Picture, "pixels", lambda self, side: decoded.add(self.name) or self.content)
    pixels = np.zeros((4, 4, 3), np.uint8)
    first = Picture.from_pixels(pixels, "0")
    grid = show(ThumbnailGrid(session, "Grid", size=100), (412, 300))
    grid.set_pictures(Picture(f"long {n}", first.path.with_name(str(n)), pixels) for n in range(13_000))
    settle()
    grid.scrollToBottom()
    settle()
    assert {"0", "12999"} <= decoded
    assert len(decoded) <= 40


def test_a_grid_keeps_its_picture_when_reordered_and_outlives_a_missing_file(
    qtbot, tmp_path, session, show, settle
):
    pictures = folder_of(tmp_path, 4, first=700)
    pictures[3].path.unlink()
    grid = show(ThumbnailGrid(session, "Grid"))
    grid.set_pictures(pictures)
    picked = []
    grid.picked.connect(picked.append)
    click_tile(qtbot, grid, 0)
    grid.set_pictures(pictures[::-1])
    settle()
    assert (picked, grid.current_picture()) == ([pictures[0]], pictures[0])
    assert [grid.thumbnail(tile) is None for tile in grid.tiles] == [True, False, False, False]
    assert not session.notices


def test_a_change_of_style_keeps_the_detection_and_another_model_does_not(tmp_path, session, show, settle):
    viewer, picture = show(Viewer(session)), banded(tmp_path / "a.png", 0, 1, 1, 1)
    first, second = ToyModel().detect, ToyModel(()).detect
    viewer.show_picture(picture, first)
    settle()
    found = viewer.detection_by(first)
    session.set_style(replace(session.style, opacity=0.2))
    settle()
    assert found.present and viewer.detection is found
    viewer.show_picture(picture, second)
    assert viewer.detection_by(second) is None
    settle()
    assert not viewer.detection_by(second).present


def test_only_the_tiles_in_sight_are_made(tmp_path, session, show, settle):
    first = banded(tmp_path / "a.png", 0, 1, 1, 1)
    pictures, made = [first, *(replace(first, digest=str(number)) for number in range(999))], set()
    grid = show(ThumbnailGrid(session, "Grid"), (200, 200))
    grid.set_tiles(LazyTiles(pictures, lambda picture: made.add(picture) or Tile(picture)))
    grid.grab()
    settle()
    assert first in made and len(made) <= 8
    grid.set_current(pictures[-1])
    assert grid.current_picture() is pictures[-1] and grid.currentIndex().data() == "a.png"
