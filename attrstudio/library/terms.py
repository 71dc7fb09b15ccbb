"""The kinds of term in a query. Each gives every picture, and each of its cells, a value from 0 to 1."""

from collections.abc import Sequence
from functools import cached_property, partial
from typing import Protocol

import cv2
import numpy as np
from scipy.ndimage import uniform_filter

from attrstudio.attributes.contract import Model, centred_on_threshold
from attrstudio.base.arrays import Array
from attrstudio.base.executor import LOCAL
from attrstudio.base.jobs import Observer, counted, ignore
from attrstudio.images.find import Skipped, attempt
from attrstudio.images.picture import Picture
from attrstudio.library.colour_words import pixel_colours
from attrstudio.library.contents import Contents
from attrstudio.library.index import open_index
from attrstudio.library.records import GRID, cell_colours, cell_cosines

_EVEN = 1.5  # the standard score whose value is a half, as most pictures lack what is sought
_CELL_EVEN = 1.0  # the same for cells
_SHOWN_PEAK_SHARE = 0.36  # a strong match lifts all of a picture's cells, so its outline is drawn higher
_COLOUR_WEIGHT = 0.7  # of the pixels' evidence, beside SigLIP's
_PEAK_WEIGHT = 0.4  # of a picture's best cell, beside the whole picture
_EVEN_SHARE = 0.15  # of a cell's pixels in a colour; a pattern leaves each colour only a part
_PATTERN = 5  # σ in 256ths of a picture, which joins a pattern's parts in one colour
_GAP = 31, 31  # in the same units: a fold or a stripe of another colour that is narrower leaves no hole
# A few pictures say little of what is usual, so they are joined by some with the usual spread.
_PRIOR_PICTURES, _USUAL_COSINE_SPREAD, _USUAL_COLOUR_SPREAD = 4, 0.04, 0.25


class Term(Protocol):
    values: Array  # one per picture, as the table shows it; NaN where it is not known yet

    def evidence(self, values: Array) -> Array:
        """Values on the scale that terms share, on which a half means "as likely as not"."""

    def look_closer(self, numbers: Array, regions: Array) -> None:
        """Improve these pictures' `values` by their `REGIONS` records."""

    def cells(self, numbers: Array, regions: Array, observer: Observer) -> Array:
        """Pictures × 14 × 14."""

    def where(self, number: int) -> Array:
        """The finest map that there is of one picture."""


def _logistic(x: Array) -> Array:
    return 1 / (1 + np.exp(-np.clip(x, -30, 30)))


def _centre_and_spread(values: Array, usual_spread: float) -> tuple[float, float]:
    """`values` has a row for each picture."""
    if not len(values):
        return 0.0, usual_spread
    share = len(values) / (len(values) + _PRIOR_PICTURES)
    return share * float(values.mean()), (share * float(values.var()) + (1 - share) * usual_spread**2) ** 0.5


def _standard(values: Array, usual_spread: float) -> Array:
    centre, spread = _centre_and_spread(values, usual_spread)
    return (values - centre) / spread


class DirectionTerm:
    """Words, or an example, as a rotated unit vector. Its values are relative to the collection."""

    def __init__(self, contents: Contents, direction: Array, cosines: Array) -> None:
        self._contents, self._direction = contents, direction
        self._standard = self._standard_scores(cosines)
        self.values = _logistic(self._standard - _EVEN)

    def _standard_scores(self, cosines: Array) -> Array:
        return _standard(cosines, _USUAL_COSINE_SPREAD)

    @cached_property
    def _cell_scale(self) -> tuple[float, float]:
        cosines = cell_cosines(self._contents.typical_regions, self._direction)
        return _centre_and_spread(cosines, _USUAL_COSINE_SPREAD)

    def _standard_cells(self, regions: Array) -> Array:
        return (cell_cosines(regions, self._direction) - self._cell_scale[0]) / self._cell_scale[1]

    def evidence(self, values: Array) -> Array:
        return values

    def look_closer(self, numbers: Array, regions: Array) -> None:
        """Only what the whole picture did not foretell is added, so other pictures stay comparable."""
        peaks, whole = self._standard_cells(regions).max(axis=(1, 2)), self._standard[numbers]
        known = np.c_[whole, np.ones(len(whole))]
        surprise = peaks - known @ np.linalg.lstsq(known, peaks)[0]
        self.values[numbers] = _logistic(whole + _PEAK_WEIGHT * surprise / max(1, peaks.std()) - _EVEN)

    def cells(self, numbers: Array, regions: Array, observer: Observer) -> Array:
        return self._smooth_cells(regions)

    def _smooth_cells(self, regions: Array, peak_share: float = 0) -> Array:
        """Stray cells of the background hold summaries of the whole picture (Darcet et al. 2024)."""
        smooth = uniform_filter(self._standard_cells(regions), (1, 3, 3))
        even = np.maximum(peak_share * smooth.max(axis=(1, 2), keepdims=True), _CELL_EVEN)
        return _logistic(2 * (smooth - even))

    def where(self, number: int) -> Array:
        regions, sound = self._contents.regions(np.array([number]))
        return self._smooth_cells(regions, _SHOWN_PEAK_SHARE)[0] * sound[0]


class ColourTerm(DirectionTerm):
    def __init__(self, contents: Contents, direction: Array, cosines: Array, colour: int) -> None:
        self._colour = colour
        super().__init__(contents, direction, cosines)

    def _standard_scores(self, cosines: Array) -> Array:
        pixels = _standard(self._contents.colour(self._colour), _USUAL_COLOUR_SPREAD)
        return _standard(super()._standard_scores(cosines) + _COLOUR_WEIGHT * pixels, 1.0)

    def look_closer(self, numbers: Array, regions: Array) -> None:
        """The pixels have been counted already."""

    def cells(self, numbers: Array, regions: Array, observer: Observer) -> Array:
        shares = cell_colours(regions, self._colour) + 0.01
        return shares / (shares + _EVEN_SHARE)

    def where(self, number: int) -> Array:
        rgb = attempt(lambda picture: picture.pixels(256), self._contents.picture(number))
        if isinstance(rgb, Skipped):
            regions, sound = self._contents.regions(numbers := np.array([number]))
            return self.cells(numbers, regions, ignore)[0] * sound[0]
        shares = cv2.GaussianBlur((pixel_colours(rgb) == self._colour).astype(np.float32), (0, 0), _PATTERN)
        shares = cv2.morphologyEx(shares, cv2.MORPH_CLOSE, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, _GAP))
        return np.minimum(shares / (2 * _EVEN_SHARE), 0.5 + shares / 2)


class ModelTerm:
    """A learnt attribute. Its values are the scores that `apply` gives."""

    def __init__(self, contents: Contents, model: Model, fingerprint: str) -> None:
        self._contents, self._model, self._fingerprint = contents, model, fingerprint
        self.values = contents.scores(fingerprint)

    def evidence(self, values: Array) -> Array:
        return centred_on_threshold(values, self._model)

    def look_closer(self, numbers: Array, regions: Array) -> None:
        """The model has looked at the regions already."""

    def cells(self, numbers: Array, regions: Array, observer: Observer) -> Array:
        """Maps are kept in the index. A picture that cannot be read has an even one."""
        slots: Sequence[int] = self._contents.slots[numbers].tolist()
        with open_index(self._contents.index_folder) as index:
            maps = [index.model_map(self._fingerprint, slot) for slot in slots]
            lacking = [place for place, cells in enumerate(maps) if cells is None]
            pictures = [self._contents.picture(numbers[place]) for place in lacking]
            found = LOCAL.map(partial(attempt, self._likelihoods), pictures)
            for place, fine in counted(
                zip(lacking, found, strict=True), len(lacking), "Comparing regions", observer
            ):
                if not isinstance(fine, Skipped):
                    coarse = cv2.resize(fine, (GRID, GRID), interpolation=cv2.INTER_AREA)
                    maps[place] = cells = np.rint(255 * coarse).astype(np.uint8).tobytes()
                    index.put_model_map(self._fingerprint, slots[place], cells)
        joined = b"".join(cells or bytes(GRID * GRID) for cells in maps)
        return (np.frombuffer(joined, np.uint8).reshape(-1, GRID, GRID) + np.float32(5)) / 260

    def _likelihoods(self, picture: Picture) -> Array:
        detection = self._model.detect(picture)
        return detection.likelihood.astype(np.float32)[detection.labels]

    def where(self, number: int) -> Array:
        fine = attempt(self._likelihoods, self._contents.picture(number))
        return np.zeros((GRID, GRID), np.float32) if isinstance(fine, Skipped) else fine
