"""A record for each picture: a CSV, an imagefolder's metadata, or Label Studio's CSV and JSON-MIN."""

import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from attrstudio.base.errors import AttrstudioError
from attrstudio.base.tables import MissingColumns, read_table, read_text
from attrstudio.datasets.sources.rows import MAX_LABEL_BYTES, NoLabels, Row, parse_json

_PATHS: tuple[str, ...] = (
    "path",
    "file_name",
    "filename",
    "file name",
    "file",
    "filepath",
    "file_path",
    "file path",
)
_PATHS += ("image", "image_path", "image_name", "img", "picture", "photo", "image_id", "name", "id")
_LABELS = ("label", "labels", "class", "class_name", "category", "choice", "tag", "target")
_SPLITS = ("split", "subset")
_FREE_TEXT = {"text", "caption", "prompt", "description", ""}
_LABEL_STUDIO = {"id", "annotation_id", "annotator", "created_at", "updated_at", "lead_time", "agreement"}
_PICTURE = re.compile(r"\.(jpe?g|png|webp|gif|bmp|tiff?|avif|hei[cf])($|\?)", re.IGNORECASE)


def read_csv(path: Path) -> list[Row]:
    with suppress(MissingColumns):
        return from_records([row for _, row in read_table(path, (_PATHS, _LABELS))], path)
    with suppress(MissingColumns):  # these two tools leave the label column's name to their user
        return from_records([row for _, row in read_table(path, [("file_name", "annotation_id")])], path)
    raise NoLabels(f"{path} needs a header row with the columns path and label.")


def read_json_lines(path: Path) -> list[Row]:
    lines = enumerate(read_text(path, MAX_LABEL_BYTES).split("\n"), 1)
    return from_records([parse_json(text, f"{path}, line {n}") for n, text in lines if text.strip()], path)


def from_records(records: Sequence[Any], path: Path) -> list[Row]:
    if not records or not all(isinstance(record, dict) for record in records):
        raise NoLabels(f"{path} lists no pictures with labels.")
    records = [{key.lower(): value for key, value in record.items()} for record in records]
    columns = dict.fromkeys(key for record in records for key in record)
    if "decision" in columns and ("suspicion" in columns or "path" in columns):
        raise NoLabels(f"{path} is a table of decisions, not a set. Open the set, and import the table.")
    picture = picture_field(records, [key for key in columns if key not in _LABELS])
    if not picture:
        raise NoLabels(f"{path} needs a column named path.")
    label = _label_field([key for key in columns if key != picture], path)
    return [
        Row(str(record.get(picture) or ""), _labels(record.get(label), path), split_of(record))
        for record in records
    ]


def picture_field(records: Sequence[Mapping[str, Any]], keys: Collection[str]) -> str:
    """The field that names the pictures, or "". Its values count for more than its name."""
    named = [key for key in _PATHS if key in keys]
    for key in (*named, *keys):
        if any(_PICTURE.search(str(record.get(key, ""))) for record in records[:100]):
            return key
    return named[0] if named else ""


def split_of(record: Mapping[str, Any]) -> str:
    return next((str(record[key]).lower() for key in _SPLITS if record.get(key)), "")


def _label_field(keys: list[str], path: Path) -> str:
    # Label Studio also exports what was imported, which may be an earlier label.
    known = ("choice", *_LABELS) if "annotation_id" in keys else _LABELS
    others = [key for key in keys if key not in {*_LABEL_STUDIO, *_FREE_TEXT, *_SPLITS}]
    if label := next((key for key in known if key in keys), others[0] if len(others) == 1 else ""):
        return label
    cure = f" Name one of these “label”: {', '.join(others)}." * bool(others)
    raise NoLabels(f"{path} has no column of labels.{cure}")


def _labels(value: Any, path: Path) -> tuple[str, ...]:
    """Several labels come as a list, or as Label Studio's {"choices": […]}; in a CSV, as such JSON."""
    if isinstance(value, str) and value.startswith(("[", "{")):
        with suppress(msgspec.DecodeError):
            value = msgspec.json.decode(value)
    if isinstance(value, dict) and "choices" in value:
        value = value["choices"]
    if isinstance(value, list):
        return tuple(label for each in value for label in _labels(each, path))
    if isinstance(value, dict):
        raise AttrstudioError(f"{path} labels parts of pictures. A review needs a class for each picture.")
    return () if value is None or not str(value).strip() else (str(value).strip(),)
