"""`compatcheck cache`."""

import click

from compatcheck.cache.store import clean
from compatcheck.cli.invocation import invocation
from compatcheck.cli.options import cache_options
from compatcheck.cli.streams import emit, say


@click.group("cache")
def command() -> None:
    """Show where the cache is, or empty it."""


@command.command("dir", params=cache_options())
def show_folder(**options: object) -> None:
    """Print the cache's folder."""
    emit(f"{invocation(options, ['text']).settings.cache_dir}\n", encoding=None)


@command.command("clean", params=cache_options())
def empty(**options: object) -> None:
    """Empty the cache. Other files in its folder are left alone."""
    folder = invocation(options, ["text"]).settings.cache_dir
    clean(folder)
    say(f"Emptied the cache in {folder}.")
