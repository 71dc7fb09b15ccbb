"""The controls for how overlays look. They set the session's style, so every tab shows the same."""

from dataclasses import replace
from typing import Any

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QCheckBox, QWidget

from attrstudio.gui.common.choosers import combo_box, slider
from attrstudio.gui.common.layout import row
from attrstudio.gui.common.session import Session
from attrstudio.gui.common.viewer import Viewer
from attrstudio.gui.common.widgets import icon_button, tip
from attrstudio.images.overlay import COLORMAPS


class OverlayBar(QWidget):
    def __init__(self, session: Session, viewer: Viewer) -> None:
        super().__init__()
        self._session = session
        help = "Over the picture, or as in the paper: the attribute alone, on black."
        self.blend = combo_box("Overlay style", ["Blended", "On black"], help)
        help = "The colours for how likely each region is to show the attribute."
        self.colormap = combo_box("Colour map", COLORMAPS, help)
        self.opacity = slider("Opacity", "Opacity")
        self.opacity.setMaximum(100)
        self.opacity.setMaximumWidth(110)
        self.outlines = QCheckBox("Outlines")
        self.outlines.setToolTip(tip("Show the borders of the segments."))
        self.hide_button = icon_button("eye", "Hold to hide the overlay (H)")
        fit = icon_button("fit", "Fit the picture (double click). Scroll to zoom, drag to pan.", viewer.fit)
        style_controls = self.blend, self.colormap, (self.opacity, 9), self.outlines
        self.setLayout(row(*style_controls, None, self.hide_button, fit, spacing=6))
        self._show()
        session.style_changed.connect(self._show)
        self.blend.currentIndexChanged.connect(lambda index: self._set(blended=index == 0))
        self.colormap.currentTextChanged.connect(lambda name: self._set(colormap=name))
        self.opacity.valueChanged.connect(lambda value: self._set(opacity=value / 100))
        self.outlines.toggled.connect(lambda on: self._set(outlines=on))
        self.hide_button.pressed.connect(lambda: viewer.set_overlay_hidden(True))
        self.hide_button.released.connect(lambda: viewer.set_overlay_hidden(False))

    def _set(self, **changes: Any) -> None:
        self._session.set_style(replace(self._session.style, **changes))

    def _show(self) -> None:
        style = self._session.style
        with QSignalBlocker(self.opacity):
            self.opacity.setValue(round(style.opacity * 100))
        self.blend.setCurrentIndex(0 if style.blended else 1)
        self.colormap.setCurrentText(style.colormap)
        self.opacity.setEnabled(style.blended)
        self.outlines.setChecked(style.outlines)
