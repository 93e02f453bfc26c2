"""The comment that accepts a finding: `# compatcheck: ignore[rule, other-rule] reason`."""

import re

_IGNORE = re.compile(r"#\s*compatcheck\s*:\s*ignore\s*\[([^\[\]\n]*)\]")


def ignored_rules(comment: str) -> tuple[str, ...]:
    """The rules that `comment` names, in order and once each. It may follow another tool's comment on the line."""
    names = (name for listed in _IGNORE.findall(comment) for name in listed.replace(",", " ").split())
    return tuple(dict.fromkeys(names))
