"""A labelled set as a project stores it."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from attrstudio.datasets.labelled import LabelledSet
from attrstudio.images.picture import Picture


@dataclass(frozen=True)
class LabelledDigests:
    positive: tuple[str, ...] = ()
    negative: tuple[str, ...] = ()
    masks: dict[str, str] = field(default_factory=dict)  # a picture's digest, and that of its mask file
    trusted: tuple[str, ...] = ()

    def digests(self) -> tuple[str, ...]:
        return (*self.positive, *self.negative, *self.masks.values())

    def same_as(self, other: "LabelledDigests") -> bool:
        """Whatever their order."""
        sides = ("positive", "negative", "trusted")
        return self.masks == other.masks and all({*vars(self)[s]} == {*vars(other)[s]} for s in sides)

    def resolved(self, known: Mapping[str, Picture]) -> LabelledSet:
        """Without the pictures that the project no longer knows."""
        sides = ((known[d] for d in side if d in known) for side in (self.positive, self.negative))
        masks = {digest: known[mask] for digest, mask in self.masks.items() if mask in known}
        return LabelledSet.binary(next(sides), next(sides), masks, self.trusted)
