"""The options that every command on a project takes. `settings` validates their values, as it does a file's."""

from collections.abc import Sequence

import click

from compatcheck.cli.verbose import verbose_option
from compatcheck.settings.keys import COLORS


class GroupedOption(click.Option):
    heading = "Other options"


class GroupedCommand(click.Command):
    """Lists its options under their headings in `--help`."""

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections: dict[str, list[tuple[str, str]]] = {}
        for parameter in self.get_params(ctx):
            if isinstance(parameter, click.Option) and (record := parameter.get_help_record(ctx)):
                sections.setdefault(getattr(parameter, "heading", GroupedOption.heading), []).append(record)
        for heading, records in sections.items():
            with formatter.section(heading):
                formatter.write_dl(records)


def grouped(heading: str, *options: GroupedOption) -> tuple[GroupedOption, ...]:
    for option in options:
        option.heading = heading
    return options


def flag(name: str, help: str) -> GroupedOption:
    """A flag that is None unless given, so that the settings file can decide."""
    return GroupedOption([name], is_flag=True, default=None, help=help)


def single(name: str, metavar: str, help: str) -> GroupedOption:
    return GroupedOption([name], metavar=metavar, help=help)


def repeated(name: str, metavar: str, help: str) -> GroupedOption:
    return GroupedOption([name], metavar=metavar, multiple=True, help=f"{help} May be repeated.")


def cache_options() -> list[click.Parameter]:
    return [
        single("--cache-dir", "FOLDER", "Where the cache is kept."),
        single("--config", "FILE", "Read the settings from this file, instead of the project's."),
    ]


def project_options(formats: Sequence[str]) -> list[click.Parameter]:
    return [
        *grouped(
            "Output",
            single("--format", "FORMAT", f"One of {', '.join(formats)}. Default: text."),
            single("--output-file", "FILE", "Write the output here, instead of to standard output."),
            single("--color", f"[{'|'.join(COLORS)}]", "When to colour text. Default: auto."),
        ),
        *grouped(
            "What to check",
            single("--python-version", "VERSIONS", "The Python that the code runs on: 3.11, or several: 3.9,3.13."),
            single("--platform", "PLATFORM", "The platform that it runs on, such as linux-x86_64 or a wheel tag."),
            repeated("--requirements", "FILE", "A requirements file, instead of those that would be found."),
            repeated("--with", "REQUIREMENT", "Add or override a pin."),
            repeated("--unchecked", "NAME", "A library to leave unverified, and never fetch."),
            repeated("--exclude", "GLOB", "Sources and declarations to skip, as in .gitignore."),
            flag("--tracked-only/--untracked", "Skip the files that git doesn't track. The hook does."),
        ),
        *grouped(
            "Where wheels come from",
            single("--index-url", "URL", "The package index. Default: pip's or uv's."),
            repeated("--extra-index-url", "URL", "An additional index."),
            repeated("--find-links", "PATH", "A folder of wheels, or a page that links to them."),
            flag("--no-index", "Use no index, only --find-links."),
            single("--python", "PATH", "An environment to read when no wheel is available."),
            flag("--offline/--online", "Use only the snapshot, the cache and local wheels."),
            flag("--refresh", "Fetch index pages again, even if they are fresh."),
            single("--exclude-newer", "DATE", "Leave out releases uploaded after this date."),
        ),
        flag("--untrusted", "For someone else's code: use only your indexes, and nothing outside the project."),
        *cache_options(),
        verbose_option(),
    ]
