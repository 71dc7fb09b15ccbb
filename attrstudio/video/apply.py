"""Apply models to videos and pictures together, and write what they find."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from attrstudio.attributes.apply import (
    FOLDERS,
    SCORES,
    Scored,
    exported_pictures,
    files_of,
    outputs_in,
    write_scores,
)
from attrstudio.attributes.contract import Model
from attrstudio.base.errors import AttrstudioError
from attrstudio.base.executor import LOCAL, Executor
from attrstudio.base.jobs import Observer, Progress, counted, ignore, span
from attrstudio.base.outputs import Outputs
from attrstudio.base.tables import write_table
from attrstudio.images.containers import is_video
from attrstudio.images.find import Skipped, existing_files, identify, split_skipped
from attrstudio.images.output import is_output, stem_of, without_outputs
from attrstudio.images.overlay import OverlayStyle
from attrstudio.images.picture import Picture
from attrstudio.video.analysis import Analysis, analyse
from attrstudio.video.sources import Frame, UnreadableVideo, VideoFile
from attrstudio.video.steady import SteadyOverlay, SteadyVerdict, spans, steady_verdicts
from attrstudio.video.writer import write_video

SPANS = "spans.csv"
_PICTURES_PER_VIDEO = 300  # for the progress bar

Span = tuple[str, float, float]  # a video's path, and seconds


@dataclass(frozen=True)
class Media:
    pictures: Sequence[Picture]
    videos: Sequence[Path]
    skipped: Sequence[Skipped] = ()


@dataclass(frozen=True)
class Exported:
    rows: int
    skipped: tuple[Skipped, ...]  # a video that is cut off is among them, and has rows for its first part


def find_media(paths: Sequence[Path], observer: Observer = ignore) -> Media:
    files = existing_files(paths, observer)
    found = list(counted(map(identify, files), len(files), "Finding pictures", observer))
    videos = {
        index: file
        for index, file in enumerate(files)
        if isinstance(file, Path) and isinstance(found[index], Skipped) and is_video(file)
    }
    pictures, skipped = split_skipped(each for index, each in enumerate(found) if index not in videos)
    if not (pictures or videos):
        why = f" {skipped[0].sentence}." if len(skipped) == 1 else ""
        raise AttrstudioError(f"There are no pictures or videos in {', '.join(map(str, paths))}.{why}")
    return Media(pictures, list(videos.values()), skipped)


def export_media(
    models: Mapping[str, Model],
    media: Media,
    out: Path,
    observer: Observer = ignore,
    *,
    scores_only: bool = False,
    every: float = 0.0,
    executor: Executor = LOCAL,
) -> Exported:
    """With several models, each writes into a folder of its name, and `out` gets tables for them all.

    `every` is the least time between analysed frames, in seconds. Videos never go to the `executor`.
    """
    several = len(models) > 1
    homes = {name: out / name if several else out for name in models}
    folders = [home / folder for home in homes.values() for folder in FOLDERS]
    pictures = without_outputs(media.pictures, *folders)
    videos = [path for path in media.videos if not is_output(path, *folders)]
    share = len(pictures) / max(len(pictures) + _PICTURES_PER_VIDEO * len(videos), 1)
    skipped: list[Skipped] = []
    scored: dict[str, list[Scored]] = {}
    present: dict[str, list[Span]] = {name: [] for name in models}
    tables = (SCORES, SPANS) if videos else (SCORES,)
    with ExitStack() as stack:
        outputs = {home: stack.enter_context(outputs_in(home)) for home in {out, *homes.values()}}
        for home in homes.values():
            outputs[home].check(name for picture in pictures for name in files_of(picture, scores_only))
        for each in outputs.values():
            each.check(tables)
        for each in outputs.values():
            each.remove(SCORES, SPANS)  # so that a kill leaves no table over a mix of two models' masks
        for index, (name, model) in enumerate(models.items()):
            part, own = span(observer, index / len(models), (index + 1) / len(models)), outputs[homes[name]]
            with exported_pictures(
                model, pictures, own, span(part, 0, share), scores_only=scores_only, executor=executor
            ) as (scored[name], unreadable):
                skipped += unreadable
                for number, path in enumerate(videos):
                    step = span(span(part, share, 1), number / len(videos), (number + 1) / len(videos))
                    try:
                        with VideoFile(path) as video:
                            rows, found = _export_video(
                                model, video, None if scores_only else own, every, step
                            )
                            scored[name] += rows
                            present[name] += found
                            skipped += [Skipped(str(path), video.damage)] * bool(video.damage)
                    except UnreadableVideo as error:
                        skipped.append(Skipped(str(path), error.reason))
                if videos:
                    with own.writing(SPANS):
                        write_table(own.folder / SPANS, ("path", "start", "end"), present[name])
                write_scores(own, scored[name])
        if several:
            with outputs[out].writing(*tables):
                if videos:
                    named = ((*each, name) for name in models for each in present[name])
                    write_table(out / SPANS, ("path", "start", "end", "attribute"), named)
                _write_side_by_side(out, scored)
    return Exported(max(map(len, scored.values())), tuple(dict.fromkeys(skipped)))


def _write_side_by_side(out: Path, scored: Mapping[str, Sequence[Scored]]) -> None:
    timed = any(row.time is not None for rows in scored.values() for row in rows)
    cells: dict[tuple, list] = {}
    for index, rows in enumerate(scored.values()):
        for row in rows:
            line = cells.setdefault((row.path, row.time)[: 1 + timed], [""] * 2 * len(scored))
            line[2 * index : 2 * index + 2] = row.score, row.present
    columns = (column for name in scored for column in (name, f"{name} present"))
    header = (*("path", "time")[: 1 + timed], *columns)
    write_table(out / SCORES, header, ((*key, *line) for key, line in cells.items()))


def _export_video(
    model: Model, video: VideoFile, out: Outputs | None, every: float, observer: Observer
) -> tuple[list[Scored], list[Span]]:
    """Without `out`, no overlaid video is written."""
    times: list[float] = []
    scores: list[float] = []

    def look(item: tuple[Frame, bool]) -> tuple[Frame, Analysis | None]:
        return item[0], analyse(item[0], [model], 0 if out else None) if item[1] else None

    def analysed() -> Iterator[tuple[Frame, Analysis | None]]:
        for frame, analysis in LOCAL.map(look, _chosen(video.frames(), every)):
            if analysis:
                times.append(frame.time)
                scores.append(analysis.scores[0])
            observer(
                Progress("Scoring a video", min(frame.time / video.duration, 1) if video.duration else 0)
            )
            yield frame, analysis

    overlay = f"overlays/{stem_of(video.path, video.digest)}.mp4" if out else ""
    if out:
        with out.writing(overlay):
            write_video(_overlaid(analysed(), model.threshold), out.folder / overlay, video.rate)
    else:
        for _ in analysed():
            pass
    path, present = str(video.path), steady_verdicts(times, scores, model.threshold)
    rows = [
        Scored(path, round(time, 4), score, int(verdict), overlay=overlay)
        for time, score, verdict in zip(times, scores, present, strict=True)
    ]
    found = spans(times, present, video.time + 1 / video.rate)
    return rows, [(path, round(start, 4), round(end, 4)) for start, end in found]


def _chosen(frames: Iterable[Frame], every: float) -> Iterator[tuple[Frame, bool]]:
    """Each frame, and whether it is the first of its interval."""
    last = None
    for frame in frames:
        interval = (frame.time + 1e-4) // every if every else frame.time
        yield frame, interval != last
        last = interval


def _overlaid(analysed: Iterable[tuple[Frame, Analysis | None]], threshold: float) -> Iterator[Frame]:
    overlay, verdict, score, before = SteadyOverlay(), None, 0.0, 0.0
    for frame, analysis in analysed:
        score = analysis.scores[0] if analysis else score
        verdict = verdict or SteadyVerdict(threshold, score)
        verdict.update(score, frame.time - before)
        maps, before = analysis.maps if analysis else None, frame.time
        overlay.advance(frame, None if maps is None else (frame.time, maps))
        yield Frame(frame.time, overlay.paint(frame.rgb, OverlayStyle(), verdict.present))
