import sqlite3
import subprocess
import sys
from contextlib import closing
from dataclasses import dataclass

import diskcache
import numpy as np
import pytest

import attrstudio
from attrstudio.base.feature_store import DiskStore
from attrstudio.features.store import stored
from attrstudio.images.picture import Picture


@dataclass(frozen=True)
class Measured:
    values: np.ndarray


def counting(calls, version=1):
    def measure(picture: Picture) -> Measured:
        calls.append(picture)
        return Measured(np.full(5000, picture.pixels().mean()))

    return stored("test", version)(measure)


def grey(level, store):
    return Picture.from_pixels(np.full((4, 4, 3), level), "one name", store)


def test_entries_are_kept_by_content_and_version(tmp_path):
    calls = []
    for level, version in ((1, 1), (2, 1), (1, 2), (1, 1)):
        assert counting(calls, version)(grey(level, DiskStore(tmp_path))).values[0] == level
    assert len(calls) == 3


@pytest.mark.parametrize("damage", [lambda b: b"", lambda b: b[:500], lambda b: b[:900] + b"\1" + b[901:]])
def test_a_damaged_entry_is_measured_again(tmp_path, damage):
    counting(calls := [])(grey(7, DiskStore(tmp_path)))
    (entry,) = tmp_path.rglob("*.val")
    entry.write_bytes(damage(entry.read_bytes()))
    assert (counting(calls)(grey(7, DiskStore(tmp_path))).values == 7).all()
    assert len(calls) == 2


def test_an_entry_that_claims_to_be_a_pickle_is_not_unpickled(tmp_path, monkeypatch):
    counting(calls := [])(grey(7, DiskStore(tmp_path)))
    with closing(sqlite3.connect(tmp_path / "cache.db")) as index, index:
        index.execute("UPDATE Cache SET mode = ?", [diskcache.core.MODE_PICKLE])
    monkeypatch.setattr(diskcache.core.pickle, "load", calls.append)
    counting(calls)(grey(7, DiskStore(tmp_path)))
    assert [type(call) for call in calls] == [Picture, Picture]


def test_the_size_is_limited_and_clearing_spares_other_files(tmp_path):
    store = DiskStore(tmp_path, 1_000_000)
    (tmp_path / "mine.txt").write_text("kept")
    for level in range(80):
        counting([])(grey(level, store))
    assert 500_000 < store.size() <= 1_000_000
    store.clear()
    assert store.size() == 0 and not list(tmp_path.rglob("*.val"))
    assert (tmp_path / "mine.txt").exists()


def test_clearing_mends_a_damaged_index(tmp_path):
    (tmp_path / "cache.db").write_bytes(b"damaged" * 1000)
    store = DiskStore(tmp_path)
    assert counting([])(grey(3, store)).values[0] == 3 and store.size() == 0
    store.clear()
    counting([])(grey(3, store))
    assert store.size() > 0


def test_a_store_that_cannot_be_written_only_costs_time(tmp_path):
    (tmp_path / "features").write_text("a file in the way")
    assert counting([])(grey(3, DiskStore(tmp_path / "features"))).values[0] == 3


def test_detecting_in_an_array_leaves_nothing_on_disk(tmp_path, monkeypatch):
    monkeypatch.setenv("ATTRSTUDIO_CACHE", str(tmp_path))
    pixels = np.random.default_rng(0).integers(0, 255, (60, 80, 3), np.uint8)
    assert attrstudio.AttributeModel.load("tests/data/refined-1.attr").detect(pixels).mask.shape == (60, 80)
    assert not list(tmp_path.iterdir())


def test_two_processes_can_fill_and_trim_it_at_once(tmp_path):
    script = (
        "from pathlib import Path\n"
        "from tests.features.test_store import *\n"
        "for n in range(90):\n"
        "    store = DiskStore(Path(sys.argv[1]), 600_000)\n"
        "    assert (counting([])(grey(n % 30, store)).values == n % 30).all()"
    )
    processes = [subprocess.Popen([sys.executable, "-c", script, tmp_path]) for _ in range(2)]
    assert [process.wait() for process in processes] == [0, 0]
