from pathlib import Path

import click

from attrstudio.base.errors import AttrstudioError
from attrstudio.cli.console import fetch_weights, list_skipped, progress_bar
from attrstudio.cli.options import EXISTING, EXISTING_FILE, NEW_FOLDER


@click.command("repeat")
@click.argument("path", metavar="MANIFEST", type=EXISTING_FILE)
@click.option("--pictures", type=EXISTING, multiple=True, help="Where to look for pictures that have moved.")
@click.option("--out", type=NEW_FOLDER, help="The folder for model.attr and a new report.")
def command(path: Path, pictures: tuple[Path, ...], out: Path | None) -> None:
    """Learn and evaluate a run again from its manifest, and say whether the result is the same."""
    from attrstudio.attributes.file import save_attribute
    from attrstudio.attributes.learn import learn
    from attrstudio.base.jobs import span
    from attrstudio.evaluation.evaluate import assess
    from attrstudio.evaluation.export import checked_outputs, export_evaluation, results_text
    from attrstudio.evaluation.manifest import Outcome, gather, read_manifest, software

    manifest = read_manifest(path)
    if out and (out / "manifest.json").resolve() == path.resolve():
        raise AttrstudioError("--out is the manifest's own folder. Choose another, to keep the first result.")
    if out:
        checked_outputs(out, True, "model.attr")
    with progress_bar() as observer:
        training, test = gather(manifest, path.parent, pictures, observer)
    fetch_weights(manifest.settings.networks, manifest.settings.best_networks)
    with progress_bar() as observer:
        attribute = learn(training, manifest.settings, span(observer, 0, 0.5), name=manifest.name)
        result = assess(manifest.name, attribute, training, test, span(observer, 0.5, 0.95))
        if out:
            with checked_outputs(out, True, "model.attr") as outputs, outputs.writing("model.attr"):
                save_attribute(attribute, out / "model.attr")
            export_evaluation([result], training, test, out, span(observer, 0.95, 1))
    list_skipped(dict.fromkeys(attribute.skipped + result.evaluation.skipped))
    click.echo(f"{attribute.name}: {attribute.model.sentence}\n{results_text([result])}")
    if differences := manifest.outcome.differences(Outcome.of(result)):
        now = software()
        differences += [
            f"{name} was {was} and is {now.get(name)}"
            for name, was in manifest.software.items()
            if now.get(name) != was
        ]
        raise AttrstudioError(f"The result differs from the manifest's: {'; '.join(differences)}.")
    click.echo("The result is the same as the manifest's.")
