import json

import pytest

from tests.support.magic import APP, MENDED_APP, MISSING, with_dead_guard

ESCAPE = "\x1b["


def test_a_clean_project_still_says_what_was_not_checked(project):
    with_dead_guard(project).write({"requirements.txt": "kit==2.0\n", "app.py": f"import torch\n{MENDED_APP}"})
    run = project.check("--format", "text")
    assert (run.code, run.stderr) == (0, "")
    assert run.stdout.startswith("Found no errors or warnings in 1 file.")
    assert "torch (1 use): nothing declares `torch`" in run.stdout
    assert 'with = ["torch==' in run.stdout


def test_a_run_that_reads_no_source_says_so(project):
    run = with_dead_guard(project).check("--format", "text", "--exclude", "*.py")
    assert "No source was checked" in run.stdout


@pytest.mark.parametrize(
    ("pin", "options", "code"),
    [
        ("kit==1.0", ["--fail-on", "error"], 1),
        ("kit==1.0", ["--exit-zero"], 0),
        ("kit==2.0", [], 1),
        ("kit==2.0", ["--fail-on", "error"], 0),
    ],
)
def test_exit_codes(project, pin, options, code):
    run = with_dead_guard(project).write({"requirements.txt": pin}).check(*options)
    assert (run.code, len(run.findings)) == (code, 1)


def test_strict_fails_on_the_unverified_and_lists_it(project):
    project.write({"app.py": "import torch\n"})
    assert project.check().code == 0
    run = project.check("--strict", "--format", "text")
    assert run.code == 1
    assert run.stdout.startswith("app.py:1: unverified `torch`")


def test_exit_zero_does_not_hide_a_check_that_was_not_done(project):
    project.index.status = 403
    run = with_dead_guard(project).check("--exit-zero")
    assert (run.code, run.stdout) == (2, "")
    assert "403" in run.stderr


def test_notes_are_in_text_only_with_all(project):
    project.write({"app.py": "x = 1  # compatcheck: ignore[dead-guard] stale\n"})
    assert "1 note not shown" in project.check("--format", "text").stdout
    run = project.check("--format", "text", "--all")
    assert (run.code, "note[unused-ignore]" in run.stdout) == (0, True)


@pytest.mark.parametrize(
    ("options", "variables", "coloured"),
    [
        ([], {}, False),
        ([], {"FORCE_COLOR": "1", "NO_COLOR": ""}, True),
        ([], {"FORCE_COLOR": "1", "NO_COLOR": "0"}, False),
        (["--color", "always"], {"NO_COLOR": "1"}, True),
        (["--color", "always", "--format", "markdown"], {}, False),
    ],
)
def test_colour(project, options, variables, coloured):
    run = with_dead_guard(project).check("--format", "text", *options, env=variables)
    assert (run.code, ESCAPE in run.stdout) == (1, coloured)


def test_an_output_file_takes_the_report_and_the_log_keeps_the_summary(project):
    run = with_dead_guard(project).check("--output-file", "out/report.json")
    assert (run.code, run.stdout) == (1, "")
    assert "Found 1 error" in run.stderr
    assert json.loads((project.root / "out/report.json").read_text())["findings"][0]["rule"] == "dead-guard"


def test_paths_are_relative_to_the_working_folder(project):
    with_dead_guard(project).write({"lib/b.py": MISSING})
    assert project.check("project/lib", cwd=project.scratch).places == ["project/lib/b.py:1 missing-import"]
    assert project.check("../app.py", cwd=project.root / "lib").places == ["../app.py:4 dead-guard"]


def test_a_terminal_that_knows_only_ascii(project):
    with_dead_guard(project).write({"app.py": "from kit.layer import mägic\n"})
    run = project.check("--format", "text", env={"PYTHONIOENCODING": "ascii"})
    assert (run.code, "m\\xe4gic" in run.stdout) == (1, True)


def test_diff_shows_and_fix_edits_and_reports_what_remains(project):
    with_dead_guard(project).write({"requirements.txt": "kit==2.0\n", "b.py": "import kit.gone\n"})
    shown = project.check("--diff")
    assert (shown.code, (project.root / "app.py").read_text()) == (1, APP)
    assert "-            pass" in shown.stdout
    fixed = project.check("--fix")
    assert fixed.places == ["b.py:1 missing-import"]
    assert "app.py" in fixed.stderr


def test_concise_has_one_line_for_each_finding_and_the_summary_on_standard_error(project):
    run = with_dead_guard(project).write({"a\nb.py": "import kit.gone\n" * 2}).check("--format", "concise")
    assert [line.partition("] ")[0] for line in run.stdout.splitlines()] == [
        "a\\nb.py:1:8: error[missing-import",
        "a\\nb.py:2:8: error[missing-import",
        "app.py:4:35: error[dead-guard",
    ]
    assert run.stderr.startswith("Found 3 errors")


def test_help_groups_the_options(project):
    sections = project.command("check", "--help").stdout.split("\n\n")
    assert "--since" in next(section for section in sections if section.startswith("What to report:"))
    assert "--index-url" in next(section for section in sections if section.startswith("Where wheels come from:"))
