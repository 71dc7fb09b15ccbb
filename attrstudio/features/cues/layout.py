"""The cues of how a superpixel's segment lies among its neighbours."""

from attrstudio.features.cues.structure import segment_family

FAMILY = segment_family(
    "layout",
    1,
    ("parallel", "crosswise", "parallel", "Its direction, against that of the segments it touches."),
    ("relative_area", "relatively small", "relatively large", "Against its neighbours, on a log scale."),
    ("edge_contrast", "blending in", "standing out", "The colour difference across its outline."),
    ("enclosure", "among many", "enclosed", "The share of its outline on one neighbour."),
    ("neighbour_shape", "beside sprawling shapes", "beside compact shapes", "Its neighbours' compactness."),
)
