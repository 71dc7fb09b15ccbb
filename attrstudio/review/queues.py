"""The orders in which an annotator goes through the pictures."""

from collections.abc import Callable, Sequence
from itertools import islice

from attrstudio.review.ranking import SuspectRanking

SUSPECTS, EASY, DUPLICATES, PROBLEMS = "suspects", "easy", "duplicates", "problems"
DOUBTS, DISAGREEMENTS, AUDIT = "unsure", "disagreements", "audit"
CONFLICTS, FILTERED = "conflicts", "filtered"
AHEAD = 2  # pictures after the cursor that are preloaded, and that a new ranking leaves in place

Pending = Callable[[str], bool]


def ranked_queues(ranking: SuspectRanking) -> dict[str, list[str]]:
    """The digests of the queues that do not depend on what was decided."""
    found, suspects = ranking.review_set, ranking.suspects()
    groups = sorted(found.duplicates.values(), key=lambda versions: not found.straddles(versions[0]))
    queues = {
        SUSPECTS: suspects,
        EASY: [entry for entry in reversed(suspects) if not entry.problem and not found.straddles(entry)],
        DUPLICATES: [entry for versions in groups for entry in versions],
        PROBLEMS: [entry for entry in found.entries if entry.problem],
    }
    return {name: [entry.digest for entry in entries] for name, entries in queues.items()}


def reordered(
    order: Sequence[str], fresh: Sequence[str], position: str | None, pending: Pending
) -> list[str]:
    """`fresh`, except that nothing moves at, before or just after the cursor.

    In an order that starts anew, what is settled lies behind the cursor.
    """
    members = set(fresh)
    if position in order:
        after = range(order.index(position) + 1, len(order))
        fixed = list(islice((place for place in after if pending(order[place])), AHEAD))
        head = [digest for digest in order[: max(fixed, default=after.start - 1) + 1] if digest in members]
    else:
        head = [digest for digest in fresh if not pending(digest) and digest != position]
        head += [position] if position in members else []
    return list(dict.fromkeys([*head, *filter(pending, fresh), *fresh]))


def upcoming(order: Sequence[str], position: str | None, pending: Pending, count: int) -> list[str]:
    """The next pending digests after the cursor, and then those that were passed over."""
    place = order.index(position) if position in order else -1
    return list(islice(filter(pending, [*order[place + 1 :], *order[: max(place, 0)]]), count))
