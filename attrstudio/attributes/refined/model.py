"""The refined model, and recognition with it."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property

import cv2
import numpy as np
import scipy

from attrstudio.attributes.contract import (
    Contributions,
    Detection,
    Explanation,
    LearntCue,
    ScoreStep,
    Swatch,
    Term,
)
from attrstudio.attributes.mask_crf import smoothed_mask
from attrstudio.attributes.outline import Outline, OutlineModel
from attrstudio.attributes.refined.additive import ByCue, contributions_of, log_odds_of, sigmoid
from attrstudio.attributes.refined.pooling import DEEP, NAMED, MaskLevel, by_segment, coverage, peak, spread
from attrstudio.attributes.refined.wording import sentence_of, title_of
from attrstudio.base.arrays import Array
from attrstudio.base.errors import AttrstudioError
from attrstudio.features.cues.cue import BINS
from attrstudio.features.cues.own import GROUP, OwnCue
from attrstudio.features.cues.registry import cue_of, family_of, is_built_in, read_cues
from attrstudio.features.cues.structure import main_segments
from attrstudio.features.cues.texture import texture_cues
from attrstudio.features.networks.registry import BACKBONES
from attrstudio.features.superpixels import superpixels
from attrstudio.images.picture import Picture

_RASTER_BLUR = 3.0  # working pixels
_NEAR_MISS = 1.0  # log odds under the best region
_STEPS = (
    ("choice of scale", "A texture that fits at one scale only is less sure than one that fits at many."),
    ("look-alikes", "Nearby regions of like colour and grain share their evidence."),
    ("its segment", "A region is drawn towards the mean of the segment that it lies in."),
    ("cut", "The level that parts the attribute from the rest of this picture."),
    ("verdict", "The picture as a whole lacks the attribute, which counts against every part of it."),
)


def score_of(covered: Array | float, cut: float) -> Array:
    """One half where the covered share of a picture is at the cut."""
    return np.asarray(covered / (covered + cut))


def networks_of(keys: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name for key in keys for name in family_of(key).networks))


@dataclass(frozen=True)
class RefinedModel:
    keys: tuple[str, ...]  # every cue that was tried
    active: tuple[str, ...]  # in the order of their activation
    effects: dict[str, Array]  # an inactive cue's is what it would add if switched on
    bias: float
    floor: float  # the typical log odds of the negatives' regions
    cut: float  # the covered share from which the attribute is present
    foregrounds: Array  # keys × bins
    backgrounds: Array
    exemplars: dict[str, Array]  # by cue, in files of version 1: the training patches that fire it most
    outline: OutlineModel = field(default_factory=OutlineModel)
    threshold: float = 0.5
    examples: tuple[Swatch, ...] = ()  # what it responds to most, then the near misses
    shares: dict[str, float] | None = None  # by cue, of the held-out evidence; None if it was not checked
    mask_level: MaskLevel | None = None  # if masks have taught it
    own: tuple[OwnCue, ...] = ()  # those of `keys` that are the user's

    method = "refined"

    def __post_init__(self) -> None:
        own = {cue.name for cue in self.own}
        for key in self.keys:
            if not is_built_in(key) and key not in own:
                raise AttrstudioError(
                    f"The model needs the cue {key}, which this attrstudio lacks. Please upgrade."
                )
        shapes = {key: (cue_of(key).effect_size,) for key in self.keys}
        if not (
            {*self.active, *self.exemplars} <= {*self.effects}
            and all(effect.shape == shapes.get(key) for key, effect in self.effects.items())
            and self.foregrounds.shape == self.backgrounds.shape == (len(self.keys), BINS)
            and self.cut > 0
            and not any(map(is_built_in, own))
        ):
            raise ValueError("the parts of the model do not fit together")

    @property
    def networks(self) -> tuple[str, ...]:
        return networks_of(self.active)

    @property
    def versions(self) -> dict[str, int]:
        networks = {f"network {name}": BACKBONES[name].version for name in networks_of(self.keys)}
        return {f"cue {key}": family_of(key).version for key in self.keys} | networks

    @property
    def title(self) -> str:
        return title_of(self.active)

    @property
    def sentence(self) -> str:
        return sentence_of(self.active, self.effects, self.cues, self.shares)

    @cached_property
    def cues(self) -> tuple[LearntCue, ...]:
        return tuple(
            LearntCue(
                cue.key,
                cue.title,
                family_of(cue.key).name.capitalize() if is_built_in(cue.key) else GROUP,
                cue.help,
                (cue.low, cue.high),
                self._in_own_units(cue.key, cue.bin_edges),
                self.foregrounds[index],
                self.backgrounds[index],
                cue.key in self.active,
                cue.bin_colours(),
            )
            for index, cue in enumerate(map(cue_of, self.keys))
        )

    @cached_property
    def swatches(self) -> tuple[Swatch, ...]:
        return self.examples or tuple(
            Swatch(cue_of(key).title, rgb, key in self.active) for key, rgb in self.exemplars.items()
        )

    def structure(self) -> dict[str, object]:
        return {"families": list(dict.fromkeys(family_of(key).name for key in self.active))}

    def score(self, picture: Picture) -> float:
        return self._score(picture, self._evidence(picture)[0])

    def detect(self, picture: Picture) -> Detection:
        regions, own = superpixels(picture), self._evidence(picture)[0]
        score = self._score(picture, own)
        log_odds = self._in_context(picture, own, score)[-1]
        if score <= self.threshold:
            outline = Outline(_rasterised(log_odds, regions.labels))
            return Detection(
                score, False, regions.labels, sigmoid(log_odds), np.zeros(len(own), bool), outline
            )
        chances = smoothed_mask(log_odds, regions)
        outline = self.outline.fit(picture, _coarse(chances, regions.labels))
        return Detection(score, True, regions.labels, sigmoid(log_odds), chances > 0.5, outline)

    def pooled(self, picture: Picture) -> Array:
        """Each region's log odds in its context, before they are cut."""
        return self._in_context(picture, self._evidence(picture)[0], 1.0)[1]

    def coarse(self, picture: Picture) -> Array:
        """The log odds of the working pixels that the outline starts from, were the attribute present."""
        regions, log_odds = (
            superpixels(picture),
            self._in_context(picture, self._evidence(picture)[0], 1.0)[-1],
        )
        return _coarse(smoothed_mask(log_odds, regions), regions.labels)

    def explain(self, picture: Picture, region: int) -> Explanation:
        unreadable = {cue.name for cue in self.own if cue.function is None} - {*self.active}
        keys = tuple(key for key in self.keys if key in self.effects and key not in unreadable)
        columns = self._read(picture, keys)
        parts, changes, total, scales = self._breakdown(picture, columns)
        terms = tuple(
            Term(
                key,
                float(self._shown(key, columns, scales)[region]),
                float(parts[key][region]) if key in parts else 0.0,
            )
            for key in keys
        )
        steps = tuple(
            ScoreStep(*words, float(each[region])) for words, each in zip(_STEPS, changes, strict=True)
        )
        swatch = int(self.swatch_of(picture)[region])
        return Explanation(
            float(total[region]), self.bias, terms, None, None if swatch < 0 else swatch, "", steps
        )

    def contributions(self, picture: Picture) -> Contributions:
        parts, changes, total, _ = self._breakdown(picture, self._read(picture, self.active))
        return Contributions(total, np.full(len(total), self.bias), parts, changes.sum(axis=0))

    def learnt_function(self, key: str) -> tuple[Array, Array]:
        values, log_odds = cue_of(key).curve(self._effect(key))
        return self._in_own_units(key, values), log_odds

    def values(self, picture: Picture, key: str) -> Array:
        return self._shown(key, self._read(picture, (key,)), self._evidence(picture)[1])

    def swatch_of(self, picture: Picture) -> Array:
        """The strongest are a mask's regions, and the near misses are the best of a picture without one.

        With a swatch for each cue, a region that fires gets the cue that is nearest to its best.
        """
        own, scales = self._evidence(picture)
        if self.examples:
            if (score := self._score(picture, own)) <= self.threshold:
                return np.where(own > own.max() - _NEAR_MISS, 1, -1)
            chances = smoothed_mask(self._in_context(picture, own, score)[-1], superpixels(picture))
            return np.where(chances > 0.5, 0, -1)
        if not self.exemplars:
            return np.full(len(own), -1)
        effects = {key: self.effects[key] for key in self.exemplars}
        parts = np.array([*contributions_of(self._read(picture, tuple(effects)), effects, scales).values()])
        lifts = (parts - parts.mean(axis=1, keepdims=True)) / (np.ptp(parts, axis=1, keepdims=True) + 1e-6)
        return np.where(own > self.floor / 3, lifts.argmax(axis=0), -1)

    def with_cue(self, key: str, active: bool) -> "RefinedModel":
        if active == (key in self.active) or key not in self.effects:
            return self
        others = tuple(other for other in self.active if other != key)
        return replace(self, active=(*others, key) if active else others)

    def with_threshold(self, threshold: float) -> "RefinedModel":
        return replace(self, threshold=threshold)

    @property
    def _active_effects(self) -> dict[str, Array]:
        return {key: self.effects[key] for key in self.active}

    def _effect(self, key: str) -> Array:
        return self.effects.get(key, np.zeros(cue_of(key).effect_size, np.float32))

    def _read(self, picture: Picture, keys: tuple[str, ...]) -> dict[str, Array]:
        return read_cues(picture, keys, own=self.own)

    def _shown(self, key: str, columns: ByCue, scales: Array) -> Array:
        return self._in_own_units(key, cue_of(key).shown(columns[key], self._effect(key), scales))

    def _in_own_units(self, key: str, shown: Array) -> Array:
        """A user's cue is shown as its function gives it, not from 0 to 1."""
        return next((cue.low + shown * (cue.high - cue.low) for cue in self.own if cue.name == key), shown)

    def _evidence(self, picture: Picture, columns: ByCue | None = None) -> tuple[Array, Array]:
        """Each region's own log odds, and its weights over the scales."""
        columns, count = columns or self._read(picture, self.active), len(superpixels(picture).areas)
        total, scales = log_odds_of(columns, self._active_effects, count)
        return total + self.bias, scales

    def _breakdown(self, picture: Picture, columns: ByCue) -> tuple[dict[str, Array], Array, Array, Array]:
        """Per region: what each active cue adds, what each of `_STEPS` adds, the total, and scale weights."""
        own, scales = self._evidence(picture, columns)
        stages = [own, *self._in_context(picture, own, self._score(picture, own))]
        # The soft maximum over the scales is their weighted mean, less this charge for picking among them.
        changes = np.vstack(
            [-scipy.special.xlogy(scales, scales * len(scales)).sum(axis=0), np.diff(stages, axis=0)]
        )
        return contributions_of(columns, self._active_effects, scales), changes, stages[-1], scales

    def _score(self, picture: Picture, own: Array) -> float:
        return float(score_of(coverage(own, superpixels(picture)), self.cut))

    def _in_context(self, picture: Picture, own: Array, score: float) -> list[Array]:
        """The log odds after each of the later `_STEPS`; the last are those of lying in the mask.

        Folder labels only teach where an attribute is clearest, so once it is present, the mask reaches part
        of the way from the picture's peak to the background.
        """
        regions = superpixels(picture)
        how = DEEP if self.networks else NAMED
        shared = spread(own, regions, texture_cues(picture).values, how)
        pooled = by_segment(shared, regions, main_segments(picture))
        cut = self.mask_level or MaskLevel(1.0, how.depth, 0.0)
        shared, pooled = (cut.context * each + (1 - cut.context) * own for each in (shared, pooled))
        level = cut.depth * self.floor + (1 - cut.depth) * peak(pooled, regions) + cut.shift
        absence = max(-level, 0) * (1 - min(score / self.threshold, 1) ** 2)
        return [shared, pooled, pooled - level, pooled - level - absence]


def _coarse(chances: Array, labels: Array) -> Array:
    return _rasterised(scipy.special.logit(chances.clip(0.002, 0.998)), labels)


def _rasterised(values: Array, labels: Array) -> Array:
    """Blurred by about half a superpixel, so that the picture's own edges can take the place of theirs."""
    return cv2.GaussianBlur(values.astype(np.float32)[labels], (0, 0), _RASTER_BLUR)
