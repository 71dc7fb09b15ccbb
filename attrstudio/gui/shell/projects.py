"""Opening, autosaving, recovering and closing projects."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QObject, Qt, QTimer, Signal
from PySide6.QtWidgets import QMessageBox, QWidget

from attrstudio.base.errors import AttrstudioError
from attrstudio.base.jobs import Observer
from attrstudio.base.names import as_text
from attrstudio.gui.common.jobs import Lookup
from attrstudio.gui.common.preferences import ask_folder, ask_new_file, preferences
from attrstudio.gui.common.session import Session
from attrstudio.project.document import (
    SUFFIX,
    Document,
    IncompleteCopy,
    is_in_use,
    is_project,
    project_folder,
)

AUTOSAVE_MS, _RETRY_MS = 400, 10_000
_RECENT_KEPT = 8


def _listed(key: str) -> list[str]:
    return list(preferences().value(key, [], list))  # type: ignore[call-overload]


def recent_projects() -> list[tuple[str, Path]]:
    """Each one's title and folder, the latest first."""
    entries = (entry.partition("\n") for entry in _listed("recent"))
    return [(title, Path(folder)) for title, _, folder in entries if is_project(Path(folder))]


def _list_as_recent(document: Document) -> None:
    title = as_text(document.name)
    if document.is_untitled:
        title += ": " + ", ".join(study.name for study in document.project.studies)
    entries = [(" ".join(title.split()), document.folder)]
    entries += [entry for entry in recent_projects() if entry[1] != document.folder]
    preferences().setValue("recent", [f"{title}\n{folder}" for title, folder in entries[:_RECENT_KEPT]])


def _mark_open(folder: Path, is_open: bool) -> None:
    """What is still marked at the next launch was never closed."""
    others = [name for name in _listed("open") if name != str(folder) and is_project(Path(name))]
    store = preferences()
    store.setValue("open", others + [str(folder)] * is_open)
    store.sync()


class Projects(QObject):
    opened = Signal()
    changed = Signal()  # the name, or whether saving fails

    def __init__(self, session: Session, window: QWidget) -> None:
        super().__init__(window)
        self._session, self._window = session, window
        self.failing = False
        self.disposable: set[str] = set()  # an untitled project of these pictures alone is not kept
        self._listed: tuple[Path, list[str]] | None = None
        self._saver = Lookup(session.jobs, self)
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self._autosave)
        session.project_changed.connect(self._schedule)

    def new(self, then: Callable[[], object] | None = None) -> None:
        self._switch(Document.new, then)

    def open(self, path: Path | None = None, then: Callable[[], object] | None = None) -> None:
        path = path or ask_folder(self._window, f"Open a project (a folder whose name ends in {SUFFIX})")
        if path and project_folder(path) != self._session.document.folder:
            self._switch(lambda: Document.open(path), then)

    def recover(self) -> None:
        """Go back to a project whose window was killed."""
        for folder in map(Path, reversed(_listed("open"))):
            if is_project(folder) and not is_in_use(folder):
                _mark_open(folder, False)
                self.open(folder, lambda: self._session.notify("Recovered the project that was left open."))
                return

    def save(self) -> None:
        document = self._session.document
        if document.is_untitled:
            self.save_as()
        else:
            self.failing = False  # so that a failure is told again
            self._saver.request(document.save, lambda _: self._saved(document, told=True), self._failed)

    def save_as(self, folder: Path | None = None) -> None:
        document = self._session.document
        name = self._session.study.name if document.is_untitled else document.name
        folder = folder or ask_new_file(self._window, "Save the project as", name + SUFFIX)
        if folder is None:
            return

        def work(observer: Observer) -> str:
            try:
                document.save_as(folder)
            except IncompleteCopy as error:
                return str(error)
            return ""

        def done(lacking: str) -> None:
            self.failing = False
            self._saved(document, told=not lacking)
            if lacking:
                self._session.notify(lacking, "warning")

        self._session.jobs.start("Saving", work, done, quiet=True)

    def finish(self) -> bool:
        """Save and close before the window goes. False if the user would rather stay."""
        document = self._session.document
        try:
            self._save_if_needed(document)
        except AttrstudioError as error:
            choices = QMessageBox.StandardButton
            question = f"{error}\n\nClose, and lose the changes since the last save?"
            box = QMessageBox(QMessageBox.Icon.Warning, "Not saved", question, parent=self._window)
            box.setTextFormat(Qt.TextFormat.PlainText)
            box.setStandardButtons(choices.Discard | choices.Cancel)
            box.setDefaultButton(choices.Cancel)
            if box.exec() != choices.Discard:
                return False
        self._timer.stop()
        _mark_open(document.folder, False)
        document.close(discard=self._is_disposable(document))
        return True

    def _switch(self, make: Callable[[], Document], then: Callable[[], object] | None) -> None:
        session, old = self._session, self._session.document

        def work(observer: Observer) -> Document:
            self._save_if_needed(old)  # if that fails, we stay
            return make()

        def done(document: Document) -> None:
            left, self.failing, self._listed = session.document, False, None
            session.set_document(document)
            self._leave(left)
            self._saved(document)
            self.opened.emit()
            if document.remark:
                offer = ("Save as…", self.save_as) if document.is_untitled else None
                session.notify(document.remark, "warning", offer)
            if then:
                then()

        session.jobs.start("Opening", work, done, quiet=True)

    def _leave(self, document: Document) -> None:
        discard = self._is_disposable(document)
        _mark_open(document.folder, False)

        def close(observer: Observer) -> None:
            self._save_if_needed(document)  # what changed while the next one was opening
            document.close(discard=discard)

        self._session.jobs.start("Closing", close, quiet=True)

    def _is_disposable(self, document: Document) -> bool:
        return bool(self.disposable) and document.project.digests() <= self.disposable

    @staticmethod
    def _save_if_needed(document: Document) -> None:
        if document.is_dirty:
            document.save()

    def _schedule(self) -> None:
        if not self._timer.isActive() or self._timer.interval() == _RETRY_MS:
            self._timer.start(AUTOSAVE_MS)

    def _autosave(self) -> None:
        document = self._session.document
        if document.is_dirty or self.failing:
            self._saver.request(document.save, lambda _: self._saved(document), self._failed)

    def _saved(self, document: Document, told: bool = False) -> None:
        if document is not self._session.document:
            return
        listed = document.folder, [study.name for study in document.project.studies]
        if listed != self._listed and is_project(document.folder):
            former, self._listed = self._listed[0] if self._listed else document.folder, listed
            _list_as_recent(document)
            _mark_open(former, False)
            _mark_open(document.folder, True)
            if former != document.folder:
                self._session.amend(lambda project: project)  # pasted pictures may have new paths
        if told or self.failing:
            self._session.notify(f"Saved {document.folder}. Changes are saved as you work.", "success")
        self._session.withdraw("saving")
        self.failing = False
        self.changed.emit()

    def _failed(self, message: str) -> None:
        if not self.failing:
            text = f"Your latest changes are not saved. {message}"
            self._session.notify(text, "error", ("Save as…", self.save_as), topic="saving")
        self.failing = True
        self.changed.emit()
        self._timer.start(_RETRY_MS)
