"""The `--scheduler` option, for every command that measures pictures."""

from collections.abc import Callable
from typing import Any

import click


def scheduler_option(*, fill_store: bool = False) -> Callable[[Any], Any]:
    """The command receives an `executor`, which stays connected until the command ends.

    `fill_store` is for commands that go on to read the measurements from the local cache.
    """

    def executor(context: click.Context, _: click.Parameter, address: str | None) -> object:
        if address is None:
            from attrstudio.base.executor import LOCAL

            return LOCAL
        from attrstudio.base.cluster import connect
        from attrstudio.features.remote import StoreFilling

        cluster = context.with_resource(connect(address))
        return StoreFilling(cluster) if fill_store else cluster

    help = "Measure pictures on this Dask cluster, which you must trust."
    return click.option("--scheduler", "executor", metavar="ADDRESS", callback=executor, help=help)
