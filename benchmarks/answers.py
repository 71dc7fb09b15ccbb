"""Does a word with 20 chosen answers match two full folders, and beat 20 random answers?

    python -m benchmarks.answers TASK...

Each task holds `words`, and `train` and `test` with `positive` and `negative`. The training pictures form one
heap, and the folders give the answers, wrong ones included. The model is learnt again after every five.
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_curve

from attrstudio.attributes.learn import learn
from attrstudio.attributes.settings import FAMILIES, LearnSettings
from attrstudio.attributes.unsorted import next_questions
from attrstudio.datasets.labelled import LabelledSet
from attrstudio.images.find import find_pictures

ANSWERS, BATCH = 20, 5


def folders(root: Path) -> LabelledSet:
    return LabelledSet.binary(*(find_pictures([root / side]).pictures for side in ("positive", "negative")))


def figures(model, test: LabelledSet) -> tuple[float, float]:
    """EER, and the balanced accuracy of the verdicts."""
    scores, positive = (
        np.array([*map(model.score, test.pictures)]),
        np.arange(len(test.pictures)) < len(test.positives),
    )
    alarms, hits, _ = roc_curve(positive, scores)
    right = (scores > model.threshold) == positive
    return np.interp(1, hits + alarms, hits), (right[positive].mean() + right[~positive].mean()) / 2


def simulate(task: Path) -> list[tuple[float, float]]:
    train, test = folders(task / "train"), folders(task / "test")
    # The quick cues are left out, which halves the time.
    settings = LearnSettings(words=(task / "words").read_text(), without=FAMILIES, clutter=False)
    heap = sorted(train.pictures, key=lambda picture: picture.digest)

    def learnt(asked):
        return learn(
            replace(train.only({each.digest for each in asked}), unsorted=tuple(heap)), settings
        ).model

    asked, alone = [], learnt([])
    model = alone
    while len(asked) < ANSWERS:
        left = [picture for picture in heap if picture not in asked]
        asked += next_questions(left, np.array([*map(model.score, left)]), model.threshold, BATCH)
        model = learnt(asked)
    both = learn(train, replace(settings, words="", deep=True)).model
    return [figures(each, test) for each in (alone, learnt(heap[:ANSWERS]), model, both)]


if __name__ == "__main__":
    print(f"{'EER, verdicts':14}{'word':>14}{'20 random':>14}{'20 chosen':>14}{'two folders':>14}")
    rows = []
    for task in map(Path, sys.argv[1:]):
        rows.append(simulate(task))
        print(f"{task.name:14}" + "".join(f"{eer:8.3f}{right:6.3f}" for eer, right in rows[-1]), flush=True)
    print(f"{'mean':14}" + "".join(f"{eer:8.3f}{right:6.3f}" for eer, right in np.mean(rows, axis=0)))
