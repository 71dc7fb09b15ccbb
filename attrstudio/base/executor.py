"""Where per-picture work runs."""

import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import lru_cache
from typing import Protocol, TypeVar

from threadpoolctl import threadpool_limits

T = TypeVar("T")
R = TypeVar("R")


class Executor(Protocol):
    def map(self, function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
        """Yield the results in order, working only a little ahead. Closing the iterator stops the work."""
        ...


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def run_ahead(submit: Callable[[T], Future[R]], items: Iterable[T], ahead: int) -> Iterator[R]:
    """Yield each item's result in order. At most `ahead` are pending, which bounds memory."""
    pending: deque[Future[R]] = deque()
    try:
        for item in items:
            pending.append(submit(item))
            if len(pending) >= ahead:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        for future in pending:
            future.cancel()


@lru_cache(maxsize=1)
def _limit_blas(modules: int) -> None:
    """Its threads would spin against ours. Finding its copies is slow, and only an import brings another."""
    threadpool_limits(1, "blas")


class Threads:
    """One thread per core. The kernels and libraries that do the work release the GIL."""

    def map(self, function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
        _limit_blas(len(sys.modules))
        with ThreadPoolExecutor(core_count(), "attrstudio") as pool:
            yield from run_ahead(lambda item: pool.submit(function, item), items, 4 * core_count())


LOCAL: Executor = Threads()
