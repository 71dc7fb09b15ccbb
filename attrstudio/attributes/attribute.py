"""The result of learning: a model, its rivals, how it came about and how far to trust it."""

from dataclasses import dataclass

from attrstudio.attributes.contract import Model, Report, Snapshot
from attrstudio.attributes.settings import LearnSettings
from attrstudio.features.cues.own import GROUP
from attrstudio.images.find import Skipped


@dataclass(frozen=True)
class Attribute:
    name: str
    model: Model
    runners_up: tuple[Model, ...]  # best first
    settings: LearnSettings
    report: Report
    history: tuple[Snapshot, ...]  # the replay; its last snapshot holds `model`
    trained_on: tuple[str, ...]  # the digests of the user's pictures
    skipped: tuple[Skipped, ...]  # pictures that turned out unreadable, or lay on both sides
    resembles: tuple[str, ...] = ()  # words that the networks match to it, best first

    @property
    def missing_cues(self) -> tuple[str, ...]:
        """The user's own cues that the model needs, and whose functions it was not given."""
        needed = {cue.key for cue in self.model.cues if cue.active and cue.group == GROUP}
        return tuple(cue.name for cue in self.settings.cues if cue.name in needed and cue.function is None)
