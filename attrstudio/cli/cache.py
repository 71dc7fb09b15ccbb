import click


@click.command("cache")
@click.option("--clear", is_flag=True, help="Delete it. Pictures are measured again when needed.")
def command(clear: bool) -> None:
    """Show or clear the cache of measurements."""
    from attrstudio.base.feature_store import user_store

    store = user_store()
    if clear:
        store.clear()
    click.echo(f"{store.folder}: {store.size() >> 20} MB of at most {store.limit >> 20} MB")
