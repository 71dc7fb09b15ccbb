"""What a project keeps of reviewing."""

from dataclasses import dataclass, field
from typing import Literal

# The label that a person gave. It outranks the folder's, which stays as it is.
Decision = Literal["positive", "negative", "exclude", "unsure"]


@dataclass(frozen=True)
class ReviewState:
    queue: str = "suspects"
    position: str | None = None  # the digest under the cursor
    audit: tuple[str, ...] = ()  # the digests of the blind sample
    disagreements: dict[str, Decision] = field(default_factory=dict)  # a colleague's, until decided again
