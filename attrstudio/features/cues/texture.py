"""The cues of the texture round a superpixel, at each scale."""

import numpy as np

from attrstudio.base.arrays import Array
from attrstudio.features.cues.cue import CueBytes, Family, ScaledCue, as_bytes
from attrstudio.features.store import stored
from attrstudio.features.superpixels import superpixels
from attrstudio.features.texture import MEASURES, SCALES, texture_at
from attrstudio.features.working import working
from attrstudio.images.picture import Picture

_WORDS = (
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
)
_CUES = tuple(ScaledCue(*words) for words in _WORDS)


@stored("texture", 1)
def texture_cues(picture: Picture) -> CueBytes:
    return CueBytes(as_bytes(texture_at(working(picture).lab, superpixels(picture).centres)))


def _read(picture: Picture, rows: Array | slice) -> dict[str, Array]:
    values = texture_cues(picture).values[rows]
    scales = np.broadcast_to(np.linspace(0, 255, SCALES).astype(np.uint8), values.shape[:2])
    return dict(zip(MEASURES, values.transpose(2, 0, 1), strict=True), scale=scales)


FAMILY = Family("texture", 1, _CUES, _read, "whose texture is {}", unspoken=("scale",))
