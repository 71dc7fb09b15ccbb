"""Compile the learners' kernels ahead of time, by learning from a few scenes. `start.py` runs this."""

from attrstudio.attributes.learn import learn
from attrstudio.attributes.settings import METHODS, LearnSettings
from attrstudio.datasets.labelled import LabelledSet
from attrstudio.demo.scenes import scene
from attrstudio.images.picture import Picture


def warm_up() -> None:
    positives, negatives = (
        [Picture.from_pixels(scene("striped", present, seed).rgb, "scene") for seed in range(3)]
        for present in (True, False)
    )
    for method in METHODS:
        learn(
            LabelledSet.binary(positives, negatives), LearnSettings(method=method, clutter=False)
        ).model.detect(positives[0])


if __name__ == "__main__":
    warm_up()
