"""What the Review tab says."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from attrstudio.cleaning import queues
from attrstudio.cleaning.audit import ErrorsLeft, estimate
from attrstudio.cleaning.decisions import EXCLUDE, FLIP, KEEP, LABELS, UNSURE, is_class
from attrstudio.cleaning.ranking import SuspectRanking
from attrstudio.cleaning.review_set import ReviewEntry, ReviewSet
from attrstudio.gui.common.widgets import plural
from attrstudio.gui.review.proposal import Proposal, is_judged
from attrstudio.project.state import Study

_LISTED, _NAMED = 6, 3  # skipped files in a list, and classes in a sentence
_EXPORT = "Export the cleaned set, or learn with your decisions."


class QueueWording(NamedTuple):
    title: str
    finished: str
    hint: str


QUEUES = {
    queues.SUSPECTS: QueueWording("Suspects", "Every picture is decided", _EXPORT),
    queues.EASY: QueueWording("Easy cases", "No easy cases are left", _EXPORT),
    queues.CONFLICTS: QueueWording(
        "Conflicts", "No conflicts to settle", "A picture that lies in two classes comes here."
    ),
    queues.DUPLICATES: QueueWording(
        "Copies", "No copies to decide", "Resized, re-saved, mirrored and cropped copies come here."
    ),
    queues.PROBLEMS: QueueWording(
        "Junk",
        "No junk to decide",
        "Broken, blank, dark and blurred pictures come here, and those of no class.",
    ),
    queues.DOUBTS: QueueWording("Unsure", "Nothing is marked unsure", "Pictures that you put off come here."),
    queues.DISAGREEMENTS: QueueWording(
        "Disagreements", "No disagreements", "Import a colleague's decisions to compare."
    ),
    queues.AUDIT: QueueWording("Audit", "The audit is done", "No undecided pictures are left to draw from."),
    queues.FILTERED: QueueWording(
        "", "These are all decided", "Press C to choose others in the confusion matrix."
    ),
}
# A menu entry and its help.
CHOICES = {
    "keep": ("Keep", "The label is right"),
    "flip": ("Flip", "It belongs in the other set, or in the likeliest other class"),
    "exclude": ("Exclude", "Leave it out"),
    "unsure": ("Put off", "Unsure: come back to it later"),
    "yes": ("Has the attribute", "It is a positive, whatever its label"),
    "no": ("Lacks the attribute", "It is a negative, whatever its label"),
}


def listed(classes: Sequence[str]) -> str:
    if len(classes) > _NAMED:
        classes = [*classes[: _NAMED - 1], f"{len(classes) - _NAMED + 1} more"]
    return " and ".join(filter(None, [", ".join(classes[:-1]), classes[-1]]))


def pair_title(given: str, suggested: str) -> str:
    if not suggested:
        return f"All of {given}"
    return f"{given} → {'junk' if suggested == EXCLUDE else suggested}"


def headline(ranking: SuspectRanking, entry: ReviewEntry) -> str:
    suggestion, filed = ranking.suggestion(entry), "Filed under " + listed(sorted(entry.labels))
    link = "looks like" if suggestion == ranking.proposal(entry) else "but might be"
    if suggestion == EXCLUDE:
        return f"{filed}, {link} junk"
    return filed + f", {link} {suggestion}" * (is_judged(ranking, entry) and entry.labels != {suggestion})


def junk_word(entry: ReviewEntry) -> str:
    return re.split("[:,.]", entry.problem)[0].lower().removeprefix("a ") or "no class"


def errors_left(left: ErrorsLeft) -> str:
    return f"about {plural(left.expected, 'error')} left ({left.low:,} to {left.high:,})"


def decided(entry: ReviewEntry, ours: str, theirs: str | None) -> str:
    def did(decision: str, were: str) -> str:
        if is_class(decision) and len(entry.labels) > 1:
            return f"chose {decision}"
        if decision == entry.label:
            return "kept it"
        if is_class(decision):
            return f"{'flipped' if decision in LABELS else 'moved'} it to {decision}"
        return "excluded it" if decision == EXCLUDE else f"{were} unsure about it"

    colleague = f" Your colleague {did(theirs, 'was')}." if theirs else ""
    return f"You {did(ours, 'were')}.{colleague} {entry.problem}".strip()


def buttons(proposal: Proposal, count: int | None = None, marked: int = 0) -> dict[str, str]:
    """By action. On a page, `count` pictures are decided together, and `marked` ones await a decision."""
    labels, moves = proposal.labels, set(proposal.moves.values())
    is_attribute, number = proposal.ranking.review_set.is_attribute, "" if count is None else f" {count}"
    texts = {KEEP: f"Keep{number}", EXCLUDE: f"Exclude{number}", UNSURE: "Unsure"}
    if marked:
        texts[EXCLUDE] = f"Exclude {marked} marked"
    if len(labels) == 1:
        texts[KEEP] += f" {'' if is_attribute else 'in '}{min(labels)}"
    if len(moves) > 1:
        texts[FLIP] = f"Flip{number}" if is_attribute else f"Accept{number}"
    elif moves:
        texts[FLIP] = f"{'Flip' if is_attribute else 'Move'}{number} to {min(moves)}"
    if count is None and len(labels) > 1:
        texts |= {KEEP: f"It is {proposal.entries[0].label}", FLIP: f"It is {min(moves)}"}
    return texts


def page_title(noun: str, proposal: Proposal) -> str:
    title, is_attribute = plural(len(proposal.entries), noun), proposal.ranking.review_set.is_attribute
    if len(proposal.labels) == 1:
        title += f" {'labelled' if is_attribute else 'filed under'} {min(proposal.labels)}"
    if proposal.action == EXCLUDE:
        return f"{title}, probably junk"
    return title + ", probably misfiled" * (proposal.action == FLIP and not is_attribute)


def page_hint(is_attribute: bool, stays: bool) -> str:
    start = "Click the exceptions, or press Space."
    if not stays:
        return f"{start} They stay where they are when you move or exclude the rest."
    if is_attribute:
        return f"{start} Exclude them, or they are flipped when you keep the rest."
    return f"{start} Exclude them or pick their class; if not, they are put off."


def waiting(busy: bool, error: str) -> tuple[str, str]:
    if error:
        return "The pictures are not ranked", error
    if busy:
        return "Looking for wrong labels…", "Each picture is judged by a model that has not seen it."
    return (
        "Clean a noisy set in minutes",
        "Add positive and negative pictures on the left. Or drop a folder of class folders, a zip or a file "
        "of labels here. The pictures whose label is probably wrong come first, and one key settles each, or "
        "thirty at once.",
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
