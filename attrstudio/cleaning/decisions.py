"""What an annotator can say about a picture: its class, that it is excluded, or that they are unsure.

A decision is stored as its outcome, so that it stays true whichever folder the picture lies in.
An attribute has two classes, and its actions, keep and flip, are relative to the folder.
"""

from collections.abc import Mapping

from attrstudio.datasets.labelled import NEGATIVE, POSITIVE

EXCLUDE, UNSURE = "exclude", "unsure"  # no class may have one of these names
KEEP, FLIP = "keep", "flip"
LABELS = (POSITIVE, NEGATIVE)
ACTIONS = (KEEP, FLIP, EXCLUDE, UNSURE)

Decisions = Mapping[str, str]  # by digest, in the order in which they were made


def is_class(decision: str | None) -> bool:
    return decision not in (None, "", EXCLUDE, UNSURE)


def is_error(decision: str, label: str) -> bool:
    """Whether the decision takes the picture out of its folder."""
    return decision not in (label, UNSURE)


def opposite(label: str) -> str:
    return NEGATIVE if label == POSITIVE else POSITIVE


def outcome(action: str, label: str) -> str:
    """The decision that an action makes of a picture whose folder gives it `label`."""
    return {KEEP: label, FLIP: opposite(label)}.get(action, action)


def action_taken(decision: str, label: str) -> str:
    """A move between other classes than positive and negative is called by the class that it ends in."""
    if decision == label:
        return KEEP
    return FLIP if decision in LABELS and label in LABELS else decision
