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
    """Score pictures, and show where the attribute lies."""
    from attrstudio.attributes.apply import export_detections
    from attrstudio.attributes.file import load_attribute

    attribute, pictures = load_attribute(model), pictures_in(paths)
    fetch_weights(attribute.model.networks)
    with progress_bar() as observer:
        skipped = export_detections(
            attribute.model, pictures, out, observer, scores_only=scores_only, executor=executor
        )
    list_skipped(skipped)
    if len(skipped) == len(pictures):
        raise AttrstudioError("None of the pictures could be read.")
    click.echo(f"Wrote {out / 'scores.csv'}")
