import csv
import shutil
import unicodedata
from pathlib import Path

import pytest

from attrstudio.base.errors import AttrstudioError
from attrstudio.base.tables import read_table, write_table
from attrstudio.cleaning.exchange import COLUMNS, read_decisions, write_review
from attrstudio.cleaning.exports import FORMATS
from attrstudio.cleaning.judge import Judgement
from attrstudio.cleaning.ranking import rank
from attrstudio.cleaning.review_set import describe_set
from attrstudio.cli.main import main
from attrstudio.cli.review import FORMAT_NAMES
from attrstudio.datasets.labelled import LabelledSet
from attrstudio.datasets.sources import read_source
from tests.cleaning.sets import learn_instantly, read_set, write_set

ODD_NAME = "和平; größe #1 [a] 100%.png"


@pytest.fixture
def root(tmp_path):
    write_set(tmp_path / "set", reds=3, signs=2, blues=3)
    (tmp_path / "set/positive/red2.png").rename(tmp_path / "set/positive" / ODD_NAME)
    return tmp_path / "set"


def described(root):
    found = describe_set(LabelledSet.binary(*read_set(root)), False)
    return found, {entry.picture.name: entry.digest for entry in found.entries}


def contents(folder):
    return {
        path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()
    }


def test_decisions_follow_content_through_excel_to_a_colleague(root, tmp_path):
    found, digests = described(root)
    names = {"sign0.png": "negative", "sign1.png": "exclude", ODD_NAME: "positive", "blue0.png": "unsure"}
    theirs = {digests[name]: decision for name, decision in names.items()}
    table = tmp_path / "review.csv"
    write_review(rank(found, Judgement(), theirs), theirs, table)
    rows = list(csv.reader(table.read_text("utf-8-sig").splitlines()))
    assert rows[0] == [
        "path",
        "label",
        "suspicion",
        "decision",
        "reason",
        "sha256",
        "format",
        "suggestion",
        "set",
    ]
    assert rows[1][:4] == [str(root / "positive/sign0.png"), "positive", "1.0", "flip"]
    with table.open("w", encoding="utf-8-sig", newline="") as file:
        excel = [[*row[:2], row[2].replace(".", ","), row[3].capitalize(), *row[4:], ""] for row in rows]
        csv.writer(file, delimiter=";").writerows([*excel, [""] * 9])

    (root / "positive/sign0.png").rename(root / "negative/moved.png")
    (root / "negative/blue0.png").unlink()
    found, _ = described(root)
    imported = read_decisions(table, found, {digests["sign1.png"]: "negative", digests[ODD_NAME]: "positive"})
    assert imported.new == {digests["sign0.png"]: "negative"}
    assert imported.disagreements == {digests["sign1.png"]: "exclude"}
    assert imported.sentence == "Decisions: 1 new, 1 the same, 1 in disagreement, 1 on unknown pictures."


def test_a_saved_table_without_hashes_is_matched_by_path(root):
    shutil.move(root / "negative/blue0.png", root / "negative/red0.png")
    found, digests = described(root)
    imported = read_decisions(Path(__file__).parents[1] / "data" / "review-1.csv", found, {})
    assert imported.new == {digests["sign0.png"]: "negative", digests["red0.png"]: "exclude"}
    assert found.entry(digests["red0.png"]).label == "negative"


def test_a_name_as_macos_spells_it_is_matched(root, tmp_path):
    (tmp_path / "t.csv").write_text(unicodedata.normalize("NFD", f"path,decision\n{ODD_NAME},flip"), "utf-8")
    found, digests = described(root)
    assert read_decisions(tmp_path / "t.csv", found, {}).new == {digests[ODD_NAME]: "negative"}


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("sign0.png,,maybe", "line 2: the decision 'maybe'"),
        ("sign0.png,yes,keep", "line 2: the label 'yes'"),
        ("sign0.png,,keep\nsign0.png,,flip", "line 3 contradicts line 2"),
        (",,exclude", "line 2: the decision 'exclude' has no path"),
        ("sign0.png,,keep,two", "line 2: the format 'two'"),
        ("sign0.png,,keep,2\nsign1.png,,keep,3", "line 3: the format '3'"),
        ("red0.png,,keep", "line 2: several pictures match"),
    ],
)
def test_an_ambiguous_table_names_its_line(root, tmp_path, rows, message):
    shutil.move(root / "negative/blue0.png", root / "negative/red0.png")
    (tmp_path / "t.csv").write_text(f"path,label,decision,format\n{rows}\n")
    with pytest.raises(AttrstudioError, match=message):
        read_decisions(tmp_path / "t.csv", described(root)[0], {})


def review(root, *more):
    main(["review", "--positive", f"{root}/positive", "--negative", f"{root}/negative", *map(str, more)])


def test_the_command_really_learns_and_ranks_the_wrong_labels_first(tmp_path, capsys):
    write_set(tmp_path, reds=12, signs=4, blues=12)
    tables = [tmp_path / "first.csv", tmp_path / "second.csv"]
    for table, action in zip(tables, ("exclude", "keep"), strict=True):
        table.write_text(f"path,decision\nsign0.png,{action}\n")
    out = tmp_path / "review.csv"
    review(
        tmp_path,
        "--out",
        out,
        "--decisions",
        tables[0],
        "--decisions",
        tables[1],
        "--cleaned",
        tmp_path / "c",
    )
    rows = [row for _, row in read_table(out, COLUMNS)]
    undecided = [Path(row["path"]).stem for row in rows if not row["decision"]]
    assert (len(rows), sorted(undecided[:4])) == (29, ["planted0", "sign1", "sign2", "sign3"])
    assert "sign0.png: positive, but earlier exclude" in capsys.readouterr().out
    assert len(contents(tmp_path / "c")) == 28 + 1  # and files.csv


@pytest.mark.parametrize(("same", "message"), [(False, "at least"), (True, "are the same")])
def test_too_few_or_the_same_pictures_get_a_message(tmp_path, capsys, same, message):
    write_set(tmp_path, reds=2, signs=0)
    if same:
        shutil.rmtree(tmp_path / "positive")
        shutil.copytree(tmp_path / "negative", tmp_path / "positive")
    with pytest.raises(SystemExit):
        review(tmp_path, "--out", tmp_path / "review.csv")
    assert message in capsys.readouterr().err


def test_a_newer_table_is_refused(root, tmp_path):
    (tmp_path / "t.csv").write_text("path,decision,format\nsign0.png,flip,3")
    with pytest.raises(AttrstudioError, match="newer"):
        read_decisions(tmp_path / "t.csv", described(root)[0], {})


def test_a_total_row_is_passed_over(root, tmp_path):
    (tmp_path / "t.csv").write_text("path,decision,format\nsign0.png,flip,1\nred0.png,,1\nTotal,1,29\n,,29")
    found, digests = described(root)
    assert read_decisions(tmp_path / "t.csv", found, {}).new == {digests["sign0.png"]: "negative"}


def classes(root, tmp_path, *paths):
    """A set of the root's pictures under these paths, and their digests."""
    for file, path in zip(sorted(root.rglob("*.png")), paths, strict=False):
        (tmp_path / "many" / path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(file, tmp_path / "many" / path)
    source = read_source(tmp_path / "many")
    return describe_set(source.labelled, False), {file.path: file.digest for file in source.files}


@pytest.mark.parametrize(
    ("paths", "row", "meant"),
    [
        (["positive/1.png", "negative/2.png"], "negative/1.png,", None),
        (["positive/1.png", "negative/2.png"], "1.png,negative", None),
        (["cat/old/1.png", "dog/old/2.png"], "dog/old/1.png,", None),
        (["train/cat/1.png", "test/dog/2.png"], "/home/test/cat/1.png,", None),
        (["train/cat/1.png", "train/dog/2.png"], "test/cat/1.png,", None),
        (["train/cat/1.png", "test/cat/1.png", "test/dog/1.png"], "D:/x/test/cat/1.png,", "test/cat/1.png"),
        (["cat/1.png", "dog/1.png"], "1.png,Dog", "dog/1.png"),
    ],
)
def test_a_row_without_a_hash_never_hits_a_namesake(root, tmp_path, paths, row, meant):
    found, digests = classes(root, tmp_path, *paths)
    (tmp_path / "t.csv").write_text(f"path,label,decision\n{row},exclude")
    imported = read_decisions(tmp_path / "t.csv", found, {})
    assert (imported.new, len(imported.unknown)) == (({digests[meant]: "exclude"}, 0) if meant else ({}, 1))


def test_any_class_can_be_a_decision(root, tmp_path):
    paths = ["007/1.png", "007/2.png", "007/3.png", "keep/1.png", "keep/2.png", "Flip/1.png", "unsure/1.png"]
    found, digests = classes(root, tmp_path, *paths)
    made = ["keep", "unsure (class)", "unsure", "keep", "Flip", "a new one", "007"]
    decisions = {digests[path]: decision for path, decision in zip(paths, made, strict=True)}
    write_review(rank(found, Judgement(), decisions), decisions, tmp_path / "t.csv", "many")
    assert read_decisions(tmp_path / "t.csv", found, {}, "many").new == decisions
    saved = read_decisions(Path(__file__).parents[1] / "data" / "review-2.csv", found, {}, "Many")
    assert saved.new == {digests[paths[n]]: made[n] for n in (0, 3, 5, 6)}
    for cell, message in (("flip", "for two classes"), ("Flip", "also a class"), ("kept", "none of")):
        (tmp_path / "t.csv").write_text(f"path,decision\n007/1.png,{cell}")
        with pytest.raises(AttrstudioError, match=message):
            read_decisions(tmp_path / "t.csv", found, {})


def test_the_table_of_another_attribute_is_refused(tmp_path):
    positives, negatives = write_set(tmp_path, reds=5, signs=5, blues=5, planted=0)
    reds, signs, table = positives[:5], positives[5:], tmp_path / "t.csv"

    def found(*sets):
        return describe_set(LabelledSet.binary(*sets), False)

    flipped = {negatives[0].digest: "positive"}
    for name, message in (("red", "on “red”, not on “sign”"), ("", "another attribute or set")):
        write_review(rank(found(reds, negatives), Judgement(), flipped), flipped, table, name)
        for other in (found(signs, negatives), found(signs, reds + negatives), found(negatives, reds)):
            with pytest.raises(AttrstudioError, match=message):
                read_decisions(table, other, {}, "sign")
        assert read_decisions(table, found(reds, negatives), {}, "renamed").new == flipped


def test_running_again_keeps_what_was_typed_and_replaces_nothing_else(root, tmp_path, monkeypatch, capsys):
    learn_instantly(monkeypatch)
    out, other = tmp_path / "review.csv", tmp_path / "other.csv"
    review(root, "--out", out)
    rows = list(csv.reader(out.read_text("utf-8-sig").splitlines()))
    rows[1][3] = "exclude"
    write_table(out, rows[0], rows[1:])
    review(root, "--out", out)
    assert [(r["path"], r["decision"]) for _, r in read_table(out, COLUMNS) if r["decision"]] == [
        (rows[1][0], "exclude")
    ]

    def refused(message, *more):
        before = out.read_bytes()
        with pytest.raises(SystemExit):
            review(root, "--out", out, *more)
        assert message in capsys.readouterr().err and out.read_bytes() == before

    write_table(other, ("path", "decision"), [(rows[1][0], "keep")])
    refused("would lose 1 of", "--decisions", other)
    Path(rows[1][0]).unlink()
    refused("would lose 1 of")
    write_table(out, [*rows[0], "note"], [[*rows[2], "ask again"]])
    refused("added column")
    out.write_text("path,label\n")
    refused("not a review table")


def test_the_command_reviews_a_set_of_classes_and_exports_it(tmp_path):
    write_set(tmp_path / "set", reds=6, signs=6, blues=6, planted=1)
    (tmp_path / "set/sign").mkdir()
    for file in (tmp_path / "set/positive").glob("sign*"):
        file.rename(tmp_path / "set/sign" / file.name)
    out = tmp_path / "review.csv"
    main(["review", f"{tmp_path}/set", "--out", str(out), "--cleaned", f"{tmp_path}/c", "--format", "cvat"])
    first = read_table(out, COLUMNS)[0][1]
    assert (Path(first["path"]).name, first["suggestion"], first["set"]) == (
        "planted0.png",
        "positive",
        "set",
    )
    assert (tmp_path / "c/annotations.xml").exists() and tuple(FORMATS) == FORMAT_NAMES
