"""Any notebook gives its code on the right lines, or a reason."""

import ast
import json
import warnings

from hypothesis import strategies as st

from compatcheck.source.notebooks import notebook_code
from compatcheck.source.text import UnreadableSourceError, decode_source, parse
from tests.support.fuzzing import blocks, damaged, fuzzed, grown, one_of, strung

PIECES = [*"%!?x\n\r\\'()#,\f\ud800", "%%", " = ", "  ", '"""', "time", "pip "]
NOTEBOOK = {
    "metadata": {"kernelspec": {"language": "python"}, "language_info": {"name": "python"}},
    "cells": [{"cell_type": "code", "source": ["import kit\n", "%time x"]}, {"cell_type": "markdown", "source": "a"}],
    "worksheets": [{"cells": [{"cell_type": "code", "input": "import kit"}]}],
}
# Python in which a line starts as IPython's own syntax does.
ATOMS = ["x", "cd", "'#('", "'\\''", '\'"""\'', '"""\n%a\n!b\n"""', "'''\\'''\n?'''", "'a\\\n%b'", "r'\\\\'", '""']
FORMS = ["({}\n% {})", "[{} # ')\n, {}]", "({}\n!= {})", "({}) \\\n/ {}", "{{{}:\n{}}}", "ls({})", "(f(a=\n{}) %{})"]
SIMPLE = ["{}", "x = {}", "x %= {}", "env = {} # it's \\", "ls [{}]", "x = 1; {}", "cd -x"]
COMPOUND = ["if {0}:\n{1}\nelse:\n{2}", "for run in {0}:\n{1}\n{2}", "match {0}:\n case 1:\n  pass"]


def notebook(*texts):
    return json.dumps({"cells": [{"cell_type": "code", "source": text} for text in texts]}).encode()


def assert_read_or_refused(content):
    try:
        parse(decode_source("a.ipynb", content).text)
    except UnreadableSourceError as error:
        assert error.reason and error.line >= 1


@fuzzed(st.lists(strung(PIECES), max_size=3))
def test_magics_never_move_a_line(texts):
    code, starts = notebook_code(notebook(*texts, "last"))
    lines = sum(len(text.replace("\r\n", "\n").replace("\r", "\n").removesuffix("\n").split("\n")) for text in texts)
    assert starts[-1] == (len(texts) + 1, lines + 1)
    assert code.split("\n")[lines] == "last"
    assert_read_or_refused(notebook(*texts))


@fuzzed(blocks(SIMPLE, COMPOUND, grown(ATOMS, FORMS)))
def test_python_is_left_as_it_is_and_a_magic_after_it_is_seen(text):
    with warnings.catch_warnings(action="ignore"):
        ast.parse(text)
    assert notebook_code(notebook(f"{text}\n%magic"))[0] == f"{text}\n\n"


@fuzzed(damaged(NOTEBOOK, one_of(None, 1, "", "code", "R", [], [1], {})).map(json.dumps).map(str.encode) | st.binary())
def test_any_damage_is_read_or_refused(content):
    assert_read_or_refused(content)


def test_a_very_long_line_is_read(project):
    cell = f"import os\n{' ' * 2_000_000}\nimport sys"
    assert project.write({"a.ipynb": notebook(cell)}).check().places == []
