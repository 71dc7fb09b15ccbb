"""The .attr file: one attribute, with its rivals and its replay."""

import hashlib
import io
import secrets
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any

from attrstudio.attributes.attribute import Attribute
from attrstudio.attributes.contract import Model, Snapshot
from attrstudio.attributes.deep.model import DeepModel
from attrstudio.attributes.outline import OutlineModel
from attrstudio.attributes.paper.model import PaperModel
from attrstudio.attributes.paper.rules import FIRST_RULES
from attrstudio.attributes.refined.model import RefinedModel
from attrstudio.attributes.settings import upgrade_settings
from attrstudio.base.errors import AttrstudioError
from attrstudio.base.storage import FileFormat
from attrstudio.features.cues.own import CueFunction, OwnCue


@dataclass(frozen=True)
class _StoredModel:
    """A field for each kind of model, of which one is filled."""

    paper: PaperModel | None = None
    refined: RefinedModel | None = None
    deep: DeepModel | None = None

    def __post_init__(self) -> None:
        if sum(map(bool, vars(self).values())) != 1:
            raise ValueError("a model has exactly one kind")

    @classmethod
    def of(cls, model: Any) -> "_StoredModel":
        return cls(**{"deep" if isinstance(model, DeepModel) else model.method: model})

    def model(self) -> Model:
        (model,) = filter(None, vars(self).values())
        return model


@dataclass(frozen=True)
class _StoredSnapshot(Snapshot):
    model: _StoredModel  # type: ignore[assignment]


@dataclass(frozen=True)
class _StoredAttribute(Attribute):
    model: _StoredModel  # type: ignore[assignment]
    runners_up: tuple[_StoredModel, ...]  # type: ignore[assignment]
    history: tuple[_StoredSnapshot, ...]
    # Of its models' cues and networks; one that is not named is at version 1.
    versions: dict[str, int] = field(default_factory=dict)


def _to_version_2(stored: Any) -> Any:
    """In version 1, every cue and network was at its first version."""
    for model in (stored["model"], *stored["runners_up"], *(each["model"] for each in stored["history"])):
        model["deep"] = None
        if model["paper"]:
            model["paper"]["rules"] = FIRST_RULES
        if model["refined"]:
            model["refined"] |= {"outline": OutlineModel(), "threshold": 0.5}
            model["refined"] |= {"examples": [], "shares": None, "mask_level": None, "own": []}
    stored["report"] |= {
        "wrong_range": None,
        "masks": 0,
        "guessed": 0,
        "shortcuts": [],
        "auc_with_shortcuts": None,
    }
    upgrade_settings(stored["settings"])
    return stored | {"versions": {}, "resembles": []}


_FORMAT = FileFormat("attribute model", _StoredAttribute, (_to_version_2,))
check_replaceable = _FORMAT.check_replaceable


def fingerprint(model: Model) -> str:
    """Equal for models that give equal results. A user's function may change unseen, so it equals nothing."""
    if isinstance(model, RefinedModel) and any(
        cue.function and cue.name in model.active for cue in model.own
    ):
        return secrets.token_hex(32)
    return _digest(_StoredModel.of(model))


def released_fingerprint(model: Model) -> str:
    """What version 0.1.0 gave for a model of its own. It knew fewer fields."""
    if isinstance(model, PaperModel):
        fields = "codebook", "form", "distributions", "backgrounds", "active", "beta", "threshold"
        paper = {name: getattr(model, name) for name in fields}
        return _digest({"paper": paper, "refined": None}) if model.rules == FIRST_RULES else ""
    names = "keys", "active", "effects", "bias", "floor", "cut", "foregrounds", "backgrounds", "exemplars"
    known = isinstance(model, RefinedModel) and model.threshold == 0.5 and not model.own
    return (
        _digest({"paper": None, "refined": {name: getattr(model, name) for name in names}}) if known else ""
    )


def _digest(tree: object) -> str:
    FileFormat("model", object).write(tree, stored := io.BytesIO())
    return hashlib.sha256(stored.getbuffer()).hexdigest()


def save_attribute(attribute: Attribute, path: Path) -> None:
    stored = vars(_converted(attribute, _StoredModel.of))
    _FORMAT.save(_StoredAttribute(**stored, versions=_versions(attribute)), path)


def load_attribute(path: Path) -> Attribute:
    stored = _FORMAT.load(path)
    attribute = _converted(stored, _StoredModel.model)
    ours = _versions(attribute)
    for name, version in (dict.fromkeys(ours, 1) | stored.versions).items():
        if version != ours.get(name):
            here = f"has version {ours[name]}" if name in ours else "lacks it"
            raise AttrstudioError(
                f"{path} needs version {version} of the {name}, but this attrstudio {here}."
            )
    return attribute


def with_functions(attribute: Attribute, functions: Mapping[str, CueFunction]) -> Attribute:
    """The attribute with the functions of the user's own cues, by name, which its file cannot hold."""

    def given(cues: tuple[OwnCue, ...]) -> tuple[OwnCue, ...]:
        return tuple(cue.with_function(functions.get(cue.name)) for cue in cues)

    def convert(model: Model) -> Model:
        return replace(model, own=given(model.own)) if isinstance(model, RefinedModel) else model

    settings = replace(attribute.settings, cues=given(attribute.settings.cues))
    return replace(_converted(attribute, convert), settings=settings)


def _versions(attribute: Attribute) -> dict[str, int]:
    models = (attribute.model, *attribute.runners_up, *(snapshot.model for snapshot in attribute.history))
    return {name: version for model in models for name, version in model.versions.items()}


def _converted(attribute: Attribute, convert: Callable[[Any], Any]) -> Attribute:
    """A plain attribute, with each of its models converted."""
    plain = Attribute(*(getattr(attribute, each.name) for each in fields(Attribute)))
    history = tuple(Snapshot(**vars(each) | {"model": convert(each.model)}) for each in plain.history)
    runners_up = tuple(map(convert, plain.runners_up))
    return replace(plain, model=convert(plain.model), runners_up=runners_up, history=history)
