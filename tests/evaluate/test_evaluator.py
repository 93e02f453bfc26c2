"""The evaluator on code that is wrong, hostile or just odd: it ends, within its limits, and is never mistaken."""

import os
import random

import pytest

from compatcheck.evaluate.domain.machine import room_to_work
from compatcheck.evaluate.factory import new_machine
from compatcheck.evaluate.interpreter import loading, plain
from compatcheck.evaluate.interpreter.finding import Location
from compatcheck.surface.site import ROOT, Site
from tests.support.surfaces import TARGET, kit

SEEDS = int(os.environ.get("FUZZ_SEEDS", "400"))
PRELUDE = """
import collections, copy, functools, importlib, itertools, json, os, pathlib, re, sys, types
x, y, z = [1, "a"], {"a": 1}, "a.b"
unknown = os.environ.get("X")
def f(a=1, *b, **c): return a
class C:
    def m(self, a=0): return a
"""
ATOMS = [
    *("x", "y", "z", "unknown", "f", "C", "C()", "C().m", "0", "-1", "3", "1.5", "''", "'a'", "b'a'", "None", "True"),
    *("()", "{1, 2}", "sys", "sys.modules", "globals()", "(x if unknown else y)", "int", "range(3)", "ValueError"),
    *("pathlib.Path('kit')", "re.compile('a')", "__name__", "__file__", "sys.version_info"),
]
FUNCTIONS = [
    *(
        "len",
        "sorted",
        "list",
        "dict",
        "set",
        "tuple",
        "str",
        "int",
        "bool",
        "zip",
        "map",
        "filter",
        "sum",
        "any",
        "all",
    ),
    *(
        "getattr",
        "setattr",
        "hasattr",
        "isinstance",
        "issubclass",
        "type",
        "dir",
        "vars",
        "exec",
        "eval",
        "super",
        "open",
    ),
    *("enumerate", "reversed", "min", "next", "frozenset", "property", "callable", "f", "C", "os.path.join", "re.sub"),
    *("functools.partial", "itertools.chain", "collections.defaultdict", "copy.deepcopy", "importlib.import_module"),
    *("types.ModuleType", "json.loads", "os.listdir", "dict.fromkeys", "sys._getframe", "__import__", "range"),
]
METHODS = [
    *("append", "extend", "pop", "insert", "remove", "update", "get", "setdefault", "items", "copy", "add", "union"),
    *("join", "split", "format", "replace", "startswith", "sort", "index", "clear", "glob", "match", "read_text"),
]
EXPRESSIONS = [
    *("({e} + {e})", "({e} * {e})", "({e} % {e})", "({e} | {e})", "({e} - {e})", "({e} == {e})", "({e} < {e})"),
    *(
        "({e} in {e})",
        "({e} and {e})",
        "({e} or {e})",
        "(not {e})",
        "({e} if {e} else {e})",
        "({e})[{e}]",
        "({e})[{e}:]",
    ),
    *("[{e}, *{e}]", "({e}, {e})", "{{{e}: {e}, **{e}}}", "{{{e}}}", "[{e} for x in {e} if {e}]", "(lambda: {e})()"),
    *["{function}({e})", "{function}({e}, {e})", "({e}).{method}({e})"] * 5,
    *("{function}({e}, {e}, {e})", "{function}(*{e}, **{e})", "({e}).{method}()", "({e}).{method}({e}, {e})"),
]
STATEMENTS = [
    *(
        "x = {e}",
        "y = {e}",
        "x, *y = {e}",
        "z += {e}",
        "x += {e}",
        "({e})[{e}] = {e}",
        "({e}).a = {e}",
        "del ({e})[{e}]",
    ),
    *("if {e}:\n    x = {e}", "for y in {e}:\n    z = {e}", "class C({e}, metaclass={e}):\n    a = {e}", "raise {e}"),
    *("try:\n    x = {e}\nexcept {e}:\n    y = {e}", "with {e} as z:\n    x = {e}", "@{e}\ndef f(a={e}): return {e}"),
    *("__all__ = {e}\nfrom kit import *", "__getattr__ = {e}", "sys.modules[__name__] = {e}", "__path__ = {e}"),
    *("sys.meta_path.append({e})", "sys.modules[__name__].__class__ = {e}", "@{e}\nclass C:\n    __slots__ = {e}"),
]
QUERIES = [
    "kit:x",
    "kit:gone",
    "kit.gone",
    "kit .C () .m (1)",
    "kit:C .gone",
    "kit:f (0,a)",
    "kit:y .a ()",
    "kit:C (1)",
]


def filled(template, dice, depth):
    while "{e}" in template:
        inner = dice.choice(ATOMS if depth == 0 or dice.random() < 0.3 else EXPRESSIONS)
        template = template.replace("{e}", filled(inner, dice, depth - 1), 1)
    return template.replace("{function}", dice.choice(FUNCTIONS)).replace("{method}", dice.choice(METHODS))


def program_of(seed):
    dice = random.Random(seed)
    statements = [filled(template, dice, 2) for template in dice.choices(STATEMENTS, k=6)]
    return PRELUDE + "\n".join(statements).replace("{{", "{").replace("}}", "}") + "\n"


def run_eagerly(source):
    site = Site(kit(source), TARGET, lambda _: None)
    site.is_eager = True
    with room_to_work():
        return loading.load(new_machine(site), "__main__", Location(f"{ROOT}/kit/__init__.py"))


def test_no_program_crashes_it():

    parsed = 0
    for seed in range(SEEDS):
        installed = kit(program_of(seed))
        answers = [installed.ask(query) for query in QUERIES]
        assert all(answer.reason for answer in answers if answer.verdict == "unknown"), seed
        parsed += "f" in run_eagerly(program_of(seed)).names
    assert parsed > SEEDS / 2


@pytest.mark.parametrize(
    "expression",
    [
        "[n * 2 for n in range(5) if n % 2]",
        "sorted({'b': 1, 'a': 2}.items(), key=lambda pair: -pair[1])",
        "'-'.join(map(str, (1, 2))) + f'{3:>3}{\"a\"!r}' + '%s' % 4",
        "sorted({1, 2, 3} - {2} | {5})",
        "dict(zip('ab', [1, 2]), **{'c': 3})",
        "(lambda a, *b, c=3, **d: (a, b, c, d))(1, 2, e=4)",
        "[(0 or 'x') and None, 1 < 2 < 2, 'a' in ('a',), sum([[1], [2]], [])[::-1]]",
        "__import__('re').findall(r'(\\w+)=(\\d)', 'a=1 b=2')",
    ],
)
def test_known_values_are_those_of_cpython(expression):
    assert run_eagerly(f"value = {expression}").names["value"] == eval(expression)


@pytest.mark.parametrize(
    "source",
    [
        "value = 9 ** 9 ** 9",
        "value = 'a' * 10 ** 10",
        "value = list(range(10 ** 12))",
        "value = max(range(10 ** 12))",
        "value = '%999999999d' % 1",
        "value = f'{1:999999999}'",
        "value = 'a'.ljust(10 ** 10)",
        "value = '{0.__class__}'.format('')",
        "value = ''.__class__.__subclasses__()",
        "value = open('/outside/secret').read()",
        "value = 'a'\nwhile True:\n    value += value",
        "value = [1]\nfor _ in range(99):\n    value = [value, value]\nvalue = str(value)",
        "def f(): return f() + f()\nvalue = f()",
        "import re\nvalue = re.match('(a+)+b', 'a' * 99)",
        "value = " + "+".join(["unknown"] * 5000),
    ],
    ids=lambda source: source[:40],
)
def test_past_a_limit_a_value_is_unknown_and_the_rest_is_still_read(source):
    names = run_eagerly(f"{source}\nrest = 1").names
    assert not plain.is_plain(names["value"])
    assert names["rest"] == 1


def test_a_chain_of_imports_past_the_limit_is_unknown():
    chain = {f"kit/m{number}.py": f"from .m{number + 1} import *" for number in range(400)}
    assert kit("from .m0 import *", chain).ask("kit:gone").verdict == "unknown"
