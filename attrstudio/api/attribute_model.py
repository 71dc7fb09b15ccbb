"""The public Python interface to attributes."""

import warnings
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from attrstudio.api.files import PathLike, pictures_in, warn_of
from attrstudio.attributes.apply import export_detections
from attrstudio.attributes.attribute import Attribute
from attrstudio.attributes.file import load_attribute, save_attribute
from attrstudio.attributes.learn import learn
from attrstudio.attributes.networks import obtain_networks
from attrstudio.attributes.settings import LearnSettings
from attrstudio.attributes.summary import summary
from attrstudio.base.arrays import Array
from attrstudio.base.errors import AttrstudioError
from attrstudio.datasets.labelled import LabelledSet
from attrstudio.datasets.masks import require_masks
from attrstudio.features.networks import weights
from attrstudio.images.picture import Picture


@dataclass(frozen=True)
class Finding:
    """What a model finds in a picture. The arrays have the upright picture's size."""

    score: float  # from 0 to 1; higher is likelier
    present: bool
    mask: Array  # height × width, bool
    overlay: Array  # height × width × 3, RGB


class AttributeModel:
    """A learnt attribute. Get one from `learn` or `load`. Each file that cannot be used gives a warning."""

    def __init__(self, attribute: Attribute) -> None:
        self._attribute = attribute

    @classmethod
    def learn(
        cls,
        positive: PathLike | Iterable[PathLike] | None = None,
        negative: PathLike | Iterable[PathLike] | None = None,
        *,
        name: str = "attribute",
        masks: PathLike | Iterable[PathLike] | None = None,
        unlabelled: PathLike | Iterable[PathLike] | None = None,
        **settings: object,
    ) -> "AttributeModel":
        """Learn from folders or files. The settings are the flags of `attrstudio learn`, such as `seed=1`."""
        for listed in settings.keys() & {"without", "accept"}:
            settings[listed] = tuple(np.atleast_1d(settings[listed]).tolist())  # type: ignore[call-overload]
        chosen = LearnSettings(**settings)  # type: ignore[arg-type]
        positives, negatives, unsorted = (
            () if each is None else pictures_in(each) for each in (positive, negative, unlabelled)
        )
        paired = {} if masks is None else require_masks(positives, pictures_in(masks), warn_of)
        labelled = replace(LabelledSet.binary(positives, negatives, paired), unsorted=unsorted)
        if lacking := obtain_networks(chosen.networks, chosen.best_networks):
            warnings.warn(lacking, stacklevel=2)
        attribute = learn(labelled, chosen, name=name)
        warn_of(attribute.skipped)
        if not attribute.report.separates:
            warnings.warn(attribute.report.notes[0], stacklevel=2)
        for shortcut in attribute.report.shortcuts:
            warnings.warn(f"A shortcut: {shortcut.sentence}", stacklevel=2)
        return cls(attribute)

    @classmethod
    def load(cls, path: PathLike) -> "AttributeModel":
        return cls(load_attribute(Path(path)))

    def save(self, path: PathLike) -> None:
        save_attribute(self._attribute, Path(path))

    def inspect(self) -> dict[str, object]:
        """What `attrstudio inspect --json` prints."""
        return summary(self._attribute)

    def detect(self, image: PathLike | Array) -> Finding:
        """Detect the attribute in a file, or in pixels as `load_image` gives them."""
        if not isinstance(image, np.ndarray):
            picture = Picture.from_file(image)
        elif image.dtype == np.uint8 and image.ndim == 3 and image.shape[2] == 3 and image.size:
            picture = Picture.from_pixels(image.copy(), "pixels")
        else:
            raise AttrstudioError(
                f"Pixels must be height × width × 3 uint8, not {image.shape} {image.dtype}."
            )
        weights.obtain(self._attribute.model.networks)
        found = self._attribute.model.detect(picture)
        rgb = picture.pixels()
        return Finding(found.score, found.present, found.mask(rgb), found.overlay(rgb))

    def apply(
        self, paths: PathLike | Iterable[PathLike], out: PathLike, *, scores_only: bool = False
    ) -> None:
        """Write what `attrstudio apply` writes."""
        weights.obtain(self._attribute.model.networks)
        warn_of(
            export_detections(self._attribute.model, pictures_in(paths), Path(out), scores_only=scores_only)
        )
