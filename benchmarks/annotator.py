"""A simulated annotator cleans each review set, answering from its truth.csv.

    python -m benchmarks.annotator DATA [--deep] [--seed N]

DATA/review/NAME holds positive/, negative/ and truth.csv. The annotator takes the top suspect with its
look-alikes, which costs one decision and one more per exception, until 90% of the wrong labels are gone.
Unclear pictures stay in the set but are never shown. Where DATA/attributes has the same attribute, its test
pictures give the held-out figures, less any that are copies of a picture in the set.
"""

import argparse
from pathlib import Path

import numpy as np
from sklearn.metrics import balanced_accuracy_score, roc_auc_score

from attrstudio.attributes.apply import detections
from attrstudio.attributes.learn import learn
from attrstudio.attributes.settings import LearnSettings
from attrstudio.base.tables import read_table
from attrstudio.cleaning.decisions import FLIP, KEEP, LABELS, UNSURE, outcome
from attrstudio.cleaning.judge import judge
from attrstudio.cleaning.ranking import rank
from attrstudio.cleaning.review_set import describe_set
from attrstudio.datasets.labelled import LabelledSet
from attrstudio.features.duplicates import duplicate_groups
from attrstudio.images.find import find_pictures
from attrstudio.images.picture import Picture

GOAL = 0.9
DECISIONS_PER_LEARNING = 10  # about what a person decides while the window learns once


def folders(root):
    return [find_pictures([root / label]).pictures for label in LABELS]


def clean(found, truth, settings, *, assisted):
    """The decisions and their cost. Unassisted is one by one down the first ranking."""
    wrong = {digest for digest, answer in truth.items() if answer == "wrong"}
    hidden = {digest: UNSURE for digest, answer in truth.items() if answer == "unclear"}
    decisions, cost, learnt_at = {}, 0, 0
    judgement = judge(found, decisions, settings)
    while len(wrong & decisions.keys()) < GOAL * len(wrong):
        if assisted and cost >= learnt_at + DECISIONS_PER_LEARNING:
            judgement, learnt_at = judge(found, decisions, settings), cost
        ranking = rank(found, judgement, decisions if assisted else {})
        done = hidden | decisions
        top = next(entry for entry in ranking.suspects() if entry.digest not in done)
        page = ranking.look_alikes(top, done) if assisted else [top]
        flipped = sum(entry.digest in wrong for entry in page)
        cost += 1 + min(flipped, len(page) - flipped)
        decisions |= {e.digest: outcome(FLIP if e.digest in wrong else KEEP, e.label) for e in page}
    return decisions, cost


def held_out(found, decisions, settings, tests):
    sets = [
        [e.picture for e in found.entries if decisions.get(e.digest, e.label) == label] for label in LABELS
    ]
    model = learn(LabelledSet.binary(*sets, trusted=decisions.keys()), settings).model
    seen = [detection for _, detection in detections(model, [*tests[0], *tests[1]])]
    labels = np.arange(len(seen)) < len(tests[0])
    accuracy = balanced_accuracy_score(labels, [detection.present for detection in seen])
    return f"accuracy {accuracy:.3f}, AUC {roc_auc_score(labels, [d.score for d in seen]):.3f}"


def unseen(tests, found):
    own = [entry.picture for entry in found.entries]
    groups = duplicate_groups([*own, *tests[0], *tests[1]])
    used = {groups[picture.digest] for picture in own}
    return [[picture for picture in pictures if groups[picture.digest] not in used] for pictures in tests]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--deep", action="store_true")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    settings = LearnSettings(deep=options.deep, seed=options.seed)
    passed = True
    for task in sorted((options.data / "review").iterdir()):
        found = describe_set(LabelledSet.binary(*folders(task)), options.deep)
        rows = read_table(task / "truth.csv", ("path", "label_is"))
        truth = {Picture.from_file(task / row["path"]).digest: row["label_is"] for _, row in rows}
        wrong = sum(answer == "wrong" for answer in truth.values())
        _, singly = clean(found, truth, settings, assisted=False)
        decisions, cost = clean(found, truth, settings, assisted=True)
        removed = sum(truth[digest] == "wrong" for digest in decisions)
        passed &= cost < wrong
        print(
            f"{task.name}: {removed} of {wrong} wrong labels removed in {cost} decisions on "
            f"{len(decisions)} pictures; one by one down the first ranking, {singly} decisions",
            flush=True,
        )
        test = options.data / "attributes" / task.name.removeprefix("web-") / "test"
        if test.is_dir():
            tests = unseen(folders(test), found)
            print(f"  held out: {len(tests[0])} positives, {len(tests[1])} negatives")
            print(f"  before: {held_out(found, {}, settings, tests)}")
            print(f"  after:  {held_out(found, decisions, settings, tests)}", flush=True)
    print("PASS" if passed else "FAIL: no fewer decisions than wrong labels")
    raise SystemExit(not passed)


if __name__ == "__main__":
    main()
