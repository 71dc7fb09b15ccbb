"""A whole family of cues, as a newcomer would write it."""

from attrstudio.features.cues.cue import Cue, Family, as_bytes
from attrstudio.features.superpixels import superpixels


def read(picture, rows):
    return {"redness": as_bytes(0.5 + superpixels(picture).colours[rows, 1] / 200)}


FAMILY = Family("toy", 1, (Cue("redness", "pale", "blushing", "CIELAB's a."),), read, "that are {}")
