import errno
import io
import os
import zipfile
from dataclasses import dataclass, replace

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


FORMAT = FileFormat("thing", 1, Thing)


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
        ({"version": 2}, {}, "newer"),
        ({"name": "project"}, {}, "is an attrstudio project"),
        ({}, {"limit": 9000}, "limit"),
    ],
)
def test_a_newer_foreign_or_oversized_file_is_named_as_such(tmp_path, saved, read, cause):
    replace(FORMAT, **saved).save(Thing(np.zeros(10_000)), tmp_path / "a")
    with pytest.raises(AttrstudioError, match=cause):
        replace(FORMAT, **read).load(tmp_path / "a")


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
