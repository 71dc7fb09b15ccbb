"""`attrstudio review`."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from attrstudio.attributes.settings import LearnSettings
from attrstudio.cli.console import fetch_weights, list_skipped, progress_bar
from attrstudio.cli.options import EXISTING, EXISTING_FILE, NEW_FILE, NEW_FOLDER, settings_flags
from attrstudio.cli.scheduler import scheduler_option

if TYPE_CHECKING:
    from attrstudio.datasets.sources import Source

# The keys of `cleaning.exports.FORMATS`, which is too slow to import for --help.
FORMAT_NAMES = ("folders", "csv", "imagefolder", "label-studio", "cvat", "fiftyone")


@click.command("review")
@click.argument("path", metavar="[SET]", required=False, type=EXISTING)
@click.option("--positive", multiple=True, type=EXISTING, help="Instead of SET: pictures said to have it.")
@click.option("--negative", multiple=True, type=EXISTING, help="Instead of SET: pictures said to lack it.")
@click.option(
    "--out",
    required=True,
    type=NEW_FILE,
    help="The CSV file to write, with a row per picture. Decisions that were typed into it are kept.",
)
@click.option(
    "--decisions",
    "tables",
    multiple=True,
    type=EXISTING_FILE,
    help="A table like --out's with its decision column filled in. Where two disagree, the first counts.",
)
@click.option("--cleaned", type=NEW_FOLDER, help="A new folder for a copy of the set as decided.")
@click.option("--format", type=click.Choice(FORMAT_NAMES), help="Of --cleaned.  [default: folders]")
@click.option("--name", help="Of the set or attribute, in the tables.  [default: its folder's]")
@settings_flags(LearnSettings, "deep", "seed")
@scheduler_option(fill_store=True)
def command(
    path: Path | None,
    positive: tuple[Path, ...],
    negative: tuple[Path, ...],
    out: Path,
    tables: tuple[Path, ...],
    cleaned: Path | None,
    format: str | None,
    name: str | None,
    executor: Any,
    **choices: Any,
) -> None:
    """Rank the pictures whose label is probably wrong.

    SET is a folder of class folders, a zip, a path,label CSV, a Hugging Face imagefolder, or an export from
    Label Studio, CVAT or FiftyOne.
    """
    from attrstudio.cleaning.audit import errors_left
    from attrstudio.cleaning.cleaned import check_destination, export_cleaned
    from attrstudio.cleaning.exchange import check_table, read_decisions, typed_rows, write_review
    from attrstudio.cleaning.judge import judge
    from attrstudio.cleaning.ranking import rank
    from attrstudio.cleaning.review_set import describe_set, networks_for

    if (positive or negative) if path else not (positive and negative):
        raise click.UsageError("Give either SET, or both --positive and --negative.")
    if format and not cleaned:
        raise click.UsageError("--format needs --cleaned.")
    settings = LearnSettings(**choices)
    if cleaned:
        check_destination(cleaned)
        if path and cleaned.resolve().is_relative_to(path.resolve()):
            raise click.UsageError("--cleaned lies inside SET, where it would be taken for a class.")
    if typed_rows(out) and not any(map(out.samefile, tables)):
        tables = (*tables, out)
    source = _read_set(path) if path else _read_attribute(positive, negative)
    name = name or source.name
    fetch_weights(networks_for(tuple(source.labelled.classes), settings.deep))
    with progress_bar() as observer:
        found = describe_set(source.labelled, settings.deep, observer, executor)
    decisions: dict[str, str] = {}
    for table in tables:
        imported = read_decisions(table, found, decisions, name)
        click.echo(f"{table}: {imported.sentence}")
        for digest, theirs in imported.disagreements.items():
            click.echo(f"  {found.entry(digest).picture.path}: {theirs}, but earlier {decisions[digest]}")
        decisions |= imported.new
    check_table(out, found, decisions)
    with progress_bar() as observer:
        ranking = rank(found, judge(found, decisions, settings, observer, executor), decisions)
    if cleaned:
        with progress_bar() as observer:
            format = format or "folders"
            click.echo(export_cleaned(found, decisions, cleaned, observer, source=source, format=format))
    check_table(out, found, decisions)  # someone may have typed meanwhile
    write_review(ranking, decisions, out, name)

    undecided = [entry for entry in found.entries if entry.digest not in decisions]
    for entry in undecided:
        if entry.problem:
            click.echo(f"{entry.picture.path}: {entry.problem}", err=True)
    across = sum(found.straddles(versions[0]) for versions in found.duplicates.values())
    click.echo(
        f"Ranked {len(undecided)} undecided pictures in {out}. {errors_left(ranking, decisions).sentence}"
    )
    click.echo(f"Pictures with duplicates: {len(found.duplicates)}, {across} of them in several classes.")


def _read_set(path: Path) -> "Source":
    from attrstudio.datasets.sources import read_source

    with progress_bar() as observer:
        source = read_source(path, observer)
    list_skipped(source.skipped)
    labelled = source.labelled
    unlabelled = f". Without a label, and so not ranked: {len(labelled.unsorted)}" * bool(labelled.unsorted)
    count = len(set(labelled.pictures))
    click.echo(f"{source.name}: {count} pictures in {len(labelled.classes)} classes{unlabelled}.")
    return source


def _read_attribute(positive: tuple[Path, ...], negative: tuple[Path, ...]) -> "Source":
    from attrstudio.datasets.labelled import LabelledSet
    from attrstudio.datasets.sources import Source
    from attrstudio.images.find import Skipped, require_pictures
    from attrstudio.project.intake import suggested_name

    skipped: list[Skipped] = []

    def report(files: Iterable[Skipped]) -> None:
        skipped.extend(files := list(files))
        list_skipped(files)

    with progress_bar() as observer:
        sets = [require_pictures(paths, report, observer) for paths in (positive, negative)]
    name = suggested_name([each.resolve() for each in positive])
    return Source.from_labelled(name, LabelledSet.binary(sets[0], sets[1]), skipped)
