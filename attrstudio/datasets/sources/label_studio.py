"""Label Studio's JSON: tasks, each with its data and its annotations."""

from pathlib import Path
from typing import Any

import msgspec

from attrstudio.base.errors import AttrstudioError
from attrstudio.datasets.sources.rows import NoLabels, Row
from attrstudio.datasets.sources.table import picture_field, split_of


class _Value(msgspec.Struct):
    choices: list[str] = []
    taxonomy: list[list[str]] = []


class _Result(msgspec.Struct):
    from_name: str = ""
    value: _Value = msgspec.field(default_factory=_Value)
    original_width: float | None = None  # set where the result belongs to a region


class _Annotation(msgspec.Struct):
    result: list[_Result] | None = None
    was_cancelled: bool = False


class _Task(msgspec.Struct):
    data: dict[str, Any]
    annotations: list[_Annotation] = []


def from_tasks(tree: Any, path: Path) -> list[Row]:
    """Annotators who disagree give a picture several labels. A model's predictions are no labels."""
    try:
        tasks = msgspec.convert(tree, list[_Task])
    except msgspec.ValidationError as error:
        raise NoLabels(f"{path} is not an export from Label Studio: {error}.") from error
    field = picture_field([task.data for task in tasks], dict.fromkeys(key for t in tasks for key in t.data))
    answers = [_answers(task) for task in tasks]
    questions = sorted({question for each in answers for question, _ in each})
    if not (field and questions):
        raise NoLabels(f"{path} gives no picture a class. A review needs choices on whole pictures.")
    if len(questions) > 1:
        raise AttrstudioError(
            f"{path} answers several questions: {', '.join(questions)}. "
            "Export it as CSV, and keep only the column of the one to review, named “label”."
        )
    return [
        Row(str(task.data.get(field) or ""), tuple(label for _, label in each), split_of(task.data))
        for task, each in zip(tasks, answers, strict=True)
    ]


def _answers(task: _Task) -> list[tuple[str, str]]:
    results = (result for each in task.annotations if not each.was_cancelled for result in each.result or ())
    return [
        (result.from_name, label)
        for result in results
        if result.original_width is None
        for label in (*result.value.choices, *map("/".join, result.value.taxonomy))
    ]
