"""The public Python interface to attributes."""

import math
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from attrstudio.api.finding import Finding, finding_of
from attrstudio.api.inputs import (
    OnePicture,
    PathLike,
    Pictures,
    Table,
    each_picture,
    media_in,
    picture_of,
    pictures_in,
    two_sides,
    warn,
    warn_of,
)
from attrstudio.api.notebook import attribute_html
from attrstudio.api.settings import OwnCues, checked_cues, settings_of
from attrstudio.attributes.attribute import Attribute
from attrstudio.attributes.contract import Model
from attrstudio.attributes.file import load_attribute, save_attribute, with_functions
from attrstudio.attributes.networks import obtain_networks
from attrstudio.attributes.settings import LearnSettings
from attrstudio.attributes.summary import summary
from attrstudio.base.errors import AttrstudioError
from attrstudio.base.executor import LOCAL
from attrstudio.datasets.labelled import LabelledSet
from attrstudio.features.cues.own import missing_sentence
from attrstudio.features.networks import weights
from attrstudio.images.find import Skipped, attempt
from attrstudio.images.picture import Picture
from attrstudio.video.apply import export_media


class AttributeModel:
    """A learnt attribute. Get one from `learn` or `load`. Each file that cannot be used gives a warning.

    A picture is a path, an array or a Pillow image. Several are a folder, any iterable of those, or a table
    with a column called path.
    """

    def __init__(self, attribute: Attribute) -> None:
        self._attribute = attribute

    @classmethod
    def learn(
        cls,
        positive: Pictures = None,
        negative: Pictures = None,
        *,
        name: str = "attribute",
        masks: Pictures = None,
        unlabelled: Pictures = None,
        positive_label: object = None,
        cues: OwnCues | None = None,
        **settings: object,
    ) -> "AttributeModel":
        """Learn from two sets of pictures, or from one table with the columns path and label.

        `positive_label` is the table's label that has the attribute, unless the labels say yes and no. `cues`
        are your own, by name: each a function from height × width × 3 uint8 pixels to a height × width map.
        The settings are the flags of `attrstudio learn`, such as `seed=1`.
        """
        chosen, labelled = settings_of(settings, cues), two_sides(positive, negative, masks, positive_label)
        if labelled.unsorted and not chosen.words:
            warn(f"Pictures that have no label were left out: {len(labelled.unsorted)}.")
            labelled = replace(labelled, unsorted=())
        if unlabelled is not None:
            labelled = replace(labelled, unsorted=(*labelled.unsorted, *pictures_in(unlabelled)))
        return cls(with_warnings(learn_attribute(labelled, chosen, name)))

    @classmethod
    def load(cls, path: PathLike, *, cues: OwnCues | None = None) -> "AttributeModel":
        """A file holds no code, so `cues` gives again the functions of your own that it was learnt with."""
        return cls(with_functions(load_attribute(Path(path)), checked_cues(cues)))

    def save(self, path: PathLike) -> None:
        save_attribute(self._attribute, Path(path))

    def inspect(self) -> dict[str, object]:
        """What `attrstudio inspect --json` prints."""
        return summary(self._attribute)

    @property
    def cues(self) -> dict[str, dict[str, Any]]:
        """By name, every cue that was tried, the active ones first.

        Each has `active`; its learnt function, as `values` and the `log_odds` that they add; and its
        distributions, as the bins' `edges` and each bin's share of the `foreground` and of the `background`.
        """
        model, found = self._attribute.model, {}
        for cue in sorted(model.cues, key=lambda cue: not cue.active):
            values, log_odds = model.learnt_function(cue.key)
            arrays = {"values": values, "log_odds": log_odds, "edges": cue.edges}
            arrays |= {"foreground": cue.foreground, "background": cue.background}
            found[cue.key] = {"active": cue.active, **{key: np.array(a, float) for key, a in arrays.items()}}
        return found

    def detect(self, image: OnePicture) -> Finding:
        """Whether the attribute is in one picture, where, and why."""
        picture = picture_of(image)
        return finding_of(self._ready(), picture)

    def score(self, pictures: Pictures) -> Table:
        """A row of `path`, `score` and `present` for each picture, in order. It uses every core.

        A picture that cannot be read keeps its row, with a score of NaN, and is not present.
        """
        model = self._ready()

        def scored(item: Picture | Skipped) -> tuple[str, float | Skipped]:
            return str(item.path), item if isinstance(item, Skipped) else attempt(model.score, item)

        rows = []
        for path, score in LOCAL.map(scored, each_picture(pictures)):
            if isinstance(score, Skipped):
                warn_of([score])
                score = math.nan
            rows.append({"path": path, "score": score, "present": bool(score > model.threshold)})
        return rows

    def apply(self, paths: Pictures, out: PathLike, *, scores_only: bool = False) -> None:
        """Write what `attrstudio apply` writes, for pictures and videos."""
        warn_of(
            export_media({"": self._ready()}, media_in(paths), Path(out), scores_only=scores_only).skipped
        )

    def __repr__(self) -> str:
        return f"<AttributeModel {self._attribute.name!r}: {self._attribute.model.sentence}>"

    def _repr_html_(self) -> str:
        return attribute_html(self._attribute)

    def _ready(self) -> Model:
        """The model, with all that it needs at hand."""
        if missing := self._attribute.missing_cues:
            raise AttrstudioError(missing_sentence(missing))
        weights.obtain(self._attribute.model.networks)
        return self._attribute.model


def learn_attribute(labelled: LabelledSet, settings: LearnSettings, name: str) -> Attribute:
    from attrstudio.attributes.learn import learn  # loads scikit-learn, which detecting does without

    if lacking := obtain_networks(settings.networks, settings.best_networks):
        warn(lacking)
    return learn(labelled, settings, name=name)


def with_warnings(attribute: Attribute) -> Attribute:
    """Warn of what the user should know before trusting it."""
    warn_of(attribute.skipped)
    if not attribute.report.separates:
        warn(attribute.report.notes[0])
    for shortcut in attribute.report.shortcuts:
        warn(f"A shortcut: {shortcut.sentence}")
    if attribute.settings.cues and attribute.model.networks:
        warn(
            "The networks did better than the named cues and your own, so the model uses the networks alone."
        )
    return attribute
