"""The comment that accepts a finding: `# compatcheck: ignore[rule, other-rule] reason`."""

import re

_START = r"#\s*compatcheck\s*:\s*ignore\b"
_IGNORE = re.compile(rf"{_START}\s*\[([^\[\]\n]*)\]")


def is_ignore_comment(comment: str) -> bool:
    """Whether it is meant as one, though it may name no rule."""
    return re.search(_START, comment) is not None


def ignored_rules(comment: str) -> tuple[str, ...]:
    """The rules that `comment` names, in order and once each. It may follow another tool's comment on the line."""
    names = (name for listed in _IGNORE.findall(comment) for name in listed.replace(",", " ").split())
    return tuple(dict.fromkeys(names))
