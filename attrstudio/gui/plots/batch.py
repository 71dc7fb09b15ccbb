"""Export several plots at once, without holding up the window."""

import os
import re
from collections.abc import Callable, Iterable
from itertools import count
from pathlib import Path

from PySide6.QtWidgets import QWidget

from attrstudio.base.jobs import Observer
from attrstudio.gui.common.preferences import ask_folder
from attrstudio.gui.common.session import Session
from attrstudio.gui.plots.figure import FORMATS, Figure
from attrstudio.gui.plots.panel import Panel


def ask_export_folder(parent: QWidget, name: str) -> Path | None:
    """A new folder inside the one that the user chooses, so that no earlier export is overwritten."""
    if (home := ask_folder(parent, "Choose where to export")) is None:
        return None
    name = re.sub(r"[^\w -]+", "-", name)[-60:].strip(" -")
    folders = (home / (f"{name} {number}" if number > 1 else name) for number in count(1))
    return next(folder for folder in folders if not os.path.lexists(folder))


def export_panels(
    session: Session, panels: Iterable[Panel], folder: Path, also: Callable[[Observer], object] | None = None
) -> None:
    """Every plot that shows something, in every format, one file a turn. `also` is a job that follows."""
    figures = [(panel.file_stem(), Figure(panel.plot, panel.title)) for panel in panels if panel.plot.data]
    home = folder / "plots" if also else folder
    files = [(figure, home / (stem + suffix)) for stem, figure in figures for suffix in FORMATS]

    def finished(result: object = None) -> None:
        session.notify(f"Exported to {folder}", "success")

    def carry_on(result: object = None, error: str | None = None) -> None:
        if error:
            session.fail(error)
        elif files:
            figure, path = files.pop(0)
            session.jobs.submit(figure.writer(path), carry_on)
        elif also:
            session.jobs.start("Exporting", also, finished)
        else:
            finished()

    carry_on()
