import json
from pathlib import Path

import click

from attrstudio.cli.options import EXISTING_FILE


@click.command("inspect")
@click.argument("model", type=EXISTING_FILE)
@click.option("--json", "as_json", is_flag=True, help="Print JSON instead of text.")
def command(model: Path, as_json: bool) -> None:
    """Say what a model has learnt."""
    from attrstudio.attributes.file import load_attribute
    from attrstudio.attributes.summary import summary, summary_text

    attribute = load_attribute(model)
    click.echo(json.dumps(summary(attribute), indent=2) if as_json else summary_text(attribute))
