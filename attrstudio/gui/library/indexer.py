"""The user's folders, and the job that keeps their index up to date."""

import os
import threading
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import quote, unquote_to_bytes

from PySide6.QtCore import QObject, Signal

from attrstudio.base.jobs import Observer, Progress
from attrstudio.features.networks import weights
from attrstudio.features.networks.siglip2 import SIGLIP2
from attrstudio.gui.common.jobs import JobSlot, Lookup
from attrstudio.gui.common.preferences import preferences
from attrstudio.gui.common.session import Session
from attrstudio.gui.library.attributes import Attributes
from attrstudio.images.find import Skipped
from attrstudio.library.indexing import Update
from attrstudio.library.library import Library

_KEY = "library/folders"


def remember_folders(folders: Iterable[Path]) -> None:
    """Percent-encoded, as a folder's name need not be text."""
    preferences().setValue(_KEY, " ".join(quote(os.fsencode(folder)) for folder in folders))


def remembered_folders() -> list[Path]:
    return [Path(os.fsdecode(unquote_to_bytes(each))) for each in str(preferences().value(_KEY, "")).split()]


class Indexer(QObject):
    changed = Signal()
    progressed = Signal()  # a search may find more now
    ended = Signal()
    network_needed = Signal()  # for folders that the user has just added

    def __init__(self, session: Session, owner: QObject) -> None:
        super().__init__(owner)
        self.library = Library(remembered_folders())
        self.missing: tuple[Path, ...] = ()
        self.skipped: tuple[Skipped, ...] = ()
        self.lacks_network = False
        self.paused = False
        self.error = ""
        self._scored: Attributes | None = None
        self._one_at_a_time = threading.Lock()
        self._check = Lookup(session.jobs, self)
        self._slot = JobSlot(session.jobs, self)
        self._slot.progressed.connect(self.progressed)
        self._slot.ended.connect(self._ended)

    @property
    def folders(self) -> tuple[Path, ...]:
        return self.library.folders

    @property
    def busy(self) -> bool:
        return self._check.busy or self._slot.job is not None

    def set_folders(self, folders: Iterable[Path]) -> None:
        self.library = Library(dict.fromkeys(folders))
        remember_folders(self.folders)
        self.missing, self.skipped = (), ()
        self.restart(asked=True)

    def score(self, attributes: Attributes) -> None:
        """Have these score every picture too. Nothing restarts if they are doing so, or have done so."""
        before = self._scored
        if (
            before is None
            or before.document is not attributes.document
            or before.only(attributes.runs) != attributes
        ):
            self._scored = attributes
            self.restart()

    def restart(self, *, asked: bool = False) -> None:
        folders = self.folders

        def check() -> tuple[tuple[Path, ...], bool]:
            missing = tuple(folder for folder in folders if not os.path.exists(folder))  # noqa: PTH110 (never raises)
            return missing, bool(weights.missing([SIGLIP2.name]))

        def checked(state: tuple[tuple[Path, ...], bool]) -> None:
            self.missing, self.lacks_network = state
            if folders and not self.lacks_network:
                self._start()
            self.changed.emit()
            if folders and self.lacks_network and asked:
                self.network_needed.emit()

        self._slot.discard()
        self.paused, self.error = False, ""
        self._check.request(check, checked)
        self.changed.emit()

    def _start(self) -> None:
        library, scored = self.library, self._scored

        def work(observer: Observer) -> Update:
            with self._one_at_a_time:
                observer(Progress("Looking for changes", 0.0))
                return library.update(scored.runnable_models() if scored else {}, observer)

        def done(update: Update) -> None:
            self.missing, self.skipped = update.missing, update.skipped

        self._slot.start("Indexing pictures", work, done, on_error=lambda text: setattr(self, "error", text))

    def _ended(self, outcome: str) -> None:
        self.paused = outcome == "cancelled"
        self.ended.emit()
        self.changed.emit()
