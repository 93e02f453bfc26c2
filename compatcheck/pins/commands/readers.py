"""The reader of each format that holds install commands."""

import importlib
import re
from collections.abc import Sequence

from msgspec.structs import replace

from compatcheck.pins.commands.arguments import CommandArguments, add_pins
from compatcheck.pins.commands.model import CommandKind, InstallCommand
from compatcheck.pins.documents import Document, UnreadableFileError
from compatcheck.pins.model import Pin, PinKind
from compatcheck.pins.parsed_file import ParsedFile
from compatcheck.pins.versions import agree

LARGEST_SCRIPT = 1 << 20

_MOST_EARLIER = 20  # commands for one library that narrow each other
_PYTHON_FACTOR = re.compile(r"(?<![!\w])py\{?(3[\d.,]+)")


def read_script(parsed: ParsedFile, path: str) -> None:
    _read(parsed, path, "shell:commands_in_script")


def read_dockerfile(parsed: ParsedFile, path: str) -> None:
    _read(parsed, path, "dockerfile:commands_in_dockerfile")


def read_github_workflow(parsed: ParsedFile, path: str) -> None:
    _read(parsed, path, "workflows:commands_in_github_workflow")


def read_gitlab_pipeline(parsed: ParsedFile, path: str) -> None:
    _read(parsed, path, "workflows:commands_in_gitlab_pipeline")


def read_tox(parsed: ParsedFile, path: str) -> None:
    signs = ("tool.tox",) if path.endswith("pyproject.toml") else ("deps", "install")
    _read(parsed, path, f"tox:commands_in_tox_{'toml' if path.endswith('.toml') else 'ini'}", signs)


def read_noxfile(parsed: ParsedFile, path: str) -> None:
    _read(parsed, path, "nox:commands_in_noxfile")


def _read(parsed: ParsedFile, path: str, parser: str, signs: Sequence[str] = ("install", "conda", "mamba")) -> None:
    """These files serve other purposes too, so what can't be read in them is a notice at most."""
    try:
        document = parsed.read(path)
    except UnreadableFileError:
        return  # such as a self-extracting archive
    if not any(sign in document.text for sign in signs):
        return

    def parse() -> list[InstallCommand]:
        if len(document.text) > LARGEST_SCRIPT:
            raise UnreadableFileError(f"it is over the limit of {LARGEST_SCRIPT >> 20} MiB")
        module, _, function = parser.partition(":")
        return list(getattr(importlib.import_module(f"{__package__}.{module}"), function)(document.text))

    try:
        _declare(parsed, document, parsed.command_cache.get(parser, document.text, parse))
    except UnreadableFileError as error:
        parsed.notices.append(f"the install commands in {path} were not read: {error}")
    parsed.problems.clear()


def _declare(parsed: ParsedFile, document: Document, commands: Sequence[InstallCommand]) -> None:
    """Keep what each environment ends up with."""
    installed: dict[tuple[str, str], list[Pin]] = {}
    for command in commands:
        arguments = CommandArguments(command)
        if "--dry-run" in arguments.options or _is_for_another_python(command.environment, parsed):
            continue
        add_pins(parsed, document, arguments)
        by_name: dict[str, list[Pin]] = {}
        for pin in parsed.pins:
            by_name.setdefault(pin.name, []).append(replace(pin, group=command.environment or None))
        parsed.pins.clear()
        for name, pins in by_name.items():
            earlier = installed.pop((command.environment, name), [])
            if command.kind is not CommandKind.UNINSTALL:
                installed[command.environment, name] = _after(earlier, pins, arguments.upgrades)
    parsed.pins += (pin for pins in installed.values() if any(p.kind is PinKind.COMMAND for p in pins) for pin in pins)


def _after(earlier: list[Pin], pins: list[Pin], upgrades: bool) -> list[Pin]:
    """As in pip, an installed version stays if it satisfies a later command that doesn't ask for an upgrade."""
    earlier = earlier[:_MOST_EARLIER]
    if any(pin.marker for pin in earlier + pins) or not any(pin.kind is PinKind.COMMAND for pin in pins):
        return earlier + pins
    is_new = upgrades or any(pin.url or pin.undetermined or pin.specifier.startswith("==") for pin in pins)
    return pins if is_new or not agree(*(pin.specifier for pin in earlier + pins)) else earlier + pins


def _is_for_another_python(environment: str, parsed: ParsedFile) -> bool:
    """tox names the Python in a factor, such as `py39`."""
    named = {each.replace(".", "") for listed in _PYTHON_FACTOR.findall(environment) for each in listed.split(",")}
    return bool(named) and parsed.target.python_version.replace(".", "") not in named
