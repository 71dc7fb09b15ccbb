"""Work away from the window's thread. Every callback here is called on the window's thread."""

import logging
import os
import sys
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, Literal, TypeVar

from PySide6.QtCore import QObject, Qt, QTimer, Signal
from shiboken6 import isValid

from attrstudio.base.errors import AttrstudioError
from attrstudio.base.executor import core_count
from attrstudio.base.jobs import Cancelled, Observer, Progress

T = TypeVar("T")
Outcome = Literal["finished", "cancelled", "failed"]
_FRAME_MS = 100
_NICENESS = 10


def explain(error: BaseException) -> str:
    """The error in the user's words. One that we did not expect is also logged."""
    if isinstance(error, AttrstudioError):
        return str(error)
    logging.getLogger("attrstudio").error("Unexpected error", exc_info=error)
    return (
        f"Something unexpected went wrong ({type(error).__name__}: {error}). Help › Show log has the details."
    )


class Job(QObject):
    """A long task with its own thread. It ends exactly once."""

    progressed = Signal(object)  # the latest Progress, ten times a second; a snapshot comes only once
    ended = Signal(str)  # an Outcome, after the job's `on_done`

    def __init__(self, title: str, quiet: bool) -> None:
        super().__init__()
        self.title, self.quiet = title, quiet
        self.progress = Progress(title, 0.0)
        self.outcome: Outcome | None = None
        self.cancelling = False
        self._fresh: Progress | None = None
        self._lock = threading.Lock()

    @property
    def running(self) -> bool:
        return self.outcome is None

    def cancel(self) -> None:
        """From here on the job's result is never delivered."""
        self.cancelling = True

    def _observe(self, progress: Progress) -> None:
        if self.cancelling:
            raise Cancelled
        with self._lock:
            if progress.snapshot is None and self._fresh and self._fresh.snapshot is not None:
                progress = replace(progress, snapshot=self._fresh.snapshot)
            self._fresh = progress

    def _flush(self) -> None:
        with self._lock:
            fresh, self._fresh = self._fresh, None
        if fresh and not self.cancelling:
            self.progress = fresh
            self.progressed.emit(fresh)


class Jobs(QObject):
    changed = Signal()  # a job started, progressed or ended
    failed = Signal(str)
    _posted = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.running: list[Job] = []
        self._pending = {False: 0, True: 0}  # by pool
        self._closed = False
        self._threads: dict[Job, threading.Thread] = {}
        # Thumbnails have their own pool, so that a click never waits behind them.
        self._pools = {
            False: ThreadPoolExecutor(4, "attrstudio-lookup", _lower_priority),
            True: ThreadPoolExecutor(min(core_count(), 4), "attrstudio-thumbnail", _lower_priority),
        }
        self._timer = QTimer(self, interval=_FRAME_MS)
        self._timer.timeout.connect(self._flush)
        self._posted.connect(self._call, Qt.ConnectionType.QueuedConnection)

    @property
    def idle(self) -> bool:
        return not self.running and not any(self._pending.values())

    @property
    def answering(self) -> bool:
        """Whether a short task that is not `bulk`, such as the answer to a click, is under way."""
        return self._pending[False] > 0

    def start(
        self,
        title: str,
        work: Callable[[Observer], T],
        on_done: Callable[[T], object] | None = None,
        *,
        on_error: Callable[[str], object] | None = None,
        quiet: bool = False,
    ) -> Job:
        """Run `work(observer)`. The status bar shows its progress and Cancel, unless it is `quiet`."""
        job = Job(title, quiet)

        def run() -> None:
            _lower_priority()
            result, error = _attempt(lambda: work(job._observe))
            self._post(partial(self._end, job, result, error, on_done, on_error))

        self.running.append(job)
        self._threads[job] = threading.Thread(target=run, name=f"attrstudio: {title}", daemon=True)
        self._threads[job].start()
        self._timer.start()
        self.changed.emit()
        return job

    def submit(
        self, work: Callable[[], T], on_end: Callable[[Any, str | None], object], *, bulk: bool = False
    ) -> None:
        """Run a short task in a pool. `on_end` gets its result and None, or None and a message."""

        def end(result: Any, error: str | None) -> None:
            self._pending[bulk] -= 1
            on_end(result, error)

        if not self._closed:
            self._pending[bulk] += 1
            self._pools[bulk].submit(lambda: self._post(partial(end, *_attempt(work))))

    def cancel_all(self) -> None:
        for job in self.running:
            job.cancel()

    def close(self, patience: float = 30) -> None:
        """Stop everything and deliver nothing more."""
        self._closed = True
        self._timer.stop()
        self.cancel_all()
        for pool in self._pools.values():
            pool.shutdown(cancel_futures=True)
        for thread in self._threads.values():
            thread.join(patience)

    def _post(self, call: Callable[[], None]) -> None:
        if not self._closed:
            self._posted.emit(call)

    def _call(self, call: Callable[[], None]) -> None:
        if not self._closed:
            call()

    def _flush(self) -> None:
        for job in list(self.running):
            job._flush()
        self.changed.emit()

    def _end(
        self, job: Job, result: Any, error: str | None, on_done: Callable | None, on_error: Callable | None
    ) -> None:
        try:
            job._flush()
        finally:
            self.running.remove(job)
            del self._threads[job]
        if not self.running:
            self._timer.stop()
        job.outcome = "cancelled" if job.cancelling else "finished" if error is None else "failed"
        try:
            if job.outcome == "failed":
                (on_error or self.failed.emit)(error)
            elif job.outcome == "finished" and on_done:
                on_done(result)
        finally:
            job.ended.emit(job.outcome)
            job.deleteLater()  # its connections would keep it, and all that they refer to, for ever
            self.changed.emit()


def _lower_priority() -> None:
    """Of this thread and those that it starts, so that the window's thread gets a core when it needs one.

    Windows and macOS favour a window's thread by themselves, and there this would affect the whole process.
    """
    if sys.platform == "linux":
        with suppress(OSError):  # a sandbox may forbid it
            os.nice(_NICENESS)


def _attempt(work: Callable[[], T]) -> tuple[T | None, str | None]:
    try:
        return work(), None
    except Cancelled:
        return None, "Cancelled."
    except Exception as error:
        return None, explain(error)


class JobSlot(QObject):
    """Holds one job at a time, and passes on its signals. Starting another cancels the one before."""

    progressed = Signal(object)
    ended = Signal(str)  # an Outcome, once `job` is None again; never for a job that was replaced

    def __init__(self, jobs: Jobs, owner: QObject) -> None:
        super().__init__(owner)
        self._jobs = jobs
        self.job: Job | None = None

    def start(
        self, title: str, work: Callable[[Observer], T], on_done: Callable[[T], object], **options: Any
    ) -> Job:
        """As `Jobs.start`."""
        self.cancel()
        self.job = self._jobs.start(title, work, on_done, **options)
        self.job.progressed.connect(self.progressed)
        self.job.ended.connect(self._end)
        return self.job

    def cancel(self) -> None:
        """The job stays in the slot until its thread has stopped."""
        if self.job:
            self.job.cancel()

    def discard(self) -> None:
        """Cancel the job and empty the slot at once, without `ended`."""
        self.cancel()
        self.job = None

    def _end(self, outcome: str) -> None:
        if self.job and not self.job.running:
            self.job = None
            self.ended.emit(outcome)


class Lookup(QObject):
    """Small numbered requests, one at a time. Only the latest is answered."""

    def __init__(self, jobs: Jobs, owner: QObject) -> None:
        super().__init__(owner)
        self._jobs = jobs
        self._number = 0
        self._waiting: Callable[[], None] | None = None
        self.busy = False

    def request(
        self,
        work: Callable[[], T],
        on_done: Callable[[T], object],
        on_error: Callable[[str], object] | None = None,
        *,
        interim: bool = False,
    ) -> None:
        """With `interim`, an answer is delivered even if a newer request waits, as a moving picture needs."""
        self._number += 1
        number = self._number

        def end(result: Any, error: str | None) -> None:
            if not isValid(self):
                return
            wanted = number == self._number or (interim and self._waiting is not None)
            self.busy = False
            self._next()
            if wanted and error is None:
                on_done(result)
            elif wanted and error is not None:
                (on_error or self._jobs.failed.emit)(error)

        self._waiting = lambda: self._jobs.submit(work, end)
        self._next()

    def cancel(self) -> None:
        self._number += 1
        self._waiting = None

    def _next(self) -> None:
        if self._waiting and not self.busy:
            submit, self._waiting, self.busy = self._waiting, None, True
            submit()
