"""A model's yes or no looks the same in every workspace."""

from PySide6.QtWidgets import QLabel

from attrstudio.attributes.contract import Detection
from attrstudio.gui.common.grid import Tile
from attrstudio.gui.common.widgets import restyle
from attrstudio.images.picture import Picture


def scored_tile(picture: Picture, verdict: tuple[float, bool] | None) -> Tile:
    if verdict is None:
        return Tile(picture)
    score, present = verdict
    return Tile(picture, badge=f"{'✓ ' * present}{score:.2f}", tone="accent" if present else "muted")


def show_verdict(label: QLabel, found: Detection | None) -> None:
    label.setText(f"{'Yes' if found.present else 'No'}, score {found.score:.2f}" if found else "")
    restyle(label, role="positive" if found and found.present else "muted")
