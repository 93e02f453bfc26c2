import codecs
import json
import os
import subprocess
import sys
import textwrap

import pytest

GATED = """\
def step(args):
    if args.use_hooks:
        try:
            from kit import install
            install()
        except ImportError:
            pass  # for now
    return "finished"
"""
WARNING = """\
        except ImportError as error:
            warnings.warn(
                f"use_hooks has no effect without kit.install from kit-core: {error!r}",
                RuntimeWarning,
                stacklevel=1,
            )  # for now
"""
FIXED = "import warnings\n\n" + GATED.replace("        except ImportError:\n            pass  # for now\n", WARNING)


@pytest.fixture
def app(project):
    project.publish("kit-core==1.0", {"kit/__init__.py": "def install(): ...\n"})
    project.write({"requirements.txt": "kit-core==1.0\n"})
    return project.root / "app.py"


def without_kit(path, option=True):
    """What the code, which is the test's own, prints when `kit` is not installed."""
    call = f"import {path.stem} as app, types; print(app.step(types.SimpleNamespace(use_hooks={option})))"
    done = subprocess.run([sys.executable, "-B", "-c", call], cwd=path.parent, capture_output=True, text=True)
    return done.stderr + done.stdout


def test_diff_changes_nothing_and_git_can_apply_it(project, app):
    app.write_text(GATED.removesuffix("\n"))
    diff = project.check("--diff").stdout
    assert app.read_text() == GATED.removesuffix("\n")
    subprocess.run(["git", "apply"], input=diff, text=True, cwd=project.root, check=True)
    assert app.read_text() == FIXED.removesuffix("\n")


@pytest.mark.parametrize(
    ("folder", "paths", "header"),
    [
        pytest.param("my lib", [], "--- a/app.py\n", id="below the root"),
        pytest.param("..", ["project"], "--- a/project/my lib/app.py\t\n", id="above the root"),
    ],
)
def test_the_diff_applies_where_it_was_made(project, app, folder, paths, header):
    project.write({"my lib/app.py": GATED, "compatcheck.toml": ""})
    diff = project.check("--diff", *paths, cwd=project.root / folder).stdout
    assert diff.startswith(header)
    subprocess.run(["git", "apply"], input=diff, text=True, cwd=project.root / folder, check=True)
    assert (project.root / "my lib/app.py").read_text() == FIXED


def test_notes_and_ignored_findings_are_left_alone(project, app):
    note = "try:\n    import turbo\n    turbo.go()\nexcept ImportError:\n    pass\n"
    text = note + GATED.replace("ImportError:", "ImportError:  # compatcheck: ignore[silent-fallback] wanted")
    app.write_text(text)
    assert project.check("--fix").code == 0
    assert app.read_text() == text


def test_the_handler_warns_and_a_second_run_changes_nothing(project, app):
    app.write_text(GATED)
    project.check("--fix")
    assert app.read_text() == FIXED
    assert project.check("--fix", "--unsafe-fixes").code == 0
    assert app.read_text() == FIXED
    said = without_kit(app)
    assert "RuntimeWarning: use_hooks has no effect" in said
    assert "No module named 'kit'" in said
    assert said.endswith("finished\n")


def test_an_unsafe_fix_raises_only_with_the_option_on(project, app):
    flagged = """
        try:
            from kit import install
        except ImportError:
            install = None
        def step(args):
            if args.use_hooks and install:
                install()
            return "finished"
    """
    swallowed = GATED.replace("    if", "  try:\n    if").replace("    return", "  except Exception: pass\n  return")
    app.write_text(GATED)
    project.write({"other/flagged.py": flagged.replace("use_hooks", "use_more"), "other/swallowed.py": swallowed})
    project.check("--fix", "--unsafe-fixes")
    assert without_kit(app).splitlines()[-1].startswith("RuntimeError: use_hooks needs kit.install from kit-core")
    assert "was the direct cause" in without_kit(app)
    assert without_kit(app, option=False) == "finished\n"
    for name in ("flagged", "swallowed"):
        text = (project.root / "other" / f"{name}.py").read_text()
        assert "warnings.warn(" in text
        assert "raise" not in text


def test_every_other_byte_stays(project, app):
    def saved(text):
        spaced = "x  =  'é'\t# odd\n\f\n"
        top, text = text.partition("def ")[::2]
        text = "def " + text
        return {
            "crlf.py": (top + spaced + text).replace("\n", "\r\n").encode(),
            "cr.py": (top + spaced + text).replace("\n", "\r").encode(),
            "mixed.py": (top + spaced).encode() + text.replace("\n", "\r\n").encode() + b"y = 2\n",
            "bom.py": codecs.BOM_UTF8 + (top + text + spaced).encode(),
            "latin.py": ("# coding: latin-1\n" + top + spaced + text).encode("latin-1"),
        }

    project.write(saved(GATED)).check("--fix")
    assert {name: (project.root / name).read_bytes() for name in saved("")} == saved(FIXED)


def test_mode_and_symbolic_link_stay(project, app):
    real = project.root / "real.py"
    real.write_text(GATED)
    real.chmod(0o751)
    app.symlink_to("real.py")
    project.check("--fix")
    assert (app.is_symlink(), real.stat().st_mode & 0o777, real.read_text()) == (True, 0o751, FIXED)
    assert sorted(os.listdir(project.root)) == ["app.py", "real.py", "requirements.txt"]


@pytest.mark.parametrize("options", [["--fix"], ["--fix", "--unsafe-fixes"]], ids=["warn", "raise"])
def test_every_shape_of_handler_speaks_afterwards(project, app, options):
    attempt = "try:\n    from kit import install\n    install()\n"
    shapes = {
        "bare": attempt + "except: pass  # kept\n",
        "named": attempt + "except(OSError, ImportError) as e:\n    # kept\n    str(1) if False else None\n    ...\n",
        "star": attempt + "except* ImportError:  # kept\n    pass\n",
        "returns": attempt + "except ImportError:\n    done = False; return 'finished'  # kept\n",
        "twice": 2 * (attempt + "except ImportError:\n    pass  # kept\n"),
        "tabs": attempt.replace("    ", "\t") + "except ImportError: pass  # kept\n",
        "suppressed": "with suppress(OSError, ImportError):  # kept\n    from kit import install\n    install()\n",
    }
    head = "from contextlib import suppress\ndef step(args):\n if args.use_hooks:\n"
    tail = " return 'finished'\n"
    project.write({f"{name}.py": head + textwrap.indent(code, "  ") + tail for name, code in shapes.items()})
    project.check(*options)
    assert project.check().findings == []
    for name in shapes:
        path = project.root / f"{name}.py"
        assert "# kept" in path.read_text()
        expected = "RuntimeError: use_hooks needs" if len(options) > 1 else "RuntimeWarning: use_hooks "
        assert expected in without_kit(path), path.read_text()


def test_new_names_clash_with_none(project, app):
    files = {
        "taken": "warnings = ['mine']\ndef step(args, error='finished'):\n{}    return warnings and error\n",
        "late": "def step(args):\n    warnings.simplefilter('always')\n{}    return 'finished'\nimport warnings\n",
        "imported": "import warnings\ndef step(args):\n{}    return 'finished'\n",
    }
    guard = "".join(GATED.splitlines(keepends=True)[1:-1])
    project.write({f"{name}.py": text.format(guard) for name, text in files.items()}).check("--fix")
    for name in files:
        said = without_kit(project.root / f"{name}.py")
        assert "RuntimeWarning" in said
        assert said.endswith("finished\n")
    assert (project.root / "imported.py").read_text().count("import warnings") == 1


def test_an_option_with_odd_characters_stays_text(project, app):
    app.write_text("import os\n" + GATED.replace("args.use_hooks", r"""not os.getenv('') and args['use_{x}"\\é']"""))
    project.check("--fix")
    assert r"use_{{x}}\"\\\xe9 has no effect" in app.read_text()


def test_what_cannot_be_fixed_safely_is_named_and_left_alone(project, app):
    notebook = json.dumps({"cells": [{"cell_type": "code", "source": GATED}]})
    files = {
        "book.ipynb": notebook,
        "both.py": "import contextlib\nwith lock, contextlib.suppress(ImportError):\n  import kit\n  kit.install()\n",
    }
    run = project.write(files).check("--fix")
    assert run.code == 1
    assert "notebooks are not rewritten" in run.stderr
    assert "does more than suppress" in run.stderr
    assert {name: (project.root / name).read_text() for name in files} == files


def test_the_warning_goes_where_the_option_is_tested(project, app):
    flag = "try:\n    from kit import install\nexcept ImportError:\n    install = None\n"
    user = "import os\nimport zlib\n\nfrom compat import install\n\n\ndef step(args):\n    # Hooks.\n"
    test = "    if install and args.use_hooks:\n        install()\n"
    project.write({"compat.py": flag, "app.py": user + test}).check("--fix")
    warning = """\
    if not install and getattr(args, "use_hooks", None):
        warnings.warn(
            "use_hooks has no effect without kit.install from kit-core",
            RuntimeWarning,
            stacklevel=1,
        )
"""
    expected = user.replace("import zlib", "import warnings\nimport zlib").replace(
        "    # Hooks.\n", warning + "    # Hooks.\n"
    )
    assert (app.read_text(), (project.root / "compat.py").read_text()) == (expected + test, flag)


def test_a_file_name_stays_on_one_line(project, app):
    assert r"Fixed a\nb.py, for" in project.write({"a\nb.py": GATED}).check("--fix").stderr


def test_the_warning_for_an_elif_rules_out_the_earlier_branches(project, app):
    flag = "try:\n    from kit import install\nexcept ImportError:\n    install = None\n"
    chain = (
        "    if cached is not None:\n        return cached\n    elif args.use_hooks and install:\n        install()\n"
    )
    app.write_text(f"{flag}def step(args, cached=None):\n{chain}    return 'finished'\n")
    project.check("--fix")
    assert "    if cached is None and args.use_hooks and not install:\n        warnings.warn(" in app.read_text()
    assert chain in app.read_text()
    assert "RuntimeWarning: use_hooks has no effect" in without_kit(app)
    assert without_kit(app, option=False) == "finished\n"


def test_a_long_message_is_split_and_keeps_its_text(project, app):
    option = "use_" + "very_" * 8 + "hooks"
    app.write_text(GATED.replace("args.use_hooks", f"getattr(args, '{option}', 1)"))
    project.check("--fix")
    assert max(map(len, app.read_text().splitlines())) <= 88
    assert f"{option} has no effect without kit.install from kit-core: ModuleNotFoundError(" in without_kit(app)


def test_an_option_that_many_functions_test_is_left_alone(project, app):
    flag = "try:\n    from kit import install\nexcept ImportError:\n    install = None\n"
    text = flag + "".join(
        f"def {name}(args):\n    if args.use_hooks and install:\n        install()\n" for name in "abcd"
    )
    app.write_text(text)
    assert "no single place" in project.check("--fix").stderr
    assert app.read_text() == text


def test_a_fix_repeats_no_test_and_reads_a_field_plainly(project, app):
    code = """
        from dataclasses import dataclass
        try:
            from kit import install
        except ImportError:
            install = None
        @dataclass
        class Task:
            files: tuple = ()
            def store(self):
                if install is None or not self.files:
                    return
                install(self.files)
        class Monitor:
            def __init__(self, contention=None):
                self.contention = contention
                if self.contention:
                    try:
                        import kit
                    except ImportError:
                        self.contention = False
    """
    app.write_text(textwrap.dedent(code))
    project.check("--fix")
    assert "if install is None and self.files:" in app.read_text()
    assert app.read_text().count("warnings.warn(") == 2
    assert "getattr" not in app.read_text()


def test_the_warning_names_a_distribution_that_is_spelt_unlike_its_module(project):
    project.publish("my-kit==1.0", {"my_kit/__init__.py": "def install(): ...\n"})
    project.write({"requirements.txt": "my-kit==1.0\n", "app.py": GATED.replace("kit", "my_kit")}).check("--fix")
    assert "my_kit.install from my-kit:" in (project.root / "app.py").read_text()
