"""The `compatcheck` command. A subcommand's module loads only when it is asked for."""

import importlib

import click

from compatcheck.settings.spelling import unknown_word

_COMMANDS = ("check", "upgrade", "pins", "api", "report", "snapshot", "explain", "cache")


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in _COMMANDS:
            command: click.Command = importlib.import_module(f"{__package__}.{cmd_name}").command
            return command
        if ctx.resilient_parsing or cmd_name.startswith("-"):
            return None
        raise click.UsageError(unknown_word("command", cmd_name, _COMMANDS), ctx)


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="compatcheck", message="%(prog)s %(version)s")
def compatcheck() -> None:
    """Find features that are silently switched off because the pinned wheel lacks their API.

    Nothing is installed, and nothing that is checked is run. Start with `compatcheck check`.
    """
