"""What a project keeps of segmenting and of corrected masks."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Stroke:
    label: int
    radius: float  # as a fraction of the picture's long side
    points: tuple[tuple[float, float], ...]  # x and y as fractions of the upright picture


@dataclass(frozen=True)
class Correction:
    """A person's changes to one picture's attribute mask."""

    strokes: tuple[Stroke, ...] = ()


@dataclass(frozen=True)
class SegmentState:
    classes: tuple[str, ...] = ()
    pictures: tuple[str, ...] = ()
    strokes: dict[str, tuple[Stroke, ...]] = field(default_factory=dict)

    def digests(self) -> tuple[str, ...]:
        """The pictures whose places the project must remember."""
        return self.pictures

    def attachments(self) -> tuple[str, ...]:
        """The names from `Document.attach` that are still needed."""
        return ()
