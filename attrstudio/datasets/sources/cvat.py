"""CVAT for images 1.1: XML in which a picture's tags are its labels."""

from pathlib import Path
from xml.etree import ElementTree

from attrstudio.base.errors import AttrstudioError
from attrstudio.base.tables import read_text
from attrstudio.datasets.sources.rows import MAX_LABEL_BYTES, NoLabels, Row


def read_xml(path: Path) -> list[Row]:
    try:
        root = ElementTree.fromstring(read_text(path, MAX_LABEL_BYTES))
    except ElementTree.ParseError as error:
        raise AttrstudioError(f"{path} is damaged or cut off: {error}.") from error
    rows = []
    for image in root.findall("image") if root.tag == "annotations" else ():
        subset = image.get("subset", "")
        labels = tuple(tag.get("label", "") for tag in image.findall("tag"))
        folders = (f"images/{subset}", subset) * bool(subset) + ("images",)
        rows.append(Row(image.get("name", ""), labels, "" if subset == "default" else subset, folders))
    if not any(row.labels for row in rows):
        raise NoLabels(f'{path} gives no picture a tag. Export tags in the format "CVAT for images".')
    return rows
