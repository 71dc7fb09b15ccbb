"""Notice pictures that have moved, changed or gone, and find them again."""

import time
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget

from attrstudio.gui.common.jobs import JobSlot
from attrstudio.gui.common.preferences import ask_folder
from attrstudio.gui.common.session import Session
from attrstudio.gui.common.widgets import plural
from attrstudio.images.picture import Picture
from attrstudio.project.relink import FileCheck, check_files, search, with_replacements

_REST_SECONDS = 10


class PictureWatcher(QObject):
    def __init__(self, session: Session, window: QWidget) -> None:
        super().__init__(window)
        self._session, self._window = session, window
        self.missing: frozenset[str] = frozenset()
        self._checking = JobSlot(session.jobs, self)
        self._checked = time.monotonic()

    def check_if_due(self) -> None:
        """Files change while the user is in another program."""
        if time.monotonic() - self._checked > _REST_SECONDS and not self._checking.job:
            self._check()

    def check(self) -> None:
        self.missing = frozenset()
        self._check()

    def relink(self, folder: Path | None = None) -> None:
        missing = self.missing
        if not missing:
            self._session.notify("No picture is missing.")
        elif folder := folder or ask_folder(self._window, "Choose a folder that holds the missing pictures"):
            job = self._session.jobs.start(
                "Looking for pictures", lambda observer: search(folder, missing, observer), self._relinked
            )
            job.ended.connect(self._tell_missing)
        else:
            self._tell_missing()

    def _check(self) -> None:
        self._checking.cancel()
        self._checked = time.monotonic()
        if pictures := self._session.pictures(self._session.project.digests()):
            self._checking.start(
                "Checking pictures", partial(check_files, pictures), self._files_checked, quiet=True
            )

    def _files_checked(self, found: FileCheck) -> None:
        session = self._session
        self._checked = time.monotonic()
        if found.moved:
            session.relocate(found.moved)
        if found.replaced:
            before = session.project
            change = partial(with_replacements, replaced=found.replaced)
            session.edit("Follow changed files", change, found.replaced.values())
            if session.project is not before:
                changed = plural(len(found.replaced), "picture")
                session.notify(f"{changed} changed on disk. The sets now hold the new content.", "warning")
        # Strokes and true masks belong to the old content, so for them it is missing.
        missing = found.missing | (found.replaced.keys() & session.project.digests())
        if missing != self.missing:
            self.missing = missing
            self._tell_missing()

    def _relinked(self, pictures: tuple[Picture, ...]) -> None:
        self.missing -= {picture.digest for picture in pictures}
        self._session.relocate(pictures)
        self._session.notify(f"Found {plural(len(pictures), 'picture')} again.", "success")

    def _tell_missing(self) -> None:
        if pictures := self._session.pictures(sorted(self.missing)[:1]):
            text = f"{plural(len(self.missing), 'picture')} cannot be found, such as {pictures[0].path}."
            self._session.notify(text, "warning", ("Relink…", self.relink), topic="missing")
        else:
            self._session.withdraw("missing")
