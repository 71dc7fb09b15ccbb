"""Whether the estimate of errors left holds the truth while right answers are given, a page at a time.

    python -m benchmarks.errors_left DATA [--deep]

DATA/wide/classes.csv gives each photo's task, given class and true class (none for junk). Each task is
reviewed whole and as five random halves, and judged again after every page of the top suspects.
"""

import argparse
from collections import defaultdict
from pathlib import Path

import numpy as np

from attrstudio.attributes.settings import LearnSettings
from attrstudio.base.tables import read_table
from attrstudio.cleaning.audit import errors_left
from attrstudio.cleaning.decisions import EXCLUDE
from attrstudio.cleaning.judge import judge
from attrstudio.cleaning.ranking import PAGE, rank
from attrstudio.cleaning.review_set import describe_set
from attrstudio.datasets.labelled import LabelledSet
from attrstudio.images.picture import Picture

PAGES = 4


def review(found, truth):
    """Before each page and after the last: the errors left, and their estimate."""
    decisions = {}
    for _ in range(PAGES + 1):
        ranking = rank(found, judge(found, decisions, LearnSettings()), decisions)
        left = [entry for entry in ranking.suspects() if entry.digest not in decisions]
        yield sum(truth[entry.digest] != entry.label for entry in left), errors_left(ranking, decisions)
        decisions = decisions | {entry.digest: truth[entry.digest] for entry in left[:PAGE]}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--deep", action="store_true")
    options, tasks, held = parser.parse_args(), defaultdict(list), []
    for _, row in read_table(options.data / "wide/classes.csv", ("task", "photo", "given", "true")):
        tasks[row["task"]].append((Picture.from_file(options.data / "wide/photos" / row["photo"]), row))
    for task, photos in tasks.items():
        truth = {picture.digest: row["true"] or EXCLUDE for picture, row in photos}
        for seed, share in enumerate([1] + [0.5] * 5):
            classes, random = defaultdict(list), np.random.default_rng(seed)
            for picture, row in photos:
                classes[row["given"]] += [picture] * (random.random() < share)
            steps = list(review(describe_set(LabelledSet(classes), options.deep), truth))
            held += [left.low <= true <= left.high for true, left in steps]
            told = (f"{true}: {left.expected} ({left.low}-{left.high})" for true, left in steps)
            print(f"{task}, true: estimate.", ", ".join(told), flush=True)
    print(f"The 95% interval held the truth {sum(held)} times in {len(held)}.")


if __name__ == "__main__":
    main()
