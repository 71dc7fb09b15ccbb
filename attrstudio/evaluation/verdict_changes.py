"""Whether answers still help: how many verdicts on unsorted pictures the last few changed."""

from collections.abc import Mapping
from typing import NamedTuple

ANSWERS_COMPARED = 5
_SETTLED_SHARE = 0.02


class VerdictChange(NamedTuple):
    labels: int  # that the later model had
    answers: int  # more than the earlier one
    changed: int
    pictures: int  # that both models judged

    @property
    def share(self) -> float:
        return self.changed / self.pictures

    @property
    def is_settled(self) -> bool:
        return self.answers >= ANSWERS_COMPARED and self.share <= _SETTLED_SHARE


class VerdictChanges:
    def __init__(self) -> None:
        self._verdicts: dict[int, Mapping[str, bool]] = {}  # by the number of labels, which rises
        self.changes: list[VerdictChange] = []

    def add(self, labels: int, verdicts: Mapping[str, bool]) -> None:
        """A model's verdicts by digest. Models that had as many labels or more, since undone, are dropped."""
        self._verdicts = {count: each for count, each in self._verdicts.items() if count < labels}
        self.changes = [change for change in self.changes if change.labels < labels]
        if self._verdicts:
            far_enough = (count for count in self._verdicts if count <= labels - ANSWERS_COMPARED)
            earlier = max(far_enough, default=min(self._verdicts))
            before = self._verdicts[earlier]
            if both := before.keys() & verdicts.keys():
                changed = sum(before[digest] != verdicts[digest] for digest in both)
                self.changes.append(VerdictChange(labels, labels - earlier, changed, len(both)))
        self._verdicts[labels] = verdicts
