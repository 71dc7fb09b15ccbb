import errno
import io
import json
import os
import zipfile
from dataclasses import dataclass, field, replace

import numpy as np
import pytest

from attrstudio import AttrstudioError
from attrstudio.base.executor import LOCAL
from attrstudio.base.jobs import counted, span
from attrstudio.base.storage import FileFormat
from attrstudio.base.tables import read_table, write_table


@dataclass(frozen=True)
class Thing:
    values: np.ndarray


FORMAT = FileFormat("thing", Thing)


def test_a_full_disk_leaves_the_old_file(tmp_path, monkeypatch):
    FORMAT.save(Thing(np.arange(3)), tmp_path / "a")

    def full(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(AttrstudioError, match="No space left"):
        FORMAT.save(Thing(np.arange(9)), tmp_path / "a")
    assert FORMAT.load(tmp_path / "a").values.tolist() == [0, 1, 2]
    assert [path.name for path in tmp_path.iterdir()] == ["a"]


@pytest.mark.parametrize(
    ("saved", "read", "cause"),
    [
        ({"upgrades": (dict,)}, {}, "newer"),
        ({"name": "project"}, {}, "is an attrstudio project"),
        ({}, {"limit": 9000}, "limit"),
    ],
)
def test_a_newer_foreign_or_oversized_file_is_named_as_such(tmp_path, saved, read, cause):
    replace(FORMAT, **saved).save(Thing(np.zeros(10_000)), tmp_path / "a")
    with pytest.raises(AttrstudioError, match=cause):
        replace(FORMAT, **read).load(tmp_path / "a")


@dataclass(frozen=True)
class Leaf:
    name: str
    size: int = 0


@dataclass(frozen=True)
class Tree:
    listed: tuple[Leaf, ...] = ()
    keyed: dict[str, Leaf | None] = field(default_factory=dict)
    values: np.ndarray | None = None


def write_tree(path, content, version=1):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("format.json", json.dumps({"format": "attrstudio tree", "version": version}))
        archive.writestr("content.json", json.dumps(content))
    return path


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        (lambda tree: tree.pop("values"), "'values' is missing"),
        (lambda tree: tree.update(extra=None), "'extra' is unknown"),
        (lambda tree: tree["listed"][1].pop("size"), "'size' is missing at '..listed.1'"),
        (lambda tree: tree["listed"][1].pop("name"), r"missing .*`name`.*listed\[1\]"),
        (lambda tree: tree["keyed"]["b"].update(colour=1), "'colour' is unknown at '..keyed.b'"),
        (lambda tree: tree["keyed"]["b"].update(size="big"), r"int.*\.size"),
    ],
)
def test_a_missing_or_unknown_field_is_named_with_its_file(tmp_path, change, fault):
    leaves = [{"name": "", "size": 0} for _ in range(3)]
    tree = {"listed": leaves[:2], "keyed": {"a": None, "b": leaves[2]}, "values": None}
    whole = Tree((Leaf(""), Leaf("")), {"a": None, "b": Leaf("")})
    assert FileFormat("tree", Tree).load(write_tree(tmp_path / "oak", tree)) == whole
    change(tree)
    with pytest.raises(AttrstudioError, match=f"oak is damaged.*{fault}"):
        FileFormat("tree", Tree).load(write_tree(tmp_path / "oak", tree))


LEAF_FORMAT = FileFormat(
    "tree", Leaf, upgrades=(lambda old: {"name": old["title"]}, lambda old: old | {"size": len(old["name"])})
)


@pytest.mark.parametrize(
    ("version", "content"), [(1, {"title": "oak"}), (2, {"name": "oak"}), (3, {"name": "oak", "size": 3})]
)
def test_each_version_passes_through_the_upgrades_that_came_after_it(tmp_path, version, content):
    assert LEAF_FORMAT.load(write_tree(tmp_path / "a", content, version)) == Leaf("oak", 3)


def test_the_current_version_is_saved_and_not_upgraded_again(tmp_path):
    LEAF_FORMAT.save(Leaf("oak", 9), tmp_path / "a")
    assert LEAF_FORMAT.load(tmp_path / "a") == Leaf("oak", 9)


@pytest.mark.parametrize(("version", "content"), [(0, {"name": "oak"}), (1, {}), (2, {"name": "", "age": 1})])
def test_an_old_file_that_its_upgrades_cannot_mend_is_refused(tmp_path, version, content):
    with pytest.raises(AttrstudioError, match="damaged"):
        LEAF_FORMAT.load(write_tree(tmp_path / "a", content, version))


def test_an_upgrade_keeps_arrays_and_may_add_dataclasses(tmp_path):
    FileFormat("tree", Thing).save(Thing(np.arange(3)), tmp_path / "a")
    grown = FileFormat("tree", Tree, upgrades=(lambda old: old | {"listed": (Leaf("oak"),), "keyed": {}},))
    tree = grown.load(tmp_path / "a")
    assert (tree.listed, tree.values.tolist()) == ((Leaf("oak"),), [0, 1, 2])


def test_arrays_of_objects_or_of_a_false_size_are_refused(tmp_path):
    pickled, oversized = io.BytesIO(), io.BytesIO()
    np.save(pickled, np.array([{}]))
    np.lib.format.write_array_header_1_0(
        oversized, {"descr": "<f8", "fortran_order": False, "shape": (10**12,)}
    )
    for array in (pickled, oversized):
        with zipfile.ZipFile(tmp_path / "a", "w") as archive:
            archive.writestr("format.json", '{"format": "attrstudio thing", "version": 1}')
            archive.writestr("content.json", '{"values": "0.npy"}')
            archive.writestr("0.npy", array.getvalue())
        with pytest.raises(AttrstudioError, match="damaged"):
            FORMAT.load(tmp_path / "a")


def test_text_stays_text_in_a_spreadsheet_and_comes_back_unchanged(tmp_path):
    texts = ["=1+1", "@sum", "'quoted", "a,b", "rayé"]
    write_table(tmp_path / "t.csv", ["name", "value"], [(text, -1.5) for text in texts])
    assert "'=1+1,-1.5" in (tmp_path / "t.csv").read_text("utf-8-sig")
    assert [row["name"] for _, row in read_table(tmp_path / "t.csv", ["name"])] == texts


def test_progress_follows_the_work_done():
    seen = []
    squares = counted(LOCAL.map(lambda n: n * n, range(100)), 100, "Work", span(seen.append, 0.5, 1))
    assert list(squares) == [n * n for n in range(100)]
    assert [progress.fraction for progress in seen] == pytest.approx(np.linspace(0.5, 1, 101))
