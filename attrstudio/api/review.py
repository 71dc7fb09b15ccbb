"""The public Python interface to reviewing labels."""

from attrstudio.api.inputs import Pictures, Table, classes_in, two_sides, warn
from attrstudio.api.settings import settings_of
from attrstudio.base.errors import AttrstudioError
from attrstudio.cleaning.exchange import review_rows
from attrstudio.cleaning.judge import judge
from attrstudio.cleaning.ranking import rank
from attrstudio.cleaning.review_set import describe_set, networks_for
from attrstudio.datasets.sources.source import given_name
from attrstudio.features.networks import weights

_COLUMNS = "path", "label", "suspicion", "suggestion", "reason"


def review(
    positive: Pictures,
    negative: Pictures = None,
    *,
    positive_label: object = None,
    deep: bool = False,
    seed: int = 0,
) -> Table:
    """Rank doubtful labels, in two sets of pictures or in one table or folder of any number of classes.

    A row for each picture, the most doubtful first: `path`, `label` (as text), `suspicion` from 0 to 1, the
    likeliest label as `suggestion`, and a `reason`. `deep` downloads the networks if need be.
    """
    settings = settings_of({"deep": deep, "seed": seed})
    by_class = negative is None and positive_label is None
    labelled = classes_in(positive) if by_class else two_sides(positive, negative, None, positive_label)
    if sum(map(bool, labelled.classes.values())) < 2:
        raise AttrstudioError("Reviewing needs pictures with at least two different labels.")
    if labelled.unsorted:
        warn(f"Pictures that have no label were left out: {len(labelled.unsorted)}.")
    weights.obtain(networks_for(tuple(labelled.classes), settings.deep))
    found = describe_set(labelled, settings.deep)
    names, cells = review_rows(rank(found, judge(found, {}, settings), {}), {})
    rows = [{name: row[names.index(name)] for name in _COLUMNS} for row in cells]
    return [row | {key: given_name(row[key]) for key in ("label", "suggestion")} for row in rows]
