"""CVAT for images 1.1: `annotations.xml` with a tag for each label, beside `images/`."""

from collections.abc import Sequence
from pathlib import Path
from xml.etree.ElementTree import Element, ElementTree, SubElement, indent

from attrstudio.cleaning.exports.format import Exported, Format, classes_of


def _write(pictures: Sequence[Exported], folder: Path) -> None:
    """The names include a split's folder, so they are unique in one task."""
    root = Element("annotations")
    SubElement(root, "version").text = "1.1"
    task = SubElement(SubElement(root, "meta"), "task")
    SubElement(task, "size").text = str(len(pictures))
    SubElement(task, "mode").text = "annotation"
    labels = SubElement(task, "labels")
    for name in classes_of(pictures):
        label = SubElement(labels, "label")
        SubElement(label, "name").text = name
        SubElement(label, "type").text = "tag"
        SubElement(label, "attributes")
    for number, each in enumerate(sorted(pictures, key=lambda each: each.path)):  # CVAT's order of frames
        width, height = map(str, each.picture.size())
        name = each.path.removeprefix("images/")
        image = SubElement(root, "image", id=str(number), name=name, width=width, height=height)
        if each.label:
            SubElement(image, "tag", label=each.label, source="manual")
    indent(root)
    ElementTree(root).write(folder / "annotations.xml", encoding="utf-8", xml_declaration=True)


FORMAT = Format("CVAT for images", "images/{split}", _write)
