"""How a long job reports, and how it is cancelled.

A job is a plain function with an `observer` argument. It calls the observer several times a second, from
the thread that called the job. The observer cancels by raising `Cancelled`.
"""

import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, TypeVar

T = TypeVar("T")
POLL_SECONDS = 0.1
COMPILING = threading.Event()  # set while a kernel compiles, during which no job can report


class Cancelled(Exception):
    """Raised by an observer to stop its job."""


@dataclass(frozen=True)
class Progress:
    stage: str
    fraction: float  # of the whole job; never falls
    done: int = 0
    total: int = 0  # of the stage; 0 where it has no count
    snapshot: Any = None  # an immutable view of the job's state, when that has changed


Observer = Callable[[Progress], None]


def ignore(progress: Progress) -> None:
    """The observer for callers that do not watch."""


def span(observer: Observer, start: float, end: float) -> Observer:
    """An observer for the part of a job that lies between two fractions of the whole."""
    return lambda progress: observer(replace(progress, fraction=start + (end - start) * progress.fraction))


@contextmanager
def in_background(job: Callable[[Observer], T]) -> Iterator[Callable[[Observer], T]]:
    """Start a job in another thread. Yields a function that waits for its result and passes on its progress.

    Leaving the block cancels the job.
    """
    latest, left = [Progress("", 0.0)], threading.Event()

    def remember(progress: Progress) -> None:
        if left.is_set():
            raise Cancelled
        latest[0] = progress

    def result(observer: Observer) -> T:
        while wait([future], POLL_SECONDS).not_done:
            observer(latest[0])
        return future.result()

    with ThreadPoolExecutor(1, "attrstudio") as pool:
        future = pool.submit(job, remember)
        try:
            yield result
        finally:
            left.set()


def counted(items: Iterable[T], total: int, stage: str, observer: Observer) -> Iterator[T]:
    """Yield the items, and report each as done."""
    observer(Progress(stage, 0.0, 0, total))
    for done, item in enumerate(items, 1):
        yield item
        observer(Progress(stage, done / max(total, done), done, total))
