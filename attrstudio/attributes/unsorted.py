"""Guess labels for unsorted pictures from a word and a few answers, and choose what to ask next."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from attrstudio.attributes.deep.evidence import between_classes
from attrstudio.attributes.deep.filters import top_mean
from attrstudio.attributes.deep.layers import WORDS_CELLS, WORDS_PICTURE
from attrstudio.attributes.deep.words import direction_of
from attrstudio.attributes.training import FEWEST_POSITIVES
from attrstudio.base.arrays import Array
from attrstudio.base.errors import AttrstudioError
from attrstudio.base.executor import Executor
from attrstudio.base.jobs import Observer, counted
from attrstudio.datasets.labelled import POSITIVE, LabelledSet
from attrstudio.images.find import Skipped, attempt
from attrstudio.images.picture import Picture

MOST_UNSORTED = 1000  # that are measured for learning
_MOST_GUESSES = 40, 110  # positive and negative
_NEGATIVE_SHARE = 0.8  # of those below the cut, the lowest; the rest are too doubtful to learn from
_EXAMPLES_WORTH_A_WORD = 4  # a side
_ALIKE = 0.5  # the centred cosine above which one answer serves for two pictures


def _standard(values: Array) -> Array:
    return (values - values.mean()) / (values.std() + 1e-9)


def _measure(direction: Array, picture: Picture) -> tuple[Array, float]:
    return WORDS_PICTURE.cells(picture)[0, 0], top_mean(WORDS_CELLS.cells(picture) @ direction, 0.05)


def with_guesses(
    labelled: LabelledSet, words: str, observer: Observer, executor: Executor
) -> tuple[LabelledSet, frozenset[str], tuple[Skipped, ...]]:
    """The set with the clearest unsorted pictures on a side; their digests; and the unreadable ones."""
    labels, known = labelled.labels()[0], set(labelled.pictures)
    unsorted = sorted(set(labelled.unsorted) - known, key=lambda picture: picture.digest)[:MOST_UNSORTED]
    pictures, direction = (
        [*sorted(labels, key=lambda p: p.digest)[:MOST_UNSORTED], *unsorted],
        direction_of(words),
    )
    results = executor.map(partial(attempt, partial(_measure, direction)), pictures)
    found = dict(zip(pictures, counted(results, len(pictures), "Matching the words", observer), strict=True))
    measured = {picture: each for picture, each in found.items() if not isinstance(each, Skipped)}
    if len(measured) < 2 * FEWEST_POSITIVES:
        raise AttrstudioError(
            f"Learning from unsorted pictures needs at least {2 * FEWEST_POSITIVES} readable ones."
        )
    vectors, local = (np.array(column) for column in zip(*measured.values(), strict=True))
    answers = np.array([0 if p not in labels else 1 if labels[p] == POSITIVE else -1 for p in measured])
    guesses = guess_labels(vectors, _standard(vectors @ direction) + _standard(local), answers)
    positives, negatives = (
        [p for p, each in zip(measured, guesses, strict=True) if each == side] for side in (1, -1)
    )
    classes = LabelledSet.binary([*labelled.positives, *positives], [*labelled.negatives, *negatives]).classes
    skipped = tuple(each for picture in unsorted if isinstance(each := found[picture], Skipped))
    return replace(labelled, classes=classes), frozenset(p.digest for p in (*positives, *negatives)), skipped


def guess_labels(vectors: Array, match: Array, answers: Array) -> Array:
    """Per picture, 1 or -1 for a guess, and 0 for none. `answers` is coded alike, and needs no guess.

    `vectors` are pictures × channels, and `match` is how well the words fit each.
    """
    centred, evidence = vectors - vectors.mean(axis=0), _standard(match)
    gram, answered = centred @ centred.T, answers != 0
    if fewer := min((answers == 1).sum(), (answers == -1).sum()):
        # Kernel ridge regression of the answers, which corrects the word where they disagree with it.
        among = gram[np.ix_(answered, answered)]
        targets = answers[answered] - answers[answered].mean()
        learnt = gram[:, answered] @ np.linalg.solve(
            among + among.diagonal().mean() * np.eye(len(among)), targets
        )
        evidence = _standard(evidence + _standard(learnt) * np.sqrt(fewer / _EXAMPLES_WORTH_A_WORD))
    above = np.where(answered, answers == 1, evidence > _cut(evidence))
    # A picture that is like the others above the cut probably belongs with them, whatever the word says.
    np.fill_diagonal(gram, 0)
    evidence = evidence + _standard(gram @ (above - above.mean())) / 2
    order = [row for row in np.argsort(-evidence, kind="stable") if not answered[row]]
    lacking = [max(FEWEST_POSITIVES - (answers == side).sum(), 0) for side in (1, -1)]
    count = min(
        max(int((evidence[order] > _cut(evidence)).sum()), lacking[0]), max(len(order) - lacking[1], 0)
    )
    below = np.array(order[count:], int)[::-1][
        : max(round(_NEGATIVE_SHARE * (len(order) - count)), lacking[1])
    ]
    guesses = np.zeros(len(answers), int)
    guesses[order[: min(count, _MOST_GUESSES[0])]] = 1
    guesses[below[:: -(-len(below) // _MOST_GUESSES[1]) or 1]] = -1
    return guesses


def _cut(evidence: Array) -> float:
    """Between the two classes; but if the attribute is rare there is only one, and then above its bulk."""
    return max(between_classes(evidence), float(np.quantile(evidence, 0.6)))


def next_questions(pictures: Sequence[Picture], scores: Array, threshold: float, count: int) -> list[Picture]:
    """Those that would teach most: nearest the threshold, on either side in turn, and unlike each other.

    `scores` are the current model's, for pictures that have no answer yet.
    """
    sides = [np.flatnonzero(side) for side in (scores > threshold, scores <= threshold)]
    turns = np.concatenate([np.argsort(np.argsort(abs(scores[side] - threshold))) for side in sides])
    nearest = np.concatenate(sides)[np.argsort(turns, kind="stable")][: 6 * count]
    if len(nearest) <= count:
        return [pictures[row] for row in nearest]
    vectors = np.array([WORDS_PICTURE.cells(pictures[row])[0, 0] for row in nearest])
    vectors -= vectors.mean(axis=0)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-9
    repeats = (np.tril(vectors @ vectors.T, -1) > _ALIKE).any(axis=1)
    return [pictures[row] for row in nearest[np.argsort(repeats, kind="stable")][:count]]
