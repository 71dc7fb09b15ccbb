"""Apply a model to many pictures, and write what it finds."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from attrstudio.attributes.contract import OUTLINE_SIDE, Detection, Model
from attrstudio.attributes.file import fingerprint
from attrstudio.attributes.resume import ledger
from attrstudio.base.executor import LOCAL, Executor
from attrstudio.base.jobs import Observer, counted, ignore
from attrstudio.base.tables import write_table
from attrstudio.images.find import Skipped, attempt
from attrstudio.images.output import output_stem, save_pixels, without_outputs
from attrstudio.images.overlay import OverlayStyle
from attrstudio.images.picture import Picture

OVERLAY_SIDE = 2048
_STAGE = "Scoring pictures"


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
    pictures = without_outputs(pictures, out / "masks", out / "overlays", out / "likelihoods")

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
