from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from attrstudio.attributes.settings import LearnSettings
from attrstudio.base.names import as_text
from attrstudio.cli.console import fetch_weights, list_skipped, masks_in, pictures_in, progress_bar
from attrstudio.cli.options import EXISTING, NEW_FILE, settings_flags
from attrstudio.cli.scheduler import scheduler_option


@click.command("learn")
@click.option("--positive", type=EXISTING, help="Pictures that have the attribute.")
@click.option("--negative", type=EXISTING, help="Pictures that lack it. Without them, generated ones serve.")
@click.option("--unlabelled", type=EXISTING, help="Unsorted pictures, some of which fit --words.")
@click.option("--masks", type=EXISTING, help="Masks for some positives: white on black, named like them.")
@click.option("--out", type=NEW_FILE, required=True, help="The model to write. Its stem names the attribute.")
@settings_flags(LearnSettings)
@scheduler_option(fill_store=True)
def command(
    positive: Path | None,
    negative: Path | None,
    unlabelled: Path | None,
    masks: Path | None,
    out: Path,
    executor: Any,
    **chosen: Any,
) -> None:
    """Learn an attribute from two folders, from words, or from both."""
    if not chosen["words"].strip() and (unlabelled or not positive):
        raise click.UsageError(
            "--unlabelled needs --words." if unlabelled else "Give --positive, --words or both."
        )

    from attrstudio.attributes.file import check_replaceable, save_attribute
    from attrstudio.attributes.learn import learn
    from attrstudio.attributes.summary import summary_text
    from attrstudio.datasets.labelled import LabelledSet

    check_replaceable(out)
    settings = LearnSettings(**chosen)
    positives, negatives, unsorted = (
        pictures_in([each]) if each else () for each in (positive, negative, unlabelled)
    )
    labelled = replace(
        LabelledSet.binary(positives, negatives, masks_in(masks, positives)), unsorted=unsorted
    )
    fetch_weights(settings.networks, settings.best_networks)
    with progress_bar() as observer:
        attribute = learn(labelled, settings, observer, name=as_text(out.stem), executor=executor)
    list_skipped(attribute.skipped)
    save_attribute(attribute, out)
    click.echo(summary_text(attribute))
    if attribute.report.is_weak and not settings.deep:
        flags = "--deep" if settings.method == "refined" else "--method refined --deep"
        click.echo(
            f"This model is weak. Pretrained networks see far more than colour and texture: try {flags}."
        )
