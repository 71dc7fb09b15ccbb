"""Write an evaluation's files, and sum it up as text."""

from collections.abc import Iterator, Sequence
from dataclasses import astuple
from pathlib import Path

import numpy as np

from attrstudio.base.atomic import atomic_file, remove_file
from attrstudio.base.errors import AttrstudioError
from attrstudio.base.jobs import Observer, ignore
from attrstudio.base.outputs import Outputs, is_table_of
from attrstudio.base.tables import write_table
from attrstudio.datasets.labelled import LabelledSet
from attrstudio.evaluation.contact_sheet import contact_sheet, spread
from attrstudio.evaluation.evaluate import Result
from attrstudio.evaluation.manifest import write_manifest
from attrstudio.evaluation.metrics import Curves, Estimate
from attrstudio.evaluation.report import write_report
from attrstudio.evaluation.seeds import SeedRuns
from attrstudio.evaluation.tables import Compared, Row, Table, against_first, differences_table, results_table
from attrstudio.images.output import save_pixels
from attrstudio.images.overlay import OverlayStyle

TABLE_FORMATS = {".tex": "LaTeX", ".md": "Markdown", ".csv": "CSV"}
_RELEASED_TABLES = {
    "metrics.csv": ("run", "measure", "value", "low", "high"),
    "cases.csv": ("run", "path", "label", "score", "present", "iou", "trained_on"),
    "roc.csv": ("run", "false alarm rate", "detection rate"),
    "precision-recall.csv": ("run", "recall", "precision"),
}
_RELEASED_MARKS = {"report.html": b": attrstudio report</title>", "manifest.json": b'"attrstudio manifest"'}
_TABLES = "metrics.tex", "metrics.md", "differences.csv", "differences.tex", "differences.md", "seeds.csv"


def results_text(results: Sequence[Row]) -> str:
    """The table, then a sentence for each difference between the first run and another row."""
    sentences = [
        f"{first} against {other}: {found.sentence}" for first, other, found in against_first(results)
    ]
    return "\n\n".join(filter(None, (results_table(results).text(), "\n".join(sentences))))


def save_table(table: Table, path: Path) -> None:
    """As it reads, in the format that the suffix names."""
    if (suffix := path.suffix.lower()) not in TABLE_FORMATS:
        raise AttrstudioError(f"Cannot export {path.name}: its name must end in {', '.join(TABLE_FORMATS)}.")
    if suffix == ".csv":
        write_table(path, table.columns, table.rows)
        return
    with atomic_file(path) as file:
        file.write((table.latex() if suffix == ".tex" else table.markdown()).encode(errors="replace"))


def _files(manifest: bool) -> tuple[str, ...]:
    return "report.html", "contact-sheet.png", *_RELEASED_TABLES, *_TABLES, *["manifest.json"] * manifest


def checked_outputs(folder: Path, manifest: bool, *others: str) -> Outputs:
    """Raise if an export, or a file named in `others`, would replace somebody's work."""

    def is_released(path: Path) -> bool:
        if path.name in _RELEASED_TABLES:
            return is_table_of(path, *_RELEASED_TABLES[path.name])
        if path.name in _RELEASED_MARKS:
            return _RELEASED_MARKS[path.name] in path.read_bytes()[:4096]
        # These bear no mark, but were written just before the report.
        report = path.with_name("report.html")
        unmarked = path.name in ("contact-sheet.png", "model.attr") and not outputs.is_recorded(report.name)
        return unmarked and report.is_file() and abs(report.stat().st_mtime - path.stat().st_mtime) < 60

    outputs = Outputs(folder, is_released)
    outputs.check((*_files(manifest), *others))
    return outputs


def export_evaluation(
    results: Sequence[Row],
    training: LabelledSet,
    test: LabelledSet,
    folder: Path,
    observer: Observer = ignore,
    style: OverlayStyle = OverlayStyle(),  # noqa: B008 (frozen)
) -> None:
    """The first result is a run. The manifest is its, and is written only if `training` is known."""
    first, compared = results[0], against_first(results)
    assert isinstance(first, Result)
    shown = [(case.picture, case.model, case.label) for case in spread(first.evaluation.cases) if case.model]
    sheet = contact_sheet(shown, style, observer)
    manifest = bool(training or training.unsorted)
    with checked_outputs(folder, manifest) as outputs, outputs.writing(*_files(manifest)):
        for name in _files(manifest):  # an earlier evaluation's would pass for this one's
            remove_file(folder / name)
        save_pixels(sheet, folder / "contact-sheet.png")
        write_report(results, compared, sheet, style, folder / "report.html")
        if manifest:
            write_manifest(first, training, test, folder / "manifest.json")
        for suffix in (".tex", ".md"):
            save_table(results_table(results), folder / f"metrics{suffix}")
            if compared:
                save_table(differences_table(compared), folder / f"differences{suffix}")
        _write_figures(results, compared, folder)
        _write_scores(results, folder)


def _write_figures(results: Sequence[Row], compared: Sequence[Compared], folder: Path) -> None:
    columns = "run", "measure", "value", "low", "high", "deviation"
    write_table(folder / "metrics.csv", columns, [line for row in results for line in _metric_lines(row)])
    if compared:
        write_table(
            folder / "differences.csv",
            ("run", "against", "measure", "difference", "low", "high", "beyond_chance"),
            [
                (run, other, gap.measure, gap.value, *(gap.interval or ("", "")), int(gap.beyond_chance))
                for run, other, gap in compared
            ],
        )
    if seeds := [
        (row.run_title, seed, name, value)
        for row in results
        if isinstance(row, SeedRuns)
        for seed, evaluation in row.evaluations.items()
        for name, value in evaluation.values.items()
    ]:
        write_table(folder / "seeds.csv", ("run", "seed", "measure", "value"), seeds)


def _metric_lines(row: Row) -> Iterator[tuple[object, ...]]:
    if isinstance(row, SeedRuns):
        yield from ((row.title, name, s.mean, "", "", s.deviation) for name, s in row.figures.items())
        return
    for name, figure in row.evaluation.figures.items():
        yield row.title, name, *(astuple(figure) if isinstance(figure, Estimate) else (figure, "", "")), ""


def _write_scores(results: Sequence[Row], folder: Path) -> None:
    runs = [(row.title, row.evaluation) for row in results if not isinstance(row, SeedRuns)]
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
