import atexit
import gc
from pathlib import Path
from typing import Any

import click

from attrstudio.base.errors import AttrstudioError
from attrstudio.cli.console import fetch_weights, list_skipped, progress_bar
from attrstudio.cli.options import EXISTING, EXISTING_FILE, NEW_FOLDER
from attrstudio.cli.scheduler import scheduler_option


@click.command("apply")
@click.argument("model", type=EXISTING_FILE)
@click.argument("paths", metavar="PATH...", type=EXISTING, nargs=-1, required=True)
@click.option("--out", type=NEW_FOLDER, required=True, help="The folder for scores.csv, masks and overlays.")
@click.option("--scores-only", is_flag=True, help="Write no masks or overlays.")
@click.option(
    "--every",
    type=click.FloatRange(0, 86_400),
    default=0.0,
    metavar="SECONDS",
    help="Score one frame of a video in each such interval, instead of all.",
)
@scheduler_option()
def command(
    model: Path, paths: tuple[Path, ...], out: Path, scores_only: bool, every: float, executor: Any
) -> None:
    """Score pictures and videos, and show where the attribute lies.

    A video gets a row of scores.csv for each frame, an overlaid copy, and in spans.csv the times at which the
    attribute is present.

    Further .attr files among the paths are applied too. Each model then writes into a folder of its own, and
    scores.csv has columns for all.
    """
    # Loading the libraries makes many objects and no garbage, yet collections walk them, also at exit.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    from attrstudio.attributes.file import load_attribute
    from attrstudio.video.apply import export_media, find_media

    files = [model, *(path for path in paths if path.suffix.lower() == ".attr" and path.is_file())]
    if not (paths := tuple(path for path in paths if path not in files)):
        raise click.UsageError("Name some pictures, videos or folders after the models.")
    models = {file.stem: load_attribute(file).model for file in files}
    with progress_bar() as observer:
        media = find_media(paths, observer)
    taken = ["path", *["time"] * bool(media.videos)]
    if len(files) > 1 and len({*taken, *(file.stem.casefold() for file in files)}) < len(taken) + len(files):
        raise click.UsageError(
            f"The models' names head their columns, so each needs its own, other than {' or '.join(taken)}."
        )
    list_skipped(media.skipped)
    fetch_weights(name for each in models.values() for name in each.networks)
    with progress_bar() as observer:
        done = export_media(
            models, media, out, observer, scores_only=scores_only, every=every, executor=executor
        )
    list_skipped(done.skipped)
    if not done.rows:
        raise AttrstudioError(f"None of the {'files' if media.videos else 'pictures'} could be read.")
    click.echo(f"Wrote {out / 'scores.csv'}")
