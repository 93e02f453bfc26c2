"""Which rules and files a run reports on."""

import posixpath
from collections.abc import Callable, Collection, Iterable, Sequence
from fnmatch import fnmatchcase

from compatcheck.model.findings import Finding
from compatcheck.settings.model import Settings
from compatcheck.settings.spelling import unknown_word
from compatcheck.support.errors import CompatcheckError
from compatcheck.suppress.model import InlineIgnore


def validate_rule_names(settings: Settings, names: Collection[str], comments: Iterable[InlineIgnore] = ()) -> None:
    """Refuse a rule's name, in the settings or in a comment, that is not among `names`."""
    in_comments = ((rule, str(comment.place)) for comment in comments for rule in comment.rules)
    for rule, where in (*settings.rule_mentions, *in_comments):
        if rule not in names:
            raise CompatcheckError(f"{where}: {unknown_word('rule', rule, names)}")


def is_selected(settings: Settings, rule: str) -> bool:
    return rule not in settings.ignore and (not settings.select or rule in settings.select)


def is_ignored_api(patterns: Sequence[str], api: str | None) -> bool:
    name = (api or "").replace("()", "")
    return any(f"{name}.".startswith(each[:-1]) if each.endswith(".*") else name == each for each in patterns)


def in_paths(paths: Sequence[str], path: str) -> bool:
    """Whether `path` is within what the PATH arguments narrow the report to."""
    return not paths or any(f"{path}/".startswith(f"{chosen}/") for chosen in paths)


def concerns_paths(paths: Sequence[str], finding: Finding) -> bool:
    """Whether a report narrowed to `paths` shows `finding`."""
    if in_paths(paths, finding.place.path) or (finding.declared_at and finding.declared_at.path in paths):
        return True
    # A pin that can't be read leaves code unchecked wherever it governs, and that must not pass in silence.
    return finding.rule == "unresolved-pin" and _may_govern(finding.place.path, paths)


def _may_govern(declaration: str, paths: Sequence[str]) -> bool:
    folder = f"/{posixpath.dirname(declaration)}/".partition("/requirements/")[0].strip("/")
    return not folder or folder.startswith("..") or any(in_paths([folder], path) for path in paths)


def matcher(patterns: Sequence[str]) -> Callable[[str], bool]:
    """A test of a path against gitignore-style `patterns`."""
    if not patterns:
        return lambda path: False
    from pathspec import GitIgnoreSpec

    return GitIgnoreSpec.from_lines(patterns).match_file


def exclusion(patterns: Sequence[str]) -> Callable[[str], bool]:
    """A test of whether the walk leaves a path out. It also takes a pattern as a glob in which `*` crosses folders."""
    as_in_git = matcher(patterns)
    globs = [pattern.removeprefix("./") + below for pattern in patterns for below in ("", "/*")]
    return lambda path: as_in_git(path) or any(fnmatchcase(path, glob) for glob in globs)


def rule_filter(settings: Settings) -> Callable[[str, str], bool]:
    """A test of whether a rule is on for a path, by `select`, `ignore` and `per-file-ignores`."""
    patterns: dict[str, list[str]] = {}
    for pattern, rules in settings.per_file_ignores.items():
        for rule in rules:
            patterns.setdefault(rule, []).append(pattern)
    ignored = {rule: matcher(globs) for rule, globs in patterns.items()}
    return lambda rule, path: is_selected(settings, rule) and not (rule in ignored and ignored[rule](path))
