"""The public Python interface to evaluating."""

import math
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from attrstudio.api.attribute_model import AttributeModel
from attrstudio.api.inputs import (
    PathLike,
    Pictures,
    Table,
    is_path,
    two_sides,
    warn,
    warn_of,
)
from attrstudio.base.errors import AttrstudioError
from attrstudio.evaluation.evaluate import Evaluation
from attrstudio.evaluation.evaluate import evaluate as evaluate_attribute

OneModel = AttributeModel | PathLike


def evaluate(
    models: OneModel | Iterable[OneModel] | Mapping[str, OneModel],
    positive: Pictures,
    negative: Pictures = None,
    *,
    masks: Pictures = None,
    positive_label: object = None,
    by_picture: bool = False,
) -> Table:
    """Test models on two sets of pictures, or on one table or folder of classes.

    A row for each model: `model`, `accuracy` (balanced), and `auc`, `eer`, `ap` and `iou`, each with its 95%
    interval as `auc_low`, `auc_high` and so on. With `by_picture`, a row for each model and picture instead:
    `model`, `path`, `label`, `score`, `present`, `iou` and `trained_on`. Without a mask, `iou` is NaN.
    """
    named = _by_name(models)
    test = two_sides(positive, negative, masks, positive_label, folder_of_classes=True)
    rows: Table = []
    for name, model in named:
        model._ready()
        found = evaluate_attribute(model._attribute, test)
        warn_of(found.skipped)
        if found.warning:
            warn(found.warning)
        rows += [{"model": name} | row for row in (_cases(found) if by_picture else [_figures(found)])]
    return rows


def _by_name(models: Any) -> list[tuple[str, AttributeModel]]:
    if isinstance(models, Mapping):
        return [(name, _model(each)) for name, each in models.items()]
    given = list(models) if isinstance(models, Iterable) and not is_path(models) else [models]
    loaded = [*map(_model, given)]
    names = [Path(each).stem if is_path(each) else each._attribute.name for each in given]
    if len(set(names)) < len(names):
        names = [f"{name} {number}" for number, name in enumerate(names, 1)]
    return list(zip(names, loaded, strict=True))


def _model(given: Any) -> AttributeModel:
    if not is_path(given) and not isinstance(given, AttributeModel):
        raise AttrstudioError(
            f"A model is an AttributeModel or its file, not of type {type(given).__name__}."
        )
    return AttributeModel.load(given) if is_path(given) else given


def _figures(found: Evaluation) -> dict[str, float]:
    estimates = {"auc": found.auc, "eer": found.eer, "ap": found.ap, "iou": found.iou}
    return {
        name + suffix: getattr(estimate, part) if estimate else math.nan
        for name, estimate in estimates.items()
        for suffix, part in (("", "value"), ("_low", "low"), ("_high", "high"))
    } | {"accuracy": found.verdicts().balanced_accuracy}


def _cases(found: Evaluation) -> Table:
    return [
        {
            "path": str(case.picture.path),
            "label": case.label,
            "score": case.score,
            "present": bool(case.score > found.threshold),
            "iou": math.nan if case.iou is None else float(case.iou),
            "trained_on": case.seen,
        }
        for case in found.cases
    ]
