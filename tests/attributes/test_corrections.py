import json
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

from attrstudio.attributes import corrections
from attrstudio.attributes.boxes import Box, boxed_thing
from attrstudio.attributes.contract import Detection
from attrstudio.attributes.mask_crf import smoothed_mask
from attrstudio.attributes.mask_editor import MaskEditor
from attrstudio.attributes.outline import Outline
from attrstudio.crf.strokes import Stroke
from attrstudio.features.superpixels import superpixels
from attrstudio.images.picture import Picture
from tests.crf.scenes import scene


def boxed(seed):
    rgb, labels = scene(seed)
    return Picture.from_pixels(rgb.repeat(2, 0).repeat(2, 1), f"{seed}.png"), (labels == 2).repeat(
        2, 0
    ).repeat(2, 1)


def discs():
    """A red and a yellow disc on a noisy green ground, and their masks."""
    y, x = np.mgrid[:300, :400]
    red, yellow = np.hypot(x - 100, y - 150) < 45, np.hypot(x - 300, y - 150) < 60
    rgb = np.where(red[..., None], (200, 40, 40), np.where(yellow[..., None], (220, 200, 40), (50, 120, 60)))
    return (
        Picture.from_pixels(rgb + np.random.default_rng(0).integers(-12, 13, rgb.shape), "discs"),
        red,
        yellow,
    )


AROUND_RED = Box(1, 0.1, 0.3, 0.4, 0.7)


def iou(first, second):
    return (first & second).sum() / (first | second).sum()


def test_the_mask_crf_fills_holes_and_drops_specks():
    picture, truth = boxed(0)
    regions = superpixels(picture)
    odds = np.where(regions.colours[:, 1] > 25, 2.0, -2.0)
    odds += np.random.default_rng(0).normal(0, 1.6, len(odds))
    assert iou((odds > 0)[regions.labels], truth) < 0.65
    assert iou((smoothed_mask(odds, regions) > 0.5)[regions.labels], truth) > 0.85


def test_an_untouched_mask_is_the_models_to_the_pixel_and_a_stroke_leaves_the_rest_alone():
    picture, red, yellow = discs()
    outline, one = Outline(np.where(red, 4.0, -4.0)), np.ones(1)
    found = Detection(1.0, True, np.zeros((30, 40), int), one, one > 0, outline)
    editor = MaskEditor(picture, SimpleNamespace(detect=lambda picture: found))
    np.testing.assert_array_equal(editor.mask((), ()), red)
    both = editor.mask((), [Stroke(1, ((0.68, 0.5), (0.82, 0.5)), 0.02)])
    np.testing.assert_array_equal(both[:, :200], red[:, :200])
    assert iou(both[:, 200:], yellow[:, 200:]) > 0.93


def test_a_stroke_needs_no_model_and_can_take_away():
    picture, red, yellow = discs()
    stroke = ((0.2, 0.5), (0.3, 0.5))
    assert iou(MaskEditor(picture, None).mask((), [Stroke(1, stroke, 0.02)]), red) > 0.93
    editor = MaskEditor(picture, None, corrections.store_mask(red | yellow))
    assert iou(editor.mask((), [Stroke(0, stroke, 0.02)]), yellow) > 0.97


def test_a_box_finds_its_thing_and_replaces_only_the_pieces_that_it_touches():
    picture, red, yellow = discs()
    flooded = yellow | (np.arange(400) < 190)
    editor = MaskEditor(picture, None, corrections.store_mask(flooded))
    assert iou(editor.mask((AROUND_RED,), ()), red | yellow) > 0.98
    assert iou(editor.mask((AROUND_RED, Box(0, 0.5, 0, 1, 1)), ()), red) > 0.96


@pytest.mark.parametrize("box", [Box(1, 0, 0, 1, 1), Box(1, 1, 1, 1, 1), AROUND_RED])
def test_a_box_in_which_nothing_stands_out_still_marks_something_within_it(box):
    mask = boxed_thing(np.full((30, 40, 3), 90, np.uint8), box)
    assert mask.sum() == mask[box.slices(mask.shape)].sum() > 0


@pytest.mark.parametrize("corner", [False, True])
def test_masks_export_as_png_and_coco(tmp_path, corner):
    picture, mask = boxed(4)
    mask[0, 0] = corner
    stored = corrections.store_mask(mask)
    gone = Picture("0" * 64, tmp_path / "gone.png")
    skipped = corrections.export_corrections("rayé", [(picture, stored), (gone, stored)], tmp_path)
    assert [item.path for item in skipped] == [str(gone.path)]
    coco = json.loads((tmp_path / "corrected-masks.json").read_bytes())
    (image,), (note,) = coco["images"], coco["annotations"]
    png = np.asarray(Image.open(tmp_path / image["mask_file"]))
    assert png.shape == (80, 122) and set(np.unique(png)) == {0, 255} and png[0, 0] == 255 * corner
    np.testing.assert_array_equal(Image.open(tmp_path / image["file_name"]), picture.pixels())
    assert note["iscrowd"] == 0 and image["file_name"].startswith("corrected-images/")
    runs = note["segmentation"]["counts"]
    np.testing.assert_array_equal((np.arange(len(runs)) % 2).repeat(runs).reshape(122, 80).T, png > 0)
    left, top, right, bottom = Image.fromarray(png).getbbox()
    assert note["bbox"] == [left, top, right - left, bottom - top] and note["area"] == (png > 0).sum()
    assert coco["categories"] == [{"id": 1, "name": "rayé"}] and note["segmentation"]["size"] == [80, 122]


@pytest.mark.parametrize("orientation", [1, 6])
def test_cocos_pictures_lie_as_their_masks_do(tmp_path, orientation):
    exif = Image.Exif()
    exif[274] = orientation
    Image.new("RGB", (6, 4)).save(tmp_path / "a.jpg", exif=exif)
    stored = corrections.store_mask(np.ones((2, 2), bool))
    corrections.export_corrections("red", [(Picture.from_file(tmp_path / "a.jpg"), stored)], tmp_path / "out")
    (image,) = json.loads((tmp_path / "out/corrected-masks.json").read_bytes())["images"]
    copy = tmp_path / "out" / image["file_name"]
    assert Image.open(copy).size == (image["width"], image["height"])
    assert (copy.read_bytes() == (tmp_path / "a.jpg").read_bytes()) == (orientation == 1)
