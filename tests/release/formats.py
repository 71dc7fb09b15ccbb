"""Every file format, and the fields that each of its versions has.

`python -m tests.release.formats` records the fields of new versions, and never changes an older record.
"""

from importlib import import_module
from pathlib import Path

from msgspec import inspect

import attrstudio
from attrstudio.base.storage import FileFormat

SOURCE = Path(attrstudio.__file__).parent


def _formats():
    for path in sorted(SOURCE.rglob("*.py")):
        if "FileFormat(" in path.read_text("utf-8"):
            module = import_module(".".join(path.relative_to(SOURCE.parent).with_suffix("").parts))
            yield from (value for value in vars(module).values() if isinstance(value, FileFormat))


FORMATS = {each.name: each for each in _formats()}


def field_lines(file_format):
    """A line for each value in the file, with its place and type. Class names are no part of a format."""
    return sorted(_lines(inspect.type_info(file_format.content), "$"))


def _lines(kind, where):
    match kind:
        case inspect.DataclassType():
            for field in kind.fields:
                yield from _lines(field.type, f"{where}.{field.name}")
        case inspect.UnionType():
            for option in kind.types:
                yield from _lines(option, where)
        case inspect.CollectionType():
            yield from _lines(kind.item_type, f"{where}[]")
        case inspect.TupleType():
            for index, item in enumerate(kind.item_types):
                yield from _lines(item, f"{where}[{index}]")
        case inspect.DictType():
            yield from _lines(kind.value_type, f"{where}{{}}")
        case inspect.LiteralType():
            yield f"{where}: one of {', '.join(sorted(map(str, kind.values)))}"
        case inspect.CustomType():
            yield f"{where}: {kind.cls.__name__}"
        case _:
            yield f"{where}: {type(kind).__name__.removesuffix('Type').lower()}"


def record_file(name, version):
    return Path(__file__).parent / f"fields/{name.replace(' ', '-')}-{version}.txt"


if __name__ == "__main__":
    for each in FORMATS.values():
        if not (record := record_file(each.name, each.version)).exists():
            record.write_text("\n".join(field_lines(each)) + "\n", "utf-8")
