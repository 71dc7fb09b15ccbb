"""A user's own cue: a function from a picture to a map.

Nothing can tell when a function has changed, so its maps are never stored. A file keeps the cue's name and
range, and whoever opens it gives the function again. Settings import this, so its own imports wait.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, cast

from attrstudio.base.errors import AttrstudioError

if TYPE_CHECKING:
    from attrstudio.base.arrays import Array
    from attrstudio.images.picture import Picture

CueFunction = Callable[[Any], Any]
GROUP = "Your own"  # in the plots
_OUTLYING = 0.001  # the share of regions that may lie beyond each end of the range


@dataclass(frozen=True)
class OwnCue:
    name: str
    low: float = 0.0  # the range of values over which its effect is learnt; others count as the nearer end
    high: float = 1.0

    function = cast(Any, None)  # a CueFunction; unannotated, so it is no field and no file holds it

    def __post_init__(self) -> None:
        if not self.low < self.high:
            raise ValueError("a cue's range is empty")

    def with_function(self, function: CueFunction | None) -> OwnCue:
        object.__setattr__(cue := replace(self), "function", function)
        return cue

    def with_range_of(self, values: Array) -> OwnCue:
        import numpy as np

        low, high = np.quantile(values, (_OUTLYING, 1 - _OUTLYING)).tolist()
        if low == high:
            low, high = float(values.min()), float(values.max())
        high = high if low < high else low + max(1.0, abs(low))
        return OwnCue(self.name, low, high).with_function(self.function)

    def means(self, picture: Picture) -> Array:
        """The map's mean in each superpixel, in the function's own units."""
        import numpy as np

        from attrstudio.features.superpixels import superpixels
        from attrstudio.features.working import working

        if self.function is None:
            raise AttrstudioError(missing_sentence([self.name]))
        rgb, subject = working(picture).rgb, f"The cue {self.name!r}"
        try:
            result = self.function(rgb.copy())
            values = np.asarray(result)
        except Exception as error:  # the user's code, which may raise anything
            raise AttrstudioError(
                f"{subject} failed on {picture.name}: {type(error).__name__}: {error}"
            ) from error
        if values.dtype.kind not in "buif" or values.shape != rgb.shape[:2]:
            given = f"an array of {values.shape} {values.dtype}" if values.ndim else type(result).__name__
            raise AttrstudioError(
                f"{subject} gave {given} for {picture.name}. "
                f"It must give a number for each pixel that it is given: an array of {rgb.shape[:2]}."
            )
        if not np.isfinite(values).all():
            raise AttrstudioError(f"{subject} gave NaN or infinity for {picture.name}.")
        labels = superpixels(picture).labels.ravel()
        return np.bincount(labels, values.ravel().astype(float)) / np.maximum(np.bincount(labels), 1)


def missing_sentence(names: Iterable[str]) -> str:
    names = list(names)
    example = ", ".join(f"{name!r}: function" for name in names)
    return (
        f"The model needs the cue{'s' * (len(names) > 1)} {' and '.join(map(repr, names))}, "
        f"which only Python can supply: AttributeModel.load(path, cues={{{example}}})."
    )
