"""A labelled set as a project stores it."""

import hashlib
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from attrstudio.datasets.labelled import LabelledSet
from attrstudio.images.picture import Picture


@dataclass(frozen=True)
class LabelledDigests:
    positive: tuple[str, ...] = ()
    negative: tuple[str, ...] = ()
    masks: dict[str, str] = field(default_factory=dict)  # a picture's digest, and that of its mask file
    trusted: tuple[str, ...] = ()
    corrected: dict[str, bytes] = field(default_factory=dict)  # a picture's digest, and its mask as a PNG
    unsorted: tuple[str, ...] = ()

    def digests(self) -> tuple[str, ...]:
        return (*self.positive, *self.negative, *self.unsorted, *self.masks.values())

    def same_as(self, other: "LabelledDigests") -> bool:
        """Whatever their order."""
        sides = ("positive", "negative", "trusted", "unsorted")
        same_masks = (self.masks, self.corrected) == (other.masks, other.corrected)
        pairs = ((getattr(self, side), getattr(other, side)) for side in sides)
        return same_masks and all(ours == theirs or {*ours} == {*theirs} for ours, theirs in pairs)

    def without(self, digests: Collection[str]) -> "LabelledDigests":
        return replace(
            self,
            positive=tuple(digest for digest in self.positive if digest not in digests),
            negative=tuple(digest for digest in self.negative if digest not in digests),
            masks={digest: mask for digest, mask in self.masks.items() if digest not in digests},
        )

    def resolved(self, known: Mapping[str, Picture]) -> LabelledSet:
        """Without the pictures that the project no longer knows."""
        sides = ((known[d] for d in side if d in known) for side in (self.positive, self.negative))
        masks = {digest: known[mask] for digest, mask in self.masks.items() if mask in known}
        for digest in self.corrected.keys() & known.keys():
            png, name = self.corrected[digest], f"corrected mask of {known[digest].path.stem}.png"
            masks[digest] = Picture(hashlib.sha256(png).hexdigest(), Path(name), png)
        labelled = LabelledSet.binary(next(sides), next(sides), masks, self.trusted)
        return replace(labelled, unsorted=tuple(known[d] for d in self.unsorted if d in known))
