"""Learn with the networks, beside the named cues, and keep the simpler model when they tie."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from scipy.special import expit, logit
from sklearn.metrics import roc_auc_score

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
    WORDS_CELLS,
)
from attrstudio.attributes.deep.model import DeepModel
from attrstudio.attributes.deep.presence import Presence, combined, separation
from attrstudio.attributes.deep.sample import Sample
from attrstudio.attributes.deep.words import WHOLE, word_filters
from attrstudio.attributes.outline import OutlineModel
from attrstudio.attributes.outline_learning import learn_outline
from attrstudio.attributes.refined import learner as named_learner
from attrstudio.attributes.settings import FAMILIES, LearnSettings
from attrstudio.attributes.training import Learnt, TrainingSet
from attrstudio.base.arrays import Array
from attrstudio.base.executor import Executor
from attrstudio.base.jobs import Observer, Progress, in_background, span
from attrstudio.features.networks import weights
from attrstudio.images.picture import Picture

_SEPARATION_HELP = "How far held-out positives score above negatives, in standard deviations."
_COVER_HELP = "The share of a typical positive that the mask covers."
_CLOSE_UP_NOTE = "The attribute is small, so each picture is also measured close up, in four tiles."
_ONE_NETWORK_NOTE = "It was learnt with DINOv2 alone. It would be stronger with SigLIP 2 as well."


def learn(
    training: TrainingSet,
    folds: Array,
    groups: Array,
    settings: LearnSettings,
    observer: Observer,
    executor: Executor,
) -> Learnt:
    """The named cues are learnt while the networks run, so that there is an overlay to show meanwhile."""
    layers = [layer for layer in (MEANING, PARTS, SURFACE) if not weights.missing([layer.network])]
    sample, named = Sample(training, folds, groups, layers, executor), None
    with in_background(partial(sample.fit, layers, (PEAK, BROAD))) as networks:
        if set(settings.without) != set(FAMILIES):
            named = named_learner.learn(training, folds, settings.without_networks(), span(observer, 0, 0.15))
        fitted = networks(span(observer, 0.15, 0.7))
    if settings.words:
        fitted += word_filters(settings.words, sample.pictures, sample.positive)
    resembles = sample.resembles()
    if named and _ties(named, sample, fitted):
        note = "Deep cues were tried and left out, since the named cues do as well."
        observer(Progress("Done", 1.0))
        return replace(named, notes=(*named.notes, note), resembles=resembles)
    learnt = _Fit(sample, fitted, resembles, settings.words, span(observer, 0.7, 1)).learnt()
    notes = (*learnt.notes, *[_ONE_NETWORK_NOTE] * (MEANING not in layers))
    return replace(learnt, models=(*learnt.models, *(named.models[:1] if named else ())), notes=notes)


def _ties(named: Learnt, sample: Sample, fitted: Sequence[FittedFilter]) -> bool:
    evidence, positive = logit(named.scores[sample.rows].clip(1e-3, 1 - 1e-3)), sample.positive
    own, best = separation(evidence, positive), max(separation(each.held_out, positive) for each in fitted)
    if named.models[0].title != "colour":
        return own >= constants.NAMED_TIE * best
    ranks_as_well = roc_auc_score(positive, evidence) >= max(
        roc_auc_score(positive, each.held_out) for each in fitted
    )
    return ranks_as_well or own >= constants.COLOUR_TIE * best


class _Fit:
    """From the first filters to the finished model, with a snapshot at each step."""

    def __init__(
        self,
        sample: Sample,
        fitted: list[FittedFilter],
        resembles: tuple[str, ...],
        words: str,
        observer: Observer,
    ) -> None:
        self._sample, self._fitted, self._resembles, self._observer = sample, fitted, resembles, observer
        self._words, self._progress = words, Progress("Finding where it lies", 0.0)
        self._curves: tuple[list[float], list[float]] = [], []
        self._presence = combined(self._voting(), sample.positive, sample.is_guessed)

    def learnt(self) -> Learnt:
        sample, positives = self._sample, self._clearest_positives()
        extent = locators.extent(
            [
                each
                for each in self._voting()
                if each.pooling is PEAK and each.filter.layer != WORDS_CELLS.key
            ],
            positives,
        )
        surface = constants.SURFACE_WEIGHT * min(extent / constants.SURFACE_EXTENT, 1) ** 2
        first = locators.from_folders(
            [each for each in self._fitted if each.pooling is not WHOLE], sample.positive, positives
        )
        self._show("Finding where it lies", 0.1, first, OutlineModel())
        if sample.masks:
            small = bool(
                np.median([locators.typical_blob(mask) for _, mask in sample.masks]) < constants.SMALL_BLOB
            )
            close = small and self._look_closer(0)  # the masks have shown that it pays
        else:
            small, best = extent < constants.SMALL_EXTENT, max(map(self._separation, self._fitted))
            worth_trying = extent < constants.MAYBE_SMALL_EXTENT or best < constants.WEAK_SEPARATION
            close = worth_trying and self._look_closer(
                constants.CLOSE_UP_TIE * max(best, constants.WEAK_SEPARATION)
            )
        layers, outline = (
            (CLOSE_PARTS, CLOSE_SURFACE) if close else (PARTS, SURFACE),
            OutlineModel(small or close),
        )
        notes = [_CLOSE_UP_NOTE] * close
        if masks := sample.masks[: constants.MOST_MASKS]:
            self._progress = Progress("Learning from the masks", 0.85)
            locator, held_out = locators.from_masks(layers, masks, self._allow_cancel)
            maps = [(p, each.log_odds(p), mask) for (p, mask), each in zip(masks, held_out, strict=True)]
            outline = learn_outline(maps, outline.fine, self._allow_cancel)[0] if len(masks) > 1 else outline
        elif outline.fine:
            peaks = [self._peak_filter(layer.key) for layer in layers]
            locator = locators.for_small_things(peaks, self._clearest_positives())
        else:
            locator = locators.from_inferred_masks(first, positives, surface)
        model = self._show("Done", 1.0, locator, outline)
        scores = sample.spread_out(expit(4 * np.arcsinh(self._presence.held_out / 4)))
        return Learnt((model,), scores, 0, (*notes, *sample.notes), self._resembles)

    def _voting(self) -> list[FittedFilter]:
        """The middle layer sees sharpness, grain and compression best, so it only helps to say where."""
        return [each for each in self._fitted if each.filter.layer not in (SURFACE.key, CLOSE_SURFACE.key)]

    def _peak_filter(self, layer: str) -> FittedFilter:
        return next(each for each in self._fitted if each.filter.layer == layer and each.pooling is not BROAD)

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

    def _look_closer(self, needed: float) -> bool:
        """Measure in tiles, and keep them if they reach that separation on held-out pictures."""
        sample = self._sample
        if np.median([max(picture.size()) for picture in sample.pictures]) < constants.CLOSE_UP_SIDE:
            return False
        finer = replace(PEAK, pooled=PEAK.pooled / 4)
        close = sample.fit((CLOSE_PARTS, CLOSE_SURFACE), (finer,), span(self._observer, 0.1, 0.85))
        self._progress = Progress("Finding where it lies", 0.85)
        if self._separation(close[0]) < needed:
            return False
        self._fitted += close
        self._presence = combined(self._voting(), sample.positive, sample.is_guessed)
        return True

    def _allow_cancel(self) -> None:
        self._observer(self._progress)

    def _show(self, stage: str, fraction: float, locator: Locator, outline: OutlineModel) -> DeepModel:
        presence, positives, negatives = (
            self._presence,
            self._clearest_positives(),
            self._ranked(~self._sample.positive),
        )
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
