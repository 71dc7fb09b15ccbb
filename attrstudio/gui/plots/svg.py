"""Make Qt's SVG look the same in programs other than Qt."""

import re
import xml.etree.ElementTree as ET

from PySide6.QtCore import QPointF
from PySide6.QtGui import QFont, QFontInfo, QTransform

_POINT = re.compile(r"([-+\d.e]+),([-+\d.e]+)")
_COORDINATES = {"path": "d", "polyline": "points"}


def portable(svg: bytes) -> bytes:
    ET.register_namespace("", "http://www.w3.org/2000/svg")
    ET.register_namespace("xlink", "http://www.w3.org/1999/xlink")
    root = ET.fromstring(re.sub(rb"[\x00-\x08\x0b\x0c\x0e-\x1f]", b"", svg))  # XML has no such characters
    for element in root.iter():
        if family := element.get("font-family"):  # Qt writes its own alias, such as "Sans Serif"
            element.set("font-family", f"'{QFontInfo(QFont(family)).family()}', sans-serif")
        if element.get("transform") and len(element) and all(map(_is_unscaled_line, element)):
            _apply_transform(element)
    return ET.tostring(root, "utf-8", xml_declaration=True)


def _kind(element: ET.Element) -> str:
    return element.tag.rpartition("}")[2]


def _is_unscaled_line(element: ET.Element) -> bool:
    return _kind(element) in _COORDINATES and element.get("vector-effect") == "non-scaling-stroke"


def _apply_transform(group: ET.Element) -> None:
    """A curve comes in its data's units, and many programs would scale its pen too, which hides the plot."""
    matrix = QTransform(*map(float, group.attrib.pop("transform").removeprefix("matrix(")[:-1].split(",")))

    def mapped(point: re.Match[str]) -> str:
        place = matrix.map(QPointF(float(point[1]), float(point[2])))
        return f"{place.x():.2f},{place.y():.2f}"

    for line in group:
        name = _COORDINATES[_kind(line)]
        line.set(name, _POINT.sub(mapped, line.attrib[name]))
        del line.attrib["vector-effect"]
