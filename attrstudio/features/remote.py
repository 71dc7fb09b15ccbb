"""Bring what other machines measure into this one's feature store, where the learners look for it."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, TypeVar

from attrstudio.base.executor import Executor
from attrstudio.base.feature_store import Arrays, FeatureStore

R = TypeVar("R")


@dataclass(frozen=True)
class StoreFilling:
    """An executor whose items are pictures."""

    remote: Executor

    def map(self, function: Callable[[Any], R], items: Iterable[Any]) -> Iterator[R]:
        pictures = list(items)
        results = self.remote.map(partial(_recorded, function), pictures)
        for picture, (result, entries) in zip(pictures, results, strict=True):
            for key, arrays in entries.items():
                picture.store.put(key, arrays)
            yield result


@dataclass(frozen=True)
class _RecordingStore:
    store: FeatureStore
    entries: dict[str, Arrays] = field(default_factory=dict)

    def get(self, key: str, disk: bool = True) -> Arrays | None:
        if (arrays := self.store.get(key, disk)) and disk:
            self.entries[key] = arrays
        return arrays

    def put(self, key: str, arrays: Arrays, disk: bool = True) -> None:
        self.store.put(key, arrays, disk)
        self.get(key, disk)


def _recorded(function: Callable[[Any], R], picture: Any) -> tuple[R, dict[str, Arrays]]:
    recording = _RecordingStore(picture.store)
    return function(replace(picture, store=recording)), recording.entries
