"""Between the few weights that are fitted for a cue, and its effect."""

from collections.abc import Iterator, Mapping

import numpy as np

from attrstudio.base.arrays import Array


class Bases:
    """Those of one shape are multiplied in one call, since threads would queue for the GIL after each."""

    def __init__(self, by_cue: dict[str, Array]) -> None:
        self._by_cue = by_cue
        self._stacks: dict[tuple[str, ...], list[tuple[list[str], Array]]] = {}

    def weight_count(self, key: str) -> int:
        return self._by_cue[key].shape[1]

    def effects(self, weights: Mapping[str, Array]) -> dict[str, Array]:
        effects = dict(weights)
        for keys, bases, vectors in self._stacked(weights):
            effects.update(zip(keys, (bases @ vectors[:, :, None])[:, :, 0], strict=True))
        return effects

    def gradients(self, by_effect: Mapping[str, Array]) -> dict[str, Array]:
        """By each cue's weights, from the gradient by its effect."""
        gradients = dict(by_effect)
        for keys, bases, vectors in self._stacked(by_effect):
            gradients.update(zip(keys, (vectors[:, None] @ bases)[:, 0], strict=True))
        return gradients

    def _stacked(self, vectors: Mapping[str, Array]) -> Iterator[tuple[list[str], Array, Array]]:
        if (cues := tuple(vectors)) not in self._stacks:
            by_shape: dict[tuple[int, ...], list[str]] = {}
            for key in cues:
                by_shape.setdefault(self._by_cue[key].shape, []).append(key)
            self._stacks[cues] = [
                (keys, np.array([self._by_cue[key] for key in keys])) for keys in by_shape.values()
            ]
        for keys, bases in self._stacks[cues]:
            yield keys, bases, np.array([vectors[key] for key in keys], np.float32)
