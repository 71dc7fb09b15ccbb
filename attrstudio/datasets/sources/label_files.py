"""Choose the reader for a file of labels. Each format is a file here and a line in this one."""

import re
from collections.abc import Callable
from pathlib import Path

from attrstudio.datasets.sources import cvat, fiftyone, label_studio, table
from attrstudio.datasets.sources.rows import NoLabels, Row, read_json

_STANDARD = re.compile(
    r"metadata\.(csv|jsonl)|labels\.(csv|json)|annotations\.xml|tasks\.json|project-\d+-at-.*\.(json|csv|tsv)"
)


def _read_json(path: Path) -> list[Row]:
    tree = read_json(path)
    if isinstance(tree, dict) and isinstance(tree.get("labels"), dict):
        return fiftyone.from_labels(tree, path)
    if not isinstance(tree, list):
        raise NoLabels(f"{path} is not a classification export from Label Studio or FiftyOne.")
    if tree and isinstance(tree[0], dict) and isinstance(tree[0].get("data"), dict):
        return label_studio.from_tasks(tree, path)
    return table.from_records(tree, path)


READERS: dict[str, Callable[[Path], list[Row]]] = {
    ".csv": table.read_csv,
    ".tsv": table.read_csv,
    ".jsonl": table.read_json_lines,
    ".json": _read_json,
    ".xml": cvat.read_xml,
}


def has_standard_name(path: Path) -> bool:
    """Whether a tool gives its labels this name."""
    return bool(_STANDARD.fullmatch(path.name.lower()))


def read_rows(path: Path) -> list[Row]:
    suffix = path.suffix.lower()
    if suffix in (".xlsx", ".xls", ".ods", ".numbers"):
        raise NoLabels(f'{path} is a workbook. Save it as "CSV UTF-8".')
    if suffix == ".txt":  # Excel's name for a table with tabs
        return table.read_csv(path)
    if suffix not in READERS:
        raise NoLabels(f"{path} is neither a folder, a zip nor a file of labels ({', '.join(READERS)}).")
    return READERS[suffix](path)
