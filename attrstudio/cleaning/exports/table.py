"""`labels.csv` beside `images/`."""

from collections.abc import Sequence
from pathlib import Path

from attrstudio.base.tables import write_table
from attrstudio.cleaning.exports.format import Exported, Format


def _write(pictures: Sequence[Exported], folder: Path) -> None:
    rows = ((each.path, each.label, each.given, each.split) for each in pictures)
    write_table(folder / "labels.csv", ("path", "label", "given_label", "split"), rows)


FORMAT = Format("CSV", "images/{split}", _write)
