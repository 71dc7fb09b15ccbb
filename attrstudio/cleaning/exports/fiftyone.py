"""FiftyOne's image classification dataset: `labels.json` beside `data/`."""

from collections.abc import Sequence
from pathlib import Path, PurePosixPath

import msgspec

from attrstudio.cleaning.exports.format import Exported, Format, classes_of


def _write(pictures: Sequence[Exported], folder: Path) -> None:
    """A picture's key is its path inside `data/` without the extension."""
    numbers = {name: number for number, name in enumerate(classes_of(pictures))}
    labels = {
        str(PurePosixPath(each.path).relative_to("data").with_suffix("")): numbers.get(each.label)
        for each in pictures
    }
    (folder / "labels.json").write_bytes(msgspec.json.encode({"classes": list(numbers), "labels": labels}))


FORMAT = Format("FiftyOne classification", "data/{split}", _write)
