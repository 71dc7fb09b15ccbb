"""Every cue that the refined model can use, and how to read it off a picture."""

from dataclasses import dataclass

import numpy as np

from attrstudio.base.arrays import Array
from attrstudio.features import cues, texture
from attrstudio.features.networks.dinov2 import exact_dinov2_features
from attrstudio.features.regions import sample_cells
from attrstudio.features.superpixels import superpixels
from attrstudio.images.picture import Picture

BINS = 12
SCALE_STEP = texture.SCALE_STEP
DEEP_RANGE = (-12.0, 12.0)  # log odds
DEEP_WIDTH = 385  # the last is always 1, so that a direction carries its own offset


@dataclass(frozen=True)
class Cue:
    key: str
    family: str
    ends: tuple[str, str]  # also the words of the sentence
    help: str

    @property
    def title(self) -> str:
        return self.key.replace("_", " ")


_TABLE = {
    "colour": (
        ("hue", "red", "red again", "The place on the colour wheel."),
        ("saturation", "washed-out", "pure", "How little white is mixed in."),
        ("chroma", "neutral", "colourful", "The distance from grey."),
        ("lightness", "dark", "light", "From black to white."),
    ),
    "texture": (
        ("scale", "fine", "coarse", "The size at which the texture fits best. All its cues are read there."),
        ("contrast", "faint", "contrasty", "The mean strength of edges."),
        ("alignment", "undirected", "parallel-lined", "How far edges share one direction."),
        ("local_alignment", "tightly curved", "straight-edged", "The same, within a few pixels."),
        ("wide_alignment", "turning", "unidirectional", "The same, over a wide window."),
        ("right_angles", "unsquared", "right-angled", "Edges in two directions at right angles."),
        ("two_sidedness", "one-sided", "back-and-forth", "Edges that rise and fall, unlike a lone border."),
        ("evenness", "patchy", "even", "How evenly edges are spread."),
        ("wide_evenness", "isolated", "widespread", "The same, over a wide window."),
        ("crispness", "soft", "crisp", "Sharp edges with flat ground between."),
        ("blobs", "blobless", "blobby", "Spots lighter or darker than all round them."),
        ("saddles", "cornerless", "cross-cornered", "Points where two light and two dark corners meet."),
        ("one_polarity", "mixed", "spotted", "Whether the spots are all light or all dark."),
        ("skew", "balanced", "marks on a ground", "Small marks on a wide ground, against equal shares."),
        ("fineness", "broad", "fine-grained", "Curvature over slope: the grain within this scale."),
        ("finer_detail", "clean", "detailed", "Edges at the next finer scale, against this one."),
        ("finer_alignment", "unaligned", "finely lined", "Alignment at the next finer scale."),
        ("periodicity", "irregular", "periodic", "The height of the autocorrelation's best repeat."),
        ("alternation", "unalternating", "alternating", "The depth of the autocorrelation's trough."),
        ("continuity", "broken", "long-running", "How far the pattern runs on unchanged in one direction."),
        ("order", "random", "orderly", "How much is still predictable far away."),
        ("lattice", "repeating one way", "repeating two ways", "A second repeat, across the first."),
    ),
    "shape": (
        ("elongation", "elongated", "unelongated", "The segment's minor over its major axis."),
        ("curvedness", "straight", "curved", "The share of its outline that is bent."),
        ("compactness", "sprawling", "compact", "4π × area / perimeter²: highest for a disc."),
        ("raggedness", "smooth-edged", "ragged", "The fractal dimension of its outline."),
        ("area", "small", "large", "Its share of the picture, on a log scale."),
    ),
    "layout": (
        (
            "parallel",
            "across their neighbours",
            "parallel to their neighbours",
            "Against the segments it touches.",
        ),
        ("relative_area", "smaller than their neighbours", "larger than their neighbours", "On a log scale."),
        ("edge_contrast", "blending in", "standing out", "The colour difference across its outline."),
        ("enclosure", "among many", "enclosed", "The share of its outline on one neighbour."),
        (
            "neighbour_shape",
            "beside sprawling shapes",
            "beside compact shapes",
            "Its neighbours' compactness.",
        ),
    ),
    "repetition": (
        ("twins", "unique", "repeated", "Nearby segments of the same colour and shape."),
        ("aligned_twins", "unaligned", "repeated in line", "Those of them that also point the same way."),
        ("neighbour_twins", "beside unique shapes", "beside repeated shapes", "Its neighbours' twins."),
    ),
    "deep": (
        ("deep_texture", "unlike", "alike", "A learnt direction in the network's middle layer."),
        ("deep_material", "unlike", "alike", "A learnt direction in the network's last layer."),
    ),
}
CUES = {
    key: Cue(key, family, (low, high), help)
    for family, rows in _TABLE.items()
    for key, low, high, help in rows
}
FAMILY_ORDER = tuple(_TABLE)
_STRUCTURE = (*cues.SHAPE, *cues.LAYOUT, *cues.REPETITION)
_SCALE_BYTES = np.linspace(0, 255, texture.SCALES).astype(np.uint8)


def keys_of(*families: str) -> tuple[str, ...]:
    return tuple(key for key, cue in CUES.items() if cue.family in families)


def read_cues(picture: Picture, keys: tuple[str, ...], rows: Array | slice = slice(None)) -> dict[str, Array]:
    """These superpixels' values. Only what the keys need is measured.

    A texture cue has a byte per scale, a deep cue a vector, and any other a single byte.
    """
    families = {CUES[key].family for key in keys}
    columns: dict[str, Array] = {}
    if "colour" in families:
        columns.update(zip(cues.COLOUR, cues.colour_cues(picture).values[rows].T, strict=True))
    if "texture" in families:
        values = cues.texture_cues(picture).values[rows]
        columns.update(zip(texture.MEASURES, values.transpose(2, 0, 1), strict=True))
        columns["scale"] = np.broadcast_to(_SCALE_BYTES, values.shape[:2])
    if families & {"shape", "layout", "repetition"}:
        columns.update(zip(_STRUCTURE, cues.structure_cues(picture).values[rows].T, strict=True))
    if "deep" in families:
        regions, layers = superpixels(picture), exact_dinov2_features(picture)
        points = (regions.centres[rows] + 0.5) / np.array(regions.labels.shape[::-1], np.float32)
        for key, cells in zip(keys_of("deep"), (layers.middle, layers.late), strict=True):
            if key in keys:
                vectors = sample_cells(cells.astype(np.float32), points)
                vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
                columns[key] = np.c_[vectors, np.ones(len(vectors), np.float32)]
    return {key: np.ascontiguousarray(columns[key]) for key in keys}


def shown_values(key: str, column: Array, effect: Array, scale_weights: Array) -> Array:
    """One number a region, for plots: from 0 to 1 at the scale that fits best, or a deep cue's log odds."""
    if CUES[key].family == "deep":
        return column @ effect
    if CUES[key].family == "texture":
        return column[np.arange(len(column)), scale_weights.argmax(axis=0)] / 255
    return column / 255
