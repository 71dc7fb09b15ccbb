"""What each part of a model is worth: learn without it, and score on the test pictures.

    python -m benchmarks.ablation DATA [--method paper|refined] [--deep] [--only TASK...] [--seeds N...]

DATA/attributes/TASK holds train/ and test/, each with positive/ and negative/. Prints a Markdown table of
EER and, in brackets, AUC: means over the seeds.
"""

import argparse
from collections import defaultdict
from pathlib import Path

import numpy as np

from attrstudio.attributes.settings import METHODS, LearnSettings
from attrstudio.datasets.labelled import LabelledSet
from attrstudio.evaluation.ablation import learn_each, variants
from attrstudio.evaluation.evaluate import evaluate
from attrstudio.images.find import find_pictures


def labelled(folder):
    return LabelledSet.binary(*(find_pictures([folder / side]).pictures for side in ("positive", "negative")))


def line(name, figures):
    return f"| {name} | " + " | ".join(f"{eer:.3f} ({auc:.3f})" for eer, auc in figures) + " |"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--method", choices=METHODS, default="paper")
    parser.add_argument("--deep", action="store_true")
    parser.add_argument("--only", nargs="+")
    parser.add_argument("--seeds", nargs="+", type=int, default=[0])
    options = parser.parse_args()

    titles = list(variants(LearnSettings(options.method, options.deep)))
    print(f"| EER (AUC) | {' | '.join(titles)} |\n" + "|---" * (len(titles) + 1) + "|")
    kinds = defaultdict(list)
    for task in sorted((options.data / "attributes").iterdir()):
        if options.only and task.name not in options.only:
            continue
        training, test, figures = labelled(task / "train"), labelled(task / "test"), defaultdict(list)
        for seed in options.seeds:
            wanted = variants(LearnSettings(options.method, options.deep, seed=seed))
            for title, attribute in learn_each(wanted, training, task.name):
                found = evaluate(attribute, test)
                figures[title].append((found.eer.value, found.auc.value))
        means = [np.mean(figures[title], axis=0) for title in titles]
        kinds[(task / "kind").read_text().strip()].append(means)
        print(line(task.name, means), flush=True)
    for kind, rows in kinds.items():
        print(line(f"**{kind} mean**", np.mean(rows, axis=0)))


if __name__ == "__main__":
    main()
