"""What a project keeps of reviewing."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class ReviewState:
    queue: str = "suspects"
    position: str | None = None  # the digest under the cursor
    audit: tuple[str, ...] = ()  # the digests of the blind sample
    disagreements: dict[str, str] = field(default_factory=dict)  # a colleague's, until decided again
    pair: tuple[str, str] = ("", "")  # the filtered queue's given and suggested class; "" is any
    kept_copies: tuple[str, ...] = ()  # the digests that were chosen to stay in their groups of copies
