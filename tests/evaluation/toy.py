"""A model with known answers: a picture is four upright bands, and a band scores its redness."""

from dataclasses import dataclass, replace

import numpy as np

from attrstudio.attributes.attribute import Attribute
from attrstudio.attributes.contract import (
    Activation,
    Candidate,
    Curve,
    Detection,
    Explanation,
    LearntCue,
    Report,
    Snapshot,
    Swatch,
    Term,
)
from attrstudio.attributes.settings import LearnSettings
from attrstudio.images.output import save_pixels
from attrstudio.images.picture import Picture

CHANNELS = ("red", "green", "blue")


def banded(path, *reds):
    """A picture whose four bands have these rednesses, from 0 to 1."""
    rgb = np.zeros((30, 40, 3), np.uint8)
    rgb[..., 0] = np.repeat(np.round(np.array(reds) * 255), 10)
    rgb[..., 2] = 255 - rgb[..., 0]
    rgb[..., 1] = (
        np.random.default_rng(list(path.name.encode())).integers(0, 90, (3, 4)).repeat(10, 0).repeat(10, 1)
    )
    save_pixels(rgb, path)
    return Picture.from_file(path)


def cue(key, group="Colour", active=False, bins=10):
    ramp = np.arange(1.0, bins + 1) / (bins * (bins + 1) / 2)
    return LearntCue(
        key,
        key,
        group,
        f"How {key} it is.",
        ("low", "high"),
        np.linspace(0, 1, bins + 1),
        ramp,
        ramp[::-1],
        active,
    )


@dataclass(frozen=True)
class ToyModel:
    active: tuple[str, ...] = ("red",)
    threshold: float = 0.5
    method = "refined"
    networks = ()
    sentence = "Red <b>bands</b>."

    @property
    def versions(self):
        return {}

    @property
    def title(self):
        return " + ".join(self.active) or "nothing"

    @property
    def cues(self):
        return tuple(cue(key, active=key in self.active) for key in CHANNELS)

    @property
    def swatches(self):
        return tuple(
            Swatch(name, np.full((3, 5, 5, 3), rgb, np.uint8), name == "red")
            for name, rgb in (("blue", (0, 0, 255)), ("red", (255, 0, 0)))
        )

    def structure(self):
        return {}

    def values(self, picture, key):
        return picture.pixels()[0, 5::10, CHANNELS.index(key)] / 255

    def swatch_of(self, picture):
        return (self.values(picture, "red") > 0.5).astype(int)

    def detect(self, picture):
        likelihood = np.clip(sum((self.values(picture, key) for key in self.active), np.zeros(4)), 0, 1)
        labels = np.tile(np.repeat(np.arange(4, dtype=np.uint16), 10), (30, 1))
        score = float(likelihood.mean())
        return Detection(score, score > self.threshold, labels, likelihood, likelihood > 0.5)

    def score(self, picture):
        return self.detect(picture).score

    def explain(self, picture, region):
        values = {key: float(self.values(picture, key)[region]) for key in CHANNELS}
        terms = tuple(Term(key, value, value * (key in self.active)) for key, value in values.items())
        total = sum(term.contribution for term in terms) - 0.5
        return Explanation(total, -0.5, terms, (region + 1) % 4, int(values["red"] > 0.5), "")

    def with_threshold(self, threshold):
        return replace(self, threshold=threshold)

    def with_cue(self, key, active):
        return replace(self, active=tuple(k for k in CHANNELS if (active if k == key else k in self.active)))


def snapshot(model, steps=3):
    return Snapshot(
        f"Step {steps}",
        model,
        tuple(Activation(key, key, 0.3 / (index + 1)) for index, key in enumerate(model.active)),
        (Candidate(model.title, 0.4, True), Candidate("a rival", -0.1, False)),
        (
            Curve("objective", "", (0.1, 0.3, 0.4)[:steps]),
            Curve("share of wrong labels", "", (0.3, 0.25, 0.2)[:steps]),
        ),
    )


def toy_attribute(trained_on=(), name="red", model=ToyModel()):
    history = snapshot(ToyModel(()), 1), snapshot(ToyModel(("green",)), 2), snapshot(model, 3)
    report = Report(3, 3, 0, 0, 1.0, False, None, True, ())
    digests = tuple(picture.digest for picture in trained_on)
    return Attribute(name, model, (ToyModel(("blue",)),), LearnSettings(), report, history, digests, ())
