"""Apply a model to many pictures, and write what it finds."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path

from attrstudio.attributes.contract import OUTLINE_SIDE, Detection, Model
from attrstudio.attributes.file import fingerprint
from attrstudio.attributes.resume import ledger
from attrstudio.base.executor import LOCAL, Executor
from attrstudio.base.jobs import Observer, counted, ignore, span
from attrstudio.base.tables import read_table, write_table
from attrstudio.images.find import Skipped, attempt
from attrstudio.images.output import output_stem, save_pixels, without_outputs
from attrstudio.images.overlay import OverlayStyle
from attrstudio.images.picture import Picture

OVERLAY_SIDE = 2048
_FOLDERS = "masks", "overlays", "likelihoods"
_STAGE = "Scoring pictures"


def detections(
    model: Model, pictures: Sequence[Picture], observer: Observer = ignore, executor: Executor = LOCAL
) -> Iterator[tuple[Picture, Detection | Skipped]]:
    results = executor.map(partial(attempt, model.detect), pictures)
    return counted(zip(pictures, results, strict=True), len(pictures), _STAGE, observer)


def export_side_by_side(
    models: Mapping[str, Model],
    pictures: Sequence[Picture],
    out: Path,
    observer: Observer = ignore,
    *,
    scores_only: bool = False,
    executor: Executor = LOCAL,
) -> tuple[Skipped, ...]:
    """Each model's results in a folder of its name, and a scores.csv with two columns for each."""
    pictures = without_outputs(pictures, *(out / name / folder for name in models for folder in _FOLDERS))
    skipped: dict[Skipped, None] = {}
    rows: dict[str, list] = {}
    for index, (name, model) in enumerate(models.items()):
        part = span(observer, index / len(models), (index + 1) / len(models))
        skipped |= dict.fromkeys(
            export_detections(model, pictures, out / name, part, scores_only=scores_only, executor=executor)
        )
        for _, row in read_table(out / name / "scores.csv", ["path"]):
            cells = rows.setdefault(row["path"], [""] * 2 * len(models))
            cells[2 * index : 2 * index + 2] = float(row["score"]), int(row["present"])
    columns = (column for name in models for column in (name, f"{name} present"))
    write_table(out / "scores.csv", ("path", *columns), ((path, *cells) for path, cells in rows.items()))
    return tuple(skipped)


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
    pictures = without_outputs(pictures, *(out / folder for folder in _FOLDERS))

    def files(picture: Picture) -> tuple[str, ...]:
        stem = output_stem(picture)
        return () if scores_only else (f"masks/{stem}.png", f"overlays/{stem}.jpg", f"likelihoods/{stem}.tif")

    def paint(found: Detection, picture: Picture) -> float:
        mask, overlay, likelihood = files(picture)
        rgb = picture.pixels(OUTLINE_SIDE if found.outline and found.present else OVERLAY_SIDE)
        save_pixels(found.mask(rgb, picture.size()), out / mask)
        rgb = rgb if max(rgb.shape) <= OVERLAY_SIDE else picture.pixels(OVERLAY_SIDE)
        save_pixels(found.overlay(rgb, style), out / overlay)
        save_pixels(found.likelihoods(rgb), out / likelihood)
        return found.score

    def painted(item: tuple[Picture, Detection | Skipped]) -> float | Skipped:
        picture, found = item
        return found if isinstance(found, Skipped) else attempt(partial(paint, found), picture)

    skipped = []
    with ledger(out, f"{fingerprint(model)} {style} {scores_only}") as done:
        waiting = [
            picture
            for picture in pictures
            if output_stem(picture) not in done.scores or not all((out / f).is_file() for f in files(picture))
        ]
        if scores_only:
            scores = executor.map(partial(attempt, model.score), waiting)
        else:
            scores = LOCAL.map(painted, detections(model, waiting, executor=executor))
        for picture, score in counted(zip(waiting, scores, strict=True), len(waiting), _STAGE, observer):
            if isinstance(score, Skipped):
                skipped.append(score)
            else:
                done.add(output_stem(picture), score)
        rows = [
            (str(picture.path), value, int(value > model.threshold), *(files(picture) or ("", "", "")))
            for picture in pictures
            if (value := done.scores.get(output_stem(picture))) is not None
        ]
        write_table(out / "scores.csv", ("path", "score", "present", "mask", "overlay", "likelihood"), rows)
    return tuple(skipped)
