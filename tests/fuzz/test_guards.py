"""Any code around a guard is judged."""

from hypothesis import strategies as st

import compatcheck
from tests.support.fuzzing import blocks, fuzzed, grown

ATOMS = [
    *("kit", "kit.x", "a", "HAS", "self.a", "None", "False", "args.use_a", "use_b", "f()", "os.getenv('A')", "()"),
    *("hasattr(kit, 'x')", "find_spec('kit')", "import_module('kit')", "'é'", "ImportError", "(lambda a=a: a)"),
]
FORMS = [
    *("({} and {})", "({} or not {})", "({} is None)", "({} in ({}, 'x'))", "({} if {} else {})", "(a := {})"),
    *("({}).b({})", "({})[{}]", "getattr(kit, 'x', {})", "isinstance({}, {})", "bool({})", "[{} for b in x if {}]"),
]
SIMPLE = [
    *("a = {}", "HAS = {}", "a, HAS = {}", "self.a = {}", "kit.x = {}", "a: {} = 1", "assert {}", "return {}", "{}"),
    *("import kit", "from kit import a", "from kit import *", "from other import HAS, a", "global a", "del a"),
    *("pass", "raise", "print({})", "args.use_a = False"),
]
COMPOUND = [
    *["try:\n import kit\n from kit import a\n{1}\nexcept ImportError:\n{2}"] * 3,
    *("try:\n{1}\nexcept {0} as a:\n{2}", "try:\n{1}\nexcept* ImportError:\n pass\nelse:\n{2}"),
    *("with suppress({0}):\n import kit\n{1}\n{2}", "if {0}:\n{1}\n{2}", "if {0}:\n{1}\nelif a:\n{2}"),
    *("def f(use_b={0}):\n{1}\n{2}", "@{0}\nclass a:\n{1}\n{2}", "for a in {0}:\n{1}\nelse:\n{2}"),
]
HEAD = "import os\nfrom contextlib import suppress\nfrom importlib import import_module\n"
HEAD += "from importlib.util import find_spec\n"

modules = st.lists(blocks(SIMPLE, COMPOUND, grown(ATOMS, FORMS, 4), 4), min_size=1, max_size=3).map("\n".join)


@fuzzed(modules, modules, examples=60)
def test_any_guard_is_judged(project, app, other):
    project.write({"app.py": f"{HEAD}{app}\n", "other.py": f"{HEAD}{other}\n"})
    result = compatcheck.check(project.root, offline=True, cache_dir=str(project.cache))
    assert [finding.message for finding in result.findings if finding.rule == "unreadable-file"] == []
