"""Apply a model to many pictures, and write what it finds."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple, TypeVar

from attrstudio.attributes.contract import OUTLINE_SIDE, Detection, Model
from attrstudio.attributes.file import fingerprint, released_fingerprint
from attrstudio.attributes.resume import ledger
from attrstudio.base.atomic import clear_partial_files, holds_nothing
from attrstudio.base.executor import LOCAL, Executor
from attrstudio.base.feature_store import DiskStore
from attrstudio.base.jobs import Observer, counted, ignore
from attrstudio.base.outputs import Outputs, is_table_of
from attrstudio.base.tables import write_table
from attrstudio.images.find import Skipped, attempt
from attrstudio.images.output import has_output_stem, output_stem, save_pixels, without_outputs
from attrstudio.images.overlay import Look, OverlayStyle
from attrstudio.images.picture import Picture

T = TypeVar("T")
OVERLAY_SIDE = 2048
SCORES = "scores.csv"
FOLDERS = "masks", "overlays", "likelihoods"
_STAGE = "Scoring pictures"


class Scored(NamedTuple):
    """A row of scores.csv."""

    path: str
    time: float | None  # seconds into a video
    score: float
    present: int
    mask: str = ""
    overlay: str = ""
    likelihood: str = ""


def detections(
    model: Model, pictures: Sequence[Picture], observer: Observer = ignore, executor: Executor = LOCAL
) -> Iterator[tuple[Picture, Detection | Skipped]]:
    results = executor.map(partial(attempt, model.detect), pictures)
    return counted(zip(pictures, results, strict=True), len(pictures), _STAGE, observer)


def export_detections(
    model: Model,
    pictures: Sequence[Picture],
    out: Path,
    observer: Observer = ignore,
    *,
    scores_only: bool = False,
    style: OverlayStyle = OverlayStyle(),  # noqa: B008 (frozen)
    executor: Executor = LOCAL,
) -> tuple[Skipped, ...]:
    """Write scores.csv, masks/, overlays/ and likelihoods/ into `out`, and return what could not be read."""
    pictures = without_outputs(pictures, *(out / folder for folder in FOLDERS))
    with outputs_in(out) as outputs:
        outputs.check([SCORES])
        outputs.check(name for picture in pictures for name in files_of(picture, scores_only))
        outputs.remove(SCORES)  # so that a kill leaves no table over a mix of two models' masks
        with exported_pictures(
            model, pictures, outputs, observer, scores_only=scores_only, style=style, executor=executor
        ) as (rows, skipped):
            write_scores(outputs, rows)
    return tuple(skipped)


def outputs_in(out: Path) -> Outputs:
    untimed = [name for name in Scored._fields if name != "time"]
    return Outputs(out, lambda path: has_output_stem(path) or is_table_of(path, *untimed))


def files_of(picture: Picture, scores_only: bool) -> tuple[str, ...]:
    stem = output_stem(picture)
    return () if scores_only else (f"masks/{stem}.png", f"overlays/{stem}.jpg", f"likelihoods/{stem}.tif")


def write_scores(outputs: Outputs, rows: Sequence[Scored]) -> None:
    """Only videos bring a column for the time."""
    timed = any(row.time is not None for row in rows)
    columns, *lines = (row if timed else (row[0], *row[2:]) for row in (Scored._fields, *rows))
    with outputs.writing(SCORES):
        write_table(outputs.folder / SCORES, list(map(str, columns)), lines)


@contextmanager
def exported_pictures(
    model: Model,
    pictures: Sequence[Picture],
    outputs: Outputs,
    observer: Observer = ignore,
    *,
    scores_only: bool = False,
    style: OverlayStyle = OverlayStyle(),  # noqa: B008 (frozen)
    executor: Executor = LOCAL,
) -> Iterator[tuple[list[Scored], list[Skipped]]]:
    """Write the pictures' files, and yield their rows. Until the block ends, a rerun would carry on."""
    out, files = outputs.folder, partial(files_of, scores_only=scores_only)
    for folder in FOLDERS:
        clear_partial_files(out / folder)

    def paint(found: Detection, picture: Picture) -> float:
        mask, overlay, likelihood = files(picture)
        rgb = picture.pixels(OUTLINE_SIDE if found.outline and found.present else OVERLAY_SIDE)
        with outputs.writing(mask, overlay, likelihood):
            save_pixels(found.mask(rgb, picture.size()), out / mask)
            rgb = rgb if max(rgb.shape) <= OVERLAY_SIDE else picture.pixels(OVERLAY_SIDE)
            save_pixels(found.overlay(rgb, style), out / overlay)
            save_pixels(found.likelihoods(rgb), out / likelihood)
        return found.score

    def painted(item: tuple[Picture, Detection | Skipped]) -> float | Skipped:
        picture, found = item
        return found if isinstance(found, Skipped) else attempt(partial(paint, found), picture)

    skipped = []
    job = f"{fingerprint(model)} {'scores only' if scores_only else style}"
    with ledger(out, job, _released_job(model, style, scores_only)) as done:
        waiting = [
            picture
            for picture in pictures
            if output_stem(picture) not in done.scores or any(holds_nothing(out / f) for f in files(picture))
        ]
        if scores_only:
            scores = executor.map(partial(_once, model.score), waiting)
        else:
            detected = executor.map(partial(_once, model.detect), waiting)
            scores = LOCAL.map(painted, zip(waiting, detected, strict=True))
        for picture, score in counted(zip(waiting, scores, strict=True), len(waiting), _STAGE, observer):
            if isinstance(score, Skipped):
                skipped.append(score)
            else:
                done.add(output_stem(picture), score)
        rows = [
            Scored(str(picture.path), None, value, int(value > model.threshold), *files(picture))
            for picture in pictures
            if (value := done.scores.get(output_stem(picture))) is not None
        ]
        yield rows, skipped


def _released_job(model: Model, style: OverlayStyle, scores_only: bool) -> str:
    """As version 0.1.0 named this batch, so that one that it began carries on."""
    look = f"colormap={style.colormap!r}, blended={style.look != Look.ON_BLACK}, opacity={style.opacity}"
    return f"{released_fingerprint(model)} OverlayStyle({look}, outlines={style.outlines}) {scores_only}"


def _once(function: Callable[[Picture], T], picture: Picture) -> T | Skipped:
    """A batch never returns to a picture, so its measurements need not stay in memory."""
    if isinstance(picture.store, DiskStore):
        picture = replace(picture, store=picture.store.for_one_use())
    return attempt(function, picture)
