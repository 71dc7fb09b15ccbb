import json

import pytest

from attrstudio.base.tables import read_table
from attrstudio.cli.main import main
from attrstudio.demo.sets import demo_set


@pytest.fixture(scope="module")
def red(tmp_path_factory):
    scenes, model = demo_set("red", count=8, tests=3), tmp_path_factory.mktemp("model") / "red.attr"
    flags = ["--positive", scenes.positive, "--negative", scenes.negative, "--out", model]
    main(["learn", *map(str, flags), "--method", "paper", "--no-clutter"])
    return scenes, model


@pytest.fixture
def run(capsys):
    def run(*arguments):
        try:
            main(list(map(str, arguments)))
        except SystemExit as stop:
            return stop.code, *capsys.readouterr()
        return 0, *capsys.readouterr()

    return run


@pytest.mark.slow
def test_an_ablation_is_exported_and_its_manifest_repeats_the_run(red, run, tmp_path):
    scenes, model = red
    code, out, _ = run(
        "evaluate", model, "--positive", scenes.test_positive, "--negative", scenes.test_negative,
        "--masks", scenes.masks, "--train-positive", scenes.positive, "--train-negative", scenes.negative,
        "--ablation", "--baselines", "--out", tmp_path / "first",
    )  # fmt: skip
    assert code == 0
    assert "3 positive and 3 negative pictures, 3 with a true mask" in out
    rows = [row for _, row in read_table(tmp_path / "first/metrics.csv", ["run"])]
    assert list(dict.fromkeys(row["run"] for row in rows)) == [
        "red", "no layout", "no geometry", "Baseline: colour histogram"
    ]  # fmt: skip
    assert "red against no layout: AUC differs by +0.000, on too few pictures" in out
    assert "| Baseline: colour histogram | AUC" in (tmp_path / "first/differences.md").read_text("utf-8")
    assert "Where two runs disagree" in (tmp_path / "first/report.html").read_text("utf-8")
    assert next(float(row["value"]) for row in rows if row["measure"] == "IoU") > 0.6

    manifest = tmp_path / "first/manifest.json"
    code, out, _ = run("repeat", manifest, "--out", tmp_path / "second")
    assert (code, out.splitlines()[-1]) == (0, "The result is the same as the manifest's.")
    assert (tmp_path / "second/model.attr").read_bytes() == model.read_bytes()
    assert "own folder" in run("repeat", manifest, "--out", tmp_path / "first")[2]

    content = json.loads(manifest.read_bytes())
    content["outcome"]["figures"]["iou"], content["software"]["numpy"] = 0.125, "1.0"
    manifest.write_text(json.dumps(content))
    code, _, errors = run("repeat", manifest)
    assert code == 1
    assert "iou was 0.1250" in errors
    assert "numpy was 1.0" in errors


def test_testing_on_the_training_folders_warns(red, run):
    scenes, model = red
    code, _, errors = run(
        "evaluate", model, "--positive", scenes.positive, "--negative", scenes.test_negative
    )
    assert code == 0
    assert "8 test pictures are also among the training pictures" in errors


def test_the_training_folders_alone_cross_validate(red, run):
    scenes, model = red
    code, out, _ = run(
        "evaluate", model, "--train-positive", scenes.positive, "--train-negative", scenes.negative
    )
    assert code == 0
    assert out.startswith("Cross-validated on 8 positive and 8 negative")


def test_each_mistake_gets_one_line(red, run):
    scenes, model = red
    tests = "--positive", scenes.test_positive, "--negative", scenes.test_negative
    for arguments, cause in (
        ((), "Give --positive"),
        (tests[:2], "both --positive and --negative"),
        ((*tests, "--ablation"), "--train-positive"),
        ((*tests, "--seeds", "3"), "--seeds needs --train-positive"),
        ((*tests, "--seeds", "1"), "2<=x"),
        ((*tests, "--baselines", "--train-positive", scenes.positive), "needs --train-negative"),
        ((*tests, "--masks", scenes.negative), "No mask"),
        (("--train-positive", scenes.test_positive, "--train-negative", scenes.negative), "do not hold"),
    ):
        code, out, errors = run("evaluate", model, *arguments)
        assert (bool(code), out, errors.count("\n")) == (True, "", 1)
        assert cause in errors
    assert "no attrstudio manifest" in run("repeat", model)[2]
