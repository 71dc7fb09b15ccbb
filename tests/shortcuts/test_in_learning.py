"""Learning finds a shortcut, says so and does without it."""

from PIL import Image, ImageOps

from attrstudio import AttributeModel
from attrstudio.cli.main import main
from tests.attributes.shapes import scene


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
