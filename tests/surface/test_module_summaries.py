"""A summary gives the answer of the live surface, or none."""

import os
import random
from collections import Counter

import pytest

from compatcheck.model.queries import Query
from compatcheck.surface.summaries.answers import answer_from
from compatcheck.surface.summaries.signature_text import parse_signature, signature_text
from compatcheck.surface.summaries.summariser import Summariser
from tests.support.packages import MODULES, NAMES, installed, package_of
from tests.support.surfaces import TARGET, kit

SEEDS = int(os.environ.get("FUZZ_SEEDS", "60"))
WORDS = ["a", "b", "c", "d", "old"]
MEMBERS = ["send", "close", "size", "get_one", "open"]
PRELUDE = """
import dataclasses, enum, functools, typing, warnings

def plain(function):
    @functools.wraps(function)
    def wrapper(*args, **kwargs):
        return function(*args, **kwargs)
    return wrapper

def renaming(function):
    def wrapper(*args, **kwargs):
        if "old" in kwargs:
            warnings.warn("use a", DeprecationWarning)
            kwargs["a"] = kwargs.pop("old")
        return function(*args, **kwargs)
    return wrapper

def supplying(function):
    def wrapper(*args, **kwargs):
        return function(1, *args, **kwargs)
    return wrapper

def one(a, b=1): pass
def two(c=1, **rest): pass
"""
DECORATORS = ["", "", "", "@plain", "@renaming", "@supplying", "@plain\n@renaming", "@unheard_of.decorator"]
BODIES = [
    "pass",
    "pass",
    "return One()",
    "warnings.warn('gone soon', FutureWarning)",
    "if c is not None:\n    warnings.warn('c goes', FutureWarning)",
    "if b is None:\n    warnings.warn('give b', FutureWarning)",
    "return one(**more)",
    "return two(1, **more)",
    "more.pop('d', None)\nreturn one(**more)",
    "if a:\n    return one(**more)\nreturn two(**more)",
]
CLASS_PARTS = [
    "{m} = 1",
    "{m}: int",
    "@property\ndef {m}(self): return One()",
    "def setup(self):\n    self.{m} = One()",
    "def setup(self, key):\n    setattr(self, f'get_{{key}}', 1)",
    "def setup(self, key):\n    setattr(self, key, 1)",
    "__slots__ = ('{m}',)",
    "def __getattr__(self, name):\n    return self.table[name]",
    "def __new__(cls, a=1, **more):\n    return super().__new__(cls)",
    "def __init__(self, d=1, **more):\n    super().__init__(**more)",
    "def __init__(self, *args, **more):\n    super().__init__(*args, **more)",
]
BASES = ["", "", "One", "One", "One", "Exception", "dict", "enum.Enum", "typing.NamedTuple"]


def indented(text):
    return "".join(f"    {line}\n" for line in text.splitlines())


def function_of(dice, name, receiver=()):
    names, defaults = dice.sample(WORDS[:4], dice.randint(0, 4)), dice.randint(0, 3)
    words = [*receiver, *(f"{word}=None" if n >= defaults else word for n, word in enumerate(names))]
    if names and dice.random() < 0.4:
        words.insert(dice.randint(1, len(words) - 1) if len(words) > 1 else 0, dice.choice(["*", "*rest"]))
    elif names and dice.random() < 0.3:
        words.insert(dice.randint(1, len(words)), "/")
    body = dice.choice(BODIES)
    words += ["**more"] * ("more" in body or dice.random() < 0.1)
    return f"{dice.choice(DECORATORS)}\ndef {name}({', '.join(words)}):\n{indented(body)}"


def class_of(dice, name, base):
    parts = [part.format(m=dice.choice(MEMBERS)) for part in dice.sample(CLASS_PARTS, dice.randint(0, 2))]
    parts += [function_of(dice, method, ["self"]) for method in dice.sample([*MEMBERS, "__init__"], 2)]
    decorator = "@dataclasses.dataclass\n" * (dice.random() < 0.2)
    return f"{decorator}class {name}({base}):\n{''.join(map(indented, parts))}"


def library_of(dice):
    parts = [class_of(dice, "One", ""), class_of(dice, "Two", dice.choice(BASES))]
    return "\n".join([PRELUDE, *parts, *(function_of(dice, name) for name in ("first", "second"))])


def call_of(dice):
    stars = ["*"] * (dice.random() < 0.1), ["**"] * (dice.random() < 0.1)
    return f"({','.join([str(dice.randint(0, 3)), *stars[0], *dice.sample(WORDS, dice.randint(0, 2)), *stars[1]])})"


def compared(wheels, used, asked):
    """How many of the queries the summaries answer with each verdict."""
    summaries, verdicts = Summariser(wheels, TARGET).summaries(map(Query.parse, used)), Counter()
    for text in asked:
        answer = answer_from(summaries, Query.parse(text))
        assert answer in (None, wheels.ask(text)), text
        verdicts[answer.verdict.value if answer else None] += 1
    return verdicts


def test_the_names_of_generated_modules():
    verdicts = Counter()
    for seed in range(SEEDS):
        modules = [f"kit{seed}", *(f"kit{seed}.{module}" for module in MODULES)]
        forms = [form.format(name) for name in (*NAMES, *MODULES, "other") for form in (":{}", " .{}", ".{}")]
        forms += [f" .{module} .{name}" for module in MODULES for name in NAMES]
        used = [*modules, *(f"kit{seed} .{module}" for module in MODULES)]
        verdicts += compared(installed(package_of(seed)), used, [one + form for one in modules for form in forms])
    assert min(verdicts["present"], verdicts["absent"]) > 10 * SEEDS


def test_the_calls_and_members_of_generated_classes():
    verdicts = Counter()
    for seed in range(SEEDS):
        dice = random.Random(seed)
        views = ("", " ()", " <instance>", " <subclass>", " <subclass> ()", " <subclass> <super>", " <mixed> ()")
        owners = [f"kit:{cls}{view}" for cls in ("One", "Two") for view in views]
        members = [f"{owner} .{name}" for owner in owners for name in (*MEMBERS, "__init__", "sned")]
        callees = ["kit .first", "kit:second", "kit:One", "kit .Two", "kit:Two <subclass>"] * 20 + members * 2
        asked = [*members, "kit:first () .send", *(f"{callee} {call_of(dice)}" for callee in callees)]
        asked += [f"{member} {steps}" for member in members for steps in (".send", "() .size")]
        verdicts += compared(kit(library_of(dice)), [f"{owner} .open" for owner in owners], asked)
    assert min(verdicts["present"], verdicts["absent"]) > 30 * SEEDS


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        ("kit:close", "present"),
        ("kit .clsoe (0)", "absent"),
        ("kit .send (1,retries)", "present"),
        ("kit .send (1,retires)", "absent"),
        ("kit .Client (0,proxy)", "present"),
        ("kit:Client () .gte", "absent"),
        ("kit:Client () .get (3)", "absent"),
        ("kit .old", "present"),
        ("kit .io .raed", "absent"),
        ("kit.oi", "absent"),
        ("kit:close () .anything", "unknown"),
        ("kit:Client () .proxy .host", "unknown"),
        ("kit.unseen:name", None),
        ("kit:Other () .get", None),
    ],
)
def test_answers_what_was_not_asked_before(text, verdict):
    source = f"""{PRELUDE}
from . import io
@plain
def send(data, retries=0): pass
def close(): pass
class Other:
    def get(self): pass
class Client(Other):
    def __init__(self, proxy=None):
        self.proxy = proxy
def __getattr__(name):
    if name == "old":
        warnings.warn("use send", DeprecationWarning)
        return send
    raise AttributeError(name)
"""
    wheels = kit(source, {"kit/io.py": "def read(): pass", "kit/unseen.py": ""})
    assert compared(wheels, ["kit .Client (0)", "kit .io .read"], [text]) == {verdict: 1}


@pytest.mark.parametrize("text", ["f()", "A.f(self, a, /, b=, *rest, c, d=, **)", "f(*, a)", "<lambda>(*..., **)"])
def test_a_signature_reads_as_it_was_written(text):
    assert signature_text(parse_signature(text)) == text
