"""The project's own helpers for optional imports are guards. `kit` has no module `jobs`, and no `launch`."""

import pytest

HELPERS = """
    import importlib, importlib.util
    def optional_import(name):
        try:
            return importlib.import_module(name)
        except ImportError:
            return None
    def try_import(module, name=""):
        try:
            found = importlib.import_module(module)
            return getattr(found, name) if name else found, True
        except Exception:
            return None, False
    def is_installed(name):
        return importlib.util.find_spec(name) is not None
    def requires(name):
        def decorate(function):
            if not is_installed(name):
                raise RuntimeError(f"install {name}")
            return function
        return decorate
    def import_either(name):
        try:
            return importlib.import_module(name)
        except ImportError:
            return importlib.import_module(name.rpartition(".")[0])
    def has_section(name):
        return name in ("kit.jobs",)
"""


@pytest.fixture
def write(optional):
    def with_helpers(files):
        importing = {name: f"from helpers import *\n{code}\n" for name, code in files.items()}
        return optional.write({"helpers.py": HELPERS, **importing})

    return with_helpers


def test_calls_that_lose_nothing(write):
    write(
        {
            "no_helper.py": "if has_section('kit.jobs'):\n    work()",
            "tries_more.py": "jobs = import_either('kit.jobs')\njobs.go()",
            "other_way.py": "if is_installed('kit.jobs'):\n    new()\nelse:\n    old()",
            "second_try.py": "m, ok = try_import('kit.jobs')\nif not ok:\n    m, ok = try_import('kit')",
            "checked.py": "kit = optional_import('kit')\ndef run():\n    assert kit, 'no kit'\n    kit.start()",
            "decorated.py": "kit = optional_import('kit')\n@requires('kit')\ndef run():\n    kit.start()",
        }
    ).assert_as_marked()


def test_an_absent_module_or_member_makes_the_guard_dead(write):
    run = write(
        {
            "module.py": "jobs = optional_import('kit.jobs')  # dead-guard\nif args.use_jobs and jobs:\n    jobs.go()",
            "member.py": "launch, ok = try_import('kit', name='launch')  # dead-guard\nif ok:\n    launch()",
            "question.py": "if is_installed('kit.jobs'):  # dead-guard\n    work()",
            "decorator.py": "@requires('kit.jobs')  # dead-guard\ndef run(): ...",
        }
    ).assert_as_marked()
    assert "`use_jobs` does nothing" in run.said


def test_what_a_helper_gives_is_followed(write):
    project = write(
        {
            "overruled.py": "kit = optional_import('kit')  # silent-fallback\nif args.use_a and kit:\n    kit.start()",
            "pair.py": "kit, ok = try_import('kit')  # silent-fallback\nif args.use_b and ok:\n    kit.start()",
            "unchecked.py": "kit = optional_import('kit')  # unbound-fallback\ndef run():\n    kit.start()",
        }
    )
    project.assert_as_marked()
    assert [finding["rule"] for finding in project.check("--fix").findings] == ["unbound-fallback"]
    assert "if args.use_b and not ok:\n    _warnings.warn(" in (project.root / "pair.py").read_text()
