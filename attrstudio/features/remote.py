"""Bring what other machines measure into this one's cache, where the learners look for it."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from attrstudio.base.executor import Executor
from attrstudio.features import cache

T = TypeVar("T")
R = TypeVar("R")


@dataclass(frozen=True)
class CacheFilling:
    remote: Executor

    def map(self, function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
        for result, entries in self.remote.map(partial(_recorded, function), items):
            for key, value in entries.items():
                cache.adopt(key, value)
            yield result


def _recorded(function: Callable[[T], R], item: T) -> tuple[R, dict[str, Any]]:
    entries: dict[str, Any] = {}
    token = cache.RECORD.set(entries)
    try:
        return function(item), entries
    finally:
        cache.RECORD.reset(token)
