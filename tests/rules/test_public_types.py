"""import-linter holds the rules' imports to the public API. This holds the attributes that they read to it."""

import ast
import dataclasses
from pathlib import Path

import compatcheck
from compatcheck.model import evidence, guards, queries

RULES = Path(__file__).parents[2] / "rules"


def members(classes):
    fields = (field.name for each in classes if dataclasses.is_dataclass(each) for field in dataclasses.fields(each))
    return {*fields, *(name for each in classes for name in vars(each))}


def test_rules_read_no_member_of_a_private_type():
    public = [value for name in compatcheck.__all__ if isinstance(value := getattr(compatcheck, name), type)]
    model = [
        value for module in (evidence, guards, queries) for value in vars(module).values() if isinstance(value, type)
    ]
    model = [each for each in model if each.__module__.startswith("compatcheck.")]
    private = members(model) - members([*public, str]) | {"guard"}  # `guard` leads to a private type
    for path in RULES.rglob("*.py"):
        read = {node.attr for node in ast.walk(ast.parse(path.read_text())) if isinstance(node, ast.Attribute)}
        assert read & private == set(), path.name
