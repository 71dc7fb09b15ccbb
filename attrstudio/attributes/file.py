"""The .attr file: one attribute, with its rivals and its replay."""

import hashlib
import io
from dataclasses import dataclass
from pathlib import Path

from attrstudio.attributes.attribute import Attribute
from attrstudio.attributes.contract import Activation, Candidate, Curve, Model, Report, Snapshot
from attrstudio.attributes.paper.model import PaperModel
from attrstudio.attributes.refined.model import RefinedModel
from attrstudio.attributes.settings import LearnSettings
from attrstudio.base.storage import FileFormat
from attrstudio.images.find import Skipped


@dataclass(frozen=True)
class _StoredModel:
    paper: PaperModel | None = None
    refined: RefinedModel | None = None

    def __post_init__(self) -> None:
        if not (self.paper or self.refined):
            raise ValueError("a model of no method")

    @classmethod
    def of(cls, model: Model) -> "_StoredModel":
        return cls(**{model.method: model})  # type: ignore[arg-type]

    def model(self) -> Model:
        model = self.paper or self.refined
        assert model is not None
        return model


@dataclass(frozen=True)
class _StoredSnapshot:
    stage: str
    model: _StoredModel
    activations: tuple[Activation, ...]
    candidates: tuple[Candidate, ...]
    curves: tuple[Curve, Curve]


@dataclass(frozen=True)
class _StoredAttribute:
    name: str
    model: _StoredModel
    runners_up: tuple[_StoredModel, ...]
    settings: LearnSettings
    report: Report
    history: tuple[_StoredSnapshot, ...]
    trained_on: tuple[str, ...]
    skipped: tuple[Skipped, ...]


_FORMAT = FileFormat("attribute model", _StoredAttribute)


def fingerprint(model: Model) -> str:
    """Equal for models that give equal results."""
    stored = io.BytesIO()
    FileFormat("model", _StoredModel).write(_StoredModel.of(model), stored)
    return hashlib.sha256(stored.getbuffer()).hexdigest()


def save_attribute(attribute: Attribute, path: Path) -> None:
    store = _StoredModel.of
    stored = _StoredAttribute(
        attribute.name,
        store(attribute.model),
        tuple(map(store, attribute.runners_up)),
        attribute.settings,
        attribute.report,
        tuple(
            _StoredSnapshot(s.stage, store(s.model), s.activations, s.candidates, s.curves)
            for s in attribute.history
        ),
        attribute.trained_on,
        attribute.skipped,
    )
    _FORMAT.save(stored, path)


def load_attribute(path: Path) -> Attribute:
    stored = _FORMAT.load(path)
    return Attribute(
        stored.name,
        stored.model.model(),
        tuple(model.model() for model in stored.runners_up),
        stored.settings,
        stored.report,
        tuple(
            Snapshot(s.stage, s.model.model(), s.activations, s.candidates, s.curves) for s in stored.history
        ),
        stored.trained_on,
        stored.skipped,
    )
