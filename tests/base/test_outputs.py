import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from attrstudio.base import atomic
from attrstudio.base.atomic import atomic_file, atomic_folder, clear_partial_files
from attrstudio.base.errors import AttrstudioError, FileInUse
from attrstudio.base.outputs import RECORD_NAME, Outputs, is_table_of
from attrstudio.base.tables import write_table

SAMPLE = Path(__file__).parents[1] / "data/written-1.record"


def write(folder, name, content=b"ours"):
    with Outputs(folder) as outputs, outputs.writing(name), atomic_file(folder / name) as file:
        file.write(content)


def test_only_our_own_unchanged_file_is_replaced_or_deleted(tmp_path):
    for content in b"first", b"second":
        write(tmp_path, "a/größe 1.csv", content)
    write(tmp_path, "changed.csv")
    for name, why in ("changed.csv", "has changed"), ("mine.csv", "not from an earlier run"):
        (tmp_path / name).write_bytes(b"mine")
        with pytest.raises(AttrstudioError, match=why):
            write(tmp_path, name)
    Outputs(tmp_path).remove("a/größe 1.csv", "changed.csv", "mine.csv")
    assert [path.read_bytes() for path in tmp_path.rglob("*.csv")] == [b"mine", b"mine"]


def test_the_record_is_as_its_sample_and_a_newer_one_is_refused(tmp_path):
    for name in "scores.csv", "masks/größe 1.png", "scores.csv":
        write(tmp_path, name)
    assert (tmp_path / RECORD_NAME).read_text().splitlines() == SAMPLE.read_text().splitlines()
    shutil.copy(SAMPLE, tmp_path / RECORD_NAME)
    write(tmp_path, "masks/größe 1.png", b"again")
    (tmp_path / RECORD_NAME).write_text(SAMPLE.read_text().replace("files 1", "files 2"))
    with pytest.raises(AttrstudioError, match="newer attrstudio"):
        Outputs(tmp_path)


def test_what_a_killed_process_wrote_stays_ours_and_its_partial_files_are_cleared(tmp_path):
    script = """import os, pathlib, sys
from attrstudio.base.outputs import Outputs, atomic_file
out = pathlib.Path(sys.argv[1])
with Outputs(out) as outputs, outputs.writing("a", "b"), atomic_file(out / "b"):
    (out / "a").write_text("whole")
    os._exit(0)"""
    subprocess.run([sys.executable, "-c", script, tmp_path], check=True)
    [killed] = tmp_path.glob("*.partial")
    if os.name == "nt":  # where its age tells
        os.utime(killed, (0, 0))
    with (tmp_path / RECORD_NAME).open("a") as record:
        record.write("0123")  # as a full disk cuts a line off
    (mine := tmp_path / "film.partial").touch()
    with atomic_file(tmp_path / "c"):
        write(tmp_path, "a")
        clear_partial_files(tmp_path)
        assert len(list(tmp_path.glob(".*.partial"))) == 1  # the one that is being written
    assert mine.exists() and not killed.exists()


def test_a_folder_is_filled_whole_or_not_at_all_and_a_killed_attempt_is_cleared(tmp_path):
    (tmp_path / ".attrstudio-0123456789ab.partial/cats").mkdir(parents=True)
    with pytest.raises(AttrstudioError, match="not empty"), atomic_folder(tmp_path, "it") as partial:
        (partial / "a").touch()
        (tmp_path / "mine").touch()
    assert [path.name for path in tmp_path.iterdir()] == ["mine"]


@pytest.mark.parametrize("refusals", [2, 99])
def test_a_file_that_is_open_elsewhere_is_waited_for_and_then_named(tmp_path, monkeypatch, refusals):
    write(tmp_path, "a", b"old")
    replace, left = Path.replace, iter(range(refusals))

    def as_on_windows(path, target):
        if target.name == "a" and next(left, None) is not None:
            raise PermissionError(13, "Access is denied")
        return replace(path, target)

    monkeypatch.setattr(Path, "replace", as_on_windows)
    monkeypatch.setattr(atomic.time, "sleep", lambda _: None)
    if refusals == 99:
        with pytest.raises(FileInUse, match="open in another program"):
            write(tmp_path, "a", b"new")
        assert (tmp_path / "a").read_bytes() == b"old"
        monkeypatch.undo()
    write(tmp_path, "a", b"new")
    assert sorted(path.name for path in tmp_path.iterdir()) == [RECORD_NAME, "a"]


def test_a_table_that_a_spreadsheet_saved_is_not_taken_for_ours(tmp_path):
    write_table(path := tmp_path / "a.csv", ("path", "score"), [("a, b", 0.5)])
    ours = path.read_bytes()
    assert is_table_of(path, "path", "score") and not is_table_of(path, "path")
    for theirs in ours[3:], ours.replace(b"\r", b""), ours.replace(b"0.5", b"0.5,good"):
        path.write_bytes(theirs)
        assert not is_table_of(path, "path", "score")
