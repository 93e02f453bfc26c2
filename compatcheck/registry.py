"""Finds the installed rules, ours and a team's own alike, through entry points."""

import functools

from compatcheck.errors import CompatcheckError
from compatcheck.rule import Rule

GROUP = "compatcheck.rules"


@functools.cache
def load_rules() -> dict[str, Rule]:
    """Every installed rule, by name, in alphabetical order."""
    import importlib_metadata

    rules: dict[str, Rule] = {}
    for entry in importlib_metadata.entry_points(group=GROUP):
        try:
            rule = entry.load()
        except Exception as error:
            raise CompatcheckError(f"the rule {entry.name} ({entry.value}) can't be loaded: {error!r}") from error
        if not isinstance(rule, Rule):
            raise CompatcheckError(f"the entry point {entry.name} ({entry.value}) is not a compatcheck.Rule")
        if rules.setdefault(rule.name, rule) is not rule:
            raise CompatcheckError(f"two installed rules are named {rule.name}; one is {entry.value}")
    if not rules:
        raise CompatcheckError("no rule is installed, so nothing can be checked: install compatcheck with pip")
    return dict(sorted(rules.items()))
