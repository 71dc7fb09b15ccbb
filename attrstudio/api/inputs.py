"""How the public names take pictures and labels, and tell of those that they cannot use."""

import hashlib
import io
import os
import sys
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from PIL import Image

from attrstudio.api.pixels import picture_from_array, picture_from_image
from attrstudio.base.errors import AttrstudioError, UnreadableImage
from attrstudio.base.tables import read_table
from attrstudio.datasets.labelled import NEGATIVE, POSITIVE, LabelledSet
from attrstudio.datasets.masks import require_masks
from attrstudio.datasets.sources import read_source
from attrstudio.datasets.sources.source import class_name
from attrstudio.images.find import Skipped, identify, list_files, require_pictures, split_skipped
from attrstudio.images.picture import Picture
from attrstudio.video.apply import Media, find_media

PathLike = str | os.PathLike[str]
OnePicture: TypeAlias = Any  # a path, an array or a Pillow image
Pictures: TypeAlias = Any  # one picture, a folder, a table, or any iterable of pictures and folders
Table = list[dict[str, Any]]

_PACKAGE = str(Path(__file__).parents[1]) + os.sep
_YES = {"1", "1.0", "true", "yes", "positive"}
_NO = {"0", "0.0", "-1", "-1.0", "false", "no", "negative"}


def warn(sentence: str) -> None:
    """At the line of the user's own code."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_code.co_filename.startswith(_PACKAGE):
        frame, level = frame.f_back, level + 1
    warnings.warn(sentence, stacklevel=level)


def warn_of(skipped: Iterable[Skipped]) -> None:
    for item in skipped:
        warn(item.sentence)


def is_path(given: object) -> bool:
    return isinstance(given, str | os.PathLike)


def picture_of(given: OnePicture, name: str = "the picture") -> Picture:
    """Every picture comes in through here. `name` is for one that has no file."""
    if is_path(given):
        if Path(given).is_dir():
            raise AttrstudioError(f"{given} is a folder, where one picture is needed.")
        return Picture.from_file(given)
    if isinstance(given, Image.Image):
        return picture_from_image(given, name)
    if hasattr(given, "__array__"):
        return picture_from_array(given, name)
    raise AttrstudioError(
        f"A picture is a path, an array or a Pillow image, but {name} is of type {type(given).__name__}."
    )


def each_picture(given: Pictures, noun: str = "picture") -> Iterator[Picture | Skipped]:
    """In order, repeats included, reading only as far as is asked for.

    Whatever is named outright gives one result. A folder gives its pictures, and warns of its other files.
    """
    if is_path(given) and not os.path.lexists(given):
        raise AttrstudioError(f"{given} does not exist.")
    for index, item in enumerate(map(_picture_in_row, _items(given))):
        if is_path(item) and Path(item).is_dir():
            for found in map(identify, list_files([item])):
                if isinstance(found, Skipped):
                    warn_of([found])
                else:
                    yield found
        else:
            yield _attempt(item, f"{noun} {index}")


def each_sample(given: Pictures) -> Iterator[Picture]:
    """One for each entry along the first axis, as scikit-learn counts them. An unreadable one is an error."""
    if is_path(given) or isinstance(given, Image.Image):
        raise AttrstudioError("X must be a list of pictures, with one for each label.")
    if is_numeric := isinstance(given, np.ndarray) and given.dtype.kind not in "OU":
        if given.ndim < 3:
            raise AttrstudioError(
                f"X must hold whole pictures, not rows of numbers: its shape is {given.shape}."
            )
        if given.ndim == 3 and given.shape[2] in (3, 4):
            raise AttrstudioError("X seems to be one colour picture. Put it in a list.")
    for index, item in enumerate(given if is_numeric else _items(given)):
        yield picture_of(_picture_in_row(item), f"picture {index}")


def pictures_in(given: Pictures, noun: str = "picture") -> tuple[Picture, ...]:
    """Files that cannot be used give a warning. A path that does not exist is an error, as is no picture."""
    items = [*map(_picture_in_row, _items(given))]
    if items and all(map(is_path, items)):
        return require_pictures(items, warn_of)
    pictures, skipped = split_skipped(each_picture(items, noun))
    warn_of(skipped)
    if not pictures:
        raise AttrstudioError(f"No {noun} was given that can be used.")
    return pictures


def media_in(given: Pictures) -> Media:
    """As `pictures_in`, but paths may also lead to videos."""
    items = [*map(_picture_in_row, _items(given))]
    if not items or not all(map(is_path, items)):
        return Media(pictures_in(items), ())
    media = find_media([*map(Path, items)])
    warn_of(media.skipped)
    return replace(media, skipped=())


def classes_in(given: Pictures) -> LabelledSet:
    """From a table of pictures and labels, or a folder for each class. Labels become text."""
    if is_path(given):
        if not os.path.lexists(given):
            raise AttrstudioError(f"{given} does not exist.")
        source = read_source(given)
        warn_of(source.skipped)
        if len(splits := sorted({file.split for file in source.files} - {""})) > 1:
            warn(f"{given} has the splits {', '.join(splits)}, and all of them are used.")
        found = source.labelled
        if found.classes.keys() == {POSITIVE, NEGATIVE, "masks"}:
            masks = require_masks(found.positives, found.classes["masks"], warn_of)
            return LabelledSet.binary(found.positives, found.negatives, masks)
        return found
    classes: dict[str, list[Picture]] = {}
    for index, row in enumerate(_items(given)):
        if not _is_labelled_row(row):
            raise AttrstudioError(
                f"Row {index} has no label. Give positive and negative pictures, or a table with the columns "
                "path and label."
            )
        picture = _attempt(_picture_in_row(row), f"picture {index}")
        if isinstance(picture, Skipped):
            warn_of([picture])
        else:
            label = row["label"] if isinstance(row, Mapping) else row[1]
            classes.setdefault(class_name(_as_text(label)), []).append(picture)
    unsorted = tuple(classes.pop("", ()))
    return LabelledSet({label: tuple(pictures) for label, pictures in classes.items()}, unsorted=unsorted)


def two_sides(
    positive: Pictures,
    negative: Pictures,
    masks: Pictures = None,
    positive_label: object = None,
    *,
    folder_of_classes: bool = False,
) -> LabelledSet:
    """From two sets of pictures, either of which may be None, or from labelled ones in place of the first.

    A folder alone is one of classes if `positive_label` or `folder_of_classes` says so.
    """
    if positive is not None and not is_path(positive):
        positive = list(_items(positive))
    if (
        negative is None
        and positive is not None
        and (folder_of_classes or positive_label is not None or _has_labels(positive))
    ):
        labelled = as_two_sides(classes_in(positive), positive_label)
    elif positive_label is not None:
        raise AttrstudioError(
            "positive_label goes with one table or one folder of classes, not with two sets."
        )
    else:
        labelled = LabelledSet.binary(
            () if positive is None else pictures_in(positive, "positive"),
            () if negative is None else pictures_in(negative, "negative"),
        )
    if masks is None:
        return labelled
    masked = LabelledSet.binary(labelled.positives, labelled.negatives, _masks_of(labelled.positives, masks))
    return replace(masked, unsorted=labelled.unsorted)


def as_two_sides(labelled: LabelledSet, positive_label: object) -> LabelledSet:
    labels = list(labelled.classes)
    chosen = label_meaning_yes(labels) if positive_label is None else class_name(_as_text(positive_label))
    if chosen not in labels:
        raise AttrstudioError(
            f"Say with positive_label which label has the attribute: {', '.join(sorted(labels)[:20])}."
            if labels
            else "The table has no labelled picture that can be used."
        )
    sides = labelled.one_against_rest(chosen)
    if len(labels) > 2:  # a picture may then have several labels without contradicting itself
        positives = set(sides.positives)
        sides = LabelledSet.binary(sides.positives, (p for p in sides.negatives if p not in positives))
    return replace(sides, unsorted=labelled.unsorted)


def label_meaning_yes(labels: Iterable[Any]) -> Any:
    """The label that plainly says yes, if all the others plainly say no; otherwise None."""
    others = [label for label in labels if _as_text(label).casefold() not in _NO]
    return others[0] if len(others) == 1 and _as_text(others[0]).casefold() in _YES else None


def _as_text(label: object) -> str:
    """The same for 1 and 1.0, since a column with gaps turns to floats. A missing label is empty."""
    if isinstance(label, float | np.floating):
        return "" if np.isnan(label) else str(label).removesuffix(".0")
    return "" if label is None or repr(label) == "<NA>" else str(label).strip()


def _is_table_file(given: object) -> bool:
    return is_path(given) and Path(given).suffix.lower() in (".csv", ".tsv") and Path(given).is_file()  # type: ignore[arg-type]


def _has_labels(given: Pictures) -> bool:
    return _is_table_file(given) if is_path(given) else any(map(_is_labelled_row, given))


def _is_labelled_row(row: Any) -> bool:
    if isinstance(row, Mapping):
        return "label" in row
    is_pair = isinstance(row, tuple | list) and len(row) == 2
    return is_pair and (is_path(row[0]) or isinstance(row[0], Image.Image) or hasattr(row[0], "__array__"))


def _picture_in_row(row: Any) -> OnePicture:
    if not isinstance(row, Mapping):
        return row[0] if _is_labelled_row(row) else row
    if "path" not in row:
        raise AttrstudioError(f"A table needs a column called path. It has: {', '.join(map(str, row))}.")
    return row["path"]


def _items(given: Pictures) -> Iterable[Any]:
    """The pictures, folders or rows that it is made of."""
    if _is_table_file(given):
        rows = read_table(Path(given), ["path"])
        return (row | {"path": Path(given).parent / row["path"]} for _, row in rows if row["path"])
    if isinstance(given, Mapping) or hasattr(given, "columns"):  # by column, as a DataFrame is
        names = list(given if isinstance(given, Mapping) else given.columns)
        if "path" not in names:
            raise AttrstudioError(
                f"A table needs a column called path. It has: {', '.join(map(str, names))}."
            )
        columns = {name: list(given[name]) for name in ("path", "label") if name in names}
        if len(set(map(len, columns.values()))) > 1:
            raise AttrstudioError("The columns path and label differ in length.")
        return (dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True))
    if isinstance(given, np.ndarray) and given.dtype.kind in "OU":
        return (given[:, 0] if given.shape[1:] == (1,) else np.atleast_1d(given)).tolist()
    if is_path(given) or getattr(given, "ndim", 1) in (2, 3) or not isinstance(given, Iterable):
        return [given]
    return given


def _attempt(given: OnePicture, name: str) -> Picture | Skipped:
    if is_path(given):
        return identify(Path(given).absolute())
    try:
        return picture_of(given, name)
    except UnreadableImage as error:
        return Skipped(name, error.reason)


def _mask_of(given: OnePicture, name: str) -> Picture:
    """It keeps its indices, palette and transparency, so that it reads as its file would."""
    if isinstance(given, Image.Image) and given.mode.startswith(("I", "F")):
        given = np.asarray(given)
    if isinstance(given, np.ndarray) and given.dtype.kind in "iuf" and given.size:
        if (given % 1).any():  # shares
            given = given > given.max() / 2
        else:
            given = given.astype(np.uint8) if 0 <= given.min() <= given.max() <= 255 else given > 0
    flattened = picture_of(given, name)
    if isinstance(given, np.ndarray) and given.dtype == np.uint8 and given.shape[2:] == (4,):
        given = Image.fromarray(given)
    if not isinstance(given, Image.Image) or given.mode not in ("P", "LA", "RGBA"):
        return flattened
    given.save(file := io.BytesIO(), "PNG")
    return replace(flattened, digest=hashlib.sha256(file.getvalue()).hexdigest(), content=file.getvalue())


def _masks_of(positives: Sequence[Picture], given: Pictures) -> dict[str, Picture]:
    """Files are paired by name. Masks in memory are paired by place, and None stands for no mask."""
    masks = list(given if getattr(given, "ndim", 0) == 3 else _items(given))
    if all(map(is_path, masks)):
        return require_masks(positives, pictures_in(masks, "mask"), warn_of)
    if len(masks) != len(positives):
        raise AttrstudioError(
            f"There are {len(masks)} masks for {len(positives)} readable positives. "
            "Give one for each, in their order, with None for a picture that has no mask."
        )
    return {
        picture.digest: _mask_of(mask, f"mask {index}")
        for index, (picture, mask) in enumerate(zip(positives, masks, strict=True))
        if mask is not None
    }
