"""The review table: a CSV that holds suspicions and decisions, for people, scripts and colleagues."""

import unicodedata
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath

from attrstudio.base.errors import AttrstudioError
from attrstudio.base.tables import read_table, write_table
from attrstudio.review.decisions import ACTIONS, LABELS, Decisions, action_taken, outcome
from attrstudio.review.ranking import SuspectRanking
from attrstudio.review.review_set import ReviewEntry, ReviewSet

COLUMNS = ("path", "label", "suspicion", "decision", "reason", "sha256", "format")
VERSION = 1


@dataclass(frozen=True)
class Imported:
    """A table's decisions by digest, compared with ours, which stand."""

    new: dict[str, str]
    disagreements: dict[str, str]  # theirs
    agreed: int
    unknown: tuple[str, ...]  # the paths of pictures that we do not have

    @property
    def sentence(self) -> str:
        counts = f"{len(self.new)} new, {self.agreed} the same, {len(self.disagreements)} in disagreement"
        return (
            f"Decisions: {counts}" + f", {len(self.unknown)} on unknown pictures" * bool(self.unknown) + "."
        )


def write_review(ranking: SuspectRanking, decisions: Decisions, path: Path) -> None:
    """A row per file, the most doubtful first. A decision on the label settles the suspicion."""
    rows = []
    for entry in ranking.review_set.entries:
        decision = decisions.get(entry.digest, "")
        for picture, label in entry.files:
            doubt = ranking.of(entry) if label == entry.label or not entry.readable else 1 - ranking.of(entry)
            doubt = float(decision != label) if decision in LABELS else round(doubt, 6)
            reason = (
                ranking.reason(entry) if label == entry.label else f"The same file as {entry.picture.path}."
            )
            action = action_taken(decision, label)
            rows.append((str(picture.path), label, doubt, action, reason, entry.digest, VERSION))
    write_table(path, COLUMNS, sorted(rows, key=lambda row: -row[2]))


def read_decisions(path: Path, found: ReviewSet, ours: Decisions) -> Imported:
    """Pictures are matched by content or, without the sha256 column, by the end of their paths."""
    by_name = defaultdict(list)
    for entry in found.entries:
        for picture, label in entry.files:
            parts = _parts(str(picture.path))
            by_name[parts[-1]].append((parts, entry, label))
    theirs: dict[str, tuple[str, int]] = {}
    unknown = []
    for line, row in read_table(path, ("path", "decision")):
        where, action, label = f"{path}, line {line}", row["decision"].lower(), row.get("label", "").lower()
        if row.get("format", "").isdecimal() and int(row["format"]) > VERSION:
            raise AttrstudioError(f"{path} was saved by a newer attrstudio. Please upgrade to open it.")
        if not action:
            continue
        if action not in ACTIONS:
            raise AttrstudioError(f"{where}: the decision {action!r} is none of {', '.join(ACTIONS)}.")
        if label and label not in LABELS:
            raise AttrstudioError(f"{where}: the label {label!r} is neither positive nor negative.")
        parts, digest = _parts(row["path"]), row.get("sha256", "").lower()
        if digest:
            matches = [(found.entry(digest), found.entry(digest).label)] if digest in found.places else []
        else:
            matches = _closest(parts, by_name.get(parts[-1], []) if parts else [])
        if len({entry.digest for entry, _ in matches}) > 1:
            raise AttrstudioError(f"{where}: several pictures match {row['path']}. Give more of its path.")
        if not matches:
            unknown.append(row["path"])
            continue
        entry, our_label = matches[0]
        decision = outcome(action, label or our_label)
        earlier, earlier_line = theirs.setdefault(entry.digest, (decision, line))
        if earlier != decision:
            raise AttrstudioError(
                f"{where} contradicts line {earlier_line}, which is about the same picture."
            )
    new = {digest: decision for digest, (decision, _) in theirs.items() if digest not in ours}
    other = {
        digest: decision for digest, (decision, _) in theirs.items() if ours.get(digest, decision) != decision
    }
    return Imported(new, other, len(theirs) - len(new) - len(other), tuple(unknown))


def _parts(path: str) -> tuple[str, ...]:
    """The same whichever system wrote the path: Windows has backslashes, and macOS splits accents off."""
    return PureWindowsPath(unicodedata.normalize("NFC", path)).parts


def _closest(
    parts: tuple[str, ...], files: list[tuple[tuple[str, ...], ReviewEntry, str]]
) -> list[tuple[ReviewEntry, str]]:
    """Those of the files that share the longest ending with a path."""
    for length in range(len(parts), 0, -1):
        if matches := [(entry, label) for own, entry, label in files if own[-length:] == parts[-length:]]:
            return matches
    return []
