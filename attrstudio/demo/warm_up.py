"""Compile the learners' kernels ahead of time, by learning from a few scenes. `start.py` runs this."""

import os
import tempfile

from attrstudio.attributes.learn import learn
from attrstudio.attributes.settings import METHODS, LearnSettings
from attrstudio.demo.scenes import scene
from attrstudio.images.picture import Picture


def warm_up() -> None:
    positives, negatives = (
        [Picture.from_pixels(scene("striped", present, seed).rgb, "scene") for seed in range(3)]
        for present in (True, False)
    )
    for method in METHODS:
        learn(positives, negatives, LearnSettings(method=method, clutter=False)).model.detect(positives[0])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as empty:
        os.environ["ATTRSTUDIO_CACHE"] = empty  # a cached measurement would leave its kernel uncompiled
        warm_up()
