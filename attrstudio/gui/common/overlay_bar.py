"""The controls for how overlays look. They set the session's style, so every tab shows the same."""

from dataclasses import replace
from typing import Any

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QCheckBox, QWidget

from attrstudio.gui.common.choosers import combo_box, slider
from attrstudio.gui.common.layout import row
from attrstudio.gui.common.session import Session
from attrstudio.gui.common.viewer import Viewer
from attrstudio.gui.common.widgets import icon_button, named, tip
from attrstudio.images.overlay import COLORMAPS, Look

_LOOKS = (
    "Tint the attribute, dim the rest, wipe between before and after, or show the attribute alone on black, "
    "as in the paper (Ctrl+J)."
)


def next_look(session: Session) -> None:
    looks = list(Look)
    look = looks[(looks.index(session.style.look) + 1) % len(looks)]
    session.set_style(replace(session.style, look=look))


class OverlayBar(QWidget):
    def __init__(self, session: Session, viewer: Viewer | None = None) -> None:
        super().__init__()
        self._session = session
        self.look = combo_box("Overlay", Look, _LOOKS)
        self.colormap = combo_box("Colour map", COLORMAPS, "The colours from weak to strong evidence.")
        self.amount = slider("Strength")
        self.amount.setMaximum(100)
        self.amount.setMaximumWidth(110)
        self.outlines = QCheckBox("Regions")
        self.outlines.setToolTip(tip("Show the borders of the regions that the model scores."))
        line = row(self.look, self.colormap, (self.amount, 9), spacing=6)
        line.addWidget(self.outlines)
        line.addStretch(1)
        self.setLayout(line)
        if viewer:
            self.hide_button = icon_button("eye", "Hold to hide the overlay (H)")
            self.hide_button.pressed.connect(lambda: viewer.set_overlay_hidden(True))
            self.hide_button.released.connect(lambda: viewer.set_overlay_hidden(False))
            line.addWidget(self.hide_button)
            help = "Fit the picture (double click). Scroll to zoom, drag to pan."
            line.addWidget(icon_button("fit", help, viewer.fit))
        else:
            self.outlines.hide()
        self._show()
        session.style_changed.connect(self._show)
        self.look.currentTextChanged.connect(lambda name: self._set(look=Look(name)))
        self.colormap.currentTextChanged.connect(lambda name: self._set(colormap=name))
        self.amount.valueChanged.connect(lambda value: self._set(**{self._adjusted: value / 100}))
        self.outlines.toggled.connect(lambda on: self._set(outlines=on))

    @property
    def _adjusted(self) -> str:
        """The style's field that the slider sets."""
        return "wipe" if self._session.style.look == Look.WIPE else "opacity"

    def _set(self, **changes: Any) -> None:
        self._session.set_style(replace(self._session.style, **changes))

    def _show(self) -> None:
        style = self._session.style
        with QSignalBlocker(self.amount):
            self.amount.setValue(round(100 * getattr(style, self._adjusted)))
        name = "Place of the wipe" if style.look == Look.WIPE else "Strength"
        named(self.amount, name, name).setEnabled(style.look != Look.ON_BLACK)
        self.look.setCurrentText(style.look)
        self.colormap.setCurrentText(style.colormap)
        self.colormap.setEnabled(style.look != Look.SPOTLIGHT)
        self.outlines.setChecked(style.outlines)
