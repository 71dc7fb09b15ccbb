"""Write an evaluation's files, and sum it up as text."""

from collections.abc import Sequence
from dataclasses import astuple
from pathlib import Path

import numpy as np

from attrstudio.base.jobs import Observer, ignore
from attrstudio.base.tables import write_table
from attrstudio.datasets.labelled import LabelledSet
from attrstudio.evaluation.contact_sheet import contact_sheet, spread
from attrstudio.evaluation.evaluate import Evaluation, Result
from attrstudio.evaluation.manifest import write_manifest
from attrstudio.evaluation.metrics import Curves
from attrstudio.evaluation.report import write_report
from attrstudio.images.output import save_pixels
from attrstudio.images.overlay import OverlayStyle

FIGURES = ("AUC", "EER", "AP", "IoU", "Accuracy")


def figures(evaluation: Evaluation) -> tuple[str, ...]:
    """The text under each of `FIGURES`."""
    estimates = evaluation.auc, evaluation.eer, evaluation.ap, evaluation.iou
    return (
        *(str(estimate or "–") for estimate in estimates),
        f"{evaluation.verdicts().balanced_accuracy:.3f}",
    )


def results_text(results: Sequence[Result]) -> str:
    rows = [("", *FIGURES), *((result.title, *figures(result.evaluation)) for result in results)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    table = ("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
    return "\n".join([f"{results[0].evaluation.basis}. In brackets: 95% intervals.", *table])


def export_evaluation(
    results: Sequence[Result],
    training: LabelledSet,
    test: LabelledSet,
    folder: Path,
    observer: Observer = ignore,
    style: OverlayStyle = OverlayStyle(),  # noqa: B008 (frozen)
) -> None:
    """The manifest is the first result's, and is written only if its `training` pictures are known."""
    sheet = contact_sheet(
        [(c.picture, c.model, c.label) for c in spread(results[0].evaluation.cases)], style, observer
    )
    save_pixels(sheet, folder / "contact-sheet.png")
    write_report(results, sheet, style, folder / "report.html")
    if training or training.unsorted:
        write_manifest(results[0], training, test, folder / "manifest.json")
    runs = [(result.title, result.evaluation) for result in results]
    write_table(
        folder / "metrics.csv",
        ("run", "measure", "value", "low", "high"),
        [
            (title, name, *astuple(estimate))
            for title, found in runs
            for name, estimate in zip(FIGURES, (found.auc, found.eer, found.ap, found.iou), strict=False)
            if estimate
        ]
        + [(title, "Accuracy", found.verdicts().balanced_accuracy, "", "") for title, found in runs],
    )
    write_table(
        folder / "cases.csv",
        ("run", "path", "label", "score", "present", "iou", "trained_on"),
        [
            (title, str(c.picture.path), c.label, c.score, int(c.score > found.threshold), c.iou, int(c.seen))
            for title, found in runs
            for c in found.cases
        ],
    )
    for name, columns, curve in (
        ("roc", ("false alarm rate", "detection rate"), Curves.roc),
        ("precision-recall", ("recall", "precision"), Curves.precision_recall),
    ):
        rows = [
            (title, *point) for title, found in runs for point in np.transpose(curve(found.ranking)).tolist()
        ]
        write_table(folder / f"{name}.csv", ("run", *columns), rows)
