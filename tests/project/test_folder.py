"""What people and other programs do to a project's folder."""

import shutil
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from attrstudio.base.errors import AttrstudioError
from attrstudio.project import folder as module
from attrstudio.project.document import Document, IncompleteCopy
from attrstudio.project.file import BACKUP_FILE, STATE_FILE
from tests.project.pictures import contents, plain
from tests.project.test_document import add, edit, reopened, with_text_as_run

while_open = pytest.mark.skipif(sys.platform == "win32", reason="an open project cannot be moved there")


@pytest.fixture
def document(tmp_path):
    first = Document.new()
    with_text_as_run(first, "a model")
    first.save_as(tmp_path / "work.attrstudio")
    document = reopened(first)
    yield document
    document.close()


def rename(document, name):
    edit(document, lambda study: replace(study, name=name))


def held(document):
    again = reopened(document)
    again.close()
    return again.project.study.name, (again.folder / "models" / again.project.study.run.file).read_text()


@while_open
def test_a_renamed_folder_is_followed(tmp_path, document):
    add(document, [plain(document.own_pictures() / "pasted.png", 1)])
    document.save()
    shutil.copytree(document.folder, tmp_path / "a copy")
    old, new = document.folder, document.folder.rename(tmp_path / "new.attrstudio")
    assert document.own_pictures() == new / "pictures"
    rename(document, "later")
    assert held(document) == ("later", "a model")
    assert (document.folder, old.exists()) == (new, False)
    assert [picture.path for picture in document.pictures.values()] == [new / "pictures/pasted.png"]


@while_open
@pytest.mark.parametrize("target", ["work.attrstudio", "rescued.attrstudio"])
@pytest.mark.parametrize("remove", [shutil.rmtree, lambda path: shutil.move(path, path.parent / "bin/x")])
def test_a_folder_that_is_gone_is_not_made_again_and_save_as_keeps_all(tmp_path, document, remove, target):
    remove(document.folder)
    rename(document, "later")
    with pytest.raises(AttrstudioError, match="moved or deleted"):
        document.save()
    assert not document.folder.exists()
    assert document.attachment(document.project.study.run.file, Path.read_text) == "a model"
    document.save_as(tmp_path / target)
    assert held(document) == ("later", "a model")


@while_open
def test_save_as_says_what_it_could_not_keep(tmp_path, document, monkeypatch):
    monkeypatch.setattr(module, "_REMEMBERED_BYTES", 0)
    add(document, [plain(document.own_pictures() / "pasted.png", 1)])
    document = reopened(document)
    shutil.rmtree(document.folder)
    rename(document, "later")
    with pytest.raises(IncompleteCopy, match="lacks 1 of its models and 1 of its own pictures"):
        document.save_as(tmp_path / "rescued.attrstudio")
    assert reopened(document).project.study.name == "later"


@while_open
def test_another_project_in_its_place_is_left_alone(tmp_path, document):
    other = Document.new()
    with_text_as_run(other, "another model")
    other.save_as(tmp_path / "other")
    other.close()
    shutil.rmtree(document.folder)
    before = contents(other.folder.rename(document.folder))
    with pytest.raises(AttrstudioError, match="changed or replaced"):
        document.save()
    document.close()
    assert contents(document.folder) == before


def test_files_that_vanish_from_it_are_put_back(document):
    shutil.rmtree(document.folder / "models")
    (document.folder / STATE_FILE).unlink()
    assert held(document)[1] == "a model"


@pytest.mark.parametrize("untitled", [False, True])
def test_closing_leaves_what_a_person_saved_in_the_folder(document, untitled):
    document = Document.new() if untitled else document
    with_text_as_run(document, "a model")
    document.save()
    theirs = [document.folder / name for name in ("models/mine.attr", f"models/{'0' * 16}.attr", "notes")]
    for path in theirs:
        path.write_text("mine")
    document.close(discard=True)
    assert all(path.exists() for path in theirs)
    assert (document.folder / STATE_FILE).exists() != untitled


def test_closing_leaves_a_model_of_ours_that_a_person_has_replaced(document):
    [name] = document.project.attachments()
    edit(document, lambda study: replace(study, runs=(), shown_run=None))
    document.save()
    (theirs := document.folder / "models" / name).write_text("mine")
    document.close()
    assert theirs.exists()


@pytest.mark.parametrize("damage", [b"", b"PK cut off", None])
def test_a_damaged_state_falls_back_on_its_backup_and_says_so(document, damage):
    rename(document, "last")
    document.save()
    document.close()
    state = document.folder / STATE_FILE
    state.unlink() if damage is None else state.write_bytes(damage)
    again = Document.open(document.folder)
    assert "backup" in again.remark
    assert [path.read_bytes() for path in state.parent.glob("*.damaged")] == [damage] * (damage is not None)
    assert held(again) == ("last", "a model")


def test_a_backup_that_is_behind_keeps_its_models(document):
    earlier = (document.folder / BACKUP_FILE).read_bytes()
    edit(document, lambda study: replace(study, runs=()))
    document.save()
    (document.folder / BACKUP_FILE).write_bytes(earlier)
    document.close()
    (document.folder / STATE_FILE).write_bytes(b"damaged")
    assert held(Document.open(document.folder))[1] == "a model"
