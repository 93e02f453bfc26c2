"""Seeded fuzzing of our own readers: any input gives facts or a reason, and never an error of ours."""

import ast
import json

from hypothesis import given, settings
from hypothesis import strategies as st

from compatcheck.source.file_facts import read_file

seeded = settings(derandomize=True, max_examples=200, deadline=None, database=None)

json_values = st.recursive(
    st.none() | st.integers() | st.sampled_from(["code", "python", "x"]),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["cells", "worksheets", "cell_type", "source", "metadata"]), inner)
    ),
    max_leaves=10,
)
ATOMS = [
    "a",
    "b",
    "kit",
    "kit.x",
    "kit.__version__",
    "self.a",
    "None",
    "True",
    "f()",
    "hasattr(kit, 'x')",
    "sys.platform",
]
FORMS = [
    "({} and {})",
    "({} or not {})",
    "({} is None) > {}",
    "(a := {}).b({})",
    "[{} for b in {}]",
    "getattr({}, 'x', {})",
]
expressions = st.recursive(
    st.sampled_from(ATOMS), lambda inner: st.builds(str.format, st.sampled_from(FORMS), inner, inner), max_leaves=4
)
SIMPLE = ["a = {}", "a, b = {}", "self.a = {}", "assert {}", "return {}", "kit.y({})", "import kit as a", "global a"]
COMPOUND = [
    "if {0}:\n{1}\nelse:\n{2}",
    "try:\n{1}\nexcept ImportError:\n{2}",
    "try:\n{1}\nfinally:\n{2}",
    "while {0}:\n{1}\n{2}",
    "def f(b={0}):\n{1}\n{2}",
    "class A:\n{1}\n{2}",
    "with suppress(Exception):\n{1}\n{2}",
]


def compound(form, test, *blocks):
    return form.format(test, *(" " + block.replace("\n", "\n ") for block in blocks))


statements = st.recursive(
    st.builds(str.format, st.sampled_from(SIMPLE), expressions),
    lambda inner: st.builds(compound, st.sampled_from(COMPOUND), expressions, inner, inner),
    max_leaves=6,
)


class NoMemo:
    def get(self, kind, key):
        return None

    def put(self, kind, key, value):
        pass


def read(path, content):
    facts, _ = read_file(path, content, NoMemo())
    assert facts.unreadable is None or (facts.unreadable.reason and facts.unreadable.line >= 1)
    return facts


@seeded
@given(json_values.map(lambda value: json.dumps(value).encode()) | st.binary(), st.sampled_from(["a.py", "a.ipynb"]))
def test_any_bytes_are_read_or_refused(content, path):
    read(path, content)


@seeded
@given(st.lists(statements, min_size=1, max_size=4))
def test_every_slice_is_python(blocks):
    text = "import kit, sys\n" + "\n".join(blocks) + "\n"
    facts = read("a.py", text.encode())
    for code in [*facts.tests, *dict(facts.definitions).values()]:
        if code.value:
            ast.parse(code.statements + code.value)
    assert all(use.context < len(facts.contexts) for use in facts.uses)
