"""FiftyOne's image classification dataset: `labels.json` beside `data/`."""

from pathlib import Path
from typing import Any

from attrstudio.base.errors import AttrstudioError
from attrstudio.datasets.sources.rows import Row


def from_labels(tree: dict[str, Any], path: Path) -> list[Row]:
    classes = tree.get("classes") or []

    def names(target: Any) -> tuple[str, ...]:
        if isinstance(target, list):
            return tuple(name for each in target for name in names(each))
        if isinstance(target, dict):
            return names(target.get("label"))
        if isinstance(target, int) and isinstance(classes, list) and classes:
            if not 0 <= target < len(classes):
                raise AttrstudioError(f"{path} uses class number {target}, and lists {len(classes)} classes.")
            return (str(classes[target]),)
        return () if target is None else (str(target),)

    return [Row(key, names(target), folders=("data",)) for key, target in tree["labels"].items()]
