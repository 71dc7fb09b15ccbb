"""From the first filters to the finished deep model, with a snapshot at each step."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from attrstudio.attributes.contract import Activation, Candidate, Curve, Snapshot
from attrstudio.attributes.deep import constants, examples, locators
from attrstudio.attributes.deep.detectors import BROAD, PEAK, FittedFilter
from attrstudio.attributes.deep.evidence import Locator
from attrstudio.attributes.deep.layers import (
    CLOSE_PARTS,
    CLOSE_SURFACE,
    LAYERS,
    MEANING,
    PARTS,
    SURFACE,
    Layer,
)
from attrstudio.attributes.deep.model import DeepModel, score_of_log_odds
from attrstudio.attributes.deep.presence import Presence, combined, separation
from attrstudio.attributes.deep.sample import Sample
from attrstudio.attributes.deep.words import WHOLE
from attrstudio.attributes.outline import OutlineModel
from attrstudio.attributes.outline_learning import learn_outline
from attrstudio.attributes.training import Learnt
from attrstudio.base.arrays import Array
from attrstudio.base.jobs import Observer, Progress, span
from attrstudio.images.picture import Picture

_EXTENT_LAYERS = MEANING.key, PARTS.key
_SEPARATION_HELP = "How far held-out positives score above negatives, in standard deviations."
_COVER_HELP = "The share of a typical positive that the mask covers."
_CLOSE_UP_NOTE = "The attribute is small, so each picture is also measured close up, in four tiles."


class DeepFit:
    """Call `learnt`, once."""

    def __init__(
        self,
        sample: Sample,
        fitted: list[FittedFilter],
        resembles: tuple[str, ...],
        words: str,
        observer: Observer,
    ) -> None:
        self._sample, self._fitted, self._resembles, self._words = sample, fitted, resembles, words
        self._observer, self._progress = observer, Progress("Finding where it lies", 0.0)
        self._curves: tuple[list[float], list[float]] = [], []
        self._presence = self._vote(small=False)

    def learnt(self) -> Learnt:
        positives = self._clearest_positives()
        peaks = [
            each for each in self._fitted if each.pooling is PEAK and each.filter.layer in _EXTENT_LAYERS
        ]
        extent = locators.extent(peaks, positives)
        regional = [each for each in self._fitted if each.pooling is not WHOLE]
        first = locators.from_folders(regional, self._sample.positive, positives)
        self._show("Finding where it lies", 0.1, first, OutlineModel())
        small, close = self._size(extent)
        self._presence, outline = self._vote(small), OutlineModel(fine=small)
        layers = (CLOSE_PARTS, CLOSE_SURFACE) if close else (PARTS, SURFACE)
        if self._sample.masks:
            locator, outline = self._from_masks(layers, outline)
        elif small:
            keys = [layer.key for layer in layers]
            finest = [
                each for each in self._fitted if each.filter.layer in keys and each.pooling is not BROAD
            ]
            locator = locators.for_small_things(finest, self._clearest_positives())
        else:
            surface = constants.SURFACE_WEIGHT * min(extent / constants.SURFACE_EXTENT, 1) ** 2
            locator = locators.from_inferred_masks(first, positives, surface)
        model = self._show("Done", 1.0, locator, outline)
        scores = self._sample.spread_out(score_of_log_odds(self._presence.held_out))
        return Learnt((model,), scores, 0, (*[_CLOSE_UP_NOTE] * close, *self._sample.notes), self._resembles)

    def _vote(self, small: bool) -> Presence:
        """The middle layer sees sharpness, grain and compression best, so it only helps to say where.

        And what a broad area says of a small thing can only be something else.
        """
        voting = [
            each
            for each in self._fitted
            if each.filter.layer not in (SURFACE.key, CLOSE_SURFACE.key)
            and not (small and each.pooling in (BROAD, WHOLE))
        ]
        return combined(voting, self._sample.positive, self._sample.is_guessed)

    def _size(self, extent: float) -> tuple[bool, bool]:
        """Whether the attribute is small, and whether it is then measured close up."""
        if masks := self._sample.masks:
            small = bool(np.median([locators.typical_blob(mask) for _, mask in masks]) < constants.SMALL_BLOB)
            return small, small and self._look_closer(0)  # the masks have shown that it pays
        best = max(self._separation(each) for each in self._fitted if each.filter.layer in _EXTENT_LAYERS)
        worth_trying = extent < constants.MAYBE_SMALL_EXTENT or best < constants.WEAK_SEPARATION
        close = worth_trying and self._look_closer(
            constants.CLOSE_UP_TIE * max(best, constants.WEAK_SEPARATION)
        )
        return close or extent < constants.SMALL_EXTENT, close

    def _look_closer(self, needed: float) -> bool:
        """Measure in tiles, and keep them if they reach that separation on held-out pictures."""
        if np.median([max(picture.size()) for picture in self._sample.pictures]) <= constants.CLOSE_UP_SIDE:
            return False
        finer = replace(PEAK, pooled=PEAK.pooled / 4)
        close = self._sample.fit((CLOSE_PARTS, CLOSE_SURFACE), (finer,), span(self._observer, 0.1, 0.85))
        self._progress = Progress("Finding where it lies", 0.85)
        if pays := self._separation(close[0]) >= needed:
            self._fitted += close
        return pays

    def _from_masks(self, layers: Sequence[Layer], outline: OutlineModel) -> tuple[Locator, OutlineModel]:
        self._progress, masks = (
            Progress("Learning from the masks", 0.85),
            self._sample.masks[: constants.MOST_MASKS],
        )
        locator, held_out = locators.from_masks(layers, masks, self._allow_cancel)
        if len(masks) == 1:  # nothing could check an outline
            return locator, outline
        maps = [(p, each.log_odds(p), mask) for (p, mask), each in zip(masks, held_out, strict=True)]
        return locator, learn_outline(maps, outline.fine, self._allow_cancel)[0]

    def _separation(self, of: FittedFilter | Presence) -> float:
        return separation(of.held_out, self._sample.positive)

    def _ranked(self, side: Array) -> list[Picture]:
        order = np.argsort(-self._presence.held_out, kind="stable")
        return [self._sample.pictures[row] for row in order if side[row]]

    def _clearest_positives(self) -> list[Picture]:
        """Those that models which never saw them believe, or else the better half."""
        positive, evidence = self._sample.positive, self._presence.held_out
        believed = positive & (evidence >= min(0, np.median(evidence[positive])))
        return self._ranked(believed)[: constants.MOST_MASKS]

    def _allow_cancel(self) -> None:
        self._observer(self._progress)

    def _show(self, stage: str, fraction: float, locator: Locator, outline: OutlineModel) -> DeepModel:
        presence, positives, negatives = (
            self._presence,
            self._clearest_positives(),
            self._ranked(~self._sample.positive),
        )
        if fraction < 1:  # a glance will do for a guess
            positives, negatives = positives[:3], negatives[:3]
        histograms = examples.histograms(presence.detectors, locator, positives, negatives)
        swatches = examples.swatches(locator, positives, negatives) if fraction == 1 else ()
        model = DeepModel(
            presence.detectors, locator, outline, histograms, swatches, self._resembles, self._words
        )
        total = self._separation(presence)
        self._curves[0].append(total)
        self._curves[1].append(
            float(np.median([(locator.log_odds(each) > 0).mean() for each in positives[:7]]))
        )
        gains: dict[str, float] = {}
        for detector, share in zip(presence.detectors, presence.shares, strict=True):
            gains[detector.filter.layer] = gains.get(detector.filter.layer, 0) + float(share * total)
        activations = (Activation(key, LAYERS[key].title, gain) for key, gain in gains.items())
        used = {(each.filter.layer, each.pooled) for each in presence.detectors}
        candidates = (
            Candidate(
                f"{LAYERS[each.filter.layer].title}, {each.pooling.title}",
                self._separation(each),
                (each.filter.layer, each.pooling.pooled) in used,
            )
            for each in self._fitted
        )
        snapshot = Snapshot(
            stage,
            model,
            tuple(sorted(activations, key=lambda each: -each.gain)),
            tuple(sorted(candidates, key=lambda each: -each.objective)),
            (
                Curve("held-out separation", _SEPARATION_HELP, tuple(self._curves[0])),
                Curve("covered share", _COVER_HELP, tuple(self._curves[1])),
            ),
        )
        self._progress = Progress(stage, fraction)
        self._observer(replace(self._progress, snapshot=snapshot))
        return model
