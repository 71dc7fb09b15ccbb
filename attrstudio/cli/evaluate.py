from pathlib import Path

import click

from attrstudio.base.errors import AttrstudioError
from attrstudio.cli.console import fetch_weights, list_skipped, masks_in, pictures_in, progress_bar
from attrstudio.cli.options import EXISTING, EXISTING_FILE, NEW_FOLDER


@click.command("evaluate")
@click.argument("models", metavar="MODEL...", type=EXISTING_FILE, nargs=-1, required=True)
@click.option("--positive", type=EXISTING, help="Test pictures that have the attribute.")
@click.option("--negative", type=EXISTING, help="Test pictures that lack it.")
@click.option("--masks", type=EXISTING, help="True masks, white on black, named like the positives.")
@click.option("--train-positive", type=EXISTING, help="The positives that MODEL was learnt from.")
@click.option("--train-negative", type=EXISTING, help="The negatives that MODEL was learnt from.")
@click.option("--train-masks", type=EXISTING, help="The masks that MODEL was learnt from, if any.")
@click.option("--ablation", is_flag=True, help="Also learn MODEL again without each of its parts.")
@click.option("--out", type=NEW_FOLDER, help="The folder for the report, tables, contact sheet and manifest.")
def command(
    models: tuple[Path, ...],
    positive: Path | None,
    negative: Path | None,
    masks: Path | None,
    train_positive: Path | None,
    train_negative: Path | None,
    train_masks: Path | None,
    ablation: bool,
    out: Path | None,
) -> None:
    """Measure how good a model is, or several side by side.

    With the training folders alone, it cross-validates. They are also needed for the ablation, for the
    manifest, and to notice rescaled copies of training pictures among the test pictures.
    """
    if bool(positive) != bool(negative) or (masks and not positive):
        raise click.UsageError("Testing needs both --positive and --negative.")
    if not train_positive and (ablation or train_negative or train_masks):
        flag = "--ablation" if ablation else "--train-negative" if train_negative else "--train-masks"
        raise click.UsageError(f"{flag} needs --train-positive.")
    if not positive and not train_positive:
        raise click.UsageError("Give --positive and --negative, or the training folders to cross-validate.")

    from attrstudio.attributes.file import load_attribute
    from attrstudio.base.jobs import span
    from attrstudio.datasets.labelled import LabelledSet
    from attrstudio.evaluation.ablation import learn_each, variants
    from attrstudio.evaluation.evaluate import assess, titled_span, was_learnt_from
    from attrstudio.evaluation.export import export_evaluation, results_text

    unique = len({path.stem for path in models}) == len(models)
    runs = [(path.stem if unique else str(path), load_attribute(path)) for path in models]
    first = runs[0][1]
    positives, negatives, *learnt_from = (
        pictures_in([folder]) if folder else ()
        for folder in (positive, negative, train_positive, train_negative)
    )
    test = LabelledSet.binary(positives, negatives, masks_in(masks, positives))
    training = LabelledSet.binary(learnt_from[0], learnt_from[1], masks_in(train_masks, learnt_from[0]))
    if training and not was_learnt_from(first, training):
        raise AttrstudioError(
            f"The training folders do not hold the pictures that {models[0]} was learnt from."
            + " It also had masks: name them with --train-masks." * (first.report.masks > len(training.masks))
        )
    learns = ablation or not test
    fetch_weights(
        [name for _, run in runs for name in (*run.model.networks, *run.settings.networks * learns)],
        [name for _, run in runs for name in run.settings.best_networks * learns],
    )

    with progress_bar() as observer:
        start = (0.6 if test else 0.2) * ablation
        if ablation:
            wanted = {
                title: cut
                for title, cut in variants(first.settings, training).items()
                if cut != first.settings
            }
            runs += learn_each(wanted, training, first.name, span(observer, 0, start))
        results = [
            assess(
                title,
                attribute,
                training,
                test,
                titled_span(span(observer, start, 0.95), title, index, len(runs)),
            )
            for index, (title, attribute) in enumerate(runs)
        ]
        if out:
            export_evaluation(results, training, test, out, span(observer, 0.95, 1))
    list_skipped(results[0].evaluation.skipped)
    for warning in dict.fromkeys(filter(None, (result.evaluation.warning for result in results))):
        click.echo(f"Warning: {warning}", err=True)
    click.echo(results_text(results))
    if out:
        click.echo(
            f"Report: {out / 'report.html'}" + " (a manifest needs the training folders)" * (not training)
        )
