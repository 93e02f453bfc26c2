from tests.support.history import publish_kit
from tests.support.kit import assert_refused

PINS = 'kit==1.0; python_version < "3.10"\nkit==2.0; python_version >= "3.10"\n'
FILES = {
    "requirements.txt": PINS,
    "app.py": """
        import kit.gone
        from kit import launch
        from kit import start
        """,
}


def test_a_finding_appears_once_and_names_its_pythons(project):
    publish_kit(project, "1.0", "2.0")
    run = project.write(FILES).check("--python-version", "3.13,3.9,3.11")
    assert [(each["line"], each["pythons"]) for each in run.findings] == [(1, None), (2, ["3.9"])]
    assert run.findings[1]["message"].endswith("(Python 3.9)")
    summary = run.json["summary"]
    assert (summary["pythons"], summary["present"], summary["absent"]) == (["3.9", "3.11", "3.13"], 1, 2)
    assert len(project.check("--python-version", "3.9", "--python-version", "3.13").findings) == 1


def test_a_list_in_the_settings_and_a_comment_that_only_one_python_needs(project):
    publish_kit(project, "1.0", "2.0")
    app = "from kit import launch  # compatcheck: ignore[missing-import]\n"
    project.write({"requirements.txt": PINS, "app.py": app, "compatcheck.toml": 'python-version = ["3.9", "3.13"]'})
    options = ["--all", "--platform", "linux-x86_64", "--index-url", project.index.url, "--cache-dir", project.cache]
    text = project.command("check", *options).stdout
    assert text.startswith("Found no errors or warnings")
    assert "Checked for Python 3.9 and 3.13 on linux-x86_64." in text
    assert_refused(project.check("--python-version", "3.9,2.7"), "`2.7`")


def test_one_snapshot_holds_them_all_and_makes_them_the_default(project):
    publish_kit(project, "1.0", "2.0")
    online = project.write(FILES).check("--python-version", "3.9,3.13")
    assert project.run("snapshot", "--python-version", "3.9,3.13").code == 0
    offline = ["check", "--offline", "--no-index", "--format", "json", "--cache-dir", project.scratch / "empty"]
    assert project.command(*offline).json == online.json
    assert project.command(*offline, "--python-version", "3.13").places == ["app.py:1 missing-import"]
    assert_refused(project.command(*offline, "--python-version", "3.12"), "snapshot --python-version 3.9,3.13,3.12")
