"""`attrstudio collect`."""

from pathlib import Path
from typing import Any

import click

from attrstudio.base.errors import AttrstudioError
from attrstudio.cli.console import list_skipped, progress_bar
from attrstudio.cli.options import NEW_FOLDER, settings_flags
from attrstudio.collect.settings import CONTACT_REQUEST, OPENVERSE_NOTICE, CollectSettings


@click.command("collect", epilog=OPENVERSE_NOTICE)
@click.argument("query")
@click.option("--out", required=True, type=NEW_FOLDER, help="The folder for the pictures and credits.csv.")
@settings_flags(CollectSettings)
def command(query: str, out: Path, **choices: Any) -> None:
    """Download openly licensed pictures that match QUERY.

    Run it again to resume, or with a higher --count for more.
    """
    from attrstudio.collect.download import collect

    settings = CollectSettings(**choices)
    if settings.service == "openverse":
        click.echo(OPENVERSE_NOTICE, err=True)
    if settings.lacks_contact:  # not an error, since scripts written for version 0.1.0 give none
        click.echo(f"{CONTACT_REQUEST} Give it with --contact, or you may be slowed or refused.", err=True)
    with progress_bar() as observer:
        collected = collect(query, out, settings, observer)
    list_skipped(collected.skipped)
    if not collected.pictures:
        raise AttrstudioError(collected.shortfall)
    if collected.shortfall:
        click.echo(collected.shortfall, err=True)
    click.echo(f"Pictures in {out}: {len(collected.pictures)}, {collected.new} of them new.")
    click.echo(f"Authors and licences: {collected.table}")
