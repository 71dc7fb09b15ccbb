"""Apply a model to many pictures, and write what it finds."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from attrstudio.attributes.contract import Detection, Model
from attrstudio.base.errors import UnreadableImage
from attrstudio.base.executor import LOCAL, Executor
from attrstudio.base.jobs import Observer, counted, ignore
from attrstudio.base.tables import write_table
from attrstudio.images.find import Skipped
from attrstudio.images.output import output_stem, save_pixels
from attrstudio.images.overlay import OverlayStyle
from attrstudio.images.picture import Picture

OVERLAY_SIDE = 2048


def _detect(model: Model, picture: Picture) -> Detection | Skipped:
    try:
        return model.detect(picture)
    except UnreadableImage as error:
        return Skipped(str(picture.path), error.reason)


def detections(
    model: Model, pictures: Sequence[Picture], observer: Observer = ignore, executor: Executor = LOCAL
) -> Iterator[tuple[Picture, Detection | Skipped]]:
    results = executor.map(partial(_detect, model), pictures)
    return counted(zip(pictures, results, strict=True), len(pictures), "Scoring pictures", observer)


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
    """Write scores.csv, masks/ and overlays/ into `out`, and return what could not be read."""

    def write(item: tuple[Picture, Detection | Skipped]) -> tuple[object, ...] | Skipped:
        picture, found = item
        if isinstance(found, Skipped):
            return found
        mask = overlay = ""
        if not scores_only:
            mask, overlay = f"masks/{output_stem(picture)}.png", f"overlays/{output_stem(picture)}.jpg"
            try:
                save_pixels(found.mask(picture.size()), out / mask)
                save_pixels(found.overlay(picture.pixels(OVERLAY_SIDE), style), out / overlay)
            except UnreadableImage as error:
                return Skipped(str(picture.path), error.reason)
        return str(picture.path), found.score, int(found.present), mask, overlay

    found = detections(model, pictures, observer, executor)
    results = list(map(write, found) if scores_only else LOCAL.map(write, found))
    rows = [result for result in results if not isinstance(result, Skipped)]
    write_table(out / "scores.csv", ("path", "score", "present", "mask", "overlay"), rows)
    return tuple(result for result in results if isinstance(result, Skipped))
