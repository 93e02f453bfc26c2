"""What a repository's files can't make a run do."""

import pytest

from compatcheck.settings.keys import CHECK_FORMATS

PRIVATE = "kit>=1.0  # someone's own file\n"


@pytest.fixture
def bystander(project):
    project.publish("kit==1.0", {"kit/__init__.py": ""})
    project.publish("kit==2.0", {"kit/__init__.py": "def send(): ...\n"})
    project.write({"requirements.txt": "kit==1.0\n", "app.py": "from kit import send\n"})
    path = project.scratch / "bystander.txt"
    path.write_text(PRIVATE)
    return path


@pytest.mark.parametrize("content", [PRIVATE, "", '{"schema": 1}', "log\nAPI uses: 1 present, 0 absent, 0 unknown.\n"])
def test_a_setting_never_puts_the_report_over_a_file_outside(project, bystander, content):
    bystander.write_text(content)
    run = project.write({"compatcheck.toml": 'output-file = "../bystander.txt"'}).check()
    assert (run.code, bystander.read_text()) == (2, content)
    assert f"left {bystander} alone" in run.stderr


def test_nor_over_a_file_of_git(project, bystander):
    project.write({"compatcheck.toml": 'output-file = ".git/config"', ".git/config": "[core]\n"})
    assert project.check().code == 2
    assert (project.root / ".git/config").read_text() == "[core]\n"


@pytest.mark.parametrize("output_format", CHECK_FORMATS)
def test_an_earlier_report_outside_is_replaced(project, bystander, output_format):
    project.write({"compatcheck.toml": 'output-file = "../report"'})
    # A clean concise report is empty, and an empty file may be anyone's.
    versions = ("1.0", "1.0") if output_format == "concise" else ("1.0", "2.0", "1.0")
    codes = [project.check("--format", output_format, "--with", f"kit=={v}").code for v in versions]
    assert codes == [1 if version == "1.0" else 0 for version in versions]
    assert "missing-import" in (project.scratch / "report").read_text()


def test_the_user_may_write_anywhere_but_not_through_the_repositorys_link(project, bystander):
    (project.root / "report.json").symlink_to(bystander)
    assert project.check("--output-file", "report.json").code == 2
    assert bystander.read_text() == PRIVATE
    assert project.check("--output-file", bystander).code == 1
    assert "missing-import" in bystander.read_text()


def test_a_fix_stays_inside(project, bystander):
    run = project.write({"requirements.txt": "-r ../bystander.txt\n"}).check("--fix")
    assert bystander.read_text() == PRIVATE
    assert f"would change {bystander}" in run.stderr


@pytest.mark.parametrize(
    ("name", "command"),
    [(".compatcheck-baseline.json", ["check", "--write-baseline"]), (".compatcheck-snapshot.json", ["snapshot"])],
)
def test_our_files_are_not_written_through_a_link(project, bystander, name, command):
    (project.root / name).symlink_to(bystander)
    run = project.run(*command)
    assert (run.code, bystander.read_text()) == (2, PRIVATE)
    assert f"left {bystander} alone" in run.stderr


def test_untrusted_ignores_the_settings_that_write_or_name_a_server(project, bystander):
    settings = f"""
        output-file = "report.json"
        cache-dir = "cache"
        fix = true
        extra-index-url = ["{project.index.origin}/named/"]
        python = "../home"
        ignore = ["dead-guard"]
    """
    project.write({"compatcheck.toml": settings, "requirements.txt": "kit>=1.0\n"})
    run = project.check("--untrusted")
    assert run.places == ["app.py:1 range-gap"]
    assert sorted(path.name for path in project.root.iterdir()) == ["app.py", "compatcheck.toml", "requirements.txt"]
    assert (project.root / "requirements.txt").read_text() == "kit>=1.0\n"
    assert not [path for path in project.index.requests if "named" in path]
    [notice] = run.json["summary"]["notices"]
    assert "the setting `fix` (compatcheck.toml:3)" in notice
    assert "`ignore`" not in notice


def test_untrusted_keeps_the_users_own_settings_file(project, bystander):
    (project.scratch / "own.toml").write_text('output-file = "report.json"\n')
    assert project.check("--untrusted", "--config", "../own.toml").code == 1
    assert "missing-import" in (project.scratch / "report.json").read_text()


def test_untrusted_follows_no_link_out_of_the_root(project, bystander):
    bystander.write_text("private_word = private_word\nfrom kit import private_word\n")
    for name in ("linked.py", "compatcheck.toml", "requirements-dev.txt", ".python-version"):
        (project.root / name).symlink_to(bystander)
    run = project.check("--untrusted")
    assert run.places == ["app.py:1 missing-import"]
    assert "private_word" not in run.stdout + run.stderr
    assert "the link linked.py" in run.stdout


def test_a_file_cannot_decide_whether_it_is_trusted(project, bystander):
    run = project.write({"compatcheck.toml": "untrusted = false"}).check("--untrusted")
    assert (run.code, "only be given on the command line" in run.stderr) == (2, True)
