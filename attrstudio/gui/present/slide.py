"""What one screen of a presentation holds. It is made on a worker, and drawn at any size."""

from dataclasses import dataclass

from PySide6.QtGui import QImage

from attrstudio.gui.plots.distributions import Distributions


@dataclass(frozen=True)
class Photo:
    image: QImage
    badge: str = ""
    tone: str = "accent"  # the theme's colour for the badge


@dataclass(frozen=True)
class Gallery:
    photos: tuple[Photo, ...]
    heading: str = ""
    tone: str = "text"


@dataclass(frozen=True)
class Plots:
    """Of one moment of learning. Any of them may be empty."""

    fit_title: str
    fit: tuple[float, ...]  # from 0 to 1, step by step
    cue: Distributions
    # Of the positives and of the negatives, from 0 to 1, stretched so that the threshold is a half.
    scores: tuple[tuple[float, ...], tuple[float, ...]]


@dataclass(frozen=True)
class Verdict:
    present: bool
    score: str
    remarks: tuple[str, ...]


@dataclass(frozen=True)
class Slide:
    title: str
    text: str = ""
    galleries: tuple[Gallery, ...] = ()  # side by side
    aside: Plots | Verdict | None = None  # to their right
    statement: str = ""  # large, where there is nothing else to show
