import pytest

from tests.support.history import publish_kit, pyproject

GATED = """
def step(args):
    if args.use_launcher:
        try:
            from kit import launch  # dead-guard

            launch("job")
        except ImportError:
            pass
"""
PROBE = """
try:
    from kit import launch
except ImportError:
    launch = None
"""


@pytest.mark.parametrize(
    "source",
    [
        pytest.param(
            "try:\n    from kit import launch\nexcept ImportError:\n    from kit import start as launch\n",
            id="the old name takes over",
        ),
        pytest.param(
            "try:\n    from kit import launch\nexcept ImportError:\n    def launch(name):\n        return [name]\n",
            id="a real implementation takes over",
        ),
        pytest.param(
            "try:\n    from kit import start\nexcept ImportError:\n    from kit import launch as start\n",
            id="the handler is never reached",
        ),
        pytest.param(
            "import kit\ntry:\n    kit.launch('a')\nexcept AttributeError:\n    kit.start('a')\n",
            id="another call takes over",
        ),
        pytest.param(
            f"import kit{PROBE}def run():\n    if launch:\n        return launch('a')\n    return kit.start('a')\n",
            id="the placeholder selects another implementation",
        ),
        pytest.param(
            "try:\n    import kit\n    kit.launch('a')\n"
            "except ImportError:\n    raise\nexcept AttributeError:\n    kit.start('a')\n",
            id="a second handler takes over",
        ),
        pytest.param(
            f"from typing import TYPE_CHECKING\nif TYPE_CHECKING:{PROBE.replace(chr(10), chr(10) + '    ')}",
            id="only for type checkers",
        ),
        pytest.param(
            f"import sys\nif sys.version_info < (3, 9):{PROBE.replace(chr(10), chr(10) + '    ')}",
            id="only for another Python",
        ),
    ],
)
def test_does_not_fire(project, source):
    publish_kit(project, "1.0")
    project.write({"requirements.txt": "kit==1.0", "app.py": source}).assert_as_marked()


def test_a_probe_for_a_newer_allowed_release_is_not_dead(project):
    publish_kit(project)
    files = {"pyproject.toml": pyproject(["kit>=1.0,<3"]), "requirements.txt": "kit==1.1", "app.py": PROBE}
    project.write(files).assert_as_marked()


def test_a_chain_whose_first_attempt_works_at_the_floor_is_not_dead(project):
    project.publish("kit==1.0", {"kit/__init__.py": "old = 1"})
    project.publish("kit==2.0", {"kit/__init__.py": ""})
    source = """
    try:
        from kit import old as thing
    except ImportError:
        try:
            from kit import older as thing
        except ImportError:
            thing = None
    """
    project.write({"requirements.txt": "kit>=1.0", "app.py": source}).assert_as_marked()


def test_tells_the_option_the_pin_what_the_wheel_offers_and_the_release_that_works(project):
    publish_kit(project)
    run = project.write({"requirements.txt": "kit==1.0", "app.py": GATED}).assert_as_marked()
    (finding,) = run.findings
    assert finding["message"] == "`use_launcher` does nothing: this import always fails"
    assert (finding["severity"], finding["column"], finding["gate"]) == ("error", 29, "use_launcher")
    assert (finding["api"], finding["distribution"], finding["version"]) == ("kit.launch", "kit", "1.0")
    assert finding["declared_at"] == {"path": "requirements.txt", "line": 1}
    assert "requirements.txt:1 pins kit==1.0" in run.said
    assert "that module defines: start" in run.said
    assert "raise the pin to 1.3, the first release that has it, and raise in the handler" in run.said


def test_is_a_warning_where_only_the_locked_version_lacks_the_api(project):
    publish_kit(project)
    files = {"pyproject.toml": pyproject(["kit>=1.0,<3"]), "requirements.txt": "kit==1.1", "app.py": GATED}
    (finding,) = project.write(files).assert_as_marked().findings
    assert (finding["severity"], finding["version"]) == ("warning", "1.1")


@pytest.mark.parametrize(
    "source",
    [
        pytest.param(
            """
            try:
                from kit import (
                    start,
                    launch,  # dead-guard
                    land,
                )
                launch(land(start))
            except ImportError:
                pass
            """,
            id="only the first name that fails",
        ),
        pytest.param(
            """
            try:
                from kit.ops import launch
            except ImportError:
                try:
                    from kit import launch  # dead-guard
                except ImportError:
                    launch = None
            """,
            id="the last attempt of a chain",
        ),
        pytest.param(
            """
            try:
                from kit.ops import launch
            except ImportError:
                from kit import launch  # missing-import
            """,
            id="a last attempt with no guard is a missing import",
        ),
        pytest.param(
            """
            try:
                from kit import launch  # dead-guard
            except ImportError as error:
                raise ImportError("please install kit") from error
            """,
            id="a loud handler with advice that can't help",
        ),
        pytest.param(
            """
            import kit
            try:
                run = kit.launch("job")  # dead-guard
            except Exception:
                run = None
            """,
            id="a try with no import",
        ),
        pytest.param(
            """
            import kit
            def step(args):
                if args.fast and hasattr(kit, "launch"):  # dead-guard
                    kit.launch("job")
            """,
            id="a probe, and not the use behind it",
        ),
        pytest.param(
            """
            try:
                from kit import launch  # wrong-guard
            except ModuleNotFoundError:
                launch = None
            """,
            id="a handler that is too narrow",
        ),
        pytest.param(
            """
            try:
                from kit import launch  # wrong-guard
            except OSError:
                launch = None
            """,
            id="a handler for something else",
        ),
        pytest.param(
            """
            try:
                from kit import launch  # dead-guard
            except ModuleNotFoundError:
                from kit import start as launch
            except ImportError:
                launch = None
            """,
            id="the other way is in a handler that is not taken",
        ),
        pytest.param(
            """
            try:
                try:
                    from kit import launch  # dead-guard
                except ModuleNotFoundError:
                    raise SystemExit("install kit")
            except Exception:
                launch = None
            """,
            id="an outer handler takes what the inner one lets through",
        ),
    ],
)
def test_one_cause_gives_one_finding(project, source):
    publish_kit(project, "1.0")
    project.write({"requirements.txt": "kit==1.0", "app.py": source}).assert_as_marked()


@pytest.mark.parametrize(
    ("pin", "said"), [("kit==1.0", "`--with` pins kit==1.0"), ("kit==2.0", "`--with` requires kit")]
)
def test_a_pin_from_the_command_line_has_no_line_number(project, pin, said):
    publish_kit(project, "1.0", "2.0")
    project.write({"app.py": "try:\n    from kit import launch\n    launch('job')\nexcept ImportError:\n    pass\n"})
    assert said in project.check("--with", pin).said
