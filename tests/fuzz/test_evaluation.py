"""No program crashes or hangs the evaluator, as a wheel's module or as a setup script."""

from hypothesis import strategies as st

from compatcheck.pins.declarations import read_declarations
from compatcheck.settings.model import Settings
from tests.support.fuzzing import blocks, fuzzed, grown
from tests.support.surfaces import TARGET, kit

PRELUDE = """\
import collections, functools, glob, importlib, itertools, json, os, pathlib, re, sys
x, y, z = ["kit>=1", "a"], {"a": ["b"]}, "needs.txt"
import vendor
def f(a=1, *b, **c): return a
class C:
    def m(self, a=0): return a
"""
ATOMS = [
    *("x", "y", "z", "f", "C", "C()", "0", "-1", "10**9", "None", "{1, 'a'}"),
    *("''", "'a==1'", "'\\0'", "'\\ud800'", "b'a'"),
    *("vendor.gpu", "(x if vendor.gpu else y)", "sys.modules", "globals()", "ValueError", "range(10**9)", "__file__"),
    *("'gone.txt'", "'**'", "pathlib.Path(z)", "open(z)", "'(a*)*b'", "itertools.count()", "str", "'x; extra == 1'"),
]
FUNCTIONS = """len sorted list dict set tuple str repr int sum max dir vars exec eval open next iter type f C json.loads
os.path.exists os.listdir glob.glob importlib.import_module collections.defaultdict itertools.chain.from_iterable"""
PAIRED = "zip map filter getattr isinstance dict.fromkeys re.split functools.reduce functools.partial os.path.join"
METHODS = "append extend pop update get join split format startswith index glob replace"
FORMS = [
    *(f"(({{}}) {operator} ({{}}))" for operator in ("+", "*", "%", "|", "**", "<<", "==", "<", "in", "and", "or")),
    *(f"{function}({{}})" for function in FUNCTIONS.split()),
    *(f"{function}({{}}, {{}})" for function in PAIRED.split()),
    *(f"({{}}).{method}({{}})" for method in METHODS.split()),
    *("({} if {} else {})", "({})[{}]", "({})[{}::{}]", "[{}, *{}]", "({}, {})", "{{{}: {}, **{}}}", "{{{}}}"),
    *("[{} for x in {} if {}]", "({} for y in {})", "(lambda: {})", "f(*{}, **{})", "({}).read()", "({})()"),
]
SIMPLE = [
    *("x = {}", "y = {}", "x, *y = {}", "x += {}", "z += {}", "x.append({})", "y['a'] = {}", "y[{}] = x", "({}).a = x"),
    *("del x[{}]", "raise {}", "assert {}", "x.append(x)", "x = [x] * 99", "__all__ = {}", "__getattr__ = {}"),
    *("sys.modules[__name__] = {}", "sys.path.append({})", "__path__ = {}", "from kit import *"),
]
COMPOUND = [
    *("if {0}:\n{1}\nelse:\n{2}", "for z in {0}:\n{1}\n{2}", "while {0}:\n{1}\n{2}", "with {0} as z:\n{1}\n{2}"),
    *("try:\n{1}\nexcept {0}:\n{2}", "try:\n{1}\nfinally:\n{2}", "class C({0}):\n{1}\n{2}"),
    *("def f(a={0}):\n global x, y\n{1}\n yield a\n{2}", "@{0}\ndef __getattr__(z):\n{1}\n return x"),
]
QUERIES = ["kit:x", "kit:gone", "kit.gone", "kit .C () .m (1)", "kit:f (0,a)", "kit:y .a ()"]
KEYWORDS = ["install_requires=", "extras_require=", "package_dir=", "python_requires=", "name=", "**"]

expressions = grown(ATOMS, FORMS)
programs = st.lists(blocks(SIMPLE, COMPOUND, expressions, 4), min_size=1, max_size=4).map("\n".join)


@fuzzed(programs, examples=80)
def test_any_module_gives_verdicts_with_reasons(program):
    installed = kit(f"{PRELUDE}{program}\n")
    assert all(answer.reason for answer in map(installed.ask, QUERIES) if answer.verdict == "unknown")


@fuzzed(programs, st.sampled_from(KEYWORDS), expressions, examples=80)
def test_any_setup_script_gives_pins_or_problems(tmp_path, isolated, program, keyword, value):
    usual = "extras_require=y" if keyword == "install_requires=" else "install_requires=x"
    files = {"needs.txt": "kit\n", "setup.py": f"import setuptools\n{PRELUDE}{program}\n"}
    files["setup.py"] += f"setuptools.setup({usual}, {keyword}{value})\n"
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    found = read_declarations(Settings(str(tmp_path), ""), list(files), TARGET)
    for place in [entry.place for entry in found.pins + found.problems]:
        assert 1 <= place.line <= files[place.path].count("\n")
    assert {path.name: path.read_text() for path in tmp_path.iterdir() if path.is_file()} == files
