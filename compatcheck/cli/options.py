"""The options that every command on a project takes. `settings` checks their values, as it does a file's."""

from collections.abc import Sequence

import click

from compatcheck.cli.verbose import verbose_option
from compatcheck.settings.keys import COLORS


def flag(name: str, help: str) -> click.Option:
    """A flag that is None unless given, so that the settings file can decide."""
    return click.Option([name], is_flag=True, default=None, help=help)


def single(name: str, metavar: str, help: str) -> click.Option:
    return click.Option([name], metavar=metavar, help=help)


def repeated(name: str, metavar: str, help: str) -> click.Option:
    return click.Option([name], metavar=metavar, multiple=True, help=f"{help} May be repeated.")


def color_option() -> click.Option:
    return single("--color", f"[{'|'.join(COLORS)}]", "When to colour text. Default: auto.")


def cache_options() -> list[click.Parameter]:
    return [
        single("--cache-dir", "FOLDER", "Where the cache is kept."),
        single("--config", "FILE", "Read the settings from this file, in place of the project's."),
    ]


def project_options(formats: Sequence[str]) -> list[click.Parameter]:
    return [
        single("--format", f"[{'|'.join(formats)}]", "The output's format. Default: text."),
        single("--output-file", "FILE", "Write the output here, in place of standard output."),
        color_option(),
        single("--python-version", "VERSION", "The Python that the code runs on, such as 3.11."),
        single("--platform", "PLATFORM", "The platform that it runs on, such as linux-x86_64 or a wheel tag."),
        repeated("--requirements", "FILE", "A requirements file, in place of those that would be found."),
        repeated("--with", "REQUIREMENT", "Add or override a pin."),
        repeated("--unchecked", "NAME", "A library to leave unverified, and never fetch."),
        repeated("--exclude", "GLOB", "Sources and declarations to skip, as in .gitignore."),
        single("--python", "PATH", "An environment to read, where no wheel can be had."),
        single("--index-url", "URL", "The package index. Default: pip's or uv's."),
        repeated("--extra-index-url", "URL", "A further index."),
        repeated("--find-links", "PATH", "A folder of wheels, or a page that links to them."),
        flag("--no-index", "Use no index, only --find-links."),
        flag("--offline/--online", "Use only the snapshot, the cache and local wheels."),
        flag("--refresh", "Fetch index pages again, however fresh."),
        single("--exclude-newer", "DATE", "Leave out releases uploaded after this date."),
        flag("--untrusted", "For someone else's code: use only your indexes, and nothing outside the project."),
        *cache_options(),
        verbose_option(),
    ]
