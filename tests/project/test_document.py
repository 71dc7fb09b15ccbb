import errno
import os
import shutil
import subprocess
import sys
import zipfile
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from attrstudio.base.errors import AttrstudioError
from attrstudio.base.jobs import Cancelled
from attrstudio.images.find import Found
from attrstudio.project import document as module
from attrstudio.project import intake, relink
from attrstudio.project.document import Document, is_in_use
from attrstudio.project.file import STATE_FILE
from attrstudio.project.state import Run, Study
from tests.project.pictures import contents, digests, folder_of, plain

DATA = Path(__file__).parent.parent / "data"


def edit(document, change, pictures=()):
    document.remember(pictures)
    document.history.edit("Edit", lambda project: project.with_study(project.study.id, change))


def add(document, pictures):
    edit(document, lambda study: study.added("positive", digests(pictures)), pictures)


def reopened(document):
    document.save()
    document.close()
    return Document.open(document.folder)


def with_text_as_run(document, text):
    name = document.attach(
        text, lambda value, path: (path.parent.mkdir(exist_ok=True), path.write_text(value)), ".txt"
    )
    run = Run(name, 1, "text", document.project.study.settings, None)
    edit(document, lambda study: study.with_run(run))
    return name


@pytest.fixture
def pictures(tmp_path):
    return folder_of(tmp_path / "tree/photos", 6)


@pytest.fixture
def document(tmp_path, pictures):
    document = Document.new()
    add(document, pictures)
    document.save_as(tmp_path / "tree/work.attrstudio")
    yield document
    document.close()


def test_decisions_follow_their_content_through_a_move_and_swapped_names(tmp_path, document, pictures):
    decisions = dict(zip(digests(pictures), ["positive", "negative", "exclude"] * 2, strict=True))
    edit(document, lambda study: study.decided(decisions))
    moved = (tmp_path / "tree/photos").rename(tmp_path / "elsewhere")
    for old, new in (("0", "spare"), ("1", "0"), ("spare", "1")):
        (moved / f"{old}.png").rename(moved / f"{new}.png")
    again = reopened(document)
    missing = relink.check_files(list(again.pictures.values())).missing
    assert missing == set(decisions)
    again.remember(relink.search(moved, missing))
    again = reopened(again)
    by_name = {again.pictures[digest].name: made for digest, made in again.project.study.decisions.items()}
    assert [by_name[f"{index}.png"] for index in range(3)] == ["negative", "positive", "exclude"]
    assert relink.check_files(list(again.pictures.values())) == relink.FileCheck((), {}, frozenset())


def test_pictures_that_move_along_with_the_project_need_no_relink(tmp_path, document):
    document.close()
    (tmp_path / "tree").rename(tmp_path / "other machine")
    again = Document.open(tmp_path / "other machine/work.attrstudio")
    assert {picture.path.parent for picture in again.pictures.values()} == {tmp_path / "other machine/photos"}


def test_save_as_keeps_pictures_pasted_ones_and_models(tmp_path, document, monkeypatch):
    add(document, [plain(document.own_pictures() / "pasted.png", 99)])
    name = with_text_as_run(document, "a model")
    document.save()
    old = document.folder
    monkeypatch.chdir(tmp_path)
    document.save_as(Path("two/away/copy.attrstudio"))
    monkeypatch.chdir(tmp_path / "two")
    assert not is_in_use(old)
    shutil.rmtree(old)
    again = reopened(document)
    assert len(again.pictures) == 7
    assert not relink.check_files(list(again.pictures.values())).missing
    assert again.attachment(name, Path.read_text) == "a model"


def test_save_as_never_overwrites(tmp_path, document):
    before = contents(tmp_path)
    with pytest.raises(AttrstudioError, match="exists already"):
        document.save_as(tmp_path / "tree/photos")
    assert contents(tmp_path) == before


def test_a_failed_or_cancelled_relink_changes_nothing(tmp_path, document, pictures):
    def cancel(progress):
        raise Cancelled

    folder_of(tmp_path / "wrong", 6, first=50)
    before = contents(document.folder)
    with pytest.raises(AttrstudioError, match="None of the missing"):
        relink.search(tmp_path / "wrong", digests(pictures))
    with pytest.raises(Cancelled):
        relink.search(tmp_path / "tree", digests(pictures), cancel)
    document.save()
    assert contents(document.folder) == before


def test_swapped_replaced_and_deleted_files_are_told_apart(document, pictures):
    first, second = pictures[0].path.read_bytes(), pictures[1].path.read_bytes()
    pictures[0].path.write_bytes(second)
    pictures[1].path.write_bytes(first)
    new = plain(pictures[2].path, 77)
    pictures[3].path.unlink()
    found = relink.check_files(pictures)
    assert {p.digest: p.name for p in found.moved} == {
        pictures[0].digest: "1.png",
        pictures[1].digest: "0.png",
    }
    assert (found.replaced, found.missing) == ({pictures[2].digest: new}, {pictures[3].digest})
    assert relink.with_replacements(document.project, found.replaced).study.positive[2] == new.digest


def test_a_full_disk_leaves_the_last_good_state_and_the_changes_unsaved(document, pictures, monkeypatch):
    def full(*arguments, **options):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    before = contents(document.folder)
    edit(document, lambda study: replace(study, name="changed"))
    with monkeypatch.context() as patch:
        patch.setattr(zipfile.ZipFile, "writestr", full)
        with pytest.raises(AttrstudioError, match="No space"):
            document.save()
    assert contents(document.folder) == before
    assert document.is_dirty
    assert reopened(document).project.study.name == "changed"


def test_a_kill_in_the_middle_of_a_save_loses_only_that_save(document, pictures):
    document.close()
    script = f"""
import os, pathlib
from attrstudio.project.document import Document
document = Document.open(pathlib.Path({str(document.folder)!r}))
for digest in document.project.study.positive[:2]:
    document.history.edit("", lambda p: p.with_study(p.study.id, lambda s: s.decided({{digest: "exclude"}})))
    document.save()
    os.fsync = lambda file: os._exit(9)
"""
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 9
    again = Document.open(document.folder)
    assert (again.folder, again.project.study.decisions) == (document.folder, {pictures[0].digest: "exclude"})


def test_a_second_window_works_on_a_copy(document):
    name = with_text_as_run(document, "a model")
    document.save()
    before = contents(document.folder)
    second = Document.open(document.folder)
    edit(second, lambda study: replace(study, name="second"))
    second.save()
    assert "open in another window" in second.remark
    assert second.attachment(name, Path.read_text) == "a model"
    second.close()
    assert contents(document.folder) == before
    assert is_in_use(document.folder)


def test_an_unwritable_home_still_gives_a_project_that_saves(tmp_path, pictures, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setattr(module, "data_folder", lambda: tmp_path / "file/data")
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    document = Document.new()
    add(document, pictures)
    assert reopened(document).project.study.positive == digests(pictures)


def test_models_that_only_undo_could_bring_back_go_at_closing(document):
    name = with_text_as_run(document, "a model")
    document.save()
    document.history.undo()
    document.save()
    document.history.redo()
    assert document.attachment(name, Path.read_text) == "a model"
    document.history.undo()
    assert not list(reopened(document).folder.rglob("*.txt"))


@pytest.mark.linux
def test_any_name_survives_saving(tmp_path, document):
    folder = tmp_path / "和平"
    odd = [plain(folder / "größe #1 [a] 100%.jpg", 20), plain(folder / os.fsdecode(b"caf\xe9.png"), 21)]
    (folder / os.fsdecode(b"\xff.txt")).write_text("no picture")
    found = intake.scan([folder])
    edit(document, lambda s: intake.with_found(replace(s, name="rayé"), "test", found), found.pictures)
    again = reopened(document)
    assert [again.pictures[picture.digest].path for picture in odd] == [picture.path for picture in odd]
    assert (again.project.study.name, len(again.project.study.skipped)) == ("rayé", 1)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.data())
def test_a_damaged_project_gives_a_clear_error_or_the_same_state(tmp_path, document, data):
    whole = bytearray((document.folder / STATE_FILE).read_bytes())
    at = data.draw(st.integers(0, len(whole) - 1))
    whole[at] ^= data.draw(st.integers(1, 255))
    (tmp_path / STATE_FILE).write_bytes(whole[: data.draw(st.sampled_from([at, len(whole)]))])
    try:
        damaged = Document.open(tmp_path)
    except AttrstudioError:
        assert not is_in_use(tmp_path)
    else:
        assert damaged.project == document.project
        damaged.close()


def test_the_first_version_of_the_format_opens(tmp_path):
    shutil.copyfile(DATA / "project-1.state", tmp_path / STATE_FILE)
    study = Document.open(tmp_path).project.study
    assert (study.name, len(study.positive), study.run.title) == ("rayé", 2, "Run 1: paper")
    assert study.decisions == {study.positive[0]: "negative"}
    assert study.is_stale(study.run)


def test_every_file_is_used_or_listed_and_a_second_drop_adds_none(tmp_path):
    for seed, name in enumerate(["a.JPG", "b.jpeg", "sub/c.PnG"]):
        plain(tmp_path / name, seed)
    shutil.copyfile(tmp_path / "a.JPG", tmp_path / "copy.jpg")
    (tmp_path / "error.jpg").write_text("<html>")
    once = intake.with_found(Study("x"), "positive", intake.scan([tmp_path]))
    assert len(once.positive) == 3
    assert [Path(item.path).name for item in once.skipped] == ["copy.jpg", "error.jpg"]
    assert intake.with_found(once, "positive", intake.scan([tmp_path])) == once


def test_an_attribute_is_named_after_its_first_folder(tmp_path):
    found = Found(tuple(folder_of(tmp_path / "stripes/train/Positive", 1)), ())
    name = intake.suggested_name([tmp_path / "stripes/train/Positive"])
    assert intake.with_found(Study("attribute 2"), "positive", found, name).name == "stripes"
    assert intake.with_found(Study("zebra"), "positive", found, name).name == "zebra"
