"""Where a query's terms lie in a picture, in the form that grids and viewers draw. For worker threads."""

from functools import lru_cache

import cv2
import numpy as np

from attrstudio.attributes.contract import Detection
from attrstudio.base.arrays import Array
from attrstudio.gui.library.findings import Findings
from attrstudio.images.overlay import OverlayStyle, paint_overlay
from attrstudio.library.results import Results, combined

_SIDE = 224  # at which the terms' maps are joined
_DARKEST = 0.5  # the share of its light that a pixel keeps outside a spotlight
_FAINTEST = 0.3  # a map whose peak is lower is not scaled up further
_LEVELS = np.arange(256) / 255


class _Map(Detection):
    """Its regions are levels of likelihood, so only the border of the mask is worth outlining."""

    def overlay(self, rgb: Array, style: OverlayStyle = OverlayStyle()) -> Array:  # noqa: B008 (frozen)
        mask = self.foreground[self.labels].astype(np.uint8)
        return paint_overlay(rgb, self.labels, self.likelihood, self.foreground, style, mask)


class _Spotlight(Detection):
    """Darkens the rest of the picture. A colour map would hide the very colours that a hit is judged by."""

    def overlay(self, rgb: Array, style: OverlayStyle = OverlayStyle()) -> Array:  # noqa: B008 (frozen)
        lit = cv2.GaussianBlur(self.likelihood[self.labels], (0, 0), _SIDE / 50)
        lit = cv2.resize(np.clip(2 * lit / max(lit.max(), _FAINTEST), 0, 1), rgb.shape[1::-1])
        return (rgb * (_DARKEST + (1 - _DARKEST) * lit[..., None])).astype(np.uint8)


@lru_cache(4)
def _maps(results: Results, number: int) -> dict[str, Array]:
    return {term: cv2.resize(found, (_SIDE, _SIDE)) for term, found in results.where(number).items()}


def locate(
    findings: Findings, number: int, term: str | None = None, *, spotlight: bool = False
) -> Detection | None:
    """Of one term, or else of the whole query."""
    if (query := findings.question.query) is None:
        return None
    maps = _maps(findings.results, number)
    likelihoods = maps[term] if term else combined(query, maps, {})
    levels = np.rint(255 * likelihoods.clip(0, 1)).astype(np.uint8)
    kind = _Spotlight if spotlight else _Map
    return kind(float(findings.results.scores[number]), True, levels, _LEVELS, _LEVELS > 0.5)
