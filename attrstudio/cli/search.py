from pathlib import Path
from typing import Any

import click

from attrstudio.cli.console import fetch_weights, list_skipped, progress_bar
from attrstudio.cli.options import EXISTING, EXISTING_FILE, NEW_FILE
from attrstudio.cli.scheduler import scheduler_option


@click.command("search")
@click.argument("folder", metavar="DIR", type=EXISTING)
@click.argument("query")
@click.option("--out", type=NEW_FILE, required=True, help="The CSV file: a row for each picture, best first.")
@click.option(
    "--model", "files", type=EXISTING_FILE, multiple=True, help="A model that QUERY names. May be repeated."
)
@scheduler_option()
def command(folder: Path, query: str, out: Path, files: tuple[Path, ...], executor: Any) -> None:
    """Rank a folder's pictures by words and learnt attributes.

    QUERY joins terms with and, or, not and brackets: "red and plaid and not shiny". The first search
    downloads SigLIP 2 (1.5 GB) and measures every picture; later ones measure only what has changed.
    """
    from attrstudio.features.networks import weights
    from attrstudio.library.export import check_replaceable, write_results
    from attrstudio.library.library import networks
    from attrstudio.library.one_search import models_for, search_folder

    models = models_for(query, files)
    check_replaceable(out)
    for backbone in weights.missing(needed := networks(query, models)):
        click.echo(
            f"This search needs {backbone.title}: {backbone.download_bytes // 10**6} MB, once.", err=True
        )
    fetch_weights(needed)
    with progress_bar() as observer:
        results = search_folder(folder, query, models, list_skipped, observer, executor)
    write_results(results, out)
    click.echo(f"Wrote {out}")
