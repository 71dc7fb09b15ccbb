"""What a project keeps for evaluating: test pictures whose labels are known."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Truth:
    positive: tuple[str, ...] = ()
    negative: tuple[str, ...] = ()
    masks: dict[str, str] = field(default_factory=dict)  # a picture's digest, and that of its mask file

    def digests(self) -> tuple[str, ...]:
        return (*self.positive, *self.negative, *self.masks.values())
