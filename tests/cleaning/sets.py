"""A small noisy set for "red", and an instant stand-in for the learner."""

from types import SimpleNamespace

import cv2
import numpy as np

from attrstudio.attributes.contract import Detection
from attrstudio.cleaning import judge
from attrstudio.images.find import find_pictures
from attrstudio.images.output import save_pixels


def blobs(seed, colour):
    random = np.random.default_rng(seed)
    ground = random.integers(40, 200, (6, 8, 1), np.uint8).repeat(3, 2)
    rgb = cv2.resize(ground, (96, 72), interpolation=cv2.INTER_CUBIC)
    for x, y in random.integers(12, 64, (3, 2)).tolist():
        cv2.circle(rgb, (x + 10, y), 15, colour, -1)
    return rgb


def sign(seed):
    rgb = np.full((72, 96, 3), 255, np.uint8)
    for top in (14 + seed % 3 * 4, 44):
        rgb[top : top + 10, 12 + 3 * seed : 70 + seed] = 0
    return rgb


RED, BLUE = (220, 30, 30), (40, 70, 210)


def write_set(root, *, reds=8, signs=6, blues=8, planted=1):
    """Positives are reds and wrong signs; negatives are blues and wrongly planted reds."""
    for folder, name, count, draw in (
        ("positive", "red", reds, lambda n: blobs(n, RED)),
        ("positive", "sign", signs, sign),
        ("negative", "blue", blues, lambda n: blobs(100 + n, BLUE)),
        ("negative", "planted", planted, lambda n: blobs(200 + n, RED)),
    ):
        for number in range(count):
            save_pixels(draw(number), root / folder / f"{name}{number}.png")
    return read_set(root)


def read_set(root):
    return tuple(find_pictures([root / folder]).pictures for folder in ("positive", "negative"))


def kind(picture):
    return picture.path.stem.rstrip("0123456789")


class Redness:
    threshold = 0.5

    def detect(self, picture):
        rgb = picture.pixels().astype(int)
        red = rgb[..., 0] > rgb[..., 2] + 100
        score = 0.9 if red.any() else 0.1
        return Detection(
            score, score > 0.5, red.astype(np.uint16), np.array([0, 1.0]), np.array([False, True])
        )


def learn_instantly(monkeypatch):
    """Returns the list of what the learner was given, call by call."""
    calls = []

    def out_of_fold(labelled, settings, observer, *, groups, **_):
        positives, negatives, trusted = labelled.positives, labelled.negatives, labelled.trusted
        calls.append(
            SimpleNamespace(positives=positives, negatives=negatives, groups=groups, trusted=trusted)
        )
        scores = {picture: Redness().detect(picture).score for picture in (*positives, *negatives)}
        return {
            picture.digest: SimpleNamespace(
                score=score, suspicion=1 - score if picture in positives else score, model=Redness()
            )
            for picture, score in scores.items()
        }

    monkeypatch.setattr(judge, "out_of_fold", out_of_fold)
    return calls
