"""Finds the installed rules, ours and a team's own alike, through entry points."""

import functools

import importlib_metadata

from compatcheck.cache.keys import files_behind
from compatcheck.model.evidence import Evidence
from compatcheck.model.findings import Finding
from compatcheck.model.rule import Rule
from compatcheck.support.errors import CompatcheckError

GROUP = "compatcheck.rules"


@functools.cache
def load_rules() -> dict[str, Rule]:
    """Every installed rule, by name, in alphabetical order."""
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


def run_rules(evidence: Evidence) -> list[Finding]:
    findings = []
    for rule in load_rules().values():
        try:
            found = list(rule.check(evidence))
        except CompatcheckError:
            raise
        except Exception as error:
            raise CompatcheckError(f"the rule {rule.name} failed: {error!r}") from error
        if not all(isinstance(finding, Finding) and finding.rule == rule.name for finding in found):
            raise CompatcheckError(f"the rule {rule.name} gave something other than a Finding with its own name")
        findings += found
    return findings


def rule_files() -> tuple[str, ...]:
    """The source files of the installed rules, which an editable install lets change under a cached result."""
    return files_behind(getattr(rule.check, "__module__", "") for rule in load_rules().values())
