import pytest

from tests.support.magic import APP, MISSING, publish_kit, with_dead_guard

IGNORE = "# compatcheck: ignore[missing-import] comes with kit 2"


def unused(run):
    return [f"{note['path']}:{note['line']}" for note in run.notes if note["rule"] == "unused-ignore"]


@pytest.mark.parametrize(
    "code",
    [
        pytest.param(f"from kit.layer import magic  {IGNORE}\n", id="on the line"),
        pytest.param(f"from kit.layer import (\n    magic,\n)  {IGNORE}\n", id="where a formatter leaves it"),
        pytest.param(APP.replace("Error:", "Error:  # compatcheck: ignore[dead-guard] known"), id="on the handler"),
    ],
)
def test_a_comment_accepts_its_statements_finding(project, code):
    run = with_dead_guard(project).write({"app.py": code}).check()
    assert (run.code, unused(run), run.json["summary"]["accepted"]) == (0, [], 1)


@pytest.mark.parametrize("comment", ["# compatcheck: ignore", "# compatcheck: ignore[]"])
def test_a_comment_with_no_rule_accepts_nothing_and_gets_a_note(project, comment):
    run = with_dead_guard(project).write({"app.py": f"from kit.layer import magic  {comment}\n"}).check()
    assert (run.places, unused(run)) == (["app.py:1 missing-import"], ["app.py:1"])
    assert "names no rule" in run.stdout


def test_a_comment_on_a_declaration_accepts_that_rule_against_that_pin(project):
    run = with_dead_guard(project).write({"requirements.txt": f"kit==1.0  {IGNORE}\n", "b.py": MISSING}).check()
    assert (run.places, unused(run)) == (["app.py:4 dead-guard"], [])


@pytest.mark.parametrize(
    ("comment", "options"),
    [
        pytest.param(IGNORE, ["--ignore", "missing-import"], id="the rule is off"),
        pytest.param(IGNORE, ["--unchecked", "kit"], id="the use is unverified"),
        pytest.param(IGNORE, ["app.py"], id="outside the paths"),
        pytest.param("# compatcheck: ignore[missing-import, unused-ignore] Windows only", [], id="it says so"),
    ],
)
def test_a_comment_is_not_called_unused(project, comment, options):
    run = with_dead_guard(project).write({"b.py": f"import kit  {comment}\n"}).check(*options)
    assert unused(run) == []


def test_a_comment_for_another_statement_or_rule_is_unused(project):
    code = f"import kit  {IGNORE}\nfrom kit.layer import magic  # compatcheck: ignore[bad-call] wrong rule\n"
    run = with_dead_guard(project).write({"app.py": code}).check()
    assert (run.places, unused(run)) == (["app.py:2 missing-import"], ["app.py:1", "app.py:2"])


def test_a_misspelt_rule_in_a_comment_is_refused(project):
    run = (
        with_dead_guard(project).write({"b.py": "x = 1\nimport kit  # compatcheck: ignore[missing-imprt] x\n"}).check()
    )
    assert run.code == 2
    assert "b.py:2: unknown rule `missing-imprt`; did you mean `missing-import`?" in run.stderr


def test_select_and_ignore(project):
    with_dead_guard(project).write({"b.py": MISSING})
    assert project.check("--select", "missing-import,bad-call").places == ["b.py:1 missing-import"]
    assert project.check("--ignore", "missing-import").places == ["app.py:4 dead-guard"]


def test_paths_narrow_the_report_but_hide_no_unreadable_pin_that_governs_them(project):
    publish_kit(project).write(
        {
            "requirements.txt": "kit==1.0\nother=1\n",
            "a/app.py": MISSING,
            "ab/app.py": MISSING,
            "ab/requirements.txt": "third=1\n",
        }
    )
    assert project.check("a").places == ["a/app.py:1 missing-import", "requirements.txt:2 unresolved-pin"]


def test_naming_a_declaration_file_shows_the_findings_against_its_pins(project):
    assert with_dead_guard(project).check("requirements.txt").places == ["app.py:4 dead-guard"]
