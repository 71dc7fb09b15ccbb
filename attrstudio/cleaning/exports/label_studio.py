"""Label Studio's tasks, which point to local files, and the labelling interface that they need."""

from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote
from xml.etree.ElementTree import Element, ElementTree, SubElement, indent

import msgspec

from attrstudio.cleaning.exports.format import Exported, Format, classes_of


def _write(pictures: Sequence[Exported], folder: Path) -> None:
    (folder / "tasks.json").write_bytes(msgspec.json.encode([_task(each) for each in pictures]))
    view = Element("View")
    SubElement(view, "Image", name="image", value="$image")
    choices = SubElement(view, "Choices", name="choice", toName="image")
    for name in classes_of(pictures):
        SubElement(choices, "Choice", value=name)
    indent(view)
    ElementTree(view).write(folder / "label_config.xml", encoding="utf-8")


def _task(exported: Exported) -> dict[str, object]:
    data = {"image": f"/data/local-files/?d={quote(exported.path)}", "given_label": exported.given}
    value = {"choices": [exported.label]}
    result = {"from_name": "choice", "to_name": "image", "type": "choices", "value": value}
    return {
        "data": data | ({"split": exported.split} if exported.split else {}),
        "annotations": [{"result": [result]}] if exported.label else [],
    }


FORMAT = Format("Label Studio", "images/{split}", _write)
