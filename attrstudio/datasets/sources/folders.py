"""A folder for each class, perhaps inside a folder for each split."""

import os
import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path, PurePosixPath

from attrstudio.base.errors import AttrstudioError
from attrstudio.base.tables import read_table
from attrstudio.datasets.sources.files import Parts

ACCOUNT_NAME = "files.csv"  # in an export: what became of each file that came in
ACCOUNT_COLUMNS = ("source", "given_label", "final_label", "split", "outcome", "reason", "path", "sha256")
_SPLIT = re.compile(r"(?<![a-z])(train(ing)?|val(id(ation)?)?|dev|eval|test(ing)?)(?![a-z])", re.IGNORECASE)


def is_split(name: str) -> bool:
    """Also for such names as `seg_train` and `val2017`."""
    return bool(split_word(name))


def split_word(name: str) -> str:
    return match[0].lower() if (match := _SPLIT.search(name)) else ""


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


def exported_labels(root: Path, files: Sequence[Path]) -> dict[Parts, tuple[str, str]]:
    """As `folder_labels`, for our own export: a folder's name may be a class's made safe, or no class's."""
    labels = defaultdict(set)
    for account in (file for file in files if file.name == ACCOUNT_NAME):
        with suppress(AttrstudioError):  # some other file of that name
            for _, row in read_table(account, ACCOUNT_COLUMNS):
                if row["path"] and row["outcome"] != "copy":
                    folder = account.parent.relative_to(root).parts + PurePosixPath(row["path"]).parent.parts
                    labels[folder].add((row["final_label"], row["split"] if row["final_label"] else ""))
    return {folder: each.pop() for folder, each in labels.items() if len(each) == 1}
