"""The paper's model, and recognition with it."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from attrstudio.attributes.contract import Contributions, Detection, Explanation, LearntCue, Swatch, Term
from attrstudio.attributes.paper import constants
from attrstudio.attributes.paper.elements import Elements, Form, element_values, elements_of
from attrstudio.attributes.paper.geometry import BINS, VERSION
from attrstudio.attributes.paper.rules import Rules
from attrstudio.attributes.paper.wording import sentence_of, title_of
from attrstudio.base.arrays import Array
from attrstudio.features.codebook import PATCH, Codebook, patches
from attrstudio.features.segments import Segments, segments
from attrstudio.images.colours import colour_name
from attrstudio.images.picture import Picture

_WITHIN_NOTE = "The model does not explain it, but it lies within the pattern, so the mask takes it in."
_BACKDROP_NOTE = "It runs along much of the frame, so it is a backdrop with no shape of its own."
_UNPAIRED_NOTE = "Its appearance is not the model's, or it has no partner with the other appearance."


def bounded(mean_log_ratio: Array) -> Array:
    """A picture's score, from 0 to 1."""
    return mean_log_ratio / (mean_log_ratio + constants.HALF_SCORE)


@dataclass(frozen=True)
class _Inference:
    segments: Segments
    appearances: Array
    elements: Elements
    margins: Array  # per element: log p / β
    score: float
    owners: Array  # per segment: the element that explains it, or -1


@dataclass(frozen=True)
class PaperModel:
    codebook: Codebook
    form: Form
    distributions: Array  # slots × bins: Φ and Ψ
    backgrounds: Array  # the same over the negatives
    active: tuple[int, ...]  # slots, in the order of their activation
    beta: float
    threshold: float
    rules: Rules

    method, networks = "paper", ()

    def __post_init__(self) -> None:
        slots, (appearances, types) = len(self.form.slots), self.codebook.appearances.shape
        if not (
            self.distributions.shape == self.backgrounds.shape == (slots, BINS)
            and self.codebook.patch_types.shape == (types, PATCH * PATCH * 3)
            and all(member is None or 0 <= member < appearances for member in self.form.members)
            and set(self.active) <= set(range(slots))
            and self.beta > 0
        ):
            raise ValueError("the parts of the model do not fit together")

    @property
    def versions(self) -> dict[str, int]:
        return {f"paper's cue {slot.cue.name}": VERSION for slot in self.form.slots}

    @property
    def title(self) -> str:
        return title_of(self.form, self.codebook)

    @property
    def sentence(self) -> str:
        return sentence_of(self.form, self.codebook, self.distributions, self.backgrounds, self.active)

    @cached_property
    def cues(self) -> tuple[LearntCue, ...]:
        return tuple(
            LearntCue(
                slot.key,
                slot.cue.name,
                slot.group,
                slot.cue.help,
                slot.cue.ends,
                np.linspace(slot.cue.low, slot.cue.high, BINS + 1),
                self.distributions[index],
                self.backgrounds[index],
                index in self.active,
            )
            for index, slot in enumerate(self.form.slots)
        )

    @cached_property
    def swatches(self) -> tuple[Swatch, ...]:
        book, chosen = self.codebook, self.form.members
        return tuple(
            Swatch(colour_name(book.colour(a)), book.typical_patches(a), a in chosen or set(chosen) == {None})
            for a in range(len(book.appearances))
        )

    def structure(self) -> dict[str, object]:
        unary = self.form.kind == "single"
        return {
            "arity": "unary" if unary else "binary",
            "appearance": self.form.appearance,
            "adjacent": None if unary else self.form.kind == "adjacent",
            "beta": self.beta,
        }

    def score(self, picture: Picture) -> float:
        return self._infer(picture).score

    def detect(self, picture: Picture) -> Detection:
        seen = self._infer(picture)
        foreground, present = seen.owners >= 0, seen.score > self.threshold
        highest = np.log(self.distributions[list(self.active)].max(axis=1).prod() / self.beta)
        likelihood = np.zeros(len(foreground))
        likelihood[foreground] = np.minimum(0.5 + 0.5 * seen.margins[seen.owners[foreground]] / highest, 1)
        marked = self._marked(seen)
        likelihood[marked & ~foreground] = 0.51  # the mask is where it exceeds a half
        return Detection(seen.score, present, seen.segments.labels, likelihood, marked & present)

    def _marked(self, seen: _Inference) -> Array:
        """Per segment, whether it is in the mask of a picture that shows the attribute."""
        if self.form.kind != "adjacent":
            return seen.owners >= 0
        return self.rules.spread_out(seen.segments, seen.appearances, seen.owners >= 0)

    def explain(self, picture: Picture, region: int) -> Explanation:
        """Each term is log Φ over a flat distribution, so that its sign says whether the value helps."""
        seen = self._infer(picture)
        appearance, element, note = int(seen.appearances[region]), int(seen.owners[region]), ""
        if element < 0:
            holders = np.flatnonzero((seen.elements.members == region).any(axis=1))
            within = _WITHIN_NOTE if self._marked(seen)[region] else ""
            if not len(holders):
                note = within or (_BACKDROP_NOTE if self.form == Form("single", None) else _UNPAIRED_NOTE)
                return Explanation(-np.inf, -np.inf, (), None, appearance, note)
            element = int(holders[seen.margins[holders].argmax()])
            if seen.margins[element] > 0:
                note = "It fits, but too little of it is paired, or another appearance explains more."
            note = within or note
        members = seen.elements.members[element]
        values = element_values(seen.segments, self.form.kind, members[None])[0]
        chances = self.distributions[np.arange(len(values)), seen.elements.bins[:, element]]
        terms = tuple(
            Term(slot.key, float(values[i]), float(np.log(chances[i] * BINS)) if i in self.active else 0.0)
            for i, slot in enumerate(self.form.slots)
        )
        baseline = float(-np.log(self.beta) - len(self.active) * np.log(BINS))
        partner = None if self.form.kind == "single" else int(members.sum() - region)
        total = baseline + sum(term.contribution for term in terms)
        return Explanation(total, baseline, terms, partner, appearance, note)

    def contributions(self, picture: Picture) -> Contributions:
        seen = self._infer(picture)
        best, order = np.full(len(seen.owners), -1), np.argsort(-seen.margins, kind="stable")[::-1]
        best[seen.elements.members[order].ravel()] = order.repeat(2)  # a segment's best is written last
        elements = np.where(seen.owners >= 0, seen.owners, best)

        def by_segment(values: Array, otherwise: float) -> Array:
            return np.append(values, otherwise)[elements]

        baseline = np.full(len(order), -np.log(self.beta) - len(self.active) * np.log(BINS))
        cues = {
            self.form.slots[i].key: by_segment(np.log(self.distributions[i, seen.elements.bins[i]] * BINS), 0)
            for i in self.active
        }
        return Contributions(
            by_segment(seen.margins, -np.inf), by_segment(baseline, -np.inf), cues, np.zeros(len(best))
        )

    def learnt_function(self, key: str) -> tuple[Array, Array]:
        cue = self.cues[self._slot(key)]
        return (cue.edges[:-1] + cue.edges[1:]) / 2, np.log(cue.foreground * BINS)

    def values(self, picture: Picture, key: str) -> Array:
        seen, slot = self._infer(picture), self._slot(key)
        values = element_values(seen.segments, self.form.kind, seen.elements.members)[:, slot]
        result = np.full(len(seen.owners), np.nan)
        side = int(self.form.slots[slot].group == "Segment 2")
        order = np.argsort(seen.margins)  # a segment's best element is written last
        result[seen.elements.members[order, side]] = values[order]
        return result

    def swatch_of(self, picture: Picture) -> Array:
        return self.codebook.appearance_of(patches(picture))

    def with_cue(self, key: str, active: bool) -> "PaperModel":
        slot = self._slot(key)
        if active == (slot in self.active):
            return self
        # β is a mean over the negatives, so it moves by the cue's mean over them.
        mean = float(self.distributions[slot] @ self.backgrounds[slot])
        if active:
            return replace(self, active=(*self.active, slot), beta=self.beta * mean)
        others = tuple(other for other in self.active if other != slot)
        return replace(self, active=others, beta=min(self.beta / mean, 0.9))

    def _slot(self, key: str) -> int:
        return [slot.key for slot in self.form.slots].index(key)

    def with_threshold(self, threshold: float) -> "PaperModel":
        return replace(self, threshold=threshold)

    def _infer(self, picture: Picture) -> _Inference:
        found, appearances = segments(picture), self.swatch_of(picture)
        elements = elements_of(found, appearances, self.form.kind, self.rules).allowed_by(
            self.form, self.rules
        )
        probabilities = elements.probabilities(self.distributions, self.active)
        totals, owners = elements.foreground(probabilities, self.beta)
        margins = np.log(probabilities / self.beta)
        return _Inference(found, appearances, elements, margins, float(bounded(totals)[0]), owners)
