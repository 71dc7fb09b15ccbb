"""The public Python interface to segmentation."""

from pathlib import Path

from attrstudio.api.inputs import OnePicture, PathLike, picture_of, warn_of
from attrstudio.api.notebook import text_html
from attrstudio.base.arrays import Array
from attrstudio.crf.labelled import LabelledPicture
from attrstudio.crf.labels import read_label_set
from attrstudio.crf.learn import train_segmenter
from attrstudio.crf.segmenter import SEGMENTER_FILE, Segmenter
from attrstudio.crf.settings import SegmentSettings
from attrstudio.features.networks import weights


class SegmentationModel:
    """A superpixel CRF that gives every pixel a class. Get one from `train` or `load`."""

    def __init__(self, segmenter: Segmenter) -> None:
        self._segmenter = segmenter

    @classmethod
    def train(
        cls,
        images: PathLike,
        labels: PathLike,
        classes: PathLike | None = None,
        *,
        deep: bool = False,
        seed: int = 0,
    ) -> "SegmentationModel":
        """Learn from a folder of pictures and one of label images, as `attrstudio crf train` does.

        Each picture that cannot be used gives a warning. `deep` downloads the network if need be.
        """
        settings = SegmentSettings(deep=deep, seed=seed)
        found = read_label_set(Path(images), Path(labels), None if classes is None else Path(classes))
        weights.obtain(settings.networks)
        labelled = [LabelledPicture(each.picture, each) for each in found.labelled]
        segmenter, skipped = train_segmenter(labelled, found.classes, settings)
        warn_of((*found.skipped, *skipped))
        return cls(segmenter)

    @classmethod
    def load(cls, path: PathLike) -> "SegmentationModel":
        return cls(SEGMENTER_FILE.load(Path(path)))

    def save(self, path: PathLike) -> None:
        SEGMENTER_FILE.save(self._segmenter, Path(path))

    @property
    def classes(self) -> tuple[str, ...]:
        return tuple(each.name for each in self._segmenter.classes)

    def segment(self, image: OnePicture, *, unary_only: bool = False) -> Array:
        """Each pixel's index into `classes`, as height × width uint8 at the upright picture's size."""
        picture = picture_of(image)
        weights.obtain(self._segmenter.settings.networks)
        return (
            self._segmenter.segment(picture, edges=not unary_only).class_map(picture.size()).astype("uint8")
        )

    def __repr__(self) -> str:
        return f"<SegmentationModel: {', '.join(self.classes)}>"

    def _repr_html_(self) -> str:
        return text_html(f"Classes: {', '.join(self.classes)}\n{self._segmenter.summary()}")
