"""What a user can choose about training a segmenter."""

from dataclasses import dataclass

from attrstudio.base.errors import AttrstudioError
from attrstudio.base.settings import check, setting


@dataclass(frozen=True)
class SegmentSettings:
    deep: bool = setting(False, "Deep cues", "Add cues from a pretrained network, downloaded once.")
    lecture: bool = setting(
        False,
        "Greenness and agreement",
        "The textbook model: two classes from greenness and agreement alone, also trained as an MRF.",
    )
    seed: int = setting(
        0, "Seed", "The same pictures, settings and seed give the same model.", limits=(0, 2**31 - 1)
    )

    def __post_init__(self) -> None:
        check(self)
        if self.deep and self.lecture:
            raise AttrstudioError("The lecture's model has just greenness and agreement, so no deep cues.")

    @property
    def networks(self) -> tuple[str, ...]:
        """The backbones that learning needs."""
        return ("dinov2",) * self.deep
