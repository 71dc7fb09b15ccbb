"""The cues of the exact DINOv2, whose output never changes."""

import numpy as np

from attrstudio.base.arrays import Array
from attrstudio.features.cues.cue import Family, VectorCue
from attrstudio.features.networks.dinov2 import DINOV2, WIDTH, exact_dinov2_features
from attrstudio.features.regions import sample_cells
from attrstudio.features.superpixels import superpixels
from attrstudio.images.picture import Picture


class DeepCue(VectorCue):
    effect_size = WIDTH + 1


_CUES = (
    DeepCue("deep_texture", "unlike", "alike", "A learnt direction in the network's middle layer."),
    DeepCue("deep_material", "unlike", "alike", "A learnt direction in the network's last layer."),
)
_CLAUSE = "that look to the network like the patches shown"


def _read(picture: Picture, rows: Array | slice) -> dict[str, Array]:
    """Unit vectors, from the network's cells round each superpixel's centre."""
    regions, layers, columns = superpixels(picture), exact_dinov2_features(picture), {}
    points = (regions.centres[rows] + 0.5) / np.array(regions.labels.shape[::-1], np.float32)
    for cue, cells in zip(_CUES, (layers.middle, layers.late), strict=True):
        vectors = sample_cells(cells.astype(np.float32), points)
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        columns[cue.key] = np.c_[vectors, np.ones(len(vectors), np.float32)]
    return columns


FAMILY = Family("deep", 1, _CUES, _read, _CLAUSE, networks=(DINOV2.name,))
