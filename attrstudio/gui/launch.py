"""Start the window. The command line reaches it only through here, and Qt is imported only when needed."""

import os
import sys
from pathlib import Path

from attrstudio.base.errors import AttrstudioError


def has_display() -> bool:
    if sys.platform in ("win32", "darwin"):
        return True
    return any(os.environ.get(name) for name in ("DISPLAY", "WAYLAND_DISPLAY"))


def open_window(project: Path | None) -> None:
    _require_display()
    from attrstudio.gui.shell.application import run

    run(lambda window: window.open_path(project) if project else window.projects.recover())


def open_demo() -> None:
    _require_display()
    from attrstudio.gui.shell.application import run

    run(lambda window: window.demo.start())


def _require_display() -> None:
    # Qt would abort instead.
    if not has_display() and not os.environ.get("QT_QPA_PLATFORM"):
        raise AttrstudioError(
            "There is no display to open a window on. `attrstudio --help` lists the commands."
        )
