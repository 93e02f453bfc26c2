"""Which branches are checked. Each entry is a file of one project, named for what it shows."""

HEAD = "import os, platform, sys, kit\nfrom importlib.metadata import version\nfrom importlib.util import find_spec\n"
NEW = "int(kit.__version__.split('.')[0]) >= 2"
FLAG = """
try:
    from kit import launch
    HAS = True
except ImportError:
    from kit import start as launch
    HAS = False
"""

NOT_TAKEN = {
    "python": "if sys.version_info < (3, 9): kit.launch",
    "platform": "if sys.platform == 'win32' or os.name == 'nt': kit.launch",
    "system": "if platform.system() == 'Linux': pass\nelse: kit.launch",
    "library": f"if {NEW}: kit.launch",
    "metadata": "if version('kit').startswith('2.'): kit.launch",
    "elif_branch": f"def f(a):\n    if a: pass\n    elif {NEW}: kit.launch",
    "ternary": f"x = kit.launch if {NEW} else kit.start",
    "short_circuit": f"x = {NEW} and kit.launch\ny = not ({NEW}) or kit.launch",
    "comprehension": f"[kit.launch for _ in 'ab' if {NEW}]",
    "early_return": f"def f():\n    if not {NEW}: return\n    kit.launch",
    "early_continue": f"for _ in 'ab':\n    if not {NEW}: continue\n    kit.launch",
    "early_exit": f"if not {NEW}: sys.exit(1)\nkit.launch",
    "assertion": f"def f():\n    assert {NEW}\n    kit.launch",
    "joined_with_an_option": f"def f(a):\n    if a.x and {NEW}: kit.launch",
    "option_refused_earlier": f"def f(a):\n    if a.x and not {NEW}: raise ValueError\n    if a.x: kit.launch",
    "constant": f"NEW = {NEW}\ndef f():\n    if NEW: kit.launch",
    "unpacked": "major, minor = map(int, kit.__version__.split('.'))\nif major > 1: kit.launch",
    "flag_set_in_branches": f"if {NEW}: FAST = True\nelse: FAST = False\nif FAST: kit.launch",
    "local_alias": f"def f(a):\n    fast = a.x and {NEW}\n    if fast: kit.launch",
    "attribute": f"class A:\n    def f(self): self.new = {NEW}\n    def g(self): self.new and kit.launch",
    "helper": "def at_least(n): return int(kit.__version__[0]) >= n\nif at_least(2): kit.launch",
    "function_called_only_there": f"def _modern(): kit.launch\nif {NEW}: _modern()",
    "name_bound_only_there": f"if {NEW}:\n    from kit import Client\ndef f(): Client().launch",
    "skipped_test": f"import unittest\n@unittest.skipUnless({NEW}, 'old')\ndef test(): kit.launch",
    "named_mark": f"import unittest\nrecent = unittest.skipIf(not {NEW}, '')\n@recent\ndef test(): kit.launch",
    "required_version": "def f(require_version):\n    require_version('kit>=2')\n    kit.launch",
    "guard_flag": f"{FLAG}if HAS: kit.stop",
    "guard_else": "try: from kit import launch\nexcept ImportError: from kit import start\nelse: kit.stop",
    "probe": "if hasattr(kit, 'launch'): kit.stop()\nelse: kit.start(1)",
    "probe_that_says_yes": "if find_spec('kit.fast') is None: kit.launch",
    "probe_with_default": "start = getattr(kit, 'start', None)\nif start is None: start = kit.launch",
    "probe_or_platform": "if hasattr(kit, 'launch') or os.name == 'nt': kit.stop()\nelse: kit.start(1)",
    "handler": "try: kit.start\nexcept AttributeError: kit.launch",
}
UNDECIDABLE = {
    "many_calls": "def helper(): kit.launch\n" + f"if {NEW}: helper()\n" * 10,
    "set_up": "class T:\n    def setUp(self):\n        if old(): self.skipTest('')\n    def test(self): kit.launch",
    "class_for_another_version": f"class New:\n    def f(self): kit.launch\nIn = New if {NEW} else object",
    "own_version": "def f(self):\n    if self.version >= 2: kit.one",
    "foreign_helper": "from other import is_kit_version\nif is_kit_version('>=', '2'): kit.two",
    "demand": "def f(check_versions):\n    check_versions()\n    kit.three",
    "overruled_option": f"def f(a):\n    if not {NEW}: a.x = False\n    if a.x: kit.four",
    "public_function": f"def modern(): kit.six\nif {NEW}: modern()",
    "marked_case": "from t import *\n@mark.parametrize('a', [param(1, marks=recent)])\ndef test(a): kit.seven",
    "called_in_a_guard": "def load(): kit.five\ntry: load()\nexcept ImportError: raise",
}
TAKEN = {
    "option": "def f(a):\n    if a.x: kit.launch",
    "variable": "if os.environ.get('FAST'): kit.launch",
    "python": "if sys.version_info >= (3, 9): kit.launch",
    "else_branch": f"if {NEW}: pass\nelse: kit.launch",
    "option_or_version": f"def f(a):\n    if a.x or {NEW}: kit.launch",
    "after_branches_meet": "def f(self):\n    if self.version > 1: assert self.x\n    kit.launch",
    "after_a_nested_return": f"def f(a):\n    if a.x:\n        if not {NEW}: return\n    kit.launch",
    "function_called_elsewhere_too": f"if {NEW}: print(lambda: f())\nprint(lambda: f())\ndef f(): kit.launch",
    "function_called_where_taken": f"if not {NEW}: print(lambda: f())\ndef f(): kit.launch",
    "handler_for_another_error": "try: kit.start('a')\nexcept OSError: kit.launch",
    "guard_flag": f"{FLAG}if not HAS: kit.stop",
}
COMPAT = f"""
import kit
from .numbers import LOWEST

NEW = {NEW}
VERBOSE = bool(input())
{FLAG}
def is_recent():
    return kit.__version__ >= LOWEST
"""


def files(cases, mark=""):
    return {f"case_{name}.py": f"{HEAD}{code}{mark}\n" for name, code in cases.items()}


def test_a_branch_that_is_not_taken_is_not_checked(pinned):
    run = pinned.write(files(NOT_TAKEN)).assert_as_marked("--platform", "linux")
    assert [entry["path"] for entry in run.json["unverified"] if entry["api"] in ("kit.launch", "kit.stop")] == []


def test_a_branch_that_cannot_be_told_is_unverified(pinned):
    run = pinned.write(files(UNDECIDABLE)).assert_as_marked()
    assert {f"kit.{name}" for name in ("one", "two", "three", "four", "five", "six", "seven")} <= set(run.unverified)


def test_a_branch_that_can_be_taken_is_checked(pinned):
    pinned.write(files(TAKEN, "  # missing-attribute")).assert_as_marked()


def test_flags_and_helpers_are_followed_into_other_files(pinned):
    user = """
        import kit
        from app import NEW as MODERN, compat
        from .compat import *

        if MODERN or compat.HAS or is_recent():
            kit.launch
        if not compat.NEW and not HAS and not is_recent():
            kit.stop  # missing-attribute
        if VERBOSE:
            kit.log  # missing-attribute
    """
    package = {"app/__init__.py": "from .compat import NEW\n", "app/numbers.py": "LOWEST = '2.0'\n"}
    run = pinned.write({**package, "app/compat.py": COMPAT, "app/user.py": user}).assert_as_marked()
    assert "kit.launch" not in run.unverified


def test_an_edit_of_a_flag_reaches_the_files_that_test_it(pinned):
    user = "import kit\nfrom compat import NEW\nif NEW: kit.launch\n"
    pinned.write({"compat.py": f"import kit\nNEW = {NEW}\n", "user.py": user}).assert_as_marked()
    pinned.write({"compat.py": f"import kit\nNEW = not {NEW}\n"})
    assert pinned.check().places == ["user.py:3 missing-attribute"]


def test_flags_that_import_each_other_end(pinned):
    first = "import kit\nfrom second import B_VERSION\nA_VERSION = B_VERSION\nif A_VERSION: kit.launch\n"
    run = pinned.write({"first.py": first, "second.py": "from first import A_VERSION\nB_VERSION = A_VERSION\n"}).check()
    assert (run.places, list(run.unverified)) == ([], ["kit.launch"])


def test_a_handler_is_spared_however_its_errors_are_spelled(pinned):
    app = """
        from builtins import ImportError as Missing

        def load():
            try:
                from kit import start
            except LATER:
                from kit import launch as start

        LATER = (Missing, *(AttributeError,))
    """
    pinned.write({"app.py": app}).assert_as_marked()
