"""Learn a run's settings with several seeds, to see how much of a figure is luck."""

from dataclasses import dataclass, replace

import numpy as np

from attrstudio.attributes.settings import LearnSettings
from attrstudio.base.errors import AttrstudioError
from attrstudio.base.jobs import Observer, ignore, span
from attrstudio.datasets.labelled import LabelledSet
from attrstudio.evaluation.evaluate import Evaluation, cross_validate, evaluate, titled_span

FEWEST_SEEDS, USUAL_SEEDS, MOST_SEEDS = 2, 5, 100


@dataclass(frozen=True)
class Spread:
    mean: float
    deviation: float  # the sample's standard deviation, with n − 1

    def __str__(self) -> str:
        return f"{self.mean:.3f} ± {self.deviation:.3f}"


@dataclass(frozen=True)
class SeedRuns:
    run_title: str
    evaluations: dict[int, Evaluation]  # by seed

    @property
    def title(self) -> str:
        return f"{self.run_title}, mean of {len(self.evaluations)} seeds"

    @property
    def figures(self) -> dict[str, Spread]:
        """Those of `Evaluation.figures` that every seed has."""
        each = [evaluation.values for evaluation in self.evaluations.values()]
        columns = {name: [one[name] for one in each] for name in each[0] if all(name in one for one in each)}
        return {name: Spread(float(np.mean(c)), float(np.std(c, ddof=1))) for name, c in columns.items()}


def over_seeds(
    title: str,
    settings: LearnSettings,
    training: LabelledSet,
    test: LabelledSet,
    count: int = USUAL_SEEDS,
    observer: Observer = ignore,
) -> SeedRuns:
    """From the settings' own seed upwards. Without test pictures each is cross-validated, in new folds."""
    from attrstudio.attributes.learn import learn  # imports the learners, which takes a while

    if not FEWEST_SEEDS <= count <= MOST_SEEDS:
        raise AttrstudioError(f"The number of seeds must be from {FEWEST_SEEDS} to {MOST_SEEDS}.")
    if not (training or training.unsorted):
        raise AttrstudioError(f"{title} has no training pictures here, so it cannot be learnt again.")
    evaluations = {}
    for index in range(count):
        seeded = replace(settings, seed=(settings.seed + index) % 2**31)
        part = titled_span(observer, f"seed {index + 1} of {count}", index, count)
        if test:
            attribute = learn(training, seeded, span(part, 0, 0.8))
            evaluations[seeded.seed] = evaluate(attribute, test, span(part, 0.8, 1))
        else:
            evaluations[seeded.seed] = cross_validate(seeded, training, part)
    return SeedRuns(title, evaluations)
