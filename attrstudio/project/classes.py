"""A set of many classes as a project stores it: a record of every file that came in."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from attrstudio.cleaning.decisions import UNSURE, Decisions, is_class
from attrstudio.datasets.sources import Source, SourceFile
from attrstudio.images.picture import Picture


@dataclass(frozen=True)
class ClassSet:
    files: tuple[SourceFile, ...]

    @cached_property
    def labels(self) -> dict[str, tuple[str, ...]]:
        """By digest, the classes that a picture is filed under. More than one is a conflict."""
        labels: dict[str, tuple[str, ...]] = defaultdict(tuple)
        for file in self.files:
            if file.digest and file.label and (name := file.class_name) not in labels[file.digest]:
                labels[file.digest] += (name,)
        return dict(labels)

    @cached_property
    def digests(self) -> frozenset[str]:
        return frozenset(file.digest for file in self.files if file.digest)

    @cached_property
    def sizes(self) -> dict[str, int]:
        """Each class's distinct pictures as they were filed, in name order."""
        sizes = Counter(name for names in self.labels.values() for name in names)
        return {name: sizes[name] for name in sorted(sizes, key=lambda name: (name.casefold(), name))}

    def sizes_after(self, decisions: Decisions) -> dict[str, int]:
        sizes = Counter(self.sizes)
        for digest, decision in decisions.items():
            if decision != UNSURE and (given := self.labels.get(digest, ())) != (decision,):
                sizes.subtract(given)
                sizes[decision] += is_class(decision) and digest in self.digests
        return {name: sizes[name] for name in self.sizes}

    def source(self, name: str, pictures: Mapping[str, Picture]) -> Source:
        return Source.from_records(name, self.files, pictures)

    def with_replacements(self, digests: Mapping[str, str]) -> "ClassSet":
        if self.digests.isdisjoint(digests):
            return self
        return ClassSet(
            tuple(replace(f, digest=digests[f.digest]) if f.digest in digests else f for f in self.files)
        )
