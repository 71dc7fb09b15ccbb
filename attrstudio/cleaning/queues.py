"""The orders in which an annotator goes through the pictures."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Sequence
from itertools import chain, filterfalse, islice
from typing import TYPE_CHECKING

from attrstudio.cleaning.decisions import EXCLUDE, Decisions, is_class

if TYPE_CHECKING:  # they bring in the learners, which the window opens without
    from attrstudio.cleaning.ranking import SuspectRanking
    from attrstudio.cleaning.review_set import ReviewEntry

SUSPECTS, EASY, DUPLICATES, PROBLEMS = "suspects", "easy", "duplicates", "problems"
DOUBTS, DISAGREEMENTS, AUDIT = "unsure", "disagreements", "audit"
CONFLICTS, FILTERED = "conflicts", "filtered"
AHEAD = 2  # pictures after the cursor that are preloaded, and that a new ranking leaves in place

Pending = Callable[[str], bool]


def ranked_queues(ranking: SuspectRanking) -> dict[str, list[str]]:
    """The digests of the queues that follow from a ranking. A group of copies is its best."""
    found, suspects = ranking.review_set, ranking.suspects()
    across = [versions for versions in found.duplicates.values() if found.straddles(versions[0])]
    conflicts = dict.fromkeys(chain(*across))
    bests = dict.fromkeys(versions[0] for versions in (*across, *found.duplicates.values()))
    queues = {
        SUSPECTS: suspects,
        EASY: [entry for entry in reversed(suspects) if not entry.problem and entry not in conflicts],
        CONFLICTS: list(conflicts),
        # No copy of junk is the best, unless it was found to be no junk.
        DUPLICATES: [e for e in bests if not e.problem or is_class(ranking.decisions.get(e.digest))],
        PROBLEMS: ranking.junk(),
    }
    return {name: [entry.digest for entry in entries] for name, entries in queues.items()}


def filtered(ranking: SuspectRanking, given: str, suggested: str) -> list[str]:
    """The digests of one cell of the confusion matrix, or of its row if nothing is `suggested`."""
    found, columns = ranking.review_set, [*ranking.review_set.classes, EXCLUDE]
    if given not in found.classes or (suggested and suggested not in columns):
        return []
    chosen = found.given == columns.index(given)
    if suggested:
        chosen &= ranking.proposed == columns.index(suggested)
    places = chosen.nonzero()[0]
    entries = (found.entries[place] for place in places[(-ranking.suspicion[places]).argsort(kind="stable")])
    return [entry.digest for entry in entries if entry.readable]


def page_mates(ranking: SuspectRanking, entry: ReviewEntry, queue: str) -> Pending:
    """Whether a picture can be checked at one glance with this one.

    Junk goes with junk, and an attribute's pictures go by their set. Among many classes, the pictures that
    seem right go by their class, and those that seem wrong go together.
    """
    found, place = ranking.review_set, ranking.review_set.places[entry.digest]
    fits, doubted = found.given == found.given[place], ranking.proposed != found.given
    if queue == PROBLEMS:
        fits[:] = True
    elif not found.is_attribute:
        fits = doubted if doubted[place] else fits & ~doubted
    return lambda digest: bool(fits[found.places[digest]])


def agree(versions: Iterable[ReviewEntry], decisions: Decisions) -> bool:
    """Whether copies are all of one class, by their folders or by decision."""
    decided = ((version, decisions.get(version.digest)) for version in versions)
    return len({name for each, made in decided for name in ([made] if is_class(made) else each.labels)}) == 1


def remaining(versions: Iterable[ReviewEntry], decisions: Decisions) -> list[ReviewEntry]:
    return [version for version in versions if decisions.get(version.digest) != EXCLUDE]


def has_spare_copies(versions: Iterable[ReviewEntry], decisions: Decisions, kept: Collection[str]) -> bool:
    """Whether several files of a group remain, and not all of them by choice."""
    left = remaining(versions, decisions)
    return sum(len(each.files) for each in left) > 1 and any(each.digest not in kept for each in left)


def keeping(versions: Sequence[ReviewEntry], kept: Collection[str], decisions: Decisions) -> dict[str, str]:
    """The decisions that leave only the `kept` of a group. A class given to a copy passes to them."""
    made = {version.digest: EXCLUDE for version in versions if version.digest not in kept}
    classes = {decisions[digest] for digest in made if is_class(decisions.get(digest))}
    if len(classes) == 1:
        undecided = (v.digest for v in versions if v.digest in kept and v.digest not in decisions)
        made |= dict.fromkeys(undecided, classes.pop())
    return made


def reordered(
    order: Sequence[str], fresh: Sequence[str], position: str | None, pending: Pending
) -> list[str]:
    """`fresh`, except that nothing moves at, before or just after the cursor.

    In an order that starts anew, what is settled lies behind the cursor.
    """
    if position in order:
        after = range(order.index(position) + 1, len(order))
        fixed = list(islice((place for place in after if pending(order[place])), AHEAD))
        head = list(order[: max(fixed, default=after.start - 1) + 1])
    else:
        head = [digest for digest in filterfalse(pending, fresh) if digest != position]
        head += [position] if position else []
    # The window waits for this after each decision, so it makes no set of the whole queue.
    placed = set(head).intersection(fresh)
    rest = sorted(filterfalse(placed.__contains__, fresh), key=pending, reverse=True)
    return [*filter(placed.__contains__, head), *rest]


def upcoming(order: Sequence[str], position: str | None, pending: Pending, count: int) -> list[str]:
    """The next pending digests after the cursor, and then those that were passed over."""
    place = order.index(position) if position in order else -1
    return list(
        islice(filter(pending, chain(islice(order, place + 1, None), islice(order, max(place, 0)))), count)
    )
