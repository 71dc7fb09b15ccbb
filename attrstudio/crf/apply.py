"""Segment many pictures, and write their label images."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

from attrstudio.base.errors import UnreadableImage
from attrstudio.base.executor import LOCAL, Executor
from attrstudio.base.jobs import Observer, counted, ignore
from attrstudio.base.storage import atomic_file
from attrstudio.base.tables import write_table
from attrstudio.crf.classes import LabelClass
from attrstudio.crf.segmentation import Segmentation, palette
from attrstudio.images.find import Skipped, attempt, split_skipped
from attrstudio.images.output import output_stem, without_outputs
from attrstudio.images.picture import Picture

_TRANSPARENT = 255  # where UNLABELLED lands as a byte


@dataclass(frozen=True)
class Exported:
    skipped: tuple[Skipped, ...]
    unconverged: tuple[Path, ...]


def export_labels(
    segment: Callable[[Picture], Segmentation],
    classes: Sequence[LabelClass],
    pictures: Sequence[Picture],
    out: Path,
    observer: Observer = ignore,
    executor: Executor = LOCAL,
) -> Exported:
    """Write labels.csv, classes.csv and labels/ into `out`: palette PNGs, whose indices are the classes."""

    def write(item: tuple[Picture, Segmentation | Skipped]) -> tuple[Path, str, bool] | Skipped:
        picture, found = item
        if isinstance(found, Skipped):
            return found
        try:
            indices = found.class_map(picture.size()).astype(np.uint8)
        except UnreadableImage as error:
            return Skipped(str(picture.path), error.reason)
        image, name = Image.fromarray(indices), f"labels/{output_stem(picture)}.png"
        image.putpalette(palette(classes).tobytes().ljust(768, b"\0"))
        with atomic_file(out / name, durable=False) as file:
            clear = _TRANSPARENT if indices.max() == _TRANSPARENT else None
            image.save(file, "PNG", compress_level=3, transparency=clear)
        return picture.path, name, found.converged

    pictures = without_outputs(pictures, out / "labels")
    found = zip(pictures, executor.map(partial(attempt, segment), pictures), strict=True)
    results = LOCAL.map(write, counted(found, len(pictures), "Segmenting pictures", observer))
    written, skipped = split_skipped(results)
    write_table(out / "labels.csv", ("path", "labels"), ((str(path), name) for path, name, _ in written))
    write_table(out / "classes.csv", ("name", "red", "green", "blue"), ((c.name, *c.colour) for c in classes))
    return Exported(skipped, tuple(path for path, _, converged in written if not converged))
