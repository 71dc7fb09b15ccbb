"""The colours of the application, light and dark. Nothing else names a colour."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import cache
from string import Template

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QColor, QGuiApplication, QPalette
from PySide6.QtWidgets import QApplication

from attrstudio.base.folders import resource


@dataclass(frozen=True)
class Theme:
    """Each colour is "#rrggbb"."""

    dark: bool
    window: str  # behind the cards
    surface: str  # cards, plots, the sidebar
    raised: str  # controls and hovered rows
    canvas: str  # behind a large picture
    border: str
    text: str
    muted: str
    faint: str  # disabled text, and inactive or background data
    accent: str  # actions, selection, and the attribute's own data
    accent_soft: str
    on_accent: str
    positive: str
    negative: str
    warning: str
    series: tuple[str, ...]  # for curves that lie side by side


LIGHT = Theme(
    dark=False, window="#f3f4f7", surface="#ffffff", raised="#eceef3", canvas="#e7e9ef", border="#dcdfe7",
    text="#1b1f2a", muted="#5f677a", faint="#a9b0bf", accent="#4f5bd5", accent_soft="#e6e8fc",
    on_accent="#ffffff", positive="#12855f", negative="#d0414f", warning="#a86400",
    series=("#4f5bd5", "#e0821a", "#12a08a", "#cc4f9a", "#3d9bd9", "#7d8a2c"),
)  # fmt: skip
DARK = Theme(
    dark=True, window="#12141a", surface="#1b1e26", raised="#272b36", canvas="#0d0f13", border="#2d323e",
    text="#e7e9f0", muted="#9aa2b4", faint="#596073", accent="#8b96ff", accent_soft="#292e52",
    on_accent="#10121f", positive="#45cf9f", negative="#ff7c88", warning="#f0b454",
    series=("#8b96ff", "#f5a94f", "#45cfb8", "#f083c3", "#6cc1f5", "#bccb5e"),
)  # fmt: skip
MODES = ("system", "light", "dark")


class _State(QObject):
    changed = Signal()
    theme = LIGHT


@cache
def _state() -> _State:
    return _State()


def current() -> Theme:
    return _state().theme


def watch(method: Callable[[], object]) -> None:
    """Call a widget's method whenever the theme changes, for as long as the widget lives."""
    _state().changed.connect(method)


def colour(name: str) -> QColor:
    return QColor(getattr(current(), name))


def apply(mode: str) -> None:
    application = QApplication.instance()
    assert isinstance(application, QApplication)
    system_is_dark = QGuiApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark
    theme = DARK if mode == "dark" or (mode == "system" and system_is_dark) else LIGHT
    if theme is current() and application.styleSheet():
        return
    if not application.styleSheet():
        application.setStyle("Fusion")
    _state().theme = theme
    application.setPalette(_palette(theme))
    size = application.font().pointSizeF()
    sizes = {
        "medium": f"{size * 1.15:.1f}pt",
        "small": f"{size * 0.9:.1f}pt",
        "large": f"{size * 1.4:.1f}pt",
        "huge": f"{size * 2.5:.1f}pt",
    }
    sheet = Template(resource("style/window.qss").read_text(encoding="utf-8"))
    folder = resource("style").as_posix()
    shade = "dark" if theme.dark else "light"
    application.setStyleSheet(sheet.substitute(asdict(theme), **sizes, folder=folder, shade=shade))
    _state().changed.emit()


def _palette(theme: Theme) -> QPalette:
    role = QPalette.ColorRole
    palette = QPalette(QColor(theme.raised), QColor(theme.window))
    for roles, value in (
        ((role.Base, role.ToolTipBase), theme.surface),
        ((role.AlternateBase,), theme.window),
        ((role.Mid,), theme.border),
        ((role.WindowText, role.Text, role.ButtonText, role.ToolTipText), theme.text),
        ((role.PlaceholderText,), theme.muted),
        ((role.Highlight, role.Link, role.Accent), theme.accent),
        ((role.HighlightedText,), theme.on_accent),
    ):
        for item in roles:
            palette.setColor(item, QColor(value))
    for item in (role.WindowText, role.Text, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, item, QColor(theme.faint))
    return palette
