"""Running a command again where version 0.1.0, which kept no record, or a person has written."""

import os
import shutil
import zlib

import pytest

from attrstudio.attributes.apply import export_detections, files_of
from attrstudio.attributes.file import load_attribute
from attrstudio.attributes.resume import FILE_NAME, Ledger
from attrstudio.base.errors import AttrstudioError
from attrstudio.base.jobs import Cancelled
from attrstudio.base.outputs import RECORD_NAME
from attrstudio.base.tables import read_table, write_table
from attrstudio.cli.main import main
from attrstudio.evaluation.export import checked_outputs
from attrstudio.images.find import find_pictures
from attrstudio.images.output import output_stem
from tests.release.golden import DATA

PICTURES = DATA.parent / "release/pictures"
# As version 0.1.0 wrote them into its ledgers.
STYLE = "OverlayStyle(colormap='jet', blended=True, opacity=0.6, outlines=False)"
FINGERPRINTS = {
    "paper-1.attr": "23db8be8ebe5d662734e7e74c489a27cacfbaae163f3bed66c1522cf171a56a5",
    "refined-1.attr": "30bbbb3a62ecec1c5baa3925cbd65276b46c09e5d9b8f496e20b7187119b37af",
}
APPLY = "apply", DATA / "paper-1.attr", PICTURES / "box.png"
CRF_APPLY = "crf", "apply", DATA / "segmenter-1.crf", PICTURES / "box.png"


def run(command, out):
    main([*map(str, command), "--out", str(out)])


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("[!.]*.*")}


@pytest.mark.skipif(os.name == "nt" or "ng" in zlib.ZLIB_RUNTIME_VERSION, reason="they hash a ZIP's bytes")
@pytest.mark.parametrize("scores_only", [False, True])
@pytest.mark.parametrize("name", FINGERPRINTS)
def test_a_batch_that_the_release_began_carries_on(tmp_path, name, scores_only):
    [picture] = find_pictures([PICTURES / "box.png"]).pictures
    begun = Ledger(tmp_path / FILE_NAME, f"{FINGERPRINTS[name]} {STYLE} {scores_only}")
    begun.add(output_stem(picture), 0.125)
    begun.save()
    for file in files_of(picture, scores_only):
        (tmp_path / file).parent.mkdir()
        shutil.copy(picture.path, tmp_path / file)
    export_detections(load_attribute(DATA / name).model, [picture], tmp_path, scores_only=scores_only)
    assert [row["score"] for _, row in read_table(tmp_path / "scores.csv", ["score"])] == ["0.125"]


@pytest.mark.parametrize("command", [APPLY, CRF_APPLY])
def test_results_without_a_record_are_replaced_and_a_painted_mask_is_not(tmp_path, capsys, command):
    run(command, tmp_path)
    (tmp_path / RECORD_NAME).unlink()
    run(command, tmp_path)
    assert all(path.name in (tmp_path / RECORD_NAME).read_text() for path in contents(tmp_path))
    shutil.copy(PICTURES / "dotted.png", next(tmp_path.rglob("*.png")))
    before = contents(tmp_path)
    with pytest.raises(SystemExit):
        run(command, tmp_path)
    assert "has changed" in capsys.readouterr().err and contents(tmp_path) == before


@pytest.mark.parametrize(
    ("command", "name", "columns"),
    [
        (APPLY, "scores.csv", ("path", "score")),
        (CRF_APPLY, "classes.csv", ("name", "red", "green", "blue")),
        (CRF_APPLY, "labels.csv", ("path", "label")),
        (("evaluate", DATA / "paper-1.attr", "--positive", PICTURES, "--negative", DATA), "cases.csv", "a"),
    ],
)
def test_a_persons_own_table_is_left_alone(tmp_path, capsys, command, name, columns):
    write_table(tmp_path / name, columns, [["1"] * len(columns)])
    before = contents(tmp_path)
    with pytest.raises(SystemExit):
        run(command, tmp_path)
    assert f"{name} is not from an earlier run" in capsys.readouterr().err and contents(tmp_path) == before


def test_a_persons_list_of_the_models_classes_serves(tmp_path):
    run(CRF_APPLY, tmp_path)
    theirs = (tmp_path / "classes.csv").read_bytes().replace(b"\r\n", b",note\n")
    (tmp_path / "classes.csv").write_bytes(theirs)
    run(CRF_APPLY, tmp_path)
    assert (tmp_path / "classes.csv").read_bytes() == theirs


def test_an_evaluation_of_the_release_is_known_by_its_look(tmp_path):
    shutil.copy(PICTURES / "box.png", tmp_path / "contact-sheet.png")
    with pytest.raises(AttrstudioError, match="contact-sheet"):
        checked_outputs(tmp_path, True)
    (tmp_path / "report.html").write_text("<title>red: attrstudio report</title>")
    shutil.copy(DATA / "manifest-1.json", tmp_path / "manifest.json")
    write_table(tmp_path / "metrics.csv", ("run", "measure", "value", "low", "high"), [])
    checked_outputs(tmp_path, True)


def test_learning_replaces_no_file_of_another_kind(tmp_path, capsys):
    out = shutil.copy(DATA / "segmenter-1.crf", tmp_path / "model")
    with pytest.raises(SystemExit):
        run(("learn", "--positive", PICTURES, "--negative", DATA), out)
    assert "is no attrstudio attribute model" in capsys.readouterr().err


def test_an_interrupted_second_model_leaves_no_table_of_the_first(tmp_path):
    def stop(progress):
        raise Cancelled

    run(APPLY, tmp_path)
    pictures = find_pictures([PICTURES / "box.png"]).pictures
    with pytest.raises(Cancelled):
        export_detections(load_attribute(DATA / "refined-1.attr").model, pictures, tmp_path, stop)
    assert not (tmp_path / "scores.csv").exists()
