import shutil

import pytest
from PIL import Image

from attrstudio.base.errors import AttrstudioError
from attrstudio.base.jobs import Cancelled
from attrstudio.base.tables import read_table, write_table
from attrstudio.cleaning.cleaned import export_cleaned
from attrstudio.cleaning.exports import FORMATS
from attrstudio.cleaning.review_set import describe_set
from attrstudio.collect.credits import Credit, save_record
from attrstudio.datasets.sources import read_source
from tests.cleaning.sets import blobs, write_set
from tests.cleaning.test_exchange import contents, described

ODD_CLASSES = [
    "../up",
    "a/b",
    "a_b",
    "Cat",
    "cat",
    "NUL",
    ".hidden",
    "unsure",
    "files.csv",
    "007",
    "=1",
    'é <&"',
]


@pytest.fixture
def root(tmp_path):
    write_set(tmp_path / "set", reds=3, signs=2, blues=3)
    return tmp_path / "set"


@pytest.fixture(scope="module")
def odd(tmp_path_factory):
    """A set, its review and decisions, and the final label and split that each digest should get."""
    folder = tmp_path_factory.mktemp("odd")
    rows = [(f"{n}/same.png", label, "train") for n, label in enumerate(ODD_CLASSES)]
    rows += [("wrong", "Cat", "val"), ("junk.png", "cat", "test"), ("doubt.png", "cat", "val")]
    rows += [("none.png", "", "test"), ("leak.png", "cat", "train"), ("both.png", "cat", "train")]
    for number, (name, _, _) in enumerate(rows):
        (folder / name).parent.mkdir(exist_ok=True)
        Image.fromarray(blobs(number, (200, 0, 0))).save(folder / name, "PNG")
    shutil.copy(folder / "leak.png", folder / "leak 2.png")
    (folder / "cut.png").write_bytes((folder / "leak.png").read_bytes()[:200])
    rows += [("leak 2.png", "cat", "test"), ("both.png", "Cat", "train"), ("cut.png", "cat", "val")]
    write_table(folder / "odd.csv", ("path", "label", "split"), [*rows, ("gone.png", "cat", "val")])
    source = read_source(folder / "odd.csv")
    digests = {file.path: file.digest for file in source.files}
    made = {"wrong": "unsure (class)", "junk.png": "exclude", "doubt.png": "unsure"}
    final = {digests[name]: (label, split) for name, label, split in rows[: len(ODD_CLASSES)]}
    final |= {digests["wrong"]: ("unsure", "val"), digests["leak.png"]: ("cat", "test")}
    return source, describe_set(source.labelled, False), {digests[n]: d for n, d in made.items()}, final


@pytest.mark.parametrize("format", FORMATS)
def test_each_export_reads_back_and_accounts_for_every_file(odd, tmp_path, format):
    source, found, decisions, final = odd
    sentence = export_cleaned(found, decisions, tmp_path / "out", source=source, format=format)
    assert "14 in 12 classes (1 relabelled), 2 unsure, 1 unlabelled; 5 left out." in sentence
    assert "Test pictures changed: 1" in sentence
    back = read_source(tmp_path / "out")
    assert {file.digest: (file.label, file.split) for file in back.files if file.label} == final
    assert (len(back.labelled.unsorted), back.skipped) == (3, ())
    account = [row for _, row in read_table(tmp_path / "out/files.csv", ["source"])]
    assert [(row["source"], row["given_label"]) for row in account] == [
        (f.path, f.label) for f in source.files
    ]
    assert " ".join(row["outcome"] for row in account[len(ODD_CLASSES) :]) == (
        "relabelled excluded unsure unlabelled copy unsure kept copy skipped skipped"
    )
    names = contents(tmp_path / "out")
    assert {row["path"] for row in account} - {""} == {name for name in names if name.endswith(".png")}
    assert len({name.casefold() for name in names}) == len(names) and len(list(tmp_path.iterdir())) == 1


def test_what_a_killed_export_left_is_cleared(root, tmp_path):
    left = tmp_path / "clean/.attrstudio-0123456789ab.partial/positive"
    shutil.copytree(root / "positive", left)
    (tmp_path / "clean/.mine").touch()
    export_cleaned(described(root)[0], {}, tmp_path / "clean")
    assert sorted(p.name for p in (tmp_path / "clean").iterdir()) == [
        ".mine",
        "files.csv",
        "negative",
        "positive",
    ]


def test_the_cleaned_set_is_a_credited_copy_and_overwrites_nothing(root, tmp_path):
    shutil.move(root / "negative/planted0.png", root / "negative/RED0.png")
    found, digests = described(root)
    credit = Credit("red1.png", digests["red1.png"], "red", 4, "Openverse", "x", "t", "author", "CC0", "", "")
    save_record([credit], root / "positive")
    before, out = contents(root), tmp_path / "clean"
    names = {"RED0.png": "positive", "sign0.png": "exclude", "sign1.png": "unsure"}
    decisions = {digests[name]: decision for name, decision in names.items()}
    assert export_cleaned(found, decisions, out).endswith("4 positive, 3 negative, 1 unsure; 1 left out.")
    positives = contents(out / "positive")
    assert len({name.casefold() for name in positives}) == 4
    assert {before["positive/red0.png"], before["negative/RED0.png"]} < set(positives.values())
    assert [(row["path"], row["author"]) for _, row in read_table(out / "credits.csv", ["path"])] == [
        ("positive/red1.png", "author")
    ]
    for occupied in (out, root):
        with pytest.raises(AttrstudioError, match="not empty"):
            export_cleaned(found, {}, occupied)
    assert contents(root) == before


def test_a_cancelled_or_failed_export_leaves_no_half_set(root, tmp_path):
    def cancel(progress):
        if progress.done == 3:
            raise Cancelled

    found, _ = described(root)
    with pytest.raises(Cancelled):
        export_cleaned(found, {}, tmp_path / "clean", cancel)
    (root / "negative/blue1.png").unlink()
    with pytest.raises(AttrstudioError, match=r"Cannot copy .*blue1"):
        export_cleaned(found, {}, tmp_path / "clean")
    assert list((tmp_path / "clean").iterdir()) == []
