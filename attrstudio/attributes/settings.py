"""What a user can choose about learning."""

from dataclasses import dataclass, replace

from attrstudio.attributes.shortcuts.kinds import KINDS
from attrstudio.base.errors import AttrstudioError
from attrstudio.base.settings import check, setting
from attrstudio.features.cues import NAMED_FAMILIES
from attrstudio.features.cues.own import OwnCue

MOST_LETTERS = 200
METHODS = ("refined", "paper")
FAMILIES = NAMED_FAMILIES


@dataclass(frozen=True)
class LearnSettings:
    method: str = setting(
        "refined",
        "Method",
        "refined is an additive model of named cues; paper is Ferrari and Zisserman's model.",
        choices=METHODS,
    )
    deep: bool = setting(
        False,
        "Pretrained networks",
        "Use pretrained networks, which are downloaded once (1.6 GB).",
        methods=("refined",),
    )
    words: str = setting(
        "",
        "Words",
        "Say what it is, such as mossy. This needs the networks, and SigLIP 2's text tower.",
        methods=("refined",),
    )
    clutter: bool = setting(
        True,
        "Generated negatives",
        "Add generated text, drawings and backgrounds to the negatives, so that busy is not enough.",
    )
    augment: bool = setting(
        True,
        "Pasted positives",
        "Paste shrunken positives into negatives, so that small objects are found too.",
        methods=("refined",),
    )
    layout: bool = setting(
        True, "Layout", "Allow a pair's relative orientation and relative area.", methods=("paper",)
    )
    geometry: bool = setting(
        True, "Geometry", "Allow geometric cues at all, shape and layout alike.", methods=("paper",)
    )
    without: tuple[str, ...] = setting(
        (), "Leave out", "A cue family that the model may not use.", choices=FAMILIES, methods=("refined",)
    )
    accept: tuple[str, ...] = setting(
        (),
        "Part of the attribute",
        "A difference between the sets that is meant, and so no shortcut: sharpness, to learn blurred.",
        choices=KINDS,
    )
    seed: int = setting(
        0, "Seed", "The same pictures, settings and seed give the same model.", limits=(0, 2**31 - 1)
    )
    cues: tuple[OwnCue, ...] = ()  # only Python can give them

    def __post_init__(self) -> None:
        check(self)
        object.__setattr__(self, "words", " ".join(self.words.split()))
        object.__setattr__(self, "deep", self.deep or bool(self.words))
        if len(self.words) > MOST_LETTERS:
            raise AttrstudioError(f"The words are over the limit of {MOST_LETTERS} letters.")
        if self.deep and self.method == "paper":
            raise AttrstudioError("Deep cues and words belong to the refined method, not to the paper's.")
        if self.cues and self.method == "paper":
            raise AttrstudioError("Your own cues belong to the refined method, not to the paper's.")
        if not self.deep and not self.has_named_cues:
            raise AttrstudioError("Every cue family is left out, so there is nothing to learn from.")

    @property
    def has_named_cues(self) -> bool:
        return bool(self.cues) or set(self.without) != set(FAMILIES)

    @property
    def networks(self) -> tuple[str, ...]:
        """The backbones that learning needs."""
        return ("dinov2",) * self.deep + ("siglip2", "siglip2-text") * bool(self.words)

    @property
    def best_networks(self) -> tuple[str, ...]:
        """Those that it uses if they are there."""
        return tuple(dict.fromkeys((*self.networks, *("siglip2",) * self.deep)))

    def without_networks(self) -> "LearnSettings":
        return replace(self, deep=False, words="", without=self.without if self.has_named_cues else ())

    def without_own_cues(self) -> "LearnSettings":
        nothing_left = not self.deep and set(self.without) == set(FAMILIES)
        return replace(self, cues=(), without=() if nothing_left else self.without)


def upgrade_settings(stored: dict[str, object]) -> None:
    """In place, from the settings that version 1 of every file holds."""
    stored |= {"accept": [], "words": "", "cues": []}
