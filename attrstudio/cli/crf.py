from functools import partial
from pathlib import Path
from typing import Any

import click

from attrstudio.base.errors import AttrstudioError
from attrstudio.cli.console import fetch_weights, list_skipped, pictures_in, progress_bar
from attrstudio.cli.options import EXISTING, EXISTING_FILE, NEW_FILE, NEW_FOLDER, settings_flags
from attrstudio.cli.scheduler import scheduler_option
from attrstudio.crf.settings import SegmentSettings

_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)


@click.group("crf", no_args_is_help=False)
def command() -> None:
    """Label every part of a picture with a superpixel CRF."""


@command.command()
@click.option("--images", type=_FOLDER, required=True, help="The pictures.")
@click.option(
    "--labels", type=_FOLDER, required=True, help="A colour, palette or index PNG named as each picture."
)
@click.option(
    "--classes", type=EXISTING_FILE, help="A CSV file of name, red, green, blue, or of name, index."
)
@click.option("--out", type=NEW_FILE, required=True, help="The model to write.")
@settings_flags(SegmentSettings)
@scheduler_option()
def train(images: Path, labels: Path, classes: Path | None, out: Path, executor: Any, **chosen: Any) -> None:
    """Learn from pictures and their label images."""
    from attrstudio.crf.labelled import LabelledPicture
    from attrstudio.crf.labels import read_label_set
    from attrstudio.crf.learn import train_segmenter
    from attrstudio.crf.segmenter import SEGMENTER_FILE

    SEGMENTER_FILE.check_replaceable(out)
    settings = SegmentSettings(**chosen)
    with progress_bar() as observer:
        found = read_label_set(images, labels, classes, observer)
    list_skipped(found.skipped)
    fetch_weights(settings.networks)
    labelled = [LabelledPicture(each.picture, each) for each in found.labelled]
    with progress_bar() as observer:
        segmenter, skipped = train_segmenter(labelled, found.classes, settings, observer, executor)
    list_skipped(skipped)
    SEGMENTER_FILE.save(segmenter, out)
    click.echo(segmenter.summary())


@command.command()
@click.argument("model", type=EXISTING_FILE)
@click.argument("paths", metavar="PATH...", type=EXISTING, nargs=-1, required=True)
@click.option("--out", type=NEW_FOLDER, required=True, help="The folder for labels.csv and the label images.")
@click.option("--unary-only", is_flag=True, help="Use the model that was trained without edges.")
@scheduler_option()
def apply(model: Path, paths: tuple[Path, ...], out: Path, unary_only: bool, executor: Any) -> None:
    """Write a label image for each picture."""
    from attrstudio.crf.apply import export_labels
    from attrstudio.crf.segmenter import SEGMENTER_FILE

    segmenter, pictures = SEGMENTER_FILE.load(model), pictures_in(paths)
    fetch_weights(segmenter.settings.networks)
    segment = partial(segmenter.segment, edges=not unary_only)
    with progress_bar() as observer:
        exported = export_labels(segment, segmenter.classes, pictures, out, observer, executor)
    list_skipped(exported.skipped)
    for path in exported.unconverged:
        click.echo(f"Belief propagation did not converge on {path}, so its labels may be rough.", err=True)
    if len(exported.skipped) == len(pictures):
        raise AttrstudioError("None of the pictures could be read.")
    click.echo(f"Segmented {len(pictures) - len(exported.skipped)} pictures: {out / 'labels.csv'}")
