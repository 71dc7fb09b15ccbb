"""Read a class list, ours or another tool's."""

import json
import re
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import Any

from attrstudio.base.errors import AttrstudioError
from attrstudio.base.tables import MissingColumns, read_table, read_text
from attrstudio.crf.classes import MAX_CLASSES, ClassList, LabelClass, default_colour

_Row = tuple[str, dict[str, str]]  # its place in the file, and its cells by our own column names
_CHANNELS = ("red", "green", "blue")
# Other tools' names for each column, without spaces and underscores. The first that is there counts.
_COLUMNS = {
    "name": ("name", "classname", "classnames", "labelname", "title", "class", "label", "category"),
    "index": ("index", "pixelvalue", "value", "trainid", "id", "classid", "labelid", "classindex", "idx"),
    "colour": ("colour", "color", "colorrgb", "rgb", "hex"),
    **{channel: (channel, channel[0]) for channel in _CHANNELS},
}
_HEADINGS = (*_COLUMNS["name"], "class name", "class_name", "class_names", "label name", "label_name")
_GAP = r"\s*[\s,;]\s*"
_RGB = rf"(?P<red>\d+){_GAP}(?P<green>\d+){_GAP}(?P<blue>\d+)"
_NAME = r'"?(?P<name>[^",;\t]+?)"?'
_INDEX = r"(?P<index>-?\d+)"
_LINES = (  # of lists without a header; all lines must be of one kind
    rf"(?P<name>.+?):\s*(?:{_RGB})?:[^:]*:[^:]*",  # CVAT's labelmap.txt
    rf'{_INDEX}\s+{_RGB}\s+[\d.]+\s+[01]\s+[01]\s+"(?P<name>.*)"',  # ITK-SNAP
    rf"{_INDEX}{_GAP}{_NAME}{_GAP}{_RGB}(?:{_GAP}\d+)?",  # 3D Slicer and FreeSurfer
    rf"{_RGB}{_GAP}{_NAME}",  # CamVid
    rf"{_NAME}(?::\s*|{_GAP}){_RGB}",
    rf"{_NAME}(?::\s*|{_GAP})(?P<colour>#[0-9a-fA-F]{{6}})",
    rf"{_INDEX}(?:\s*[:=]\s*|{_GAP}){_NAME}",
    rf"{_NAME}\s*[:=,;\t]\s*{_INDEX}",
    r"(?P<name>[^<{;:\t][^;:\t]*?),?",  # labelme's class_names.txt
)
_NEEDS = "needs the columns name, red, green and blue, or name and index, or just a name on each line."
_VOID_NAMES = ("ignore", "ignored", "void", "unlabeled", "unlabelled")


def read_class_list(path: Path) -> ClassList:
    """Names, perhaps with colours and with their values in index images."""
    rows = [(place, row) for place, row in _rows(path) if not _is_void(row)]
    if rows and _is_total(rows[-1][1], [row for _, row in rows[:-1]]):
        rows.pop()
    if not 2 <= len(rows) <= MAX_CLASSES:
        raise AttrstudioError(f"{path} must list between 2 and {MAX_CLASSES} classes, and lists {len(rows)}.")
    coloured, indexed = (any(row.get(column) for _, row in rows) for column in ("red", "index"))

    def number(place: str, row: dict[str, str], column: str, limit: int) -> int:
        cell = row.get(column, "")
        with suppress(ValueError):
            if (value := float(cell.replace(",", "."))).is_integer() and 0 <= value <= limit:
                return int(value)
        raise AttrstudioError(f"{path}, {place}: {column} is {cell!r}, not a whole number from 0 to {limit}.")

    classes = []
    for position, (place, row) in enumerate(rows):
        if not row.get("name"):
            raise AttrstudioError(f"{path}, {place}: the class has no name.")
        red, green, blue = (
            (number(place, row, c, 255) for c in _CHANNELS) if coloured else default_colour(position)
        )
        classes.append(LabelClass(row["name"], (red, green, blue)))
    indices = tuple(number(place, row, "index", 65535) for place, row in rows) if indexed else None
    for what, values in (
        ("name", [each.name for each in classes]),
        ("colour", [each.colour for each in classes]),
        ("index", indices or [0]),
    ):
        value, count = Counter(values).most_common(1)[0]
        if count > 1:
            raise AttrstudioError(f"{path} gives the {what} {value!r} to more than one class.")
    return ClassList(tuple(classes), coloured, indices)


def _is_void(row: dict[str, str]) -> bool:
    name = row.get("name", "").lower()
    has_void_colour = [row.get(channel) for channel in _CHANNELS] == ["224", "224", "192"]  # Pascal VOC
    return name == "__ignore__" or (
        name in _VOID_NAMES and (has_void_colour or row.get("index") in ("255", "-1"))
    )


def _is_total(last: dict[str, str], others: list[dict[str, str]]) -> bool:
    """A spreadsheet's sums. A class may also be called Total, as on a receipt."""
    sums = {c: sum(int(row[c]) for row in others if row.get(c, "").isdecimal()) for c in _CHANNELS}
    return last.get("name", "").lower() == "total" and all(last.get(c) == str(n) for c, n in sums.items())


def _rows(path: Path) -> list[_Row]:
    text = read_text(path)
    if path.suffix.lower() == ".json":
        return _json_rows(path, text)
    if path.suffix.lower() in (".yaml", ".yml"):
        text = _yolo_names(path, text)
    lines = [(n, line.strip()) for n, line in enumerate(text.split("\n"), 1) if line.strip(" \t,;")]
    lines = [(number, line) for number, line in lines if not re.match(r"#(?![0-9a-fA-F]{6}\b)", line)]
    with suppress(MissingColumns):
        table = read_table(path, [_HEADINGS])
        headings = set(table[0][1]) - {""} if table else set()
        known = _own_columns(dict.fromkeys(headings, ""))
        if {*_CHANNELS} <= known.keys() or known.keys() & {"index", "colour"}:
            return [(f"line {line}", _own_columns(row)) for line, row in table]
        # Further down, "label" or "class" is a class's name.
        if headings == {"name"} or (len(headings) == 1 and lines[0][1].strip('",;\t').lower() in headings):
            return [(f"line {line}", _own_columns(row)) for line, row in table]
        if "name" in headings:
            raise AttrstudioError(f"{path} {_NEEDS}")
    for pattern in _LINES:
        found = [(f"line {n}", match) for n, line in lines if (match := re.fullmatch(pattern, line))]
        # Many commas mean a table that was not understood, not names that have commas in them.
        if len(found) == len(lines) and (pattern != _LINES[-1] or _are_names([m["name"] for _, m in found])):
            return [(place, _own_columns(match.groupdict(""))) for place, match in found]
    raise AttrstudioError(f"{path} {_NEEDS}")


def _yolo_names(path: Path, text: str) -> str:
    """The `names` of a data.yaml, each on a line, after its index if it has one."""
    found = re.search(
        r"^names:\s*?(?:[\[{]([^]}]*)|((?:\n[ -].*)+))", re.sub(r" *#.*", "", text), re.MULTILINE
    )
    if not found:
        raise AttrstudioError(f"{path} has no list called names.")
    entries = found[1].split(",") if found[1] is not None else found[2].split("\n")
    return "\n".join(re.sub(r"^\s*- |(?<!\w)['\"]|['\"](?!\w)", "", entry) for entry in entries)


def _are_names(names: list[str]) -> bool:
    return 2 * sum("," in name for name in names) <= len(names)


def _own_columns(row: dict[str, Any]) -> dict[str, str]:
    cells = {re.sub(r"[ _]", "", key.lower()): str(value).strip() for key, value in row.items()}
    own = {}
    for column, names in _COLUMNS.items():
        if name := next((name for name in names if name in cells), None):
            own[column] = cells[name]
    if colour := own.get("colour"):
        hexadecimal = re.fullmatch(r"#?([0-9a-fA-F]{6})(?:[0-9a-fA-F]{2})?", colour)
        numbers = list(bytes.fromhex(hexadecimal[1])) if hexadecimal else re.findall(r"[\d.]+", colour)
        own |= dict(zip(_CHANNELS, map(str, numbers if len(numbers) > 2 else [colour] * 3), strict=False))
    return own


def _json_rows(path: Path, text: str) -> list[_Row]:
    """A list of names or of objects, or a map between names and their indices or colours."""
    try:
        listed = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise AttrstudioError(f"{path} is not valid JSON: {error}.") from error
    for key in ("id2label", "classes", "categories", "labels"):
        if isinstance(listed, dict) and isinstance(listed.get(key), dict | list):
            listed = listed[key]
    if isinstance(listed, dict):
        listed = [_json_entry(key, value) for key, value in listed.items()]
    if not isinstance(listed, list) or not all(isinstance(each, dict | str) for each in listed):
        raise AttrstudioError(f"{path} holds no list of classes.")
    entries = [each if isinstance(each, dict) else {"name": each} for each in listed]
    rows = [(f"class {number}", _own_columns(entry)) for number, entry in enumerate(entries, 1)]
    if any("shape" in entry for entry in entries):  # Supervisely, whose id is no pixel value
        rows = [(place, row | {"index": ""}) for place, row in rows]
    return rows


def _json_entry(key: str, value: object) -> dict[str, object]:
    own = {"index" if re.fullmatch(r"-?\d+", key) else "name": key}
    if isinstance(value, dict):
        return own | value
    return own | {"name" if "index" in own else "index" if isinstance(value, int) else "colour": value}
