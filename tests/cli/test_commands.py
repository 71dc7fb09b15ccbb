import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import attrstudio
from attrstudio.base.tables import read_table
from attrstudio.cli.main import main
from tests.attributes.shapes import scene

QUICK = ["--no-clutter", "--no-augment"]


@pytest.fixture(autouse=True)
def folders(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("yes", "no", "empty"):
        (tmp_path / name).mkdir()
    for seed in range(8):
        for name in ("yes", "no"):
            Image.fromarray(scene("red", name == "yes", seed)[0]).save(f"{name}/{seed}.png")
    (tmp_path / "broken.jpg").write_text("<html>")


def test_learn_inspect_and_apply(capsys, tmp_path):
    main(
        ["learn", "--positive", "yes", "--negative", "no", "--out", "rayé.attr", "--method", "paper", *QUICK]
    )
    assert capsys.readouterr().out.startswith("rayé: Red segments")
    main(["inspect", "rayé.attr", "--json"])
    found = json.loads(capsys.readouterr().out)
    assert (found["method"], found["arity"], found["active"]) == ("paper", "unary", [])
    main(["apply", "rayé.attr", "yes", "no/0.png", "broken.jpg", "--out", "out", "--scores-only"])
    assert "broken.jpg: a web page" in capsys.readouterr().err
    assert [row["present"] for _, row in read_table(tmp_path / "out/scores.csv", ["path"])] == [*"111111110"]
    assert [path.name for path in (tmp_path / "out").glob("[!.]*")] == ["scores.csv"]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("learn --positive empty --negative no --out m", "no pictures in empty"),
        ("learn --positive yes --negative yes --out m", "are the same"),
        ("learn --positive yes/0.png --negative no --out m", "at least 3"),
        ("learn --positive missing --out m", "does not exist"),
        ("learn --positive yes --out m --method paper --deep", "refined method"),
        ("learn --positive yes --out m --seed -1", "must lie between"),
        ("learn --positive empty --out broken.jpg/new/m", "broken.jpg is not a folder"),
        ("inspect broken.jpg", "damaged"),
        ("lern", "neither a command nor a project"),
    ],
)
def test_a_mistake_gets_one_line_and_a_failing_exit(capsys, line, cause):
    with pytest.raises(SystemExit) as exit_:
        main(line.split())
    (message,) = capsys.readouterr().err.splitlines()
    assert exit_.value.code
    assert cause in message


def test_help_loads_no_heavy_library():
    script = "import sys; from attrstudio.cli.main import main; main(['--help']); print(*sys.modules)"
    output = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert "Learn an attribute from two folders" in output
    assert not {"numpy", "PySide6", "PIL", "httpx"} & set(output.split())


def test_applying_a_model_does_not_load_scikit_learn():
    main(["learn", "--positive", "yes", "--negative", "no", "--out", "m.attr", *QUICK])
    segmenter = Path(__file__).parent.parent / "data/segmenter-1.crf"
    script = """
import sys
from attrstudio.cli.main import main
main(["apply", "m.attr", "yes/0.png", "--out", "found"])
main(["crf", "apply", sys.argv[1], "yes/0.png", "--out", "segmented"])
print(*sys.modules)
"""
    done = subprocess.run(
        [sys.executable, "-c", script, segmenter], capture_output=True, text=True, check=True
    )
    assert "attrstudio.crf.classifier" in done.stdout.split()
    assert "sklearn" not in done.stdout.split()


def test_the_python_interface_does_the_same(tmp_path):
    with pytest.warns(UserWarning, match="broken.jpg"):
        model = attrstudio.AttributeModel.learn(
            ["yes", "broken.jpg"], "no", clutter=False, without=["texture"]
        )
    model.save("m.attr")
    model = attrstudio.AttributeModel.load("m.attr")
    assert "hue" in model.inspect()["active"]
    found, again = model.detect("yes/0.png"), model.detect(attrstudio.load_image("yes/0.png"))
    assert found.present
    assert found.score == again.score
    assert np.mean(found.mask == scene("red", True, 0)[1]) > 0.97
    model.apply("yes/0.png", "out")
    assert float(read_table(tmp_path / "out/scores.csv", ["path"])[0][1]["score"]) == found.score
    with pytest.raises(attrstudio.AttrstudioError, match="uint8"):
        model.detect(np.full((4, 4), 300.5))
