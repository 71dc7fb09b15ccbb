"""The cues of how a superpixel's segment lies among its neighbours."""

from attrstudio.features.cues.structure import segment_family

FAMILY = segment_family(
    "layout",
    1,
    (
        "parallel",
        "across their neighbours",
        "parallel to their neighbours",
        "Against the segments it touches.",
    ),
    ("relative_area", "smaller than their neighbours", "larger than their neighbours", "On a log scale."),
    ("edge_contrast", "blending in", "standing out", "The colour difference across its outline."),
    ("enclosure", "among many", "enclosed", "The share of its outline on one neighbour."),
    ("neighbour_shape", "beside sprawling shapes", "beside compact shapes", "Its neighbours' compactness."),
)
