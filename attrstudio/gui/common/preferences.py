"""What is remembered between launches, and the file dialogs that remember their folder."""

from pathlib import Path

from PySide6.QtCore import QByteArray, QSettings, Qt
from PySide6.QtWidgets import QFileDialog, QSplitter, QWidget

from attrstudio.gui.common.layout import GAP


def preferences() -> QSettings:
    """Where they cannot be written, they last until the program ends."""
    return QSettings(QSettings.Format.IniFormat, QSettings.Scope.UserScope, "attrstudio", "window")


def splitter(
    key: str, *parts: tuple[QWidget, int], vertical: bool = False, pinned: bool = False
) -> QSplitter:
    """Panels with their shares of the space. The user's own division is remembered under `key`.

    A `pinned` first panel has its share in pixels, and keeps that size as the window grows.
    """
    widget = QSplitter(Qt.Orientation.Vertical if vertical else Qt.Orientation.Horizontal)
    widget.setHandleWidth(GAP)
    widget.setChildrenCollapsible(False)
    for index, (part, _) in enumerate(parts):
        widget.addWidget(part)
        widget.setStretchFactor(index, int(index > 0 or not pinned))
    widget.setSizes([share if pinned else 1000 * share for _, share in parts])
    if isinstance(state := preferences().value(f"layout/{key}"), QByteArray):
        widget.restoreState(state)
    widget.splitterMoved.connect(lambda: preferences().setValue(f"layout/{key}", widget.saveState()))
    return widget


def _start(name: str = "") -> str:
    return str(Path(str(preferences().value("folder", str(Path.home())))) / name)


def _chosen(name: str) -> Path | None:
    if not name:
        return None
    preferences().setValue("folder", str(Path(name).parent))
    return Path(name)


def ask_folder(parent: QWidget, title: str) -> Path | None:
    return _chosen(QFileDialog.getExistingDirectory(parent, title, _start()))


def ask_file(parent: QWidget, title: str, kinds: str = "") -> Path | None:
    return _chosen(QFileDialog.getOpenFileName(parent, title, _start(), kinds)[0])


def ask_files(parent: QWidget, title: str, kinds: str = "") -> list[Path]:
    return [
        path
        for name in QFileDialog.getOpenFileNames(parent, title, _start(), kinds)[0]
        if (path := _chosen(name))
    ]


def ask_new_file(parent: QWidget, title: str, name: str, kinds: str = "") -> Path | None:
    """A name typed without a suffix gets that of `name`, unless that would overwrite a file unasked."""
    path = _chosen(QFileDialog.getSaveFileName(parent, title, _start(name.replace("/", "-")), kinds)[0])
    if path is None or path.suffix:
        return path
    completed = path.with_suffix(Path(name).suffix)
    return ask_new_file(parent, title, completed.name, kinds) if completed.exists() else completed
