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
@click.option(
    "--seeds",
    type=click.IntRange(2, 100),
    metavar="N",
    help="Also learn each run with N seeds, and give the mean and standard deviation.",
)
@click.option(
    "--baselines",
    is_flag=True,
    help="Add rows for a colour histogram, and for a linear probe on each network that is installed.",
)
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
    seeds: int | None,
    baselines: bool,
    out: Path | None,
) -> None:
    """Measure how good a model is, or several side by side.

    It says whether the first differs from each other row by more than chance. With the training folders
    alone, it cross-validates. They are also needed for the ablation, seeds, baselines and manifest, and to
    notice resized, mirrored or cropped copies of training pictures among the test pictures.
    """
    if bool(positive) != bool(negative) or (masks and not positive):
        raise click.UsageError("Testing needs both --positive and --negative.")
    needing = {"ablation": ablation, "seeds": seeds, "baselines": baselines}
    for flag, given in (needing | {"train-negative": train_negative, "train-masks": train_masks}).items():
        if given and not train_positive:
            raise click.UsageError(f"--{flag} needs --train-positive.")
    if baselines and not train_negative:
        raise click.UsageError("--baselines needs --train-negative.")
    if not positive and not train_positive:
        raise click.UsageError("Give --positive and --negative, or the training folders to cross-validate.")

    from attrstudio.attributes.file import load_attribute
    from attrstudio.base.jobs import span
    from attrstudio.datasets.labelled import LabelledSet
    from attrstudio.evaluation.ablation import learn_each, variants
    from attrstudio.evaluation.baselines import baselines as fit_baselines
    from attrstudio.evaluation.evaluate import assess, titled_span, was_learnt_from
    from attrstudio.evaluation.export import checked_outputs, export_evaluation, results_text
    from attrstudio.evaluation.seeds import over_seeds
    from attrstudio.evaluation.tables import Row

    if out:
        checked_outputs(out, manifest=bool(train_positive))
    unique = len({path.stem for path in models}) == len(models)
    runs = [(path.stem if unique else str(path), load_attribute(path)) for path in models]
    first = runs[0][1]
    positives, negatives, *learnt_from = (
        pictures_in([folder]) if folder else ()
        for folder in (positive, negative, train_positive, train_negative)
    )
    test = LabelledSet.binary(positives, negatives, masks_in(masks, positives))
    training = LabelledSet.binary(learnt_from[0], learnt_from[1], masks_in(train_masks, learnt_from[0]))
    for path, (_, run) in zip(models, runs if seeds else runs[:1], strict=False):
        if training and not was_learnt_from(run, training):
            raise AttrstudioError(
                f"The training folders do not hold the pictures that {path} was learnt from."
                + " It also had masks: name them with --train-masks."
                * (run.report.masks > len(training.masks))
            )
        if seeds and run.report.guessed:
            raise AttrstudioError(f"{path} came without its unsorted pictures, so it cannot be learnt again.")
    learns = ablation or bool(seeds) or not test
    fetch_weights(
        [name for _, run in runs for name in (*run.model.networks, *run.settings.networks * learns)],
        [name for _, run in runs for name in run.settings.best_networks * learns],
    )

    with progress_bar() as whole:
        assessed, repeated = 0.95 / (1 + (seeds or 0) + baselines), 0.95 - 0.1 * baselines
        observer = span(whole, 0, assessed)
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
                titled_span(span(observer, start, 1), title, index, len(runs)),
            )
            for index, (title, attribute) in enumerate(runs)
        ]
        rows: list[Row] = []
        for index, result in enumerate(results):
            rows.append(result)
            if seeds:
                part = titled_span(span(whole, assessed, repeated), result.title, index, len(results))
                rows.append(over_seeds(result.title, result.attribute.settings, training, test, seeds, part))
        if baselines:
            part = span(whole, repeated if seeds else assessed, 0.95)
            rows += fit_baselines(results[0].evaluation, training, part)
        if out:
            export_evaluation(rows, training, test, out, span(whole, 0.95, 1))
    list_skipped(results[0].evaluation.skipped)
    for warning in dict.fromkeys(filter(None, (result.evaluation.warning for result in results))):
        click.echo(f"Warning: {warning}", err=True)
    click.echo(results_text(rows))
    if out:
        click.echo(
            f"Report: {out / 'report.html'}" + " (a manifest needs the training folders)" * (not training)
        )
