"""Folders that say by their names what they hold: `positive`, `negative` and `masks`."""

import os
from collections.abc import Sequence
from pathlib import Path

from attrstudio.images.find import Skipped, identify, is_hidden

_PARTS = {"positive": "positive", "negative": "negative", "mask": "masks"}


def named_parts(paths: Sequence[Path]) -> dict[str, list[Path]]:
    """Those among the paths, or directly below the only one."""
    return _named([*paths, *_children(paths)])


def both_sides(paths: Sequence[Path]) -> dict[str, list[Path]]:
    """As `named_parts`, but none unless there are both sides, and no other folder or picture beside them."""
    entries = _children(paths) or paths
    if not {"positive", "negative"} <= (parts := _named(entries)).keys():
        return {}
    others = (path for path in entries if [path] not in parts.values())
    alone = not any(os.path.isdir(path) or not isinstance(identify(path), Skipped) for path in others)  # noqa: PTH112
    return parts if alone else {}


def _children(paths: Sequence[Path]) -> list[Path]:
    try:
        return [child for child in paths[0].iterdir() if not is_hidden(child.name)] if len(paths) == 1 else []
    except OSError:
        return []


def _named(paths: Sequence[Path]) -> dict[str, list[Path]]:
    parts = ((_PARTS.get(path.name.lower().removesuffix("s")), path) for path in paths)
    return {part: [path] for part, path in parts if part and os.path.isdir(path)}  # noqa: PTH112
