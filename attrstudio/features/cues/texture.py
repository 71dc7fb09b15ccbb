"""The cues of the texture round a superpixel, at each scale."""

import numpy as np

from attrstudio.base.arrays import Array
from attrstudio.features.cues.cue import CueBytes, Family, ScaledCue, as_bytes
from attrstudio.features.store import stored
from attrstudio.features.superpixels import superpixels
from attrstudio.features.texture import MEASURES, SCALES, texture_at
from attrstudio.features.working import working_lab
from attrstudio.images.picture import Picture

_WORDS = (
    ("scale", "fine", "coarse", "The size at which the texture fits best. All its cues are read there."),
    ("contrast", "faint edges", "strong edges", "The mean strength of edges."),
    ("alignment", "edges every way", "parallel lines", "How far edges share one direction."),
    ("local_alignment", "tight curves", "straight edges", "The same, within a few pixels."),
    ("wide_alignment", "turning edges", "lines all one way", "The same, over a wide window."),
    ("right_angles", "few right angles", "right angles", "Edges in two directions at right angles."),
    ("two_sidedness", "lone edges", "close-set edges", "Edges that rise and fall, unlike a lone border."),
    ("evenness", "patchy detail", "even detail", "How evenly edges are spread."),
    ("wide_evenness", "isolated detail", "detail all over", "The same, over a wide window."),
    ("crispness", "soft edges", "crisp edges", "Sharp edges with flat ground between."),
    ("blobs", "few spots", "spots", "Spots lighter or darker than all round them."),
    ("saddles", "few corners", "chequered corners", "Points where two light and two dark corners meet."),
    ("one_polarity", "mixed spots", "matching spots", "Whether the spots are all light or all dark."),
    ("skew", "no plain ground", "marks on a ground", "Small marks on a wide ground, against equal shares."),
    ("fineness", "a broad grain", "a fine grain", "Curvature over slope: the grain within this scale."),
    ("finer_detail", "little fine detail", "fine detail", "Edges at the next finer scale, against this one."),
    ("finer_alignment", "no fine lines", "fine lines", "Alignment at the next finer scale."),
    ("periodicity", "no repeat", "a repeating pattern", "The height of the autocorrelation's best repeat."),
    ("alternation", "little alternation", "alternating shades", "The depth of the autocorrelation's trough."),
    ("continuity", "broken lines", "long lines", "How far the pattern runs on unchanged in one direction."),
    ("order", "no regular pattern", "a regular pattern", "How much is still predictable far away."),
    ("lattice", "no grid", "a grid pattern", "A second repeat, across the first."),
)
_CUES = tuple(ScaledCue(*words) for words in _WORDS)
_SCALE_BYTES = np.linspace(0, 255, SCALES).astype(np.uint8)


@stored("texture", 1)
def texture_cues(picture: Picture) -> CueBytes:
    return CueBytes(as_bytes(texture_at(working_lab(picture), superpixels(picture).centres)))


def _read(picture: Picture, rows: Array | slice) -> dict[str, Array]:
    values = texture_cues(picture).values[rows]
    scales = np.broadcast_to(_SCALE_BYTES, values.shape[:2])
    return dict(zip(MEASURES, values.transpose(2, 0, 1), strict=True), scale=scales)


FAMILY = Family("texture", 1, _CUES, _read, "with {}", unspoken=("scale",))
