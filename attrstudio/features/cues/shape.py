"""The cues of the shape of a superpixel's segment."""

from attrstudio.features.cues.structure import segment_family

FAMILY = segment_family(
    "shape",
    1,
    ("elongation", "elongated", "about as wide as long", "The segment's minor over its major axis."),
    ("curvedness", "straight", "curved", "The share of its outline that is bent."),
    ("compactness", "sprawling", "compact", "4π × area / perimeter²: highest for a disc."),
    ("raggedness", "smooth-edged", "ragged", "The fractal dimension of its outline."),
    ("area", "small", "large", "Its share of the picture, on a log scale."),
)
