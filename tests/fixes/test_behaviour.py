"""Generated programs do the same before and after `--fix`, and only those who set the option are warned."""

import json
import random
import subprocess
import sys
import textwrap

import pytest

HEADS = [
    "",
    '"""A module."""\nfrom __future__ import annotations\n',
    "#!/usr/bin/env python\n# A header.\nimport os; LEVEL = 1\n",
    "import warnings\n",
    "import warnings\ndel warnings\n",
    "warnings = ['mine']\n",
    "import warnings\nfrom shadows import *\n",
]
WORK = "from kit import install\n    install()\n"
GUARDS = [
    "try:\n    " + WORK + "except ImportError:\n    pass\n",
    "try:\n    " + WORK + "except: pass\n",
    "try:\n    " + WORK + "except (OSError, ImportError):\n    done = None\n",
    "with contextlib.suppress(ImportError):\n    " + WORK,
    "with contextlib.suppress(ERRORS, KeyError):\n    " + WORK,
    "with contextlib.suppress(*ERRORS):\n    " + WORK,
    "with contextlib.suppress(NESTED):\n    " + WORK,
]
FLAG = "try:\n    from kit import install\nexcept ImportError:\n    install = None\n"
FLAG_TESTS = [
    "if args.use_kit and install is not None:\n    install()\n",
    "if install and args.use_kit:\n    install()\n",
    "if args is not None and args.use_kit and count() and install:\n    install()\n",
    "if args.use_kit:\n    # Try it.\n    if install:\n        install()\n",
    "if args is None:\n    pass\nelif args.use_kit and install is not None:\n    install()\n",
    "if args is None or len(CALLS):\n    pass\nelif not args.use_kit:\n    pass\nelif install:\n    install()\n",
    "if not count():\n    pass\nelif args.use_kit and install:\n    install()\n",
    "fast = args.use_kit and install is not None\n",
    "if install is None:\n    args.use_kit = False\n",
]
PLACES = [
    "def step(args):\n{}    return sorted(locals())\n",
    "def step(args, error='mine', warnings=3):\n{}    return error, warnings\n",
    "def step(args):\n{}    import warnings\n    return warnings.__name__\n",
    "def step(args):\n    class Mode(enum.Enum):\n        A = 1\n    {}    return list(Mode.__members__)\n",
    "def step(args):\n    try:\n        1 / 0\n    except Exception as error:\n    {}        return repr(error)\n",
]
COMMON = """\
import contextlib, enum
ERRORS = (ImportError, OSError)
NESTED = (ERRORS, KeyError)
CALLS = []
def count():
    CALLS.append(1)
    return True
"""
RUNNER = """
import importlib, json, sys, types, warnings
if sys.argv[1] == "with":
    sys.modules["kit"] = types.SimpleNamespace(install=lambda: None)
results = {}
for name in sys.argv[2:]:
    for option in (False, True):
        sys.modules.pop(name, None)
        with warnings.catch_warnings(record=True) as said:
            warnings.simplefilter("always")
            module = importlib.import_module(name)
            value = module.step(types.SimpleNamespace(use_kit=option))
        results[f"{name} {option}"] = [repr((value, module.CALLS)), [str(each.message) for each in said]]
print(json.dumps(results))
"""


def program(chance):
    is_flag, place = chance.random() < 0.5, chance.choice(PLACES)
    code = (
        chance.choice(FLAG_TESTS) if is_flag else "if args.use_kit:\n" + textwrap.indent(chance.choice(GUARDS), "    ")
    )
    depth = 8 if "    {}" in place else 4
    body = place.replace("    {}", "{}").format(textwrap.indent(code, " " * depth))
    return chance.choice(HEADS) + COMMON + FLAG * is_flag + body


def outcomes(root, names, kit):
    done = subprocess.run([sys.executable, "-B", "-c", RUNNER, kit, *names], cwd=root, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.mark.parametrize("seed", range(2))
def test_a_fix_only_adds_a_warning_for_those_who_asked(project, seed):
    chance = random.Random(seed)
    programs = {f"case{number}": program(chance) for number in range(80)}
    project.publish("kit==1.0", {"kit/__init__.py": "def install(): ...\n"})
    project.write({"requirements.txt": "kit==1.0\n", "shadows.py": "warnings = []\n"})
    project.write({f"{name}.py": text for name, text in programs.items()})
    before = {kit: outcomes(project.root, programs, kit) for kit in ("with", "without")}
    project.check("--fix")
    texts = {name: (project.root / f"{name}.py").read_text() for name in programs}
    assert outcomes(project.root, programs, "with") == before["with"]
    for case, (value, said) in outcomes(project.root, programs, "without").items():
        name, option = case.split()
        assert value == before["without"][case][0], texts[name]
        is_due = option == "True" and texts[name] != programs[name]
        assert [text.split()[0] for text in said] == ["use_kit"] * is_due, texts[name]
    assert sum(texts[name] != programs[name] for name in programs) > len(programs) * 0.7
    project.check("--fix")
    assert {name: (project.root / f"{name}.py").read_text() for name in programs} == texts
