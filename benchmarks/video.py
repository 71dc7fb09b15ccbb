"""Speed, steadiness and memory on 720p video.

    python -m benchmarks.video speed MODEL CLIP [--seconds 10]     # Live and apply, against apply on pictures
    python -m benchmarks.video memory MODEL CLIP [--minutes 10]    # Live, at the clip's own rate; Linux only
    python -m benchmarks.video steadiness                          # on a generated object with a known mask

CLIP is enlarged to 720p at 30 frames a second. A picture given as `--show` moves about in it, so that the
attribute is present, which is the slow case.
"""

import tempfile
import time
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

import click
import cv2
import numpy as np

from attrstudio.attributes.apply import export_detections
from attrstudio.attributes.contract import Model
from attrstudio.attributes.file import load_attribute
from attrstudio.base.feature_store import DiskStore
from attrstudio.images.decode import decode
from attrstudio.images.find import find_pictures
from attrstudio.images.output import save_pixels
from attrstudio.images.overlay import OverlayStyle
from attrstudio.video.analysis import analyse
from attrstudio.video.apply import Media, export_media
from attrstudio.video.player import Player, Shown, View
from attrstudio.video.sources import Frame, VideoFile
from attrstudio.video.writer import write_video
from tests.video.clips import followed

SIZE, RATE = (1280, 720), 30
ROOM = 740, 500  # of the Live tab's picture, in a window of 1280×720
FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


def enlarged(clip: Path, shown: Path | None, seconds: float) -> Iterator[Frame]:
    thing = cv2.resize(decode(shown, 640), (400, 400)) if shown else None
    with VideoFile(clip) as video:
        for index, frame in enumerate(islice(video.frames(), round(seconds * RATE))):
            rgb = cv2.resize(frame.rgb, SIZE)
            if thing is not None:
                x, y = round(440 + 350 * np.sin(index / 25)), round(160 + 120 * np.cos(index / 18))
                rgb[y : y + 400, x : x + 400] = thing
            yield Frame(index / RATE, rgb)


def played(model: Model, clip: Path, seconds: float) -> Iterator[tuple[float, float, float]]:
    """For each such period: frames shown and analysed a second, and the share with the attribute."""
    verdicts: list[bool] = []

    def count(shown: Shown) -> None:
        verdicts.append(any(present for _, present in shown.verdicts))

    with VideoFile(clip) as video:
        analyse(video.frame(), [model], 0)  # loads the kernels and the networks
    player = Player(clip, View([model], 0, OverlayStyle(), ROOM), count, print)
    try:
        while True:
            verdicts.clear()
            started, before = time.perf_counter(), player.analysed
            while (elapsed := time.perf_counter() - started) < seconds:
                time.sleep(0.05)
                if player.paused:
                    player.set_paused(False)
            yield len(verdicts) / elapsed, (player.analysed - before) / elapsed, float(np.mean(verdicts))
    finally:
        player.stop()
        player.join()


@click.group()
def main() -> None:
    pass


@main.command()
@click.argument("model_file", type=FILE)
@click.argument("clip", type=FILE)
@click.option("--show", type=FILE)
@click.option("--seconds", default=10.0)
def speed(model_file: Path, clip: Path, show: Path | None, seconds: float) -> None:
    model = load_attribute(model_file).model
    batch = seconds / 20 if model.networks else seconds / 2  # of the clip, for apply
    with tempfile.TemporaryDirectory() as scratch:
        work = Path(scratch)
        write_video(enlarged(clip, show, seconds + 1), work / "live.mp4", RATE)
        write_video(enlarged(clip, show, batch), work / "batch.mp4", RATE)
        with VideoFile(work / "batch.mp4") as video:
            for index, frame in enumerate(video.frames()):
                save_pixels(frame.rgb, work / f"pictures/{index}.jpg")
        shown, analysed, share = next(played(model, work / "live.mp4", seconds))
        print(f"Live: {shown:.1f} frames shown and {analysed:.1f} analysed a second; present in {share:.0%}")
        for scores_only in (False, True):
            store, started = DiskStore(work / f"cache-{scores_only}"), time.perf_counter()
            pictures = [replace(each, store=store) for each in find_pictures([work / "pictures"]).pictures]
            export_detections(model, pictures, work / "out", scores_only=scores_only)
            between = time.perf_counter()
            export_media({"": model}, Media((), [work / "batch.mp4"]), work / "out", scores_only=scores_only)
            rates = len(pictures) / (time.perf_counter() - between), len(pictures) / (between - started)
            name = "apply --scores-only" if scores_only else "apply"
            print(f"{name}: {rates[0]:.1f} frames a second, and {rates[1]:.1f} as pictures")


@main.command()
@click.argument("model_file", type=FILE)
@click.argument("clip", type=FILE)
@click.option("--show", type=FILE)
@click.option("--minutes", default=10.0)
def memory(model_file: Path, clip: Path, show: Path | None, minutes: float) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        write_video(enlarged(clip, show, 20), path := Path(scratch) / "live.mp4", RATE)
        periods = played(load_attribute(model_file).model, path, 6 * minutes)
        for tenth, (shown, analysed, _) in enumerate(islice(periods, 10), 1):
            resident = int(Path("/proc/self/status").read_text().split("VmRSS:")[1].split()[0]) >> 10
            rates = f"{shown:5.1f} frames shown and {analysed:5.1f} analysed a second"
            print(f"{tenth * minutes / 10:4.1f} min {resident:5} MB {rates}", flush=True)
        periods.close()  # type: ignore[attr-defined]


@main.command()
def steadiness() -> None:
    """Analyses are the true mask with noise, and come late. They are shown as they are, or steadied."""
    print("object   frames late   shown      IoU   lag (frames)   flicker")
    for striped in (False, True):
        for late in (2, 10):
            for steadied in (False, True):
                overlap, lag, flicker = followed(late, steadied, striped, 120, (320, 192))
                kind, how = "striped" if striped else "plain", "steadied" if steadied else "as it is"
                print(f"{kind:8} {late:11}   {how:8} {overlap:5.2f} {lag:14.2f} {flicker:9.3f}")


if __name__ == "__main__":
    main()
