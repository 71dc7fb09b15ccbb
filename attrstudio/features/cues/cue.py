"""A family of cues, and the three ways in which a cue adds to a region's log odds.

A cue's *column* holds its values, a row for each region. Its *effect* is what a model has learnt of it.
*Scale weights* (scales × regions) say how well each scale of texture fits a region, and sum to 1.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from attrstudio.base.arrays import Array
from attrstudio.base.compiled import kernel
from attrstudio.images.picture import Picture

BINS = 12  # of the distributions that are shown
BIN_CENTRES = (np.arange(BINS) + 0.5) / BINS
_BIN_OF_BYTE = np.minimum(np.arange(256) * BINS // 255, BINS - 1)
_BEND, _BEND_WIDTH = 0.7, 0.6  # an effect's departure from a straight line, over a range from -1 to 1


@dataclass(frozen=True)
class CueBytes:
    values: Array  # superpixels × cues, or superpixels × scales × cues


def as_bytes(values: Array) -> Array:
    """From values between 0, the low end of a cue's range, and 1."""
    return np.ascontiguousarray(np.clip(values * 255 + 0.5, 0, 255), np.uint8)


@dataclass(frozen=True)
class Cue:
    """A byte for each region. Its effect is a table of 256 log odds."""

    key: str
    low: str  # the words for its two ends, in plots and in the sentence
    high: str
    help: str

    effect_size, curve_count, shown_range, scaled = 256, 6, (0.0, 1.0), False

    @property
    def title(self) -> str:
        return self.key.replace("_", " ")

    @property
    def bin_edges(self) -> Array:
        return np.linspace(*self.shown_range, BINS + 1)

    def bin_colours(self) -> Array | None:
        """bins × 3 RGB, where a bin stands for a colour."""
        return None

    @staticmethod
    def covariance() -> Array:
        """256 × 256: the prior over effects, a Gaussian process that favours smooth ones."""
        x = np.linspace(-1, 1, 256)
        return np.outer(x, x) + _BEND**2 * np.exp(-(((x[:, None] - x) / _BEND_WIDTH) ** 2) / 2)

    def basis(self, column: Array) -> Array:
        """effect size × few: from the fitted weights to an effect that averages 0 over the column."""
        curves = _eigenfunctions(self.covariance, self.curve_count)
        counts = np.bincount(column.ravel()[::7], minlength=256)  # a sample that meets every scale
        return curves - (counts @ curves / counts.sum()).astype(np.float32)

    def add(self, column: Array, effect: Array, total: Array) -> None:
        """Add the effect to the log odds of each of the column's bytes, which are flattened."""
        _add_table(total, column.ravel(), effect)

    def contribution(self, column: Array, effect: Array, scale_weights: Array) -> Array:
        """Per region, in log odds."""
        return effect.take(column)

    def gradient(self, column: Array, weights: Array) -> Array:
        """By the effect, of the sum of those log odds with these weights."""
        return _byte_totals(column.ravel(), weights.ravel())

    def shown(self, column: Array, effect: Array, scale_weights: Array) -> Array:
        """One number for each region, in `shown_range`."""
        return column / 255

    def histogram(self, column: Array, effect: Array | None, weights: Array, gradient: Array) -> Array:
        """The regions' weights in each of `BINS` over `shown_range`, from the `gradient` with them."""
        return np.bincount(_BIN_OF_BYTE, gradient * self.byte_weights())

    def curve(self, effect: Array) -> tuple[Array, Array]:
        """Rising values in `shown_range`, and the log odds that each adds."""
        return np.linspace(*self.shown_range, len(effect)), effect

    def byte_weights(self) -> Array | int:
        """How much each byte counts in the histogram."""
        return 1


class ScaledCue(Cue):
    """A byte for each region and scale, with one table for all scales. The scale that fits best counts."""

    scaled = True

    def contribution(self, column: Array, effect: Array, scale_weights: Array) -> Array:
        return _weighted_lookups(column, effect, scale_weights.T)

    def shown(self, column: Array, effect: Array, scale_weights: Array) -> Array:
        return column[np.arange(len(column)), scale_weights.argmax(axis=0)] / 255


class VectorCue(Cue):
    """A vector for each region. Its effect is a direction, and the log odds along that are shown.

    The vector's last entry is always 1, so that a direction carries its own offset.
    """

    shown_range, spread = (-12.0, 12.0), 3.0  # the prior's spread is against a table's

    def basis(self, column: Array) -> Array:
        return self.spread * np.eye(column.shape[1], dtype=np.float32)

    def add(self, column: Array, effect: Array, total: Array) -> None:
        total += column @ effect

    def contribution(self, column: Array, effect: Array, scale_weights: Array) -> Array:
        return column @ effect

    shown = contribution

    def curve(self, effect: Array) -> tuple[Array, Array]:
        return self.bin_edges, self.bin_edges * effect.any()

    def gradient(self, column: Array, weights: Array) -> Array:
        return weights @ column

    def histogram(self, column: Array, effect: Array | None, weights: Array, gradient: Array) -> Array:
        values = np.zeros(len(column)) if effect is None else np.clip(column @ effect, *self.shown_range)
        return np.histogram(values, BINS, self.shown_range, weights=weights)[0]


@dataclass(frozen=True)
class Family:
    name: str
    version: int  # raised whenever what `read` gives changes, which saved models would not survive
    cues: tuple[Cue, ...]
    read: Callable[[Picture, Array | slice], Mapping[str, Array]]  # by cue, the column of these superpixels
    clause: str = ""  # of the sentence; {} takes the words of the cues that lean most
    # From each cue's foreground distribution, and the words of its own cues that may be named.
    adjective: Callable[[Mapping[str, Array], Mapping[str, str]], str] | None = None
    unspoken: tuple[str, ...] = ()  # cues that stay out of the clause
    group: str = ""  # families that are too weak apart are tried together, as a group
    networks: tuple[str, ...] = ()  # the backbones that `read` needs

    @cached_property
    def by_key(self) -> dict[str, Cue]:
        return {cue.key: cue for cue in self.cues}


@cache
def _eigenfunctions(prior: Callable[[], Array], count: int) -> Array:
    """256 × count: the centred prior's leading ones, scaled so that small weights mean a likely effect."""
    covariance = prior()
    covariance -= covariance.mean(axis=0) + covariance.mean(axis=1)[:, None] - covariance.mean()
    variances, curves = np.linalg.eigh(covariance)
    return (curves[:, -count:] * np.sqrt(variances[-count:])).astype(np.float32)


@kernel
def _add_table(total: Array, values: Array, table: Array) -> None:
    for index in range(len(values)):
        total[index] += table[values[index]]


@kernel
def _weighted_lookups(values: Array, table: Array, weights: Array) -> Array:
    """Per row of `values` and `weights`, the weighted sum of the table's entries."""
    sums = np.empty(len(values), np.float32)
    for row in range(len(values)):
        total = np.float32(0)
        for column in range(values.shape[1]):
            total += table[values[row, column]] * weights[row, column]
        sums[row] = total
    return sums


@kernel
def _byte_totals(values: Array, weights: Array) -> Array:
    """Neighbours often share a value, so they take turns among four tables instead of waiting on one."""
    sums = np.zeros((4, 256), np.float32)
    for index in range(len(values)):
        sums[index & 3, values[index]] += weights[index]
    return sums.sum(axis=0)
