"""Remember how far a batch has come, so that running it again after an interruption carries on."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from attrstudio.base.atomic import remove_file
from attrstudio.base.errors import AttrstudioError, FileInUse
from attrstudio.base.storage import FileFormat

FILE_NAME = ".attrstudio-batch"
_SECONDS_BETWEEN_SAVES = 2.0


@dataclass(frozen=True)
class _Batch:
    job: str
    scores: dict[str, float]


_FORMAT = FileFormat("unfinished batch", _Batch)


class Ledger:
    """The scores of the finished pictures, by output name."""

    def __init__(self, path: Path, job: str, *synonyms: str) -> None:
        self._path, self._job, self._saved = path, job, time.monotonic()
        self.scores: dict[str, float] = {}
        with suppress(AttrstudioError):  # without a readable ledger, the batch starts again
            earlier = _FORMAT.load(path)
            if earlier.job in (job, *synonyms):
                self.scores = earlier.scores
        if not self.scores:  # another job's pictures are about to be replaced
            remove_file(path)

    def add(self, name: str, score: float) -> None:
        self.scores[name] = score
        if time.monotonic() - self._saved > _SECONDS_BETWEEN_SAVES:
            with suppress(FileInUse):  # the next save makes up for it
                self.save()

    def save(self) -> None:
        try:
            _FORMAT.save(_Batch(self._job, self.scores), self._path)
        finally:
            self._saved = time.monotonic()


@contextmanager
def ledger(folder: Path, job: str, *synonyms: str) -> Iterator[Ledger]:
    """`job` stands for all that the outputs depend on. The ledger stays only if the block is interrupted."""
    kept = Ledger(folder / FILE_NAME, job, *synonyms)
    try:
        yield kept
    except BaseException:
        if kept.scores:
            with suppress(AttrstudioError):
                kept.save()
        raise
    remove_file(folder / FILE_NAME)
