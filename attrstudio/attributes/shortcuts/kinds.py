"""The kinds of shortcut, and what is reported of one. Settings import this, so it imports nothing heavy."""

from dataclasses import dataclass

KIND_WORDS = {
    "size": "small pictures",
    "shape": "wide, tall or square pictures",
    "sharpness": "blur",
    "compression": "JPEG blocks",
    "grain": "noise or grain",
    "border": "borders, bars and banners",
    "vignette": "dark corners",
    "mark": "a watermark, logo or time stamp",
    "greyscale": "black and white, or sepia",
    "cast": "a colour cast",
    "exposure": "dark, faded or overexposed pictures",
    "background": "a plain backdrop",
}
KINDS = tuple(KIND_WORDS)


@dataclass(frozen=True)
class Shortcut:
    kind: str  # one of KINDS
    sentence: str
    auc: float  # of its measure alone, towards the side that has it
    examples: tuple[str, ...]  # digests of the pictures that show it best
    example_paths: tuple[str, ...]
