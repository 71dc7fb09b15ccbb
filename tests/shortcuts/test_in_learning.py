"""Learning finds a shortcut, says so and does without it."""

import numpy as np
from PIL import Image, ImageOps

from attrstudio import AttributeModel
from attrstudio.attributes.learn import learn
from attrstudio.attributes.settings import LearnSettings
from attrstudio.attributes.shortcuts.search import find_shortcuts
from attrstudio.cli.main import main
from attrstudio.datasets.labelled import LabelledSet
from attrstudio.images.picture import Picture
from tests.attributes.shapes import scene
from tests.deep.stand_ins import scenes


def test_a_border_is_reported_resisted_and_can_be_accepted(tmp_path, capsys):
    for side, present in (("positive", True), ("negative", False)):
        (tmp_path / side).mkdir()
        for seed in range(10):
            image = Image.fromarray(scene("red", present, seed)[0])
            ImageOps.expand(image, 12 * present, "white").save(tmp_path / side / f"{seed}.png")

    def learnt(*flags):
        folders = [f"--{side}={tmp_path / side}" for side in ("positive", "negative")]
        main(["learn", *folders, f"--out={tmp_path / 'm.attr'}", "--no-clutter", "--no-augment", *flags])
        return AttributeModel.load(tmp_path / "m.attr"), capsys.readouterr().out

    model, said = learnt()
    report = model.inspect()["report"]
    assert [each["kind"] for each in report["shortcuts"]] == ["border"] and report["auc_with_shortcuts"] > 0.9
    assert "--accept border" in said and str(tmp_path / "positive") in said
    assert [model.detect(scene("red", present, 50)[0]).present for present in (True, False)] == [True, False]
    model, said = learnt("--accept", "border")
    assert not model.inspect()["report"]["shortcuts"] and "Shortcut" not in said


def test_a_difference_that_is_all_there_is_is_learnt_with_a_warning():
    plain = [scene("red", False, seed)[0][seed * 7 % 16 :, seed * 7 % 16 :] for seed in range(32)]
    framed = [np.array(ImageOps.expand(Image.fromarray(rgb), 12, "white")) for rgb in plain[16:]]
    sides = ([Picture.from_pixels(rgb, "scene") for rgb in side] for side in (framed, plain[:16]))
    report = learn(LabelledSet.binary(*sides), LearnSettings(clutter=False, augment=False)).report
    assert report.shortcuts[0].kind == "border" and report.auc_with_shortcuts is None
    assert report.separates and "nothing told them apart" in report.notes[-1]


def test_a_vivid_thing_on_the_same_ground_is_no_shortcut():
    assert not find_shortcuts(LabelledSet.binary(scenes("red", True, 8), scenes("red", False, 8)))
