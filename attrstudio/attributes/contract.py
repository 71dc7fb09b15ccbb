"""What the models of both learners offer, so that one set of panels, reports and tests serves both.

Whatever takes a `Picture` may decode and measure it, so it belongs on a worker thread.
"""

from dataclasses import dataclass
from typing import Protocol

import cv2
import numpy as np
import scipy

from attrstudio.attributes.outline import Outline
from attrstudio.attributes.shortcuts.kinds import Shortcut
from attrstudio.base.arrays import Array
from attrstudio.images.decode import fitted
from attrstudio.images.overlay import OverlayStyle, log_odds_of, paint_likelihood, resize_labels, resize_mask
from attrstudio.images.picture import Picture

OUTLINE_SIDE = 4096  # pixels; a larger picture's mask is interpolated
WEAK_AUC, FAIR_AUC = 0.75, 0.85  # a third of the positives being wrong caps the AUC at 0.83


@dataclass(frozen=True)
class LearntCue:
    """A cue, which the paper calls a property, and its learnt distributions."""

    key: str  # "first.elongation", "hue"
    title: str  # "elongation"
    group: str  # "Segment 1", "Layout", "Colour", "Texture"
    help: str
    ends: tuple[str, str]  # what low and high values mean: "elongated", "round"
    edges: Array  # of the bins, evenly spaced; values beyond them count in the outer bins
    foreground: Array  # each bin's share of the attribute's regions
    background: Array  # each bin's share of the negatives' regions
    active: bool
    bin_colours: Array | None = None  # bins × 3 RGB, where a bin stands for a colour


@dataclass(frozen=True)
class Swatch:
    """An appearance of the paper's codebook, or a kind of region that the refined model fires on."""

    title: str
    patches: Array  # count × side × side × 3 RGB, the most typical first
    chosen: bool


@dataclass(frozen=True)
class Detection:
    """What a model sees in one picture."""

    score: float  # from 0 to 1; higher is likelier
    present: bool
    labels: Array  # the region of each pixel, at the working size
    likelihood: Array  # per region, from 0 to 1
    foreground: Array  # per region: whether it is in the mask; none is unless the attribute is present
    outline: Outline | None = None  # finer than the regions

    def mask(self, rgb: Array, size: tuple[int, int] | None = None) -> Array:
        """Boolean, for the picture's pixels at any size; or, from those, at another width and height."""
        size = size or (rgb.shape[1], rgb.shape[0])
        if self.outline is None or not self.present:
            return resize_mask(self.foreground[self.labels], size)
        return cv2.resize(self._levels(rgb), size, interpolation=cv2.INTER_LINEAR) > 127

    def likelihoods(self, rgb: Array) -> Array:
        """From 0 to 1, float32, at the working size."""
        if self.outline is None:
            return self.likelihood.astype(np.float32)[self.labels]
        return scipy.special.expit(
            self.outline.log_odds(cv2.resize(rgb, self.labels.shape[::-1], interpolation=cv2.INTER_AREA))
        )

    def evidence(self) -> Array:
        """The regions' log odds at the working size, which still differ where `likelihoods` saturate."""
        return log_odds_of(self.likelihood)[self.labels]

    def overlay(self, rgb: Array, style: OverlayStyle = OverlayStyle()) -> Array:  # noqa: B008 (frozen)
        if self.outline:
            shown = self._levels(rgb) / np.float32(255)
        else:
            shown = (self.foreground if self.present else self.likelihood).astype(np.float32)[self.labels]
        return paint_likelihood(
            rgb, shown, style, present=self.present, evidence=self.evidence(), regions=self.labels
        )

    def full_likelihoods(self, rgb: Array) -> Array:
        """From 0 to 1, float32, at the pixels' size. The mask is where it is over one half, if present."""
        size = rgb.shape[1], rgb.shape[0]
        if self.outline is None:
            return resize_labels(self.likelihoods(rgb), size)
        return cv2.resize(self._chances(rgb), size, interpolation=cv2.INTER_LINEAR)

    def _levels(self, rgb: Array) -> Array:
        return (self._chances(rgb) * 255 + 0.5).astype(np.uint8)

    def _chances(self, rgb: Array) -> Array:
        """The likelihood at the pixels' size or, for a huge picture, at a smaller one."""
        assert self.outline
        if max(rgb.shape) > OUTLINE_SIDE:
            rgb = cv2.resize(
                rgb, fitted((rgb.shape[1], rgb.shape[0]), OUTLINE_SIDE), interpolation=cv2.INTER_AREA
            )
        return scipy.special.expit(self.outline.log_odds(rgb))


@dataclass(frozen=True)
class Term:
    key: str  # a cue's
    value: float
    contribution: float  # 0 if the cue is not active


@dataclass(frozen=True)
class ScoreStep:
    """What a step after the cues adds to a region's log odds."""

    title: str
    help: str
    contribution: float


@dataclass(frozen=True)
class Explanation:
    """Why a region scores as it does. `baseline`, the terms and the steps add up to `total`."""

    total: float  # log odds against the background; foreground is above 0
    baseline: float
    terms: tuple[Term, ...]
    partner: int | None  # the region that it pairs with best
    swatch: int | None  # its appearance, as an index of `swatches`
    note: str  # a short sentence on what the terms do not say, or ""
    steps: tuple[ScoreStep, ...] = ()


@dataclass(frozen=True)
class Contributions:
    """Every region's `Explanation` at once. Each array has a log odds per region; all add up to `total`."""

    total: Array
    baseline: Array
    cues: dict[str, Array]  # the active ones
    steps: Array  # all later steps together


class Model(Protocol):
    """An immutable model. Its properties are cheap and never touch a picture."""

    @property
    def method(self) -> str: ...

    @property
    def title(self) -> str:
        """A few words that tell it from its rivals: "adjacent pairs, any colours", "texture + colour"."""

    @property
    def sentence(self) -> str:
        """What was learnt, in plain words."""

    @property
    def threshold(self) -> float:
        """A picture whose score is above this has the attribute."""

    @property
    def networks(self) -> tuple[str, ...]:
        """The backbones that it needs; `weights.obtain` gets them."""

    @property
    def versions(self) -> dict[str, int]:
        """Of everything that it reads, in this attrstudio, by name: "cue hue", "network dinov2"."""

    @property
    def cues(self) -> tuple[LearntCue, ...]: ...

    @property
    def swatches(self) -> tuple[Swatch, ...]: ...

    def structure(self) -> dict[str, object]:
        """The method's own entries of `inspect --json`."""

    def detect(self, picture: Picture) -> Detection: ...

    def score(self, picture: Picture) -> float:
        """The score of `detect`, without the work for its mask."""

    def explain(self, picture: Picture, region: int) -> Explanation: ...

    def contributions(self, picture: Picture) -> Contributions: ...

    def learnt_function(self, key: str) -> tuple[Array, Array]:
        """Rising values of a cue, and the log odds that each adds while the cue is active."""

    def values(self, picture: Picture, key: str) -> Array:
        """A cue's value in each region of `detect`; NaN where it has none."""

    def swatch_of(self, picture: Picture) -> Array:
        """Each region's index of `swatches`; -1 where it has none."""

    def with_cue(self, key: str, active: bool) -> "Model":
        """The model with one cue switched on or off. Nothing is learnt again."""

    def with_threshold(self, threshold: float) -> "Model": ...


@dataclass(frozen=True)
class Activation:
    key: str
    title: str
    gain: float  # in the objective


@dataclass(frozen=True)
class Candidate:
    title: str
    objective: float  # higher is better
    leading: bool


@dataclass(frozen=True)
class Curve:
    title: str  # "likelihood ratio", "background probability", "share of wrong labels"
    help: str
    values: tuple[float, ...]  # one per step so far


@dataclass(frozen=True)
class Snapshot:
    """A moment of learning. It arrives as `Progress.snapshot`, and a run's snapshots are its replay."""

    stage: str
    model: Model  # the one being worked on; `detect` gives the live overlays
    activations: tuple[Activation, ...]  # of that model, in the order in which they switched on
    candidates: tuple[Candidate, ...]  # best first
    curves: tuple[Curve, Curve]  # the objective, then β or the share of wrong labels


@dataclass(frozen=True)
class Report:
    """How far a model can be trusted."""

    positives: int
    negatives: int
    generated_negatives: int
    pasted_positives: int
    auc: float | None  # against people's labels, wrong ones included; None while there are too few
    held_out: bool  # whether `auc` comes from pictures that were left out of fitting
    wrong_share: float | None  # estimated share of positives that lack the attribute; None if unknown
    separates: bool  # False when the sets differ no more than by chance
    notes: tuple[str, ...]  # sentences that the user should read, the gravest first
    wrong_range: tuple[float, float] | None = None  # round `wrong_share`, with 95% confidence
    masks: int = 0  # that it learnt from
    shortcuts: tuple[Shortcut, ...] = ()  # what else tells the sides apart, the gravest first
    auc_with_shortcuts: float | None = None  # before the sides were made alike, if they were
    guessed: int = (
        0  # unsorted pictures that it learnt from by its own guess; the counts above leave them out
    )

    @property
    def is_weak(self) -> bool:
        """Whether it does worse than wrong labels alone would explain."""
        return self.auc is not None and self.auc < (WEAK_AUC if self.wrong_share is not None else FAIR_AUC)


def centred_on_threshold(scores: Array, model: Model) -> Array:
    """The model's scores, stretched so that its threshold lies at one half."""
    return np.interp(scores, (0, np.clip(model.threshold, 1e-9, 1 - 1e-9), 1), (0, 0.5, 1))
