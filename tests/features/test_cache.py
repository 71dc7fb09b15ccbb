import subprocess
import sys
from dataclasses import dataclass

import numpy as np
import pytest

from attrstudio.features import cache
from attrstudio.images.picture import Picture


@dataclass(frozen=True)
class Measured:
    values: np.ndarray


@pytest.fixture
def calls(tmp_path, monkeypatch):
    monkeypatch.setenv("ATTRSTUDIO_CACHE", str(tmp_path))
    cache.clear_cache()
    return []


def counting(calls, version=1):
    def measure(picture: Picture) -> Measured:
        calls.append(picture)
        return Measured(np.full(1000, picture.pixels().mean()))

    return cache.cached("test", version)(measure)


def grey(level):
    return Picture.from_pixels(np.full((4, 4, 3), level), "one name")


def test_entries_are_kept_by_content_and_version(calls):
    for level, version in ((1, 1), (2, 1), (1, 2), (1, 1)):
        assert counting(calls, version)(grey(level)).values[0] == level
        cache._memory.clear()
    assert len(calls) == 3


@pytest.mark.parametrize("damage", [lambda b: b"", lambda b: b[:500], lambda b: b[:900] + b"\1" + b[901:]])
def test_a_damaged_entry_is_measured_again(calls, tmp_path, damage):
    counting(calls)(grey(7))
    (entry,) = tmp_path.rglob("*.npz")
    entry.write_bytes(damage(entry.read_bytes()))
    cache._memory.clear()
    assert (counting(calls)(grey(7)).values == 7).all()
    assert len(calls) == 2


def test_the_size_is_limited_and_clearing_spares_other_files(calls, tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "DISK_LIMIT", 100_000)
    (tmp_path / "mine.txt").write_text("kept")
    for level in range(40):
        counting(calls)(grey(level))
    assert 50_000 < cache.cache_size() <= 100_000
    cache.clear_cache()
    assert cache.cache_size() == 0
    assert (tmp_path / "mine.txt").exists()


def test_a_cache_that_cannot_be_written_only_costs_time(calls, tmp_path):
    (tmp_path / "features").write_text("a file in the way")
    assert counting(calls)(grey(3)).values[0] == 3


def test_two_processes_can_fill_and_trim_it_at_once(calls):
    script = (
        "from tests.features.test_cache import *\n"
        "cache.DISK_LIMIT = 200_000\n"
        "for n in range(300):\n"
        "    cache._memory.clear()\n"
        "    assert (counting([])(grey(n % 30)).values == n % 30).all()"
    )
    processes = [subprocess.Popen([sys.executable, "-c", script]) for _ in range(2)]
    assert [process.wait() for process in processes] == [0, 0]
