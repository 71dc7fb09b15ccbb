"""Segment many pictures, and write their label images."""

import io
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np
from PIL import Image

from attrstudio.base.atomic import atomic_file, clear_partial_files
from attrstudio.base.errors import AttrstudioError, UnreadableImage
from attrstudio.base.executor import LOCAL, Executor
from attrstudio.base.jobs import Observer, counted, ignore
from attrstudio.base.outputs import Outputs, is_table_of
from attrstudio.base.tables import read_table, write_table
from attrstudio.crf.classes import LabelClass
from attrstudio.crf.segmentation import Segmentation, palette
from attrstudio.images.find import Skipped, attempt, split_skipped
from attrstudio.images.output import has_output_stem, output_stem, without_outputs
from attrstudio.images.picture import Picture

_TRANSPARENT = 255  # where UNLABELLED lands as a byte
_LABELS, _CLASSES = "labels.csv", "classes.csv"
_COLUMNS = {_LABELS: ("path", "labels"), _CLASSES: ("name", "red", "green", "blue")}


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
        image, name = Image.fromarray(indices), _label_name(picture)
        image.putpalette(palette(classes).tobytes().ljust(768, b"\0"))
        clear = _TRANSPARENT if indices.max() == _TRANSPARENT else None
        image.save(encoded := io.BytesIO(), "PNG", compress_level=3, transparency=clear)
        with outputs.writing(name), atomic_file(out / name, durable=False) as file:
            file.write(encoded.getbuffer())
        return picture.path, name, found.converged

    pictures = without_outputs(pictures, out / "labels")
    listed = [(each.name, *map(str, each.colour)) for each in classes]
    outputs: Outputs = Outputs(out, lambda path: _is_released(path, outputs.is_recorded))
    # The user's own list is often the one that the model was trained with, and then it serves.
    theirs_serves = not outputs.is_replaceable(_CLASSES) and _lists(out / _CLASSES, listed)
    tables = [_LABELS] if theirs_serves else [_LABELS, _CLASSES]
    with outputs:
        outputs.check(chain(tables, map(_label_name, pictures)))
        outputs.remove(*reversed(tables))  # so that a kill leaves no table over a mix of two models' labels
        clear_partial_files(out / "labels")
        found = zip(pictures, executor.map(partial(attempt, segment), pictures), strict=True)
        results = LOCAL.map(write, counted(found, len(pictures), "Segmenting pictures", observer))
        written, skipped = split_skipped(results)
        rows: list[tuple[str, ...]] = [(str(path), name) for path, name, _ in written]
        with outputs.writing(*tables):
            for table in tables:
                write_table(out / table, _COLUMNS[table], rows if table == _LABELS else listed)
    return Exported(skipped, tuple(path for path, _, converged in written if not converged))


def _label_name(picture: Picture) -> str:
    return f"labels/{output_stem(picture)}.png"


def _lists(path: Path, classes: Sequence[tuple[str, ...]]) -> bool:
    columns = _COLUMNS[_CLASSES]
    with suppress(AttrstudioError):
        return [tuple(row[column] for column in columns) for _, row in read_table(path, columns)] == classes
    return False


def _is_released(path: Path, recorded: Callable[[str], bool]) -> bool:
    if path.name not in _COLUMNS:
        return has_output_stem(path)
    # A user's own list may look just like ours, which was written the moment after labels.csv.
    labels = path.with_name(_LABELS)
    together = labels.is_file() and abs(path.stat().st_mtime - labels.stat().st_mtime) <= 2
    return together and not recorded(_LABELS) and is_table_of(path, *_COLUMNS[path.name])
