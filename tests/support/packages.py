"""Packages made at random from the ways in which libraries come by their names."""

import random
import sys
import textwrap

from compatcheck.model.target import Target
from tests.support.surfaces import Installed

NAMES = ["alpha", "beta", "gamma", "delta", "_inner"]
MODULES = ["one", "two", "three"]

HELPERS = """
import sys

SHARED, LISTED = {}, []

def enter(name):
    SHARED[name] = 1

def enter_far(name):
    return [step(name) for step in (enter,)]

def put(names, name):
    names[name] = 1

def export(function):
    module = sys.modules[function.__module__]
    module.__dict__.setdefault("__all__", []).append(function.__name__)
    return function

def define(name):
    sys._getframe(1).f_globals[name] = 1

def relay(name, module):
    setattr(sys.modules[module], name, 1)

def pick(*names):
    return [name for name in names if name]

def note(table, name):
    table[name] = 1

def hook(table):
    def __getattr__(name):
        if name in table:
            return table[name]
        raise AttributeError(name)
    return __getattr__

class Registry:
    def __init__(self):
        self.entries = {}

    def add(self, name):
        self.entries[name] = 1

    def __iter__(self):
        return iter(self.entries)

REGISTRY = Registry()

class Lazy(type(sys)):
    def __init__(self, name, table: "dict[str, object]" = None):
        super().__init__(name)
        table["unused"] = []
        self.__dict__.update(vars(sys.modules[name]))
        self._table = table

    def __getattr__(self, name):
        if name in self._table:
            return self.__name__
        raise AttributeError(name)
"""
PRELUDE = "import contextlib, importlib, os, sys, types\nfrom typing import TYPE_CHECKING\nfrom . import helpers\n"

# Those that read the environment can't be told, and one of them is true and the other false.
CONDITIONS = [
    "TYPE_CHECKING",
    "sys.version_info >= (3, 8)",
    "sys.version_info[:2] < (3, 6)",
    "os.environ.get('SET')",
    "os.environ.get('UNSET')",
    "not os.environ.get('UNSET') and sys.platform != 'nowhere'",
    "'{a}' in globals()",
    "helpers.pick('{a}')",
    "'{a}' in helpers.SHARED",
    "hasattr(helpers, '{a}')",
]
STATEMENTS = [
    "{a} = 1",
    "{a}, ({b}, *_) = 1, (2, 3)",
    "{a}: int",
    "def {a}(): pass",
    "class {a}: pass",
    "{a} = 1\ndel {a}",
    "globals().pop('{a}', None)",
    "globals()['{a}'] = 1",
    "globals().update({{name: 1 for name in ('{a}', '{b}') if {condition}}})",
    "for name in helpers.pick('{a}', '', '{b}'):\n    globals()[name] = 1",
    "for name in os.environ['SET'].split():\n    setattr(sys.modules[__name__], name, 1)",
    "for name in ['{a}', '{b}']:\n    if {condition}:\n        {jump}\n    vars()[name] = 1",
    "exec('{a} = 1')",
    "helpers.put(globals(), '{a}')",
    "helpers.define('{a}')",
    "helpers.relay('{a}', __name__)",
    "@helpers.export\ndef {a}(): pass",
    "def setup():\n    global {a}\n    if {condition}:\n        return\n    {a} = 1\nsetup()",
    "{a} = {b} = 1\n__all__ = ['{a}'] + ['{b}'] * bool({condition})",
    "__all__ = [name for name in dir() if name.endswith('ta')]",
    "table = {{'{a}': 1}}\nhelpers.note(table, '{b}')\n__getattr__ = helpers.hook(table)",
    "registry = helpers.Registry()\nregistry.add('{a}')\n__getattr__ = helpers.hook(registry.entries)",
    "later = {{}}\ndef enter(name):\n    later[name] = 1\nenter('{a}')\nglobals().update(later)",
    "def __getattr__(name):\n    if name == '{a}' and {condition}:\n        return 1\n    raise AttributeError(name)",
    "class Lazy(types.ModuleType):\n    {a} = property(lambda self: 1)\nsys.modules[__name__].__class__ = Lazy",
    "sys.modules[__name__] = helpers.Lazy(__name__, {{'{a}': 1}})",
    # Writes to another module's containers, and names that come from them.
    "helpers.SHARED['{a}'] = 1",
    "helpers.enter('{a}')",
    "done = helpers.enter_far('{a}')",
    "helpers.LISTED.append('{a}')",
    "helpers.REGISTRY.add('{a}')",
    "helpers.{a} = 1",
    "globals().update(helpers.SHARED)",
    "for name in [*helpers.LISTED, *helpers.REGISTRY]:\n    globals()[name] = 1",
    "__getattr__ = helpers.hook(helpers.SHARED)",
    "try:\n    import surely_not_installed as {a}\nexcept ImportError:\n    {b} = None",
    "if {condition}:\n{block}",
    "if {condition}:\n{block}\nelse:\n{other_block}",
    "try:\n{block}\n    if {condition}:\n        raise ImportError\n    {a} = 1\nexcept ImportError:\n{other_block}",
]
IMPORTS = [
    "from .{module} import *",
    "def load():\n    from . import {module}\nload()",
    "try:\n    from .{module} import {a}\nexcept ImportError:\n    {b} = 1\nelse:\n{block}",
    "with contextlib.suppress(ImportError):\n    from .{module} import {a} as {b}",
    "from . import {module}\nif hasattr({module}, '{a}'):\n    {b} = 1",
    "def __getattr__(name):\n    return getattr(importlib.import_module('.{module}', __package__), name)",
]


def block_of(dice, importable, depth=0):
    choices = STATEMENTS[: -3 if depth > 1 else None] + STATEMENTS[-3:] * (depth == 0) + IMPORTS * 2 * bool(importable)
    statements = []
    for template in dice.choices(choices, k=dice.randint(1, 2 if depth else 4)):
        a, b = dice.sample(NAMES, 2)
        inner = [
            textwrap.indent(block_of(dice, importable * (depth < 1), depth + 1), "    ") if mark in template else ""
            for mark in ("{block}", "{other_block}")
        ]
        statements.append(
            template.format(
                a=a,
                b=b,
                condition=dice.choice(CONDITIONS).format(a=dice.choice(NAMES)),
                module=dice.choice(importable or [""]),
                jump=dice.choice(["break", "continue"]),
                block=inner[0],
                other_block=inner[1],
            )
        )
    return "\n".join(statements)


def package_of(seed):
    """Every other one has an empty `__init__.py`, so that its modules can be imported in any order."""
    dice = random.Random(seed)
    files = {f"kit{seed}/helpers.py": HELPERS, f"kit{seed}/__init__.py": ""}
    for position, module in enumerate([*MODULES, *["__init__"] * (seed % 2)]):
        files[f"kit{seed}/{module}.py"] = PRELUDE + block_of(dice, MODULES[:position]) + "\n"
    return files


def queries_of(seed):
    return [f"kit{seed}{module}:{name}" for module in ["", *(f".{name}" for name in MODULES)] for name in NAMES]


def installed(files):
    return Installed({"kit==1.0": files}, Target(sys.version_info[:3], "linux", "x86_64"))
