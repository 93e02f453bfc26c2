import pytest

from tests.support.magic import publish_kit, with_dead_guard


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["chekc"], "did you mean `check`?"),
        (["check", "--stricct"], "--strict"),
        (["check", "--format", "jsno"], "did you mean `json`?"),
        (["pins", "--format", "sarif"], "expected one of: json, text"),
        (["check", "gone.py"], "gone.py does not exist"),
        (["check", "--fix", "--write-baseline"], "can't be used with"),
        (["api", "kit", "not a name"], "expected an import name"),
        (["explain", "dead-gaurd"], "did you mean `dead-guard`?"),
    ],
)
def test_bad_usage(project, arguments, said):
    run = project.command(*arguments)
    assert (run.code, run.stdout) == (2, "")
    assert said in run.stderr


def test_pins_shows_the_winner_and_what_is_unreadable_with_no_network(project):
    project.write({"requirements.txt": "-c constraints.txt\nKit>=1\nother=1\n", "constraints.txt": "kit==2.0\n"})
    document = project.run("pins").json
    pins = {pin["kind"]: pin for pin in document["pins"]}
    assert (pins["constraint"]["wins"], pins["file"]["wins"]) == (True, False)
    assert pins["file"]["beaten_by"] == {"path": "constraints.txt", "line": 1}
    assert [(problem["path"], problem["line"]) for problem in document["problems"]] == [("requirements.txt", 3)]
    text = project.run("pins", "--format", "text").stdout
    assert ["kit>=1", "file", "requirements.txt:2", "constraints.txt:1"] in [line.split() for line in text.split("\n")]
    assert "requirements.txt:3: warning:" in text
    assert project.index.requests == []


@pytest.mark.parametrize("format", ["text", "json"])
@pytest.mark.parametrize(
    "url", ["me:s3cret@example.test/k.whl", "me:s3/cret@example.test/k.whl", "example.test/k.whl?t=cret"]
)
def test_pins_prints_no_credential(project, format, url):
    run = project.write({"requirements.txt": f"kit @ https://{url}\n"}).run("pins", "--format", format)
    assert "kit" in run.stdout
    assert "cret" not in run.stdout + run.stderr


def test_a_files_format_and_output_file_are_meant_for_check(project):
    project.write({"compatcheck.toml": 'format = "sarif"\noutput-file = "out.sarif"\n', "requirements.txt": "kit\n"})
    assert "1 declaration" in project.command("pins").stdout
    assert not (project.root / "out.sarif").exists()


def test_api_lists_the_spans(project):
    run = publish_kit(project).run("api", "kit", "kit.layer.magic", "--format", "text")
    assert [line.split()[:2] for line in run.stdout.splitlines()[1:]] == [["1.0", "absent"], ["2.0", "present"]]


def test_snapshot_goes_online_in_a_project_that_checks_offline(project):
    with_dead_guard(project).write({"compatcheck.toml": "offline = true\n"})
    assert project.run("snapshot").json["path"] == ".compatcheck-snapshot.json"
    assert project.check().places == ["app.py:4 dead-guard"]


def test_explain(project):
    names = [line.split()[0] for line in project.command("explain").stdout.splitlines()]
    assert {"dead-guard", "unused-ignore"} <= set(names)
    assert project.command("explain", "dead-guard").stdout.startswith("# dead-guard\n")


def test_cache_dir_and_clean(project):
    assert project.command("cache", "dir", env={"XDG_CACHE_HOME": "/x"}).stdout == "/x/compatcheck\n"
    assert project.command("cache", "dir", env={"COMPATCHECK_CACHE_DIR": "/y"}).stdout == "/y\n"
    with_dead_guard(project).check()
    (project.cache / "mine.txt").write_text("not the cache's")
    assert project.command("cache", "clean", "--cache-dir", project.cache).code == 0
    assert (project.cache / "mine.txt").exists()
    assert project.check("--offline").code == 2
