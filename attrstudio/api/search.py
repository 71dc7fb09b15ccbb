"""The public Python interface to searching."""

import os
from collections.abc import Iterable
from pathlib import Path

from attrstudio.api.attribute_model import AttributeModel
from attrstudio.api.inputs import PathLike, Table, is_path, warn_of
from attrstudio.base.errors import AttrstudioError
from attrstudio.features.networks import weights
from attrstudio.library.export import columns, rows
from attrstudio.library.library import networks
from attrstudio.library.one_search import models_for, search_folder


def search(folder: PathLike, query: str, models: Iterable[AttributeModel | PathLike] = ()) -> Table:
    """The rows that `attrstudio search` writes, best first: `path`, `score` and an entry for each term.

    `models` are the models, or their files, that the query names. The first search downloads SigLIP 2
    (1.5 GB). Each file that cannot be used gives a warning.
    """
    given = [models] if isinstance(models, str | os.PathLike | AttributeModel) else models
    used = models_for(query, [m._attribute if isinstance(m, AttributeModel) else Path(m) for m in given])
    if not is_path(folder):
        raise AttrstudioError(
            "Searching keeps an index of files, so it needs a folder. Use score for the rest."
        )
    if not Path(folder).exists():
        raise AttrstudioError(f"{folder} does not exist.")
    weights.obtain(networks(query, used))
    results = search_folder(Path(folder), query, used, warn_of)
    names = columns(results)
    return [dict(zip(names, row, strict=True)) for row in rows(results)]
