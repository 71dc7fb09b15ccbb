"""Bring the index up to date with some folders, measuring only what it lacks."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from attrstudio.attributes.contract import Model
from attrstudio.base.arrays import Array
from attrstudio.base.executor import LOCAL, Executor
from attrstudio.base.feature_store import Arrays, user_store
from attrstudio.base.jobs import Observer, Progress
from attrstudio.images.find import Skipped, attempt, identify, list_files
from attrstudio.images.picture import Picture
from attrstudio.library.index import Index
from attrstudio.library.records import measure


@dataclass(frozen=True)
class Update:
    measured: int  # pictures that had to be measured or scored
    skipped: tuple[Skipped, ...]  # every file that is not a readable picture, and why
    missing: tuple[Path, ...]  # folders that are not there now; their pictures can still be searched


@dataclass(frozen=True)
class _PassingStore:
    """One picture's measurements while it is worked on. It reads the user's store, but never fills it."""

    entries: dict[str, Arrays] = field(default_factory=dict)

    def get(self, key: str, disk: bool = True) -> Arrays | None:
        return self.entries.get(key) or user_store().get(key, disk)

    def put(self, key: str, arrays: Arrays, disk: bool = True) -> None:
        self.entries[key] = arrays


@dataclass(frozen=True)
class _Task:
    picture: Picture
    stamp: str
    slot: int | None  # None if the picture has no records yet
    models: tuple[int, ...]  # the numbers of those that have not scored it

    def portable(self) -> "_Task":
        return replace(self, picture=self.picture.portable())


_Result = tuple[tuple[Array, Array] | None, list[float]]


def _work(models: Mapping[int, Model], task: _Task) -> tuple[_Task, _Result | Skipped]:
    def work(picture: Picture) -> _Result:
        return measure(picture) if task.slot is None else None, [
            models[n].score(picture) for n in task.models
        ]

    result = attempt(work, replace(task.picture, store=_PassingStore()))
    return replace(task, picture=replace(task.picture, content=None)), result


def _stamp(file: Path | Skipped) -> str:
    try:
        status = file.stat() if isinstance(file, Path) else None
    except OSError:
        status = None
    return f"{status.st_size:x} {status.st_mtime_ns:x} {status.st_ctime_ns:x}" if status else ""


def _key(file: Path | Skipped) -> bytes:
    return os.fsencode(file if isinstance(file, Path) else file.path)


def update_index(
    index: Index,
    folders: Sequence[Path],
    models: Mapping[str, Model],
    observer: Observer,
    executor: Executor,
    changed: Callable[[], None],
) -> Update:
    """`models` are by fingerprint. `changed` is called whenever a query would now find something else."""
    missing = tuple(folder for folder in folders if not os.path.exists(folder))  # noqa: PTH110 (never raises)
    index.verify()
    numbers = dict(zip(index.use_models(list(models)), models, strict=True))
    scored = {number: set(index.scores(fingerprint)) for number, fingerprint in numbers.items()}
    waiting = _waiting(index, [folder for folder in folders if folder not in missing], scored, observer)
    changed()
    done = measured = 0
    stage = "Scoring pictures" if models else "Indexing pictures"

    def record(file: Path | Skipped, stamp: str, outcome: int | Skipped) -> None:
        nonlocal done
        if isinstance(outcome, Skipped):
            index.put_file(_key(file), stamp, None, outcome.reason)
        else:
            index.put_file(_key(file), stamp, outcome)
        changed()
        observer(Progress(stage, (done := done + 1) / len(waiting), done, len(waiting)))

    def tasks() -> Iterator[_Task]:
        nonlocal stage
        for (file, stamp), picture in zip(waiting, identified, strict=True):
            if isinstance(picture, Skipped):
                record(file, stamp, picture)
                continue
            slot = index.slot_of(picture.digest)
            stage = "Indexing pictures" if slot is None else stage
            lacking = tuple(number for number in scored if slot not in scored[number])
            if slot is None or lacking:
                yield _Task(picture, stamp, slot, lacking)
            else:
                record(file, stamp, slot)

    identified: Any = LOCAL.map(identify, (file for file, _ in waiting))
    results: Any = executor.map(partial(_work, {n: models[each] for n, each in numbers.items()}), tasks())
    with closing(identified), closing(results):
        for task, result in results if waiting else ():
            if not isinstance(result, Skipped):
                records, scores = result
                result = index.put_picture(task.picture.digest, *records) if records else task.slot
                for number, score in zip(task.models, scores, strict=True):
                    index.put_score(number, result, score)
                    scored[number].add(result)
                measured += 1
            record(task.picture.path, task.stamp, result)
    return Update(measured, index.skipped(folders), missing)


def _waiting(
    index: Index, folders: Sequence[Path], scored: Mapping[int, set[int]], observer: Observer
) -> list[tuple[Path | Skipped, str]]:
    """Note which files have gone or come back, and return those that need work, with their stamps.

    An unreadable file is tried every time, as the fault may have lain with its drive.
    """
    known, waiting, edited, back = index.files(folders), [], [], []
    for file in list_files(folders, observer):
        before, slot, present = known.pop(_key(file), ("", None, False))
        if (
            (stamp := _stamp(file)) != before
            or slot is None
            or any(slot not in each for each in scored.values())
        ):
            waiting.append((file, stamp))
        if stamp != before and present:
            edited.append(_key(file))
        elif stamp == before and not present:
            back.append(_key(file))
        observer(Progress("Looking for changes", 0.0))
    index.set_present([*edited, *(path for path, (_, _, present) in known.items() if present)], False)
    index.set_present(back, True)
    return waiting
