import base64
import io
import json
import shutil
from dataclasses import replace
from html.parser import HTMLParser
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from attrstudio.attributes.shortcuts.kinds import Shortcut
from attrstudio.base.errors import AttrstudioError
from attrstudio.base.tables import read_table
from attrstudio.datasets.labelled import LabelledSet
from attrstudio.evaluation.evaluate import assess
from attrstudio.evaluation.export import export_evaluation
from attrstudio.evaluation.manifest import gather, read_manifest
from attrstudio.images.decode import decode
from tests.evaluation.toy import banded, toy_attribute

pytestmark = pytest.mark.unix  # a file has "<" in its name
SAVED = Path(__file__).parent.parent / "data" / "manifest-1.json"
NAME = 'rayé <script>&"'


@pytest.fixture
def exported(tmp_path):
    home = tmp_path / "home"
    reds = {
        "a/1.png": 1,
        "b/1.png": 0.4,
        "和平/<i>größe #1 100%.png": 0.7,
        "a/2.png": 0,
        "p.png": 0.9,
        "n.png": 0.1,
    }
    pictures = [banded(home / name, *[red] * 4) for name, red in reds.items()]
    test, training = (
        LabelledSet.binary(pictures[:2], pictures[2:4]),
        LabelledSet.binary(pictures[4:5], pictures[5:], trusted=(pictures[4].digest,)),
    )
    result = assess("=run", toy_attribute(training.pictures, NAME), training, test)
    export_evaluation([result], training, test, home / "out")
    return home, training, test


def test_the_report_loads_nothing_and_keeps_names_as_text(exported):
    tags, words = [], []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.handle_data = words.append
    parser.feed((exported[0] / "out/report.html").read_text(encoding="utf-8"))
    assert not {"script", "link", "i", "a"} & {tag for tag, _ in tags}
    sources = [attributes["src"] for _, attributes in tags if "src" in attributes]
    assert len(sources) == 5  # two swatches, a false alarm, a miss and the contact sheet
    for source in sources:
        assert source.startswith("data:image/")
        assert decode(io.BytesIO(base64.b64decode(source.split(",")[1]))).size
    for text in (NAME, "Red <b>bands</b>.", "<i>größe #1 100%.png", "0.750 ("):
        assert text in "".join(words)


def test_the_report_shows_a_shortcut_with_the_pictures_that_are_unchanged(exported):
    home, training, test = exported
    shown = [banded(home / f"{index}.png", 1, 1, 1, 1) for index in range(3)]
    shown[1].path.unlink()
    banded(shown[2].path, 0, 0, 0, 0)
    digests, paths = zip(*((picture.digest, str(picture.path)) for picture in shown), strict=True)
    attribute = toy_attribute(training.pictures)
    shortcut = Shortcut("border", "All have a <border>.", 1.0, digests, paths)
    report = replace(attribute.report, auc=0.8, shortcuts=(shortcut,), auc_with_shortcuts=0.99)
    attribute = replace(attribute, report=report, resembles=("red", "banded"))
    export_evaluation([assess("run", attribute, training, test)], training, test, home / "again")
    page = (home / "again/report.html").read_text(encoding="utf-8")
    for text in ("a &lt;border&gt;.", "AUC 0.80, against 0.99", "Resembles: red, banded.", "cannot tell"):
        assert text in page
    assert page.count("A picture that shows it") == 1


def test_the_tables_keep_namesakes_apart(exported):
    home = exported[0]
    rows = [row for _, row in read_table(home / "out/cases.csv", ["path", "score"])]
    scores = {Path(row["path"]).relative_to(home).as_posix(): float(row["score"]) for row in rows}
    assert (scores["a/1.png"], scores["b/1.png"]) == (1, 0.4)
    figures = {row["measure"]: row for _, row in read_table(home / "out/metrics.csv", ["measure"])}
    assert (figures["AUC"]["run"], figures["AUC"]["value"], figures["Accuracy"]["value"]) == (
        "=run",
        "0.75",
        "0.5",
    )
    assert "'=run" in (home / "out/roc.csv").read_text(encoding="utf-8")


def test_a_manifest_finds_its_pictures_after_a_move_and_by_content(exported, tmp_path):
    home, training, test = exported
    moved = Path(shutil.move(home, tmp_path / "moved"))
    manifest = read_manifest(moved / "out/manifest.json")
    again, tests = gather(manifest, moved / "out")
    assert (again.pictures, again.trusted, tests.pictures) == (
        training.pictures,
        training.trusted,
        test.pictures,
    )
    (moved / "p.png").rename(tmp_path / "renamed.png")
    banded(moved / "p.png", 0, 1, 0, 1)
    with pytest.raises(AttrstudioError, match=r"1 of the 6 pictures .* \.\./p\.png"):
        gather(manifest, moved / "out")
    assert gather(manifest, moved / "out", [tmp_path])[0].positives[0].name == "renamed.png"


def test_the_first_version_s_manifest_opens_and_a_newer_one_is_refused(tmp_path):
    manifest = read_manifest(SAVED)
    assert (manifest.settings.method, manifest.outcome.figures["auc"], len(manifest.test.positive)) == (
        "refined",
        0.75,
        2,
    )
    (tmp_path / "newer.json").write_text(json.dumps(json.loads(SAVED.read_bytes()) | {"version": 2}))
    with pytest.raises(AttrstudioError, match="newer"):
        read_manifest(tmp_path / "newer.json")


@given(st.integers(0, 1500), st.binary(max_size=3))
def test_a_damaged_manifest_opens_or_gets_a_message(tmp_path_factory, place, junk):
    path, content = tmp_path_factory.getbasetemp() / "damaged.json", SAVED.read_bytes()
    path.write_bytes(content[:place] + junk + content[place + 2 :])
    try:
        manifest = read_manifest(path)
    except AttrstudioError as error:
        assert "\n" not in str(error)
    else:
        assert manifest.format == "attrstudio manifest"
