"""No seed should be unlucky: how far the worst test AUC of seeds 0 to 7 lies under their median.

python -m benchmarks.seeds [--deep] TASK...    # each holds train/ and test/, with positive/ and negative/
"""

from pathlib import Path

import click
import numpy as np
from sklearn.metrics import roc_auc_score

from attrstudio.attributes.learn import learn
from attrstudio.attributes.settings import FAMILIES, LearnSettings
from benchmarks.answers import folders


@click.command()
@click.option("--deep", is_flag=True, help="The networks alone, without the named cues.")
@click.argument("tasks", nargs=-1, type=click.Path(exists=True, path_type=Path))
def main(deep: bool, tasks: tuple[Path, ...]) -> None:
    for task in tasks:
        train, test, aucs = folders(task / "train"), folders(task / "test"), []
        for seed in range(8):
            model = learn(train, LearnSettings(deep=deep, without=FAMILIES * deep, seed=seed)).model
            truth = np.arange(len(test.pictures)) < len(test.positives)
            aucs.append(roc_auc_score(truth, [*map(model.score, test.pictures)]))
        print(
            f"{task.name:14} median {np.median(aucs):.3f}  worst {min(aucs) - np.median(aucs):+.3f}",
            flush=True,
        )


if __name__ == "__main__":
    main()
