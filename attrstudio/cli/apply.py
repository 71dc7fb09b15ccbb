from functools import partial
from pathlib import Path
from typing import Any

import click

from attrstudio.base.errors import AttrstudioError
from attrstudio.cli.console import fetch_weights, list_skipped, pictures_in, progress_bar
from attrstudio.cli.options import EXISTING, EXISTING_FILE, NEW_FOLDER
from attrstudio.cli.scheduler import scheduler_option


@click.command("apply")
@click.argument("model", type=EXISTING_FILE)
@click.argument("paths", metavar="PATH...", type=EXISTING, nargs=-1, required=True)
@click.option("--out", type=NEW_FOLDER, required=True, help="The folder for scores.csv, masks and overlays.")
@click.option("--scores-only", is_flag=True, help="Write no masks or overlays.")
@scheduler_option()
def command(model: Path, paths: tuple[Path, ...], out: Path, scores_only: bool, executor: Any) -> None:
    """Score pictures, and show where the attribute lies.

    Further .attr files among the paths are applied too. Each model then writes into a folder of its own, and
    scores.csv has columns for all.
    """
    from attrstudio.attributes.apply import export_detections, export_side_by_side
    from attrstudio.attributes.file import load_attribute

    files = [model, *(path for path in paths if path.suffix.lower() == ".attr" and path.is_file())]
    if not (paths := tuple(path for path in paths if path not in files)):
        raise click.UsageError("Name some pictures or folders after the models.")
    if len({"path", *(file.stem.casefold() for file in files)}) <= len(files) > 1:
        raise click.UsageError(
            "The models' names head their columns, so each needs its own, other than path."
        )
    models, pictures = {file.stem: load_attribute(file).model for file in files}, pictures_in(paths)
    fetch_weights(name for each in models.values() for name in each.networks)
    export = (
        partial(export_side_by_side, models)
        if len(models) > 1
        else partial(export_detections, models[model.stem])
    )
    with progress_bar() as observer:
        skipped = export(pictures, out, observer, scores_only=scores_only, executor=executor)
    list_skipped(skipped)
    if len(skipped) == len(pictures):
        raise AttrstudioError("None of the pictures could be read.")
    click.echo(f"Wrote {out / 'scores.csv'}")
