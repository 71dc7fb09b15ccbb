"""What the Review tab says."""

from typing import NamedTuple

from attrstudio.project.state import Study
from attrstudio.review import queues
from attrstudio.review.audit import estimate
from attrstudio.review.review_set import ReviewSet

_LISTED = 6
_EXPORT = "Export the cleaned set, or learn again with your decisions."


class QueueWording(NamedTuple):
    title: str
    finished: str
    hint: str


QUEUES = {
    queues.SUSPECTS: QueueWording("Suspects", "Every picture is decided", _EXPORT),
    queues.EASY: QueueWording("Easy cases", "No easy cases are left", _EXPORT),
    queues.DUPLICATES: QueueWording(
        "Duplicates", "No duplicates to decide", "Resized and re-saved copies come here."
    ),
    queues.PROBLEMS: QueueWording(
        "Problem files", "No problem files to decide", "Broken, tiny and blank ones come here."
    ),
    queues.DOUBTS: QueueWording("Unsure", "Nothing is marked unsure", "Pictures that you put off come here."),
    queues.DISAGREEMENTS: QueueWording(
        "Disagreements", "No disagreements", "Import a colleague's decisions to compare."
    ),
    queues.AUDIT: QueueWording("Audit", "The audit is done", "No undecided pictures are left to draw from."),
}
# A menu entry and its help.
CHOICES = {
    "keep": ("Keep", "The label is right"),
    "flip": ("Flip", "It belongs in the other set"),
    "exclude": ("Exclude", "Leave it out of both sets"),
    "unsure": ("Put off", "Unsure: come back to it later"),
    "yes": ("Has the attribute", "It is a positive, whatever its label"),
    "no": ("Lacks the attribute", "It is a negative, whatever its label"),
}


def waiting(busy: bool, error: str) -> tuple[str, str]:
    if error:
        return "The pictures are not ranked", error
    if busy:
        return "Looking for wrong labels…", "Each picture is judged by a model that has not seen it."
    return (
        "Clean a noisy set in minutes",
        "Add positive and negative pictures on the left. Those whose label is probably wrong come first, "
        "and one key settles each, or thirty look-alikes at once.",
    )


def finished(queue: str, found: ReviewSet, study: Study) -> tuple[str, str]:
    _, title, hint = QUEUES.get(queue, QUEUES[queues.SUSPECTS])
    if queue == queues.AUDIT and (audited := estimate(found, study.decisions, study.review.audit)):
        hint = audited.sentence
    if queue == queues.PROBLEMS and study.skipped:
        lines = [f"{item.path}: {item.reason}" for item in study.skipped[:_LISTED]]
        more = [f"and {len(study.skipped) - _LISTED:,} more"] * (len(study.skipped) > _LISTED)
        hint = "\n".join(["These files were left out from the start:", *lines, *more])
    return title, hint
