"""The `--scheduler` option, for every command that measures pictures."""

from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from attrstudio.base.executor import Executor


def _executor(context: click.Context, _: click.Parameter, address: str | None) -> "Executor":
    if address is None:
        from attrstudio.base.executor import LOCAL

        return LOCAL
    if not address.strip():  # Dask would start a cluster of its own
        raise click.BadParameter("the address is empty.")
    from attrstudio.base.cluster import connect

    return context.with_resource(connect(address))


# The command receives an `executor`, which is connected until the command ends.
scheduler_option = click.option(
    "--scheduler",
    "executor",
    metavar="ADDRESS",
    callback=_executor,
    help="Measure pictures on this Dask cluster, which you must trust.",
)
