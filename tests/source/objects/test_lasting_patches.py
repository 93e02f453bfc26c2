"""The ways in which a project gives a library a name, or another signature."""

import pytest

MISSING = "  # missing-attribute"
ADD_ONE_NAME = {
    "helper": "def fix(m): m.gone = 1\nfix(kit)\nkit.gone",
    "helper_in_another_file": {
        "fixes.py": "class Fixer:\n    def repair(self, other, target): target.gone = 1",
        "fixed.py": "from fixes import Fixer\nFixer().repair(1, target=kit)\nfrom kit import gone",
    },
    "helper_of_a_helper": "def a(m): b(m)\ndef b(m): m.gone = 1\na(kit)\nkit.gone",
    "loop": "for m in (kit, kit.Client): m.gone = 1\nkit.gone",
    "decorator": "from extras import add_to\n@add_to(kit.Client)\ndef gone(self): ...\nkit.Client().gone()",
    "decorator_by_annotation": "from extras import *\n@patch\ndef gone(c: kit.Queue): ...\nkit.Queue().gone()",
    "namespace": "kit.__dict__.update(gone=1)\nkit.gone",
    "module_table": "import sys\nm = sys.modules.get('kit')\nm.gone = 1\nkit.gone",
    "result": "def lib(): return kit\nlib().gone = 1\nkit.gone",
    "alias_in_another_file": {
        "aliases.py": "Base = kit.Queue",
        "aliased.py": "from aliases import Base\nBase.gone = 1\nkit.Queue.gone",
    },
    "base_class": "kit.Client.gone = 1\nkit.Pooled.gone",
    "string": "from extras import register_patch\nregister_patch('kit.gone', 1)\nkit.gone",
    "modules_in_a_loop": "import sys\nfor name in ['kit.gone']: sys.modules[name] = kit\nimport kit.gone",
    "modules_in_a_dict": "import sys\nsys.modules.update({'kit.gone': kit})\nimport kit.gone",
    "own_subclass": "class A(kit.Queue):\n    def f(self): self.gone\nfor n in ['gone']: setattr(A, n, 1)",
}
ADD_NOTHING = {
    "other_parameter": f"def tag(m, other): other.gone = 1\ntag(kit, 2)\nkit.gone{MISSING}",
    "helper_that_only_reads": f"def show(m): print(m.gone)\nshow(kit)\nkit.gone{MISSING}",
    "other_object": f"def mark(options): options.gone = 1\nkit.gone{MISSING}",
}


def test_a_name_that_the_project_may_add_is_never_absent(check):
    check(ADD_ONE_NAME | ADD_NOTHING)


@pytest.mark.parametrize(
    ("patch", "use", "rule"),
    [
        ("def fill(m, k): setattr(m, k, 1)\nfill(kit, input())", "kit.extra", "missing-attribute"),
        ("exec('extra = 1', kit.__dict__)", "kit.extra", "missing-attribute"),
        ("kit.Queue.__getattr__ = print", "kit.Queue().extra", "missing-attribute"),
        ("kit.__path__.append('plugins')", "import kit.extra", "missing-import"),
        ("import sys\nsys.modules[f'kit.{input()}'] = kit", "import kit.extra", "missing-import"),
        ("kit.Client.__init__ = print", "kit.Client(extra=1)", "bad-call"),
        ("kit.Client.__init__ = print", "kit.Pooled(extra=1)", "bad-call"),
        ("kit.Client.send = print", "kit.default.send(extra=1)", "bad-call"),
        ("kit.start.__defaults__ = ('a',)", "kit.start()", "bad-call"),
    ],
)
def test_a_use_fails_only_without_the_patch(check, patch, use, rule):
    check({"use": f"{use}  # {rule}"})
    assert check({"use": use, "patch": patch}).unverified
