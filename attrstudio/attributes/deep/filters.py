"""Linear functions of a network's cells, of which a deep model is made."""

from dataclasses import dataclass

import numpy as np

from attrstudio.attributes.deep.layers import LAYERS
from attrstudio.base.arrays import Array
from attrstudio.images.picture import Picture


@dataclass(frozen=True)
class Filter:
    """A linear function of a layer's cells."""

    layer: str
    direction: Array  # channels
    offset: float

    def on(self, picture: Picture) -> Array:
        """rows × columns."""
        return LAYERS[self.layer].cells(picture) @ self.direction + np.float32(self.offset)

    def scaled(self, factor: float, shift: float = 0.0) -> "Filter":
        return Filter(self.layer, self.direction * np.float32(factor), float(self.offset * factor + shift))


def top_mean(values: Array, share: float) -> float:
    """The mean of the highest `share` of the values, and of at least one."""
    count = max(1, round(share * values.size))
    return float(np.partition(values, -count, axis=None)[-count:].mean())
