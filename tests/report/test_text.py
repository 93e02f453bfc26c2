import textwrap

from compatcheck.model.findings import Finding, Label, Place, Result, Severity, Summary
from compatcheck.report.formats import text
from compatcheck.report.view import View
from tests.support.magic import APP, MISSING, with_dead_guard


def rendered(source, *findings):
    view = View("/p", "/p", lambda path, cell: source.split("\n"), dict)
    return text.render(Result(findings, (), Summary(1, 0, 1, 0, pythons=("3.11",), platform="linux-x86_64")), view)


def error_at(line, column, end_column, **details):
    return Finding("dead-guard", Severity.ERROR, Place("app.py", line, column, end_column), "it fails", **details)


def test_the_shape_of_an_entry():
    labels = (Label(Place("app.py", 2), ""), Label(Place("app.py", 7), ""), Label(Place("app.py", 8), "hides it"))
    finding = error_at(4, 35, 40, label="absent", labels=labels, evidence=("pinned",), help=("raise the pin",))
    assert rendered(APP, finding) == textwrap.dedent("""\
        app.py:4:35: error[dead-guard] it fails
           |
         2 |     if args.enable_magic:
         3 |         try:
         4 |             from kit.layer import magic
           |                                   ^^^^^ absent
         7 |         except ImportError:
         8 |             pass
           |             ^^^^ hides it
           = pinned
           = help: raise the pin

        Found 1 error in 1 file.
        API uses: 0 present, 1 absent, 0 unknown.
        Checked for Python 3.11 on linux-x86_64.
        """)


def test_carets_allow_for_tabs_and_wide_characters():
    assert rendered("\t名前 = kit.gone", error_at(1, 11, 15)).split("\n")[2:4] == [
        " 1 |     名前 = kit.gone",
        "   |                ^^^^",
    ]


def test_a_very_long_line_is_cut_around_the_carets():
    code, carets = rendered(f"{'a' * 5000}.gone + {'b' * 5000}", error_at(1, 5002, 5006)).split("\n")[2:4]
    assert len(code) < 200
    assert code.index("gone") == carets.index("^^^^")


def test_the_story_of_a_dead_guard(project):
    said = with_dead_guard(project).check("--format", "text").stdout
    assert said.startswith("app.py:4:35: error[dead-guard] `enable_magic`")
    for part in ("from kit.layer import magic", "^^^^^", "requirements.txt:1", "kit==1.0", "queue", "= help:"):
        assert part in said


def test_one_cause_is_one_entry_after_the_worst(project):
    with_dead_guard(project).write({f"use{number:02}.py": MISSING for number in range(20)})
    said = project.check("--format", "text").stdout
    assert said.count("[missing-import]") == 1
    assert ("use08.py:1" in said, "use09.py" in said, "and 11 more" in said) == (True, False, True)
    assert "use19.py:1" in project.check("--format", "text", "--all").stdout


def test_no_frame_shows_a_token(project):
    with_dead_guard(project).write(
        {
            "requirements.txt": "kit==1.0\nother=1 --config-settings token=s3cret\n",
            "app.py": "import kit.gone; url = 'https://me:s3cret@example.test'\n",
        }
    )
    said = project.check("--format", "text").stdout
    assert ("import kit.gone" in said, "unresolved-pin" in said, "s3cret" in said) == (True, True, False)
