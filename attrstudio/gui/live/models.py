"""The models of all the project's attributes, kept loaded."""

from dataclasses import dataclass, field

from PySide6.QtCore import QObject, Signal

from attrstudio.attributes.contract import Model
from attrstudio.base.errors import AttrstudioError
from attrstudio.features.networks import weights
from attrstudio.gui.common.imports import load_learners
from attrstudio.gui.common.jobs import Lookup
from attrstudio.gui.common.session import Session


@dataclass
class Loaded:
    ids: list[str] = field(default_factory=list)  # of studies
    models: list[Model] = field(default_factory=list)  # one for each
    current: int | None = None  # the index of the current attribute's
    obstacles: dict[str, str] = field(default_factory=dict)  # by the id of a study that is left out


class ProjectModels(QObject):
    changed = Signal()

    def __init__(self, session: Session, owner: QObject) -> None:
        super().__init__(owner)
        self._session, self._lookup = session, Lookup(session.jobs, self)
        self._wanted: object = None
        self.loaded = Loaded()

    def refresh(self) -> None:
        session = self._session
        document, current, override = session.document, session.study.id, session.override
        runs = {study.id: study.run for study in session.project.studies if study.run}

        def load() -> Loaded:
            load_learners()
            loaded = Loaded()
            for study_id, run in runs.items():
                try:
                    model = override if override and study_id == current else document.attribute(run).model
                except AttrstudioError:
                    loaded.obstacles[study_id] = "Its model cannot be opened"
                    continue
                if weights.missing(model.networks):
                    loaded.obstacles[study_id] = "Its networks are missing"
                else:
                    loaded.current = len(loaded.ids) if study_id == current else loaded.current
                    loaded.ids.append(study_id)
                    loaded.models.append(model)
            return loaded

        wanted = [run.file for run in runs.values()], current, id(override)
        if wanted != self._wanted or self.loaded.obstacles:
            self._wanted = wanted
            self._lookup.request(load, self._take)

    def _take(self, loaded: Loaded) -> None:
        self.loaded = loaded
        self.changed.emit()
