from compatcheck.settings.names import SNAPSHOT_FILE

NOTICE = "an internal error of compatcheck left `kit.new` unknown"
FILES = {"requirements.txt": "kit==1.0\n", "app.py": "import kit\nkit.new\n"}


def failing_on(verdict):
    """Code that turns each answer about `kit.new` with this verdict into an internal error."""
    return f"""
from compatcheck.model.queries import INTERNAL_ERROR
from compatcheck.surface.surface import Surface
ask = Surface.ask
def faulty(self, query):
    answer = ask(self, query)
    return INTERNAL_ERROR if query.api == "kit.new" and answer.verdict == {verdict!r} else answer
Surface.ask = faulty
"""


def test_it_is_announced_and_never_cached(project):
    project.publish("kit==1.0", {"kit/__init__.py": ""})
    run = project.write(FILES).check(before=failing_on("absent"))
    assert run.unverified == {"kit.new": "internal error"}
    (notice,) = run.json["summary"]["notices"]
    assert NOTICE in notice
    assert "COMPATCHECK_DEBUG=1" in notice
    assert project.check().places == ["app.py:2 missing-attribute"]


def test_a_search_of_releases_that_met_one_is_made_again(project):
    project.publish("kit==1.0", {"kit/__init__.py": ""})
    project.publish("kit==2.0", {"kit/__init__.py": "new = 1"})
    run = project.write(FILES).check(before=failing_on("present"))
    assert "could not be determined" in run.said
    assert NOTICE in run.json["summary"]["notices"][0]
    said = project.check().said
    assert "2.0" in said
    assert "could not be determined" not in said


def test_no_snapshot_holds_one(project):
    project.publish("kit==1.0", {"kit/__init__.py": ""})
    run = project.write(FILES).run("snapshot", before=failing_on("absent"))
    assert run.code == 2
    assert f"no snapshot was written: {NOTICE}" in run.stderr
    assert not (project.root / SNAPSHOT_FILE).exists()
