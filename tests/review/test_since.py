import os

import pytest

from tests.support.git import commit, git
from tests.support.kit import assert_refused
from tests.support.magic import APP, MISSING, publish_kit

GONE = "import kit.gone\n"
PINNED = {"requirements.txt": "kit==1.0\n"}


def since(project, *arguments, **where):
    return project.check("--since", "HEAD", *arguments, **where)


def test_old_faults_stay_old_however_they_move(project):
    function = "def {}():\n    import kit.{}\n".format
    commit(
        publish_kit(project),
        {
            **PINNED,
            "shifted.py": GONE,
            "renamed_by_git.py": function("run", "a") + "x = 1\n" * 30,
            "renamed_by_hand.py": function("run", "b"),
            "renamed_function.py": function("run", "c"),
            "twins.py": "def run():\n    x = 1\n    import kit.d\n    y = 2\n",
            "copied.py": function("run", "e"),
            "accepted.py": "import kit.f  # compatcheck: ignore[missing-import]\n",
            "fixed.py": "import kit.g\n",
        },
    )
    git(project.root, "mv", "renamed_by_git.py", "staged.py")
    (project.root / "renamed_by_hand.py").rename(project.root / "untracked.py")
    project.write(
        {
            "shifted.py": "import os\n\n" + GONE,
            "staged.py": function("run", "a as edited") + "x = 1\n" * 30,
            "renamed_function.py": function("start", "c"),
            "twins.py": "def run():\n    import kit.d  # missing-import\n    x = 1\n    import kit.d\n    y = 2\n",
            "copy.py": function("run", "e  # missing-import"),
            "accepted.py": "import kit.f  # missing-import\n",
            "fixed.py": "",
        }
    )
    comparison = project.assert_as_marked("--since", "HEAD").json["summary"]["since"]
    assert (comparison["older"], comparison["fixed"], comparison["versions"]) == (6, 1, [])


def test_a_pin_that_moves_switches_features_on_and_off(project):
    commit(publish_kit(project), {**PINNED, "app.py": APP, "old.py": GONE})
    project.write({"requirements.txt": "kit==2.0\n"})
    run = since(project, "--format", "text")
    assert run.code == 0, "the handler was just as silent before, so its warning is not new"
    assert "Versions changed: kit 1.0 to 2.0.\nComes alive: `enable_magic` with kit 2.0, at app.py:4.\n" in run.stdout

    commit(project, {}).write(PINNED)
    comment = since(project, "--format", "markdown").stdout
    headings = [line for line in comment.splitlines() if line.startswith(("#", "**"))]
    assert headings == [
        "## compatcheck",
        "**Found 1 new error in 2 files since HEAD.**",
        "### Versions that changed",
        "### Features that are switched off",
        "### What breaks",
        "#### Error: `enable_magic` does nothing: this import always fails",
    ]
    assert "| kit | 2.0 | 1.0 |" in comment
    assert "1 older finding is not shown" in comment


def test_a_new_deprecation_is_shown_once_and_passes(project):
    project.publish("kit==1.0", {"kit.py": "def post(): ...\n"})
    project.publish(
        "kit==2.0", {"kit.py": "import warnings\ndef post():\n    warnings.warn('use send', FutureWarning)\n"}
    )
    commit(project, {**PINNED, "app.py": "import kit\nkit.post()\nkit.post()\n"})
    assert "2 deprecations" in project.run("upgrade", "--format", "text").stdout
    run = since(project.write({"requirements.txt": "kit==2.0\n"}), "--format", "markdown")
    assert (run.code, run.stdout.count("use send")) == (0, 1)
    assert "### Newly deprecated\n\n- `app.py:2` and 1 other place: " in run.stdout


@pytest.mark.parametrize("name", ["text", "concise", "json", "github", "sarif", "gitlab", "markdown"])
def test_every_format_has_only_what_is_new(project, name):
    commit(publish_kit(project), {**PINNED, "old.py": GONE}).write({"new.py": MISSING})
    run = since(project, "--format", name)
    assert (run.code, "new.py" in run.stdout, "old.py" in run.stdout) == (1, True, False)


def test_a_project_in_a_subfolder_with_ignored_wheels_and_its_pin_in_the_settings(project):
    settings = 'with = ["kit=={}"]\n'.format
    files = {"compatcheck.toml": settings("2.0"), "app.py": MISSING + GONE, "requirements.txt": "-f wheels\n"}
    commit(publish_kit(project), {".gitignore": "wheels/\n", **{f"app/{path}": text for path, text in files.items()}})
    project.wheels.rename(project.root / "app/wheels")
    project.write({"app/compatcheck.toml": settings("1.0")})
    assert since(project, "--no-index", cwd=project.root / "app").places == ["app.py:1 missing-import"]


def test_a_committed_wheel_that_is_replaced_is_read_from_the_earlier_commit(project):
    old, new = sorted(publish_kit(project).wheels.iterdir())
    commit(project, {**PINNED, "app.py": GONE, f"wheels/{old.name}": old.read_bytes()})
    (project.root / "wheels" / old.name).unlink()
    project.write({"requirements.txt": "kit==2.0\n", f"wheels/{new.name}": new.read_bytes()})
    run = since(project, "--no-index", "--find-links", "wheels")
    assert (run.places, run.json["summary"]["since"]["versions"][0]["old"]) == ([], "1.0")


def test_findings_in_a_submodule_are_not_new(project):
    commit(publish_kit(project), PINNED).write({"inner/old.py": GONE})
    for arguments in (["init"], ["add", "."], ["commit", "--message", "first"]):
        git(project.root / "inner", *arguments)
    commit(project, {}).write({"inner/new.py": MISSING})
    assert since(project).places == ["inner/new.py:1 missing-import"]


def test_the_baseline_hides_no_twin_and_deleting_it_makes_nothing_new(project):
    publish_kit(project).write({**PINNED, "app.py": GONE}).check("--write-baseline")
    commit(project, {}).write({"app.py": GONE * 2})
    assert len(since(project).places) == 1
    project.check("--write-baseline")
    assert (since(project).places, since(project).json["summary"]["accepted"]) == ([], 1)
    (commit(project, {}).root / ".compatcheck-baseline.json").unlink()
    assert since(project).places == []


def test_strict_fails_only_on_newly_unverified_uses(project):
    commit(publish_kit(project), {**PINNED, "app.py": "import other\n"})
    assert since(project, "--strict").code == 0
    run = since(project.write({"app.py": "import another\nimport other\n"}), "--strict")
    assert (run.code, list(run.unverified)) == (1, ["another"])


@pytest.mark.parametrize("earlier", [{}, {".compatcheck-snapshot.json": "<<<<<<< a conflict"}])
def test_it_works_offline_for_the_change_that_adds_or_repairs_the_snapshot(project, earlier):
    commit(publish_kit(project), {**PINNED, "old.py": GONE, **earlier}).write({"new.py": MISSING}).run("snapshot")
    run = since(project, "--offline", "--cache-dir", project.scratch / "empty")
    assert run.places == ["new.py:1 missing-import"]


def test_it_parses_only_what_differs_and_writes_nothing_to_the_repository(project):
    commit(publish_kit(project), {**PINNED, "a.py": GONE, "b.py": MISSING}).write({"b.py": APP}).check()
    os.utime(project.root / "a.py", (1, 1))  # git's porcelain would refresh the index now
    (temporary := project.scratch / "temporary").mkdir()

    def contents():
        return {path: path.read_bytes() for path in project.root.rglob("*") if path.is_file()}

    before, log = contents(), since(project, "-v", env={"TMPDIR": str(temporary)}).stderr
    assert [line for line in log.splitlines() if "source files" in line] == [
        "cache: source files: 1 hit, 1 missed",
        "cache: source files: 2 hit, 0 missed",
    ]
    assert (contents(), list(temporary.iterdir())) == (before, [])


def test_what_git_cannot_supply_is_refused_with_the_remedy(project):
    assert_refused(since(project.write({"app.py": ""})), "--since needs a git repository")
    commit(project, {})
    for revision in ("origin/main", "--all", ""):
        assert_refused(project.check(f"--since={revision}"), f"`{revision}`", "git fetch")
    assert_refused(since(project, "--write-baseline"), "can't be used with --since")
    git(project.root, "switch", "--create", "topic")
    commit(project, {})
    git(project.scratch, "clone", "--depth=1", "--no-single-branch", project.root.as_uri(), "shallow")
    assert_refused(project.check("--since", "origin/main", cwd=project.scratch / "shallow"), "git fetch --unshallow")
