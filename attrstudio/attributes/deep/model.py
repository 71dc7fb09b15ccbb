"""A model of deep cues, and recognition with it."""

from dataclasses import dataclass, replace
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
from attrstudio.attributes.deep.evidence import Locator
from attrstudio.attributes.deep.filters import Filter, top_mean
from attrstudio.attributes.deep.layers import CLOSE_PARTS, LAYERS, VERSION, resized
from attrstudio.attributes.outline import LIMITS, Outline, OutlineModel
from attrstudio.base.arrays import Array
from attrstudio.base.errors import AttrstudioError
from attrstudio.features.networks.registry import BACKBONES
from attrstudio.features.superpixels import superpixels
from attrstudio.features.working import working
from attrstudio.images.picture import Picture

_STEPS = {
    "centre": "Subjects tend to lie near the centre.",
    "look-alikes": "Places in this picture that look alike share their evidence.",
    "neighbours": "Each place is drawn a little towards those beside it.",
    "cut": "The level that parts the attribute from the rest of this picture.",
    "limit": "No region is taken as certain, so that its edges can still move.",
    "edges": "Pixels side with nearby ones of their own colour.",
    "verdict": "The picture as a whole lacks the attribute, so no part of it has it.",
}
_NEAR_MISS = 2.0  # log odds below the picture's best region


@dataclass(frozen=True)
class Detector:
    filter: Filter
    pooled: float  # the share of the cells, the best, whose mean is its evidence


@dataclass(frozen=True)
class Histograms:
    edges: Array  # bins + 1
    foreground: Array  # bins
    background: Array


@dataclass(frozen=True)
class DeepModel:
    detectors: tuple[Detector, ...]  # whether
    locator: Locator  # where
    outline: OutlineModel
    histograms: dict[str, Histograms]  # by layer
    swatches: tuple[Swatch, ...] = ()  # what it responds to most, then the near misses
    resembles: tuple[str, ...] = ()
    words: str = ""  # that it was given
    off: tuple[str, ...] = ()  # layers that the user switched off
    threshold: float = 0.5

    method = "refined"

    def __post_init__(self) -> None:
        for key in {*self._layers} - {*LAYERS}:
            raise AttrstudioError(
                f"The model needs the cue {key}, which this attrstudio lacks. Please upgrade."
            )
        if not self.detectors or not self.locator.layers or {*self.histograms} != {*self._layers}:
            raise ValueError("the parts of the model do not fit together")

    @property
    def _layers(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys((*(each.filter.layer for each in self.detectors), *self.locator.layers)))

    @property
    def networks(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys((*(LAYERS[key].network for key in self._layers), "dinov2")))

    @property
    def versions(self) -> dict[str, int]:
        networks = {f"network {name}": BACKBONES[name].version for name in self.networks}
        return {f"cue {key}": VERSION for key in self._layers} | networks

    @property
    def title(self) -> str:
        return "deep" + ", close up" * (CLOSE_PARTS.key in self._layers)

    @property
    def sentence(self) -> str:
        small = self.locator.cut == "half peak" or CLOSE_PARTS.key in self._layers
        likeness = (
            f"resemble: {', '.join(self.resembles)}" if self.resembles else "resemble the examples shown"
        )
        likeness = f"match “{self.words}”" if self.words else likeness
        return f"{'Small marks' if small else 'Regions'} that {likeness}."

    @cached_property
    def cues(self) -> tuple[LearntCue, ...]:
        return tuple(
            LearntCue(
                key,
                LAYERS[key].title,
                "Deep",
                LAYERS[key].help,
                ("unlike", "alike"),
                self.histograms[key].edges,
                self.histograms[key].foreground,
                self.histograms[key].background,
                key not in self.off,
            )
            for key in self._layers
        )

    def structure(self) -> dict[str, object]:
        return {"families": ["deep"]}

    def score(self, picture: Picture) -> float:
        active = (each for each in self.detectors if each.filter.layer not in self.off)
        return float(
            score_of_log_odds(sum(top_mean(each.filter.on(picture), each.pooled) for each in active))
        )

    def detect(self, picture: Picture) -> Detection:
        return self._infer(picture)[0]

    def explain(self, picture: Picture, region: int) -> Explanation:
        found, cues, steps = self._infer(picture)
        assert found.outline
        inside = found.labels == region

        def mean(values: Array) -> float:
            return float(resized(values, inside.shape, cv2.INTER_CUBIC)[inside].mean())

        terms = tuple(
            Term(key, mean(values), mean(cues[key]) if key in cues else 0.0)
            for key, values in cue_values(self.detectors, self.locator, picture).items()
        )
        later = tuple(ScoreStep(key, _STEPS[key], mean(values)) for key, values in steps.items())
        total = mean(found.outline.log_odds(working(picture).rgb))
        swatch = int(_swatch_of(found)[region]) if self.swatches else -1
        return Explanation(total, 0.0, terms, None, None if swatch < 0 else swatch, "", later)

    def contributions(self, picture: Picture) -> Contributions:
        found, cues, steps = self._infer(picture)
        assert found.outline
        nothing = np.zeros(len(found.likelihood))

        def means(values: Array) -> Array:
            return _means(resized(values, found.labels.shape, cv2.INTER_CUBIC), found.labels)

        active = (key for key in self._layers if key not in self.off)
        return Contributions(
            means(found.outline.log_odds(working(picture).rgb)),
            nothing,
            {key: means(cues[key]) if key in cues else nothing for key in active},
            sum(map(means, steps.values()), nothing),
        )

    def learnt_function(self, key: str) -> tuple[Array, Array]:
        """What is learnt is a direction in the layer, so a value along it is log odds already."""
        return self.histograms[key].edges, self.histograms[key].edges

    def values(self, picture: Picture, key: str) -> Array:
        values = cue_values(self.detectors, self.locator, picture)[key]
        labels = self.detect(picture).labels
        return _means(resized(values, labels.shape, cv2.INTER_CUBIC), labels)

    def swatch_of(self, picture: Picture) -> Array:
        return _swatch_of(self.detect(picture))

    def with_cue(self, key: str, active: bool) -> "DeepModel":
        others = tuple(other for other in self.off if other != key)
        return replace(self, off=others if active else (*others, key))

    def with_threshold(self, threshold: float) -> "DeepModel":
        return replace(self, threshold=threshold)

    def _infer(self, picture: Picture) -> tuple[Detection, dict[str, Array], dict[str, Array]]:
        """Also the maps that add up to the log odds, by cue and by step."""
        score, rgb = self.score(picture), working(picture).rgb
        cues, steps = self.locator.parts(picture, self.off)
        coarse = np.sum([*cues.values(), *steps.values()], axis=0)
        if present := score > self.threshold:
            outline, smooth = self.outline.fit(picture, coarse), resized(coarse, rgb.shape, cv2.INTER_CUBIC)
            pixels = outline.log_odds(rgb)
            steps |= {"limit": smooth.clip(*LIMITS) - smooth, "edges": pixels - smooth.clip(*LIMITS)}
        else:
            highest = np.log(max(score, 1e-6) / self.threshold) - 1
            steps["verdict"] = np.full_like(coarse, min(highest - coarse.max(), 0))
            outline = Outline(coarse + steps["verdict"])
            pixels = outline.log_odds(rgb)
        # A superpixel that the outline runs through becomes two regions.
        halves = 2 * superpixels(picture).labels.astype(np.int32) + (present & (pixels > 0))
        used = np.bincount(halves.ravel()) > 0
        labels = (np.cumsum(used) - 1).astype(np.uint16)[halves]
        foreground = np.flatnonzero(used) % 2 == 1
        return (
            Detection(
                score, present, labels, scipy.special.expit(_means(pixels, labels)), foreground, outline
            ),
            cues,
            steps,
        )


def score_of_log_odds(log_odds: Array | float) -> Array:
    """From 0 to 1. It nears the ends slowly, so that clear cases are still ranked."""
    return scipy.special.expit(4 * np.arcsinh(log_odds / 4))


def cue_values(detectors: tuple[Detector, ...], locator: Locator, picture: Picture) -> dict[str, Array]:
    """Each layer's map for the plots: what it says of where or, if it only says whether, of that."""
    values = {
        each.filter.layer: each.filter.on(picture)
        for each in detectors
        if each.filter.layer not in locator.layers
    }
    return values | locator.cue_maps(picture)[0]


def _means(values: Array, labels: Array) -> Array:
    return np.bincount(labels.ravel(), values.ravel()) / np.bincount(labels.ravel())


def _swatch_of(found: Detection) -> Array:
    near = found.likelihood > found.likelihood.max() * np.exp(-_NEAR_MISS)
    return np.where(found.foreground, 0, np.where(near & (not found.present), 1, -1))
