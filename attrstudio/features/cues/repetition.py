"""The cues of how often a superpixel's segment is repeated nearby."""

from attrstudio.features.cues.structure import segment_family

FAMILY = segment_family(
    "repetition",
    1,
    ("twins", "unique", "repeated", "Nearby segments of the same colour and shape."),
    ("aligned_twins", "unaligned", "repeated in line", "Those of them that also point the same way."),
    ("neighbour_twins", "beside unique shapes", "beside repeated shapes", "Its neighbours' twins."),
)
