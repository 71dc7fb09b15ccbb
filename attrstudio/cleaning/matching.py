"""Find the picture that a table's row means, by its content or else by its path."""

import os
from collections import defaultdict
from typing import NamedTuple

from attrstudio.cleaning.review_set import ReviewEntry, ReviewSet
from attrstudio.datasets.sources.files import Parts, path_parts, shared_ending
from attrstudio.datasets.sources.folders import is_split


class Match(NamedTuple):
    entry: ReviewEntry
    label: str  # of the file that matched


class PathIndex:
    """A path matches a file if they agree from the class's folder on, so the set may have moved."""

    def __init__(self, found: ReviewSet) -> None:
        self._found = found
        self._by_name: dict[str, list[tuple[Parts, Match]]] = defaultdict(list)
        folders = defaultdict(set)
        for entry in found.entries:
            for picture, label in entry.files:
                parts = path_parts(str(picture.path))
                self._by_name[parts[-1]].append((parts, Match(entry, label)))
                folders[label].add(parts[:-1])
        every = [parts for each in folders.values() for parts in each]
        self._root = _shared_start(every)
        self._above = {label: max(self._root, _shared_start(list(f)) - 1) for label, f in folders.items()}
        self._folder_names = {name for parts in every for name in parts[self._root :]} | folders.keys()

    def matches(self, path: str, digest: str) -> list[Match]:
        """The files that fit best; none where the picture is not in the set."""
        parts = path_parts(path)
        if digest:
            if digest not in self._found.places:
                return []
            entry = self._found.entry(digest)
            fitting = [(path_parts(str(p.path)), Match(entry, label)) for p, label in entry.files]
        else:
            named = self._by_name.get(parts[-1], []) if parts else []
            fitting = [(own, match) for own, match in named if self._fits(parts, own, match.label)]
        longest = max((shared_ending(parts, own) for own, _ in fitting), default=0)
        return [match for own, match in fitting if shared_ending(parts, own) == longest]

    def _fits(self, parts: Parts, own: Parts, label: str) -> bool:
        shared = shared_ending(parts, own)
        if shared == len(parts):
            return True
        if shared < max(2, len(own) - self._above[label]):
            return False
        differing = parts[-shared - 1]
        if shared < len(own) - self._root:
            return differing not in self._folder_names and not is_split(differing)
        ours = own[-shared - 1] if shared < len(own) else ""
        return not (is_split(differing) and is_split(ours))


def _shared_start(folders: list[Parts]) -> int:
    return len(os.path.commonprefix(folders))  # noqa: RUF071
