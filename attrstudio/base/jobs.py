"""How a long job reports, and how it is cancelled.

A job is a plain function with an `observer` argument. It calls the observer several times a second, from
the thread that called the job. The observer cancels by raising `Cancelled`.
"""

import threading
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, TypeVar

T = TypeVar("T")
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


def counted(items: Iterable[T], total: int, stage: str, observer: Observer) -> Iterator[T]:
    """Yield the items, and report each as done."""
    observer(Progress(stage, 0.0, 0, total))
    for done, item in enumerate(items, 1):
        yield item
        observer(Progress(stage, done / max(total, done), done, total))
