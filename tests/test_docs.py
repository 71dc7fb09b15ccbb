"""The docs' examples run, on tiny folders of the names that they use."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
from PIL import Image

from attrstudio.cli.main import main
from tests.attributes.shapes import scene
from tests.collect.services import standing_in
from tests.crf.scenes import write_set

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page):
    text = re.sub(r"\\\n\s*", "", page.read_text("utf-8"))
    # tests/base/test_cluster.py runs --scheduler, against a cluster of its own.
    commands = [line for line in re.findall(r"^    attrstudio (.*)", text, re.M) if "--scheduler" not in line]
    return commands, re.findall(r"```python\n(.*?)```", text, re.S)


@pytest.fixture
def folders(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for part, seeds in (("train", range(10)), ("test", range(10, 13))):
        for side in ("positive", "negative", "masks"):
            (tmp_path / part / side).mkdir(parents=True)
            for seed in seeds:
                rgb, mask = scene("stripes", side != "negative", seed)
                Image.fromarray(mask if side == "masks" else rgb).save(f"{part}/{side}/{seed}.png")
    shutil.copytree("train/positive", "dots")
    shutil.copytree("train/negative", "other")
    shutil.copytree("dots", "clothes/striped")
    shutil.copytree("other", "clothes/plain")
    write_set(tmp_path)[0].rename("photos")
    Path("new-photos").mkdir()
    Image.open("photos/0.png").save("new-photos/street.jpg")
    with standing_in(monkeypatch) as service:
        service.answer(service.commons(1, 2))
        yield tmp_path


def test_the_examples_are_found():
    """Otherwise a change of their layout would leave nothing to run, and nothing to fail."""
    commands, scripts = zip(*map(examples, PAGES), strict=True)
    assert {line.split()[0] for page in commands for line in page} >= {"learn", "apply", "review", "crf"}
    assert any(scripts)


@pytest.mark.parametrize("page", [page for page in PAGES if any(examples(page))], ids=lambda page: page.name)
def test_the_examples_run_and_write_what_they_name(page, folders):
    commands, scripts = examples(page)
    for command in commands:
        words = shlex.split(command, comments=True)
        main(words)
        assert "--out" not in words or (folders / words[words.index("--out") + 1]).exists()
    for script in scripts:
        names = {}
        exec(script, names)
        assert "model" in names


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
