"""What a project keeps of reviewing and collecting."""

from dataclasses import dataclass
from typing import Literal

# The label that a person gave. It outranks the folder's, which stays as it is.
Decision = Literal["positive", "negative", "exclude", "unsure"]


@dataclass(frozen=True)
class ReviewState:
    position: str | None = None  # the digest under the cursor
    audit: tuple[str, ...] = ()  # the digests of the blind sample


@dataclass(frozen=True)
class Origin:
    """Where a collected picture came from, and whom to credit."""

    query: str
    rank: int
    source: str
    author: str
    licence: str
