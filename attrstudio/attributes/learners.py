"""What a method of learning does, and the list of methods. `folds` gives each picture's fold."""

from typing import Protocol

from attrstudio.attributes.paper import learner as paper
from attrstudio.attributes.refined import learner as refined
from attrstudio.attributes.settings import LearnSettings
from attrstudio.attributes.training import Judged, Learnt, TrainingSet
from attrstudio.base.arrays import Array
from attrstudio.base.jobs import Observer
from attrstudio.images.picture import Picture


class Learner(Protocol):
    def measure(self, settings: LearnSettings, picture: Picture) -> None:
        """Put what learning needs into the picture's store. It may run on another machine."""

    def pasted_positives(self, training: TrainingSet, settings: LearnSettings) -> tuple[Picture, ...]: ...

    def learn(
        self, training: TrainingSet, folds: Array, settings: LearnSettings, observer: Observer
    ) -> Learnt: ...

    def judge(
        self, training: TrainingSet, folds: Array, settings: LearnSettings, observer: Observer
    ) -> Judged: ...


LEARNERS: dict[str, Learner] = {"refined": refined, "paper": paper}
