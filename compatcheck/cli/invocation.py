"""From a command's options to its settings, and from its report to the user."""

import functools
import os
from collections.abc import Mapping, Sequence
from dataclasses import replace

from compatcheck.cli.streams import emit, wants_color
from compatcheck.report.formats import OutputFormat, output_format
from compatcheck.report.view import RulePage, View
from compatcheck.settings.keys import CHECK_FORMATS
from compatcheck.settings.loading import load
from compatcheck.settings.model import Preferences, Settings
from compatcheck.settings.root import repository_root
from compatcheck.settings.spelling import unknown_word
from compatcheck.settings.trust import protect_output_file
from compatcheck.support.errors import CompatcheckError
from compatcheck.support.paths import is_within
from compatcheck.support.records import Record


class Invocation(Record, frozen=True):
    settings: Settings
    preferences: Preferences
    is_review: bool = False

    @property
    def output_format(self) -> OutputFormat:
        """That of `check`. The other commands' formats have the same properties, and HTML has those of JSON."""
        return output_format(self.preferences.format if self.preferences.format in CHECK_FORMATS else "json")

    def view(self) -> View:
        root, preferences = self.settings.root, self.preferences
        for_host, for_terminal = self.output_format.for_code_host, self.output_format.for_terminal
        return View(
            root=root,
            folder=(for_host and _checkout(root)) or os.getcwd(),
            source_lines=functools.cache(functools.partial(_source_lines, root)),
            rule_pages=rule_pages,
            paths=self.settings.paths,
            color=for_terminal and wants_color(preferences.color, bool(preferences.output_file)),
            show_all=preferences.all,
            strict=preferences.strict,
            show_deprecations=self.is_review,
        )

    def deliver(self, report: str) -> None:
        emit(report, self.preferences.output_file, None if self.output_format.for_terminal else "utf-8")


def _checkout(root: str) -> str | None:
    """Where a code host's paths start. A runner without git checks the code out as a plain folder."""
    named = (os.environ.get(name) for name in ("GITHUB_WORKSPACE", "CI_PROJECT_DIR"))
    folders = (os.path.realpath(folder) for folder in named if folder)
    return repository_root(root) or next((folder for folder in folders if is_within(root, folder)), None)


def invocation(
    options: Mapping[str, object],
    formats: Sequence[str],
    paths: Sequence[str] = (),
    *,
    is_check: bool = False,
    is_review: bool = False,
) -> Invocation:
    """A file's `format` and `output-file` are meant for `check`: no other command may overwrite its report."""
    given = {name.replace("_", "-"): value for name, value in options.items() if value not in (None, ())}
    if "format" in given and given["format"] not in formats:
        raise CompatcheckError(f"--format: {unknown_word('format', str(given['format']), formats)}")
    try:
        folder = os.getcwd()
    except FileNotFoundError:
        raise CompatcheckError("the working folder no longer exists") from None
    settings, preferences = load(folder, given, paths)
    if preferences.format not in formats:
        preferences = replace(preferences, format="text")
    if not (is_check or "output-file" in given):
        preferences = replace(preferences, output_file=None)
    if preferences.output_file:
        protect_output_file(
            preferences.output_file, settings, preferences.format, from_command_line="output-file" in given
        )
    return Invocation(settings, preferences, is_review)


def rule_pages() -> dict[str, RulePage]:
    from compatcheck.registry import load_rules

    return {name: RulePage(rule.summary, rule.page()) for name, rule in sorted(load_rules().items())}


def _source_lines(root: str, path: str, cell: int | None) -> Sequence[str]:
    from compatcheck.source.text import source_lines

    return source_lines(root, path, cell)
