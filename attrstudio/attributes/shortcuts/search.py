"""Find what tells the two sides apart but is not the attribute, and make them alike in that respect."""

import hashlib
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from attrstudio.attributes.corrections import store_mask
from attrstudio.attributes.recordings import one_frame_each
from attrstudio.attributes.shortcuts import margin
from attrstudio.attributes.shortcuts.edited import Crop, Edit, edited, unedited
from attrstudio.attributes.shortcuts.kinds import Shortcut
from attrstudio.attributes.shortcuts.registry import CHECKS, measure
from attrstudio.attributes.shortcuts.sample import FEWEST_PICTURES, Finding, Remedy, Sample
from attrstudio.base.arrays import Array
from attrstudio.base.errors import UnreadableImage
from attrstudio.base.executor import LOCAL, Executor
from attrstudio.base.jobs import Observer, counted, ignore, span
from attrstudio.datasets.labelled import NEGATIVE, POSITIVE, LabelledSet
from attrstudio.datasets.masks import read_mask
from attrstudio.images.picture import Picture

MOST_PICTURES = 150  # on each side
_EXAMPLES = 6
_SIGNIFICANCE = 0.01 / 40  # one false alarm in a hundred sets, shared among all tests in both directions

Sides = dict[Picture, bool]  # whether each is a positive


def find_shortcuts(
    labelled: LabelledSet,
    accepted: Collection[str] = (),
    observer: Observer = ignore,
    executor: Executor = LOCAL,
) -> tuple[Shortcut, ...]:
    """Gravest first. Kinds in `accepted` are the attribute: neither they nor what they cause is reported."""
    sample = _measured(_chosen(labelled), executor, span(observer, 0, 0.6))
    shortcuts, explained = [], set[str]()
    for step, check in enumerate(CHECKS):
        if sample is None or check.kind in explained or (check.moves_margin and margin.is_alike(sample)):
            continue
        if (finding := check.find(sample)) is None:
            continue
        explained.update(check.explains)
        if check.kind not in accepted:
            shortcuts.append(_reported(check.kind, finding, sample))
        if check.hides_others:
            sample = _remedied(sample, finding.remedy(), executor, _step(observer, 0.6, step, len(CHECKS)))
    return tuple(sorted(shortcuts, key=lambda shortcut: -shortcut.auc))


def made_alike(
    labelled: LabelledSet, shortcuts: Iterable[Shortcut], seed: int, observer: Observer = ignore
) -> tuple[LabelledSet, dict[str, str]]:
    """The set without those differences, and the digest of each edited picture's original, by its own."""
    kinds = {shortcut.kind for shortcut in shortcuts}
    checks = [check for check in CHECKS if check.kind in kinds]
    sides, chosen = _sides(labelled), _chosen(labelled)
    current, masks = {picture: picture for picture in sides}, dict(labelled.masks)
    for step, check in enumerate(checks):
        part = _step(observer, 0, step, len(checks))
        sample = _measured({current[p]: side for p, side in chosen.items()}, LOCAL, span(part, 0, 0.5))
        # The evidence has been weighed already, perhaps on a larger set than this.
        if sample is None or (finding := check.find(replace(sample, significance=1))) is None:
            continue
        edits = _edits({current[p]: side for p, side in sides.items()}, finding.remedy(), seed, check.kind)
        edits = counted(edits, len(sides), "Making the sides alike", span(part, 0.5, 1))
        for original, edit in zip(sides, edits, strict=True):
            if isinstance(edit, Crop) and original.digest in masks:
                masks[original.digest] = _cropped(masks[original.digest], current[original], edit)
            if edit is not None:
                current[original] = edited(current[original], edit)
    renamed = {old.digest: new.digest for old, new in current.items() if new != old}
    alike = replace(
        labelled,
        classes={
            name: tuple(current[p] if p.digest in renamed else p for p in pictures)
            for name, pictures in labelled.classes.items()
        },
        masks={renamed.get(digest, digest): mask for digest, mask in masks.items()},
        trusted=frozenset(renamed.get(digest, digest) for digest in labelled.trusted),
    )
    return (alike if renamed else labelled), {new: old for old, new in renamed.items()}


def _cropped(mask: Picture, picture: Picture, crop: Crop) -> Picture:
    """It is read first, since a mask's pixels alone lack its transparency, indices and orientation."""
    try:
        content = store_mask(crop.apply(read_mask(mask, picture)))
    except UnreadableImage:
        return mask  # learning reports why
    return replace(mask, digest=hashlib.sha256(content).hexdigest(), content=content)


def _step(observer: Observer, start: float, step: int, steps: int) -> Observer:
    return span(span(observer, start, 1), step / steps, (step + 1) / steps)


def _sides(labelled: LabelledSet) -> Sides:
    """In the order of their digests, which is random and owes nothing to names."""
    labels, _ = labelled.labels()
    pictures = sorted((p for p in labels if labels[p] in (POSITIVE, NEGATIVE)), key=lambda p: p.digest)
    return {picture: labels[picture] == POSITIVE for picture in pictures}


def _chosen(labelled: LabelledSet) -> Sides:
    sides = _sides(labelled)
    independent = {side: one_frame_each(p for p in sides if sides[p] == side) for side in (True, False)}
    return {picture: side for side, pictures in independent.items() for picture in pictures[:MOST_PICTURES]}


def _readable_measures(picture: Picture) -> Array | None:
    try:
        return measure(picture)
    except UnreadableImage:  # learning reports it
        return None


def _measured(sides: Sides, executor: Executor, observer: Observer) -> Sample | None:
    """None where there are too few pictures to tell."""
    if not _enough(list(sides.values())):
        return None
    results = counted(executor.map(_readable_measures, sides), len(sides), "Looking for shortcuts", observer)
    records = {p: record for p, record in zip(sides, results, strict=True) if record is not None}
    if not _enough(positive := [sides[picture] for picture in records]):
        return None
    table = np.array(list(records.values()), next(iter(records.values())).dtype)
    return Sample(tuple(records), np.array(positive), table, measure, _SIGNIFICANCE)


def _enough(positive: list[bool]) -> bool:
    return min(positive.count(True), positive.count(False)) >= FEWEST_PICTURES


def _edits(sides: Sides, remedy: Remedy, seed: int, kind: str) -> Iterator[Edit | None]:
    draws: dict[Picture, float] = {}
    for side in (True, False):
        pictures = [picture for picture in sides if sides[picture] == side]
        pictures.sort(key=lambda picture: hashlib.sha256(f"{seed} {kind} {picture.digest}".encode()).digest())
        draws |= {picture: (rank + 0.5) / len(pictures) for rank, picture in enumerate(pictures)}
    return LOCAL.map(partial(_edit, remedy), ((p, side, draws[p]) for p, side in sides.items()))


def _edit(remedy: Remedy, arguments: tuple[Picture, bool, float]) -> Edit | None:
    try:
        return remedy(*arguments)
    except UnreadableImage:
        return None


def _remedied(sample: Sample, remedy: Remedy, executor: Executor, observer: Observer) -> Sample | None:
    sides = dict(zip(sample.pictures, sample.positive.tolist(), strict=True))
    edits = zip(sides, _edits(sides, remedy, 0, ""), strict=True)
    return _measured({edited(p, edit) if edit else p: sides[p] for p, edit in edits}, executor, observer)


def _reported(kind: str, finding: Finding, sample: Sample) -> Shortcut:
    contrast = finding.contrast
    rows = np.flatnonzero(contrast.affected)
    best = rows[np.argsort(-contrast.values[rows], kind="stable")[:_EXAMPLES]]
    examples = [unedited(sample.pictures[row]) for row in best]
    return Shortcut(
        kind,
        contrast.sentence(finding.predicate),
        contrast.auc,
        tuple(picture.digest for picture in examples),
        tuple(str(picture.path) for picture in examples),
    )
