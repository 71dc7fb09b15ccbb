"""`attrstudio review`."""

from pathlib import Path
from typing import Any

import click

from attrstudio.attributes.settings import LearnSettings
from attrstudio.cli.console import fetch_weights, pictures_in, progress_bar
from attrstudio.cli.options import EXISTING, EXISTING_FILE, NEW_FILE, NEW_FOLDER, settings_flags
from attrstudio.cli.scheduler import scheduler_option


@click.command("review")
@click.option("--positive", required=True, multiple=True, type=EXISTING, help="Pictures said to have it.")
@click.option("--negative", required=True, multiple=True, type=EXISTING, help="Pictures said to lack it.")
@click.option("--out", required=True, type=NEW_FILE, help="The CSV file to write, with a row per picture.")
@click.option(
    "--decisions",
    "tables",
    multiple=True,
    type=EXISTING_FILE,
    help="A table like --out's with its decision column filled in. Where two disagree, the first counts.",
)
@click.option("--cleaned", type=NEW_FOLDER, help="A new folder for a copy of the set as decided.")
@settings_flags(LearnSettings, "deep", "seed")
@scheduler_option(fill_store=True)
def command(
    positive: tuple[Path, ...],
    negative: tuple[Path, ...],
    out: Path,
    tables: tuple[Path, ...],
    cleaned: Path | None,
    executor: Any,
    **choices: Any,
) -> None:
    """Rank the pictures whose label is probably wrong."""
    from attrstudio.datasets.labelled import LabelledSet
    from attrstudio.review.cleaned import check_destination, export_cleaned
    from attrstudio.review.exchange import read_decisions, write_review
    from attrstudio.review.judge import judge
    from attrstudio.review.ranking import SUSPECT, rank
    from attrstudio.review.review_set import describe_set

    settings = LearnSettings(**choices)
    if cleaned:
        check_destination(cleaned)
    labelled = LabelledSet.binary(pictures_in(positive), pictures_in(negative))
    fetch_weights(settings.networks)
    with progress_bar() as observer:
        found = describe_set(labelled, settings.deep, observer, executor)
    decisions: dict[str, str] = {}
    for table in tables:
        imported = read_decisions(table, found, decisions)
        click.echo(f"{table}: {imported.sentence}")
        for digest, theirs in imported.disagreements.items():
            click.echo(f"  {found.entry(digest).picture.path}: {theirs}, but earlier {decisions[digest]}")
        decisions |= imported.new
    with progress_bar() as observer:
        ranking = rank(found, judge(found, decisions, settings, observer, executor), decisions)
    if cleaned:
        with progress_bar() as observer:
            click.echo(export_cleaned(found, decisions, cleaned, observer))
    write_review(ranking, decisions, out)

    undecided = [entry for entry in found.entries if entry.digest not in decisions]
    for entry in undecided:
        if entry.problem:
            click.echo(f"{entry.picture.path}: {entry.problem}", err=True)
    across = sum(found.straddles(versions[0]) for versions in found.duplicates.values())
    suspects = sum(ranking.of(entry) > SUSPECT for entry in undecided)
    click.echo(f"Suspects: {suspects} of {len(undecided)} undecided pictures, ranked in {out}.")
    click.echo(f"Pictures with duplicates: {len(found.duplicates)}, {across} of them in both folders.")
