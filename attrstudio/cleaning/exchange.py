"""The review table: a CSV that holds suspicions and decisions, for people, scripts and colleagues."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from attrstudio.base.errors import AttrstudioError
from attrstudio.base.tables import MissingColumns, Rows, read_table, write_table
from attrstudio.cleaning.decisions import (
    ACTIONS,
    EXCLUDE,
    FLIP,
    KEEP,
    LABELS,
    UNSURE,
    Decisions,
    action_taken,
    is_class,
)
from attrstudio.cleaning.matching import Match, PathIndex
from attrstudio.cleaning.ranking import SuspectRanking
from attrstudio.cleaning.review_set import ReviewSet
from attrstudio.datasets.sources.source import AS_CLASS

_FIRST_COLUMNS = ("path", "label", "suspicion", "decision", "reason", "sha256", "format")
COLUMNS = (*_FIRST_COLUMNS, "suggestion", "set")
VERSION = 2
_ENOUGH_ROWS = 4  # of one label, to tell another set's table from a few files that were moved
_SAME_SET = 0.8  # the share of every class that a table lists, if it is of this set under another name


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


def write_review(ranking: SuspectRanking, decisions: Decisions, path: Path, name: str = "") -> None:
    write_table(path, *review_rows(ranking, decisions, name))


def review_rows(
    ranking: SuspectRanking, decisions: Decisions, name: str = ""
) -> tuple[tuple[str, ...], list[tuple]]:
    """The columns, and a row per file, the most doubtful first. A decided class settles the suspicion."""
    rows, classes = [], ranking.review_set.classes
    for entry in ranking.review_set.entries:
        decision, suggestion = decisions.get(entry.digest, ""), ranking.suggestion(entry)
        for picture, label in entry.files:
            doubt = (
                float(decision != label) if is_class(decision) else round(ranking.of_label(entry, label), 6)
            )
            reason = (
                ranking.reason(entry) if label == entry.label else f"The same file as {entry.picture.path}."
            )
            action = _as_cell(decision, label, classes)
            rows.append(
                (str(picture.path), label, doubt, action, reason, entry.digest, VERSION, suggestion, name)
            )
    return COLUMNS, sorted(rows, key=lambda row: -row[2])


def typed_rows(path: Path) -> Rows:
    """The decided rows of a table that is about to be replaced. Any other work in the file is an error."""
    if not path.is_file() or not path.stat().st_size:
        return []
    try:
        rows = read_table(path, _FIRST_COLUMNS)
    except MissingColumns:
        raise AttrstudioError(f"{path} exists, and is not a review table. Choose another name.") from None
    for line, row in rows:
        if any(cell for column, cell in row.items() if column not in COLUMNS):
            raise AttrstudioError(f"{path}, line {line}: an added column would be lost. Choose another name.")
    return [(line, row) for line, row in rows if row["decision"]]


def check_table(path: Path, found: ReviewSet, decisions: Decisions) -> None:
    """Raise unless a new table with these decisions would keep all that the file holds."""
    if typed_rows(path):
        held = read_decisions(path, found, decisions)
        if lost := len(held.new) + len(held.disagreements) + len(held.unknown):
            raise AttrstudioError(
                f"Replacing {path} would lose {lost} of the decisions in it. Choose another name."
            )


def read_decisions(path: Path, found: ReviewSet, ours: Decisions, name: str = "") -> Imported:
    """Pictures are matched by content or, without a sha256, by their paths. `name` is that of our set."""
    index, classes = PathIndex(found), found.classes
    rows = [(line, row) for line, row in read_table(path, ("path", "decision")) if not _is_total(row)]
    _check_version(path, rows)
    matched = [index.matches(row["path"], row.get("sha256", "").lower()) for _, row in rows]
    _check_set(path, rows, matched, found, name)
    theirs: dict[str, tuple[str, int]] = {}
    unknown = []
    for (line, row), matches in zip(rows, matched, strict=True):
        if not row["decision"]:
            continue
        where, label = f"{path}, line {line}", _class_meant(row.get("label", ""), classes)
        if not (row["path"] or row.get("sha256")):
            raise AttrstudioError(f"{where}: the decision {row['decision']!r} has no path beside it.")
        if row.get("label") and not label and matches:
            raise AttrstudioError(f"{where}: the label {row['label']!r} is none of {_listed(classes)}.")
        if label and not row.get("sha256"):
            matches = [match for match in matches if match.label == label]
        if len({match.entry.digest for match in matches}) > 1:
            raise AttrstudioError(f"{where}: several pictures match {row['path']}. Give more of its path.")
        if not matches:
            unknown.append(row["path"])
            continue
        for own in {label or match.label for match in matches}:
            decision = _from_cell(row["decision"], own, classes, where)
            earlier, earlier_line = theirs.setdefault(matches[0].entry.digest, (decision, line))
            if earlier != decision and earlier_line == line:
                raise AttrstudioError(f"{where}: {row['path']} is in several classes. Name the right one.")
            if earlier != decision:
                raise AttrstudioError(
                    f"{where} contradicts line {earlier_line}, which is about the same picture."
                )
    new = {digest: decision for digest, (decision, _) in theirs.items() if digest not in ours}
    other = {
        digest: decision for digest, (decision, _) in theirs.items() if ours.get(digest, decision) != decision
    }
    return Imported(new, other, len(theirs) - len(new) - len(other), tuple(unknown))


def _listed(classes: Collection[str]) -> str:
    return ", ".join(list(classes)[:8]) + ", …" * (len(classes) > 8)


def _number(cell: str) -> float | None:
    return float(cell.replace(",", ".")) if re.fullmatch(r"-?[0-9]+([.,][0-9]+)?", cell) else None


def _folded(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).casefold().split())


def _class_meant(cell: str, classes: Collection[str]) -> str:
    """The class, or "". A spreadsheet changes capitals, and turns 007 into 7."""
    if not cell or cell in classes:
        return cell
    folded, number = _folded(cell), _number(cell)
    alike = [c for c in classes if _folded(c) == folded or (number is not None and _number(c) == number)]
    return alike[0] if len(alike) == 1 else ""


def _as_cell(decision: str, label: str, classes: Collection[str]) -> str:
    """A class that is new, or is named like an action, is marked as a class."""
    if not is_class(decision):
        return decision
    if decision != label and (decision not in classes or decision.lower() in ACTIONS):
        return decision + AS_CLASS
    action = action_taken(decision, label)
    return decision if action == FLIP and len(classes) > 2 else action


def _from_cell(cell: str, label: str, classes: Collection[str], where: str) -> str:
    action, named = cell.lower(), _class_meant(cell, classes)
    if action not in ACTIONS:
        bare = cell.removesuffix(AS_CLASS)
        may_be_new = bare != cell and is_class(bare) and set(classes) != set(LABELS)
        if decision := named or _class_meant(bare, classes) or (bare if may_be_new else ""):
            return decision
        words = ", ".join(word for word in ACTIONS if word != FLIP or len(classes) == 2)
        raise AttrstudioError(f"{where}: the decision {cell!r} is none of {words}, {_listed(classes)}.")
    if named == cell != action:
        raise AttrstudioError(f"{where}: {cell!r} is also a class. Write {action!r} or {cell + AS_CLASS!r}.")
    if action == FLIP:
        if len(classes) != 2:
            raise AttrstudioError(f"{where}: flip is for two classes. Write the name of the right class.")
        return next(other for other in classes if other != label)
    return label if action == KEEP else action


def _is_total(row: dict[str, str]) -> bool:
    """A row of sums or remarks, which neither names a file nor decides anything."""
    names_file = len(row.get("sha256", "")) == 64 or re.search(r"\.[a-z]\w{1,3}$", row["path"], re.IGNORECASE)
    counts = not row["decision"] or _number(row["decision"]) is not None
    return not names_file and counts and not re.search(r"[/\\]\S", row["path"] if row["decision"] else "")


def _check_version(path: Path, rows: Rows) -> None:
    cells = {row["format"]: line for line, row in reversed(rows) if row.get("format")}
    odd = {cell: line for cell, line in cells.items() if _number(cell) not in range(1, VERSION + 1)}
    if not odd:
        return
    cell = min(odd, key=odd.__getitem__)
    if len(cells) == 1 and cell.isdecimal() and int(cell) > VERSION:
        raise AttrstudioError(f"{path} was saved by a newer attrstudio. Please upgrade to open it.")
    raise AttrstudioError(f"{path}, line {odd[cell]}: the format {cell!r} is not a version of this table.")


def _check_set(path: Path, rows: Rows, matched: list[list[Match]], found: ReviewSet, name: str) -> None:
    """Refuse the table of another attribute or set, by its name or else by how it files our pictures."""
    meant = {cell: _class_meant(cell, found.classes) for cell in {row.get("label", "") for _, row in rows}}
    listed, known, same, other = (Counter[str]() for _ in range(4))
    for (_, row), matches in zip(rows, matched, strict=True):
        if label := meant[row.get("label", "")]:
            ours = {own for match in matches for own in match.entry.labels}
            moves = row["decision"].lower() not in ("", KEEP, EXCLUDE, UNSURE)  # perhaps it was moved since
            listed[label] += 1
            known[label] += bool(ours)
            same[label] += label in ours
            other[label] += bool(ours) and label not in ours and not moves
    names = {row.get("set", "") for _, row in rows} - {""}
    foreign = sorted(each for each in names if name and not _class_meant(each, [name]))
    sizes = Counter(label for entry in found.entries for _, label in entry.files)
    renamed = not other.total() and all(same[c] >= _SAME_SET * max(sizes[c], listed[c]) for c in sizes)
    if foreign and not renamed:
        raise AttrstudioError(
            f"{path} holds decisions on “{foreign[0]}”, not on “{name}”. "
            "If both names mean the same, empty the table's column “set”."
        )
    for label in listed:
        # Two attributes often share their negatives and none of their positives.
        absent = found.is_attribute and not (name and names) and same.total() and not known[label]
        if (absent and listed[label] >= _ENOUGH_ROWS) or other[label] >= max(_ENOUGH_ROWS, same[label] + 1):
            raise AttrstudioError(
                f"{path} seems to be about another attribute or set: of the {listed[label]} pictures "
                f"that it labels {label}, {same[label] or 'none'} are labelled so here."
            )
