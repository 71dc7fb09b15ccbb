from pathlib import Path

import click

from attrstudio.cli.console import progress_bar
from attrstudio.cli.options import NEW_FOLDER


@click.command("demo")
@click.option("--out", type=NEW_FOLDER, help="Write overlays to this folder instead of opening the window.")
def command(out: Path | None) -> None:
    """Watch attributes being learnt from generated scenes. Needs no network."""
    if out is None:
        from attrstudio.gui.launch import has_display, open_demo

        if has_display():
            open_demo()
            return
        out = Path("attrstudio-demo")
        click.echo(f"There is no display, so the demo writes its overlays to {out.absolute()}.", err=True)

    from attrstudio.demo.run import run_demo
    from attrstudio.demo.sets import NOTICE

    click.echo(NOTICE)
    with progress_bar() as observer:
        results = run_demo(out, observer)
    for result in results:
        verdicts, scenes = result.evaluation.verdicts(), len(result.evaluation.cases)
        click.echo(f"{result.title}: {result.attribute.model.sentence}")
        click.echo(f"  Right about {verdicts.hits + verdicts.rejections} of {scenes} new scenes.")
    click.echo(f"Overlays and reports: {out}")
