"""What an annotator can say about a picture.

A decision is stored as its outcome, so that it stays true whichever folder the picture lies in.
The annotator's actions, keep and flip, are relative to the folder.
"""

from collections.abc import Mapping

from attrstudio.datasets.labelled import NEGATIVE, POSITIVE

EXCLUDE, UNSURE = "exclude", "unsure"
KEEP, FLIP = "keep", "flip"
LABELS = (POSITIVE, NEGATIVE)
ACTIONS = (KEEP, FLIP, EXCLUDE, UNSURE)

Decisions = Mapping[str, str]  # by digest, in the order in which they were made


def opposite(label: str) -> str:
    return NEGATIVE if label == POSITIVE else POSITIVE


def outcome(action: str, label: str) -> str:
    """The decision that an action makes of a picture whose folder gives it `label`."""
    return {KEEP: label, FLIP: opposite(label)}.get(action, action)


def action_taken(decision: str, label: str) -> str:
    return {label: KEEP, opposite(label): FLIP}.get(decision, decision)


def is_error(decision: str, label: str) -> bool:
    """Whether the decision takes the picture out of its folder."""
    return action_taken(decision, label) in (FLIP, EXCLUDE)
