import click


@click.command("cache")
@click.option("--clear", is_flag=True, help="Delete it. Pictures are measured again when needed.")
def command(clear: bool) -> None:
    """Show or clear the cache of measurements."""
    from attrstudio.base.folders import feature_cache_folder
    from attrstudio.features.cache import DISK_LIMIT, cache_size, clear_cache

    if clear:
        clear_cache()
    click.echo(f"{feature_cache_folder()}: {cache_size() >> 20} MB of at most {DISK_LIMIT >> 20} MB")
