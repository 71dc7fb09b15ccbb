import json
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image
from scipy.special import expit

from attrstudio.attributes import corrections
from attrstudio.attributes.contract import Detection
from attrstudio.attributes.mask_crf import MaskWeights, smoothed_mask
from attrstudio.crf.strokes import Stroke
from attrstudio.features.superpixels import superpixels
from attrstudio.images.picture import Picture
from tests.crf.scenes import scene


def boxed(seed):
    rgb, labels = scene(seed)
    return Picture.from_pixels(rgb.repeat(2, 0).repeat(2, 1), f"{seed}.png"), (labels == 2).repeat(
        2, 0
    ).repeat(2, 1)


def red_model(offset=0.0, noise=0.0):
    def detect(picture):
        regions = superpixels(picture)
        odds = np.where(regions.colours[:, 1] > 25, 2.0, -2.0) + offset
        odds += np.random.default_rng(0).normal(0, noise, len(odds))
        return Detection(1.0, True, regions.labels, expit(odds), odds > 0)

    return SimpleNamespace(detect=detect)


def iou(first, second):
    return (first & second).sum() / (first | second).sum()


def test_the_mask_crf_fills_holes_and_drops_specks():
    picture, truth = boxed(0)
    odds, regions = corrections.evidence(red_model(noise=1.6), picture)
    assert iou((odds > 0)[regions.labels], truth) < 0.65
    assert iou((smoothed_mask(odds, regions) > 0.5)[regions.labels], truth) > 0.85


def test_a_stroke_corrects_the_mask_and_its_look_alikes():
    picture, truth = boxed(1)
    canvas = corrections.attribute_canvas(red_model(offset=-2.5), MaskWeights(), picture)
    assert not corrections.open_mask(corrections.corrected_mask(canvas, [], picture), (122, 80)).any()
    stored = corrections.corrected_mask(canvas, [Stroke(1, ((0.52, 0.5),), 0.03)], picture)
    assert iou(corrections.open_mask(stored, (122, 80)), truth) > 0.85


def test_corrections_teach_a_timid_model_to_find_the_whole_mask():
    model, masks = red_model(offset=-2.5), []
    for seed in (1, 2, 3):
        picture, _ = boxed(seed)
        canvas = corrections.attribute_canvas(model, MaskWeights(), picture)
        masks.append(
            (picture, corrections.corrected_mask(canvas, [Stroke(1, ((0.52, 0.5),), 0.03)], picture))
        )
    learnt, steps = corrections.learn_from_corrections(model, masks)
    picture, truth = boxed(9)
    odds, regions = corrections.evidence(model, picture)
    assert not (smoothed_mask(odds, regions) > 0.5).any()
    assert iou((smoothed_mask(odds, regions, learnt) > 0.5)[regions.labels], truth) > 0.85
    assert steps[-1].objective > steps[0].objective


@pytest.mark.parametrize("corner", [False, True])
def test_masks_export_as_png_and_coco(tmp_path, corner):
    picture, _ = boxed(4)
    strokes = [Stroke(1, ((0, 0),), 0.02)] * corner
    stored = corrections.corrected_mask(
        corrections.attribute_canvas(red_model(), MaskWeights(), picture), strokes, picture
    )
    gone = Picture("0" * 64, tmp_path / "gone.png")
    skipped = corrections.export_corrections("rayé", [(picture, stored), (gone, stored)], tmp_path)
    assert [item.path for item in skipped] == [str(gone.path)]
    coco = json.loads((tmp_path / "corrected-masks.json").read_bytes())
    (image,), (note,) = coco["images"], coco["annotations"]
    png = np.asarray(Image.open(tmp_path / image["mask_file"]))
    assert png.shape == (80, 122) and set(np.unique(png)) == {0, 255} and png[0, 0] == 255 * corner
    runs = note["segmentation"]["counts"]
    np.testing.assert_array_equal((np.arange(len(runs)) % 2).repeat(runs).reshape(122, 80).T, png > 0)
    left, top, right, bottom = Image.fromarray(png).getbbox()
    assert note["bbox"] == [left, top, right - left, bottom - top] and note["area"] == (png > 0).sum()
    assert coco["categories"] == [{"id": 1, "name": "rayé"}] and note["segmentation"]["size"] == [80, 122]
