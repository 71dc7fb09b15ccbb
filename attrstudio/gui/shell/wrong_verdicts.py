"""“This is wrong”: the picture in view joins the set that the model's verdict denies it."""

from functools import partial
from typing import Literal

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget

from attrstudio.base.names import as_text
from attrstudio.gui.common.deep_dialog import learn_with_weights
from attrstudio.gui.common.grid import ThumbnailGrid
from attrstudio.gui.common.preferences import preferences
from attrstudio.gui.common.session import LEARN_AGAIN, Session
from attrstudio.gui.common.viewer import Viewer
from attrstudio.gui.common.workspace import Workspace, model_verdict
from attrstudio.gui.shell.tabs import Tabs
from attrstudio.images.picture import Picture


def wrong_verdict_key() -> str:
    """It gives way to a key that the user had chosen for Review."""
    saved = preferences()
    saved.beginGroup("review-keys")
    return "Ctrl+Shift+W" if "W" in map(saved.value, saved.childKeys()) else "W"


class WrongVerdicts(QObject):
    def __init__(self, session: Session, tabs: Tabs, window: QWidget) -> None:
        super().__init__(window)
        self._session, self._tabs, self._window = session, tabs, window

    def overrule(self) -> None:
        session, (picture, workspace) = self._session, self._in_view()
        if picture is None or picture.digest not in session.document.pictures:
            session.notify("First choose the picture that the model gets wrong.")
        elif verdict := workspace.verdict_on(picture) if workspace else model_verdict(session, picture):
            move = workspace is None or workspace.moves_pictures
            session.jobs.submit(verdict, partial(self._confirm, session.study.id, picture, move))
        else:
            session.notify("No verdict is shown for this picture, so there is none to overrule.")

    def _in_view(self) -> tuple[Picture | None, Workspace | None]:
        """The picture that has the focus, or else the large one; and its tab, unless it is in the sidebar."""
        focus, workspace = self._window.focusWidget(), self._tabs.current
        views = [*workspace.findChildren(Viewer), *workspace.findChildren(ThumbnailGrid)] if workspace else []
        if focus and focus.isVisible() and (picture := _picture_of(focus)):
            return picture, workspace if focus in views else None
        for view in filter(QWidget.isVisible, views):
            picture = _picture_of(view)
            if picture and (isinstance(view, Viewer) or picture == self._session.picture):
                return picture, workspace
        return None, None

    def _confirm(
        self, study_id: str, picture: Picture, move: bool, said_yes: bool, error: str | None
    ) -> None:
        session, digest = self._session, picture.digest
        if error:
            session.fail(error)
        if error or (before := session.project.find(study_id)) is None:
            return
        label: Literal["positive", "negative"] = "negative" if said_yes else "positive"
        session.edit_study("This is wrong", lambda s: s.confirmed(digest, label, move=move), (), study_id)
        said, name = "yes" if said_yes else "no", as_text(picture.name)
        text = f"The model said {said}, so {name} is now a confirmed {label}"
        text += " and has left the test set." if before.is_tested_on(digest) else "."
        learn = "Learn again", partial(learn_with_weights, session, self._window)
        offered = session.study.id == study_id and not session.study.learns_from_unsorted
        session.notify(text, "info", learn if offered else None, topic=LEARN_AGAIN)


def _picture_of(widget: QWidget) -> Picture | None:
    if isinstance(widget, ThumbnailGrid):
        return widget.current_picture()
    return widget.picture if isinstance(widget, Viewer) else None
