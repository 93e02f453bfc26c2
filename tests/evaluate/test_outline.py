"""An outline, with its functions exchanged, is the tree that CPython makes of the whole text."""

import argparse
import ast
import inspect
import textwrap

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from compatcheck.evaluate.outline.source import Source

HEADS = ["def f(self):", "async def g():", "@staticmethod\ndef h(a=(1, ':')):", "def k(\n    a: os.PathLike = sep,\n):"]
# Each has a line that looks like the end of its function, or quotes that look like a string. `<` is the left margin.
BODIES = [
    "pass",
    '"""Text\n<def fake(): ...\n"""',
    "'''Text\n<fake = 1\n'''",
    "x = 1 + \\\n<2",
    "x = [\n<1]",
    "x = 1\n<# a remark\n\ny = 2",
    'x = 1  # """',
    'x = \'"""\'',
    '"""It\'\'\'s"""',
    "def inner():\n    yield",
]
functions = st.builds(
    lambda head, lines: f"{head}\n{textwrap.indent(chr(10).join(lines), '    ')}",
    st.sampled_from(HEADS),
    st.lists(st.sampled_from(BODIES), min_size=1, max_size=3),
)
blocks = st.recursive(
    functions | st.sampled_from(["name = 1", "def short(): return 1"]),
    lambda inner: st.builds(
        lambda head, body: f"{head}\n{textwrap.indent(chr(10).join(body), '    ')}",
        st.sampled_from(["class C:", "if x:", "try: pass\nexcept E:", "with x:"]),
        st.lists(inner, min_size=1, max_size=4),
    ),
    max_leaves=8,
)


class Exchange(ast.NodeTransformer):
    def __init__(self, source):
        self.source = source

    def visit(self, node):
        if not isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            return self.generic_visit(node)
        definition = self.source.definition(node)
        definition.decorator_list = node.decorator_list
        return definition


def with_lines(tree):
    return ast.dump(tree), [getattr(node, "lineno", None) for node in ast.walk(tree)]


def assert_same_as_whole(text):
    source = Source("", text)
    assert with_lines(Exchange(source).visit(ast.Module(source.statements(), []))) == with_lines(ast.parse(text))


@pytest.mark.parametrize("module", [argparse, ast, inspect])
def test_on_real_modules(module):
    text = inspect.getsource(module)
    assert_same_as_whole(text)
    assert len(ast.dump(ast.Module(Source("", text).statements(), []))) < len(ast.dump(ast.parse(text))) / 3


def test_a_def_in_a_string_is_none_whatever_quotes_the_remarks_hold():
    assert_same_as_whole('def f():\n    # """\n    """Text\ndef fake(): ...\n"""\n    # """\n')


@settings(derandomize=True, database=None, deadline=None, max_examples=300)
@given(st.lists(blocks, min_size=1, max_size=4))
def test_on_bodies_that_seem_to_end_early(parts):
    lines = "\n".join(parts).split("\n")
    assert_same_as_whole("".join(f"{line.partition('<')[2] or line}\n" for line in lines))
