"""Pictures in named classes: the one shape in which they are learnt from, tested on and reviewed."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from itertools import chain

from attrstudio.images.find import Skipped
from attrstudio.images.picture import Picture

POSITIVE, NEGATIVE = "positive", "negative"


@dataclass(frozen=True)
class LabelledSet:
    """A picture may be there twice, or in two classes, as it was in the user's folders."""

    classes: Mapping[str, tuple[Picture, ...]] = field(default_factory=dict)
    masks: Mapping[str, Picture] = field(default_factory=dict)  # by the digest of the picture that they mark
    trusted: Collection[str] = ()  # digests whose label a person confirmed
    unsorted: tuple[Picture, ...] = ()  # in no class; `pictures` leaves them out

    @classmethod
    def binary(
        cls,
        positives: Iterable[Picture] = (),
        negatives: Iterable[Picture] = (),
        masks: Mapping[str, Picture] | None = None,
        trusted: Collection[str] = (),
    ) -> "LabelledSet":
        """A mask that lies in the positives' folder is no positive."""
        drawn = {mask.path for mask in (masks or {}).values() if mask.content is None}
        kept = tuple(each for each in positives if each.path not in drawn)
        return cls({POSITIVE: kept, NEGATIVE: tuple(negatives)}, masks or {}, trusted)

    def __bool__(self) -> bool:
        return any(self.classes.values())

    @property
    def pictures(self) -> tuple[Picture, ...]:
        return tuple(chain(*self.classes.values()))

    @property
    def positives(self) -> tuple[Picture, ...]:
        return self.classes.get(POSITIVE, ())

    @property
    def negatives(self) -> tuple[Picture, ...]:
        return self.classes.get(NEGATIVE, ())

    def one_against_rest(self, name: str) -> "LabelledSet":
        """That class as the positives, with its masks, and all others as the negatives."""
        masks = {p.digest: self.masks[p.digest] for p in self.classes[name] if p.digest in self.masks}
        rest = chain(*(pictures for other, pictures in self.classes.items() if other != name))
        return self.binary(self.classes[name], rest, masks, self.trusted)

    def only(self, digests: Collection[str]) -> "LabelledSet":
        kept = {name: tuple(p for p in each if p.digest in digests) for name, each in self.classes.items()}
        return replace(self, classes=kept, masks={d: m for d, m in self.masks.items() if d in digests})

    def labels(self) -> tuple[dict[Picture, str], list[Skipped]]:
        """Each distinct picture's class, and those that have none since they lie in several."""
        counts = Counter(chain(*map(dict.fromkeys, self.classes.values())))
        labels = {p: name for name, each in self.classes.items() for p in each if counts[p] == 1}
        return labels, [
            Skipped(str(p.path), "it is both " + " and ".join(n for n, c in self.classes.items() if p in c))
            for p, count in counts.items()
            if count > 1
        ]
