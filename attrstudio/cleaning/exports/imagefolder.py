"""Hugging Face's imagefolder: a folder for each split, with its `metadata.jsonl`."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import msgspec

from attrstudio.cleaning.exports.format import Exported, Format


def _write(pictures: Sequence[Exported], folder: Path) -> None:
    """As JSON lines, since a CSV's reader would take the label 007 for a number."""
    splits = defaultdict(list)
    for each in pictures:
        split, name = each.path.split("/")
        splits[split].append({"file_name": name, "label": each.label, "given_label": each.given})
    for split, rows in splits.items():
        (folder / split / "metadata.jsonl").write_bytes(msgspec.json.Encoder().encode_lines(rows))


FORMAT = Format("Hugging Face imagefolder", "{split}", _write, holds_unlabelled=False, default_split="train")
