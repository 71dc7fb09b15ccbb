import csv
import shutil
import unicodedata
from pathlib import Path

import pytest

from attrstudio.base.errors import AttrstudioError
from attrstudio.base.tables import read_table
from attrstudio.cli.main import main
from attrstudio.datasets.labelled import LabelledSet
from attrstudio.review.exchange import COLUMNS, read_decisions, write_review
from attrstudio.review.judge import Judgement
from attrstudio.review.ranking import rank
from attrstudio.review.review_set import describe_set
from tests.review.sets import read_set, write_set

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
    assert rows[0] == ["path", "label", "suspicion", "decision", "reason", "sha256", "format"]
    assert rows[1][:4] == [str(root / "positive/sign0.png"), "positive", "1.0", "flip"]
    with table.open("w", encoding="utf-8-sig", newline="") as file:
        excel = [[*row[:2], row[2].replace(".", ","), row[3].capitalize(), *row[4:], ""] for row in rows]
        csv.writer(file, delimiter=";").writerows([*excel, [""] * 7])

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
        ("red0.png,,keep", "line 2: several pictures match"),
    ],
)
def test_an_ambiguous_table_names_its_line(root, tmp_path, rows, message):
    shutil.move(root / "negative/blue0.png", root / "negative/red0.png")
    (tmp_path / "t.csv").write_text(f"path,label,decision\n{rows}\n")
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
    (tmp_path / "t.csv").write_text("path,decision,format\nsign0.png,flip,2")
    with pytest.raises(AttrstudioError, match="newer"):
        read_decisions(tmp_path / "t.csv", described(root)[0], {})
