"""What the window says when a project's files are damaged or moved."""

import sys
from dataclasses import replace

import pytest
from PySide6.QtWidgets import QLabel

from attrstudio.base.errors import AttrstudioError
from attrstudio.gui.library.attributes import Attributes
from attrstudio.gui.shell import projects
from attrstudio.library.query import parse
from attrstudio.project.state import Run
from tests.project.pictures import folder_of


def texts(widget):
    return " ".join(each.text() for each in widget.findChildren(QLabel) if each.isVisible())


@pytest.fixture(autouse=True)
def _saved_project(tmp_path, window, fill, settle, monkeypatch):
    monkeypatch.setattr(projects, "AUTOSAVE_MS", 0)
    fill(positive=folder_of(tmp_path / "photos", 2))
    window.projects.save_as(tmp_path / "work.attrstudio")
    settle()


def test_a_damaged_run_is_not_waited_for(window, session, settle):
    (models := session.document.folder / "models").mkdir()
    (models / "a.attr").write_text("nonsense")
    run = Run("a.attr", 1, "", session.study.settings, None)
    session.amend_study(lambda study: study.with_run(run, show=True, named=set()))
    for name in "learn", "inspect":
        window.tabs.open(name)
        settle()
        shown = texts(window.tabs.current)
        assert "cannot be opened" in shown and "Opening" not in shown
    assert "a.attr is damaged" in session.notices[-1].text
    assert Attributes.of(session).models(parse("dog")) == {}  # the Library can still search by words
    with pytest.raises(AttrstudioError, match="is damaged"):
        Attributes.of(session).models(parse(f"dog and {session.study.name}"))


@pytest.mark.skipif(sys.platform == "win32", reason="an open project cannot be moved there")
def test_a_renamed_project_is_followed_and_a_moved_one_asks_for_save_as(tmp_path, window, session, settle):
    for target in "new.attrstudio", "photos/new.attrstudio":
        session.document.folder.rename(tmp_path / target)
        session.edit_study("Rename", lambda study, name=target: replace(study, name=name))
        settle()
        assert session.document.name == "new"
        assert ("saving" in window.notices.banners) == target.startswith("photos")
    window.projects.save_as(tmp_path / "copy.attrstudio")
    settle()
    assert not window.notices.banners
    assert [folder.name for _, folder in projects.recent_projects()] == ["copy.attrstudio"]
