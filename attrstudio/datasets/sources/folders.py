"""A folder for each class, perhaps inside a folder for each split."""

import os
import re
from collections.abc import Sequence

Parts = tuple[str, ...]
_SPLIT = re.compile(r"(?<![a-z])(train(ing)?|val(id(ation)?)?|dev|eval|test(ing)?)(?![a-z])", re.IGNORECASE)


def is_split(name: str) -> bool:
    """Also for such names as `seg_train` and `val2017`."""
    return bool(_SPLIT.search(name))


def folder_labels(folders: Sequence[Parts]) -> dict[Parts, tuple[str, str]]:
    """The label and the split that each of the folders gives to its pictures.

    "train" is also a vehicle, so it is a split only where the layout shows it to be one.
    """
    inside = [parts for parts in folders if parts]
    shared = len(os.path.commonprefix(inside))  # noqa: RUF071
    if len(set(inside)) == 1:
        shared -= 1
    outer = next((name for name in inside[0][:shared] if is_split(name)), "") if inside else ""
    own = {parts: parts[shared:] for parts in folders}
    tops = {parts[0] for parts in own.values() if parts}
    nested = {parts[0] for parts in own.values() if len(parts) > 1 and is_split(parts[0])}
    if len(nested) > 1 or (tops and all(map(is_split, tops)) and (nested or len(tops) > 1)):
        return {folder: (_at(parts, 1), _at(parts, 0)) for folder, parts in own.items()}
    if all(len(parts) > 1 and is_split(parts[1]) for parts in own.values() if parts):
        return {folder: (_at(parts, 0), _at(parts, 1)) for folder, parts in own.items()}
    return {folder: (_at(parts, 0), outer if parts else "") for folder, parts in own.items()}


def _at(parts: Parts, place: int) -> str:
    return parts[place] if place < len(parts) else ""
