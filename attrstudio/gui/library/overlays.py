"""Where a query's terms lie in a picture, in the form that grids and viewers draw. For worker threads."""

from functools import lru_cache

import cv2
import numpy as np

from attrstudio.attributes.contract import Detection
from attrstudio.base.arrays import Array
from attrstudio.gui.library.findings import Findings
from attrstudio.images.overlay import OverlayStyle, log_odds_of, paint_likelihood
from attrstudio.library.results import Results, combined

_SIDE = 224  # at which the terms' maps are joined
_CONTRAST = 3  # a word's map spans few log odds, and would use only the coolest colours
_LEVELS = np.arange(256) / 255


class _Map(Detection):
    """Its regions are levels of likelihood, so only the border of the mask is worth outlining."""

    def overlay(self, rgb: Array, style: OverlayStyle = OverlayStyle()) -> Array:  # noqa: B008 (frozen)
        likelihoods = self.likelihoods(rgb)
        return paint_likelihood(rgb, likelihoods, style, evidence=_CONTRAST * log_odds_of(likelihoods))


@lru_cache(4)
def _maps(results: Results, number: int) -> dict[str, Array]:
    return {term: cv2.resize(found, (_SIDE, _SIDE)) for term, found in results.where(number).items()}


def locate(findings: Findings, number: int, term: str | None = None) -> Detection | None:
    """Of one term, or else of the whole query."""
    if (query := findings.question.query) is None:
        return None
    maps = _maps(findings.results, number)
    likelihoods = maps[term] if term else combined(query, maps, {})
    levels = np.rint(255 * likelihoods.clip(0, 1)).astype(np.uint8)
    return _Map(float(findings.results.scores[number]), True, levels, _LEVELS, _LEVELS > 0.5)
