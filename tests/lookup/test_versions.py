"""Which versions are checked, and what is said about the others."""

import pytest

from tests.support.history import NEW, OLD, publish_kit, pyproject

BARE = "from kit import launch"


def test_a_range_that_holds(project):
    publish_kit(project)
    project.write({"requirements.txt": "kit>=1.3,<3", "app.py": BARE}).assert_as_marked()


def test_a_version_test_keeps_the_floor_out(project):
    publish_kit(project)
    app = "import kit\nif kit.__version__.startswith('2.'):\n    kit.launch('job')\n"
    project.write({"requirements.txt": "kit>=1.0,<3", "app.py": app}).assert_as_marked()


def test_a_branch_that_cannot_be_told_is_unverified(project):
    publish_kit(project, "1.0")
    app = "import kit, turbo\nif turbo.__version__ >= '2':\n    kit.launch('job')\n"
    run = project.write({"requirements.txt": "kit==1.0", "app.py": app}).assert_as_marked()
    assert "branch" in run.unverified["kit.launch"]


def test_a_low_floor_names_the_first_release_that_works(project):
    publish_kit(project)
    run = project.write({"requirements.txt": "kit>=1.0,<3", "app.py": f"{BARE}  # range-gap"}).assert_as_marked()
    assert (run.findings[0]["severity"], run.findings[0]["version"]) == ("error", "1.0")
    assert "raise the floor to 1.3" in run.said


def test_a_low_floor_behind_a_lock_is_a_warning(project):
    publish_kit(project)
    files = {
        "pyproject.toml": pyproject(["kit>=1.0"]),
        "requirements.txt": "kit==2.0",
        "app.py": f"{BARE}  # range-gap",
    }
    assert project.write(files).assert_as_marked().findings[0]["severity"] == "warning"


@pytest.mark.parametrize(
    ("source", "options", "floor"),
    [
        pytest.param(BARE, [], "1.3", id="at import time"),
        pytest.param(f"def f():\n    {BARE}", [], "1.0", id="in a function"),
        pytest.param(f"def f():\n    {BARE}", ["--unsafe-fixes"], "1.3", id="in a function, unsafely"),
    ],
)
def test_fix_raises_the_floor(project, source, options, floor):
    publish_kit(project)
    project.write({"requirements.txt": "kit>=1.0,<3  # the framework\n", "app.py": source}).check("--fix", *options)
    assert (project.root / "requirements.txt").read_text() == f"kit>={floor},<3  # the framework\n"


def test_a_version_that_we_chose_says_so_and_offers_the_cap(project):
    publish_kit(project)
    run = project.write({"requirements.txt": "kit>=1.3", "app.py": f"{BARE}  # missing-import"}).assert_as_marked()
    assert "a fresh install gets 3.0" in run.said
    assert "`kit<=2.0`" in run.said


def test_extras_that_disagree_are_each_checked(project):
    publish_kit(project)
    files = {"pyproject.toml": pyproject(gpu=["kit==2.0"], old=["kit==1.0"]), "app.py": f"{BARE}  # missing-import"}
    assert 'extra "old"' in project.write(files).assert_as_marked().said


def test_two_builds_of_one_package_are_never_merged(project):
    project.publish("kit==1.0", {"kit/__init__.py": OLD})
    project.publish("kit-gpu==1.0", {"kit/__init__.py": NEW, "kit/cuda.py": ""})
    files = {
        "pyproject.toml": pyproject(cpu=["kit==1.0"], gpu=["kit-gpu==1.0"]),
        "app.py": f"{BARE}  # missing-import\nimport kit.cuda  # missing-import",
        "probe.py": f"try:\n    {BARE}\nexcept ImportError:\n    launch = None",
    }
    run = project.write(files).assert_as_marked()
    assert {finding["distribution"] for finding in run.findings} == {"kit"}


def test_the_search_opens_few_of_many_releases(project):
    for number in range(100):
        project.publish(f"kit==1.{number}", {"kit/__init__.py": NEW if number >= 61 else OLD})
    run = project.write({"requirements.txt": "kit==1.0", "app.py": f"{BARE}  # missing-import"}).assert_as_marked()
    assert "raise the pin to 1.61," in run.said
    assert len({path for path in project.index.requests if path.endswith(".whl")}) <= 10


def test_api_lists_the_spans(project):
    publish_kit(project)
    spans = [(s["first"], s["last"], s["verdict"]) for s in project.run("api", "kit", "kit.launch").json["spans"]]
    assert spans == [("1.0", "1.2", "absent"), ("1.3", "2.0", "present"), ("3.0", "3.0", "absent")]


def test_api_follows_a_name_into_a_class_and_keeps_to_the_range(project):
    for version, body in {"1.0": "pass", "2.0": "pass", "3.0": "def close(self): ..."}.items():
        project.publish(f"kit=={version}", {"kit/__init__.py": "", "kit/net.py": f"class Client:\n    {body}\n"})
    spans = project.run("api", "kit>=2", "kit.net.Client.close").json["spans"]
    assert [(span["first"], span["verdict"]) for span in spans] == [("2.0", "absent"), ("3.0", "present")]


@pytest.mark.parametrize(
    ("requirement", "name", "cause"),
    [("nowhere", "nowhere.x", "nowhere"), ("kit=1", "kit.x", "requirement"), ("kit", "kit..x", "import name")],
)
def test_api_refuses_bad_input(project, requirement, name, cause):
    run = project.run("api", requirement, name)
    assert run.code == 2
    assert cause in run.stderr


def test_faults_in_what_runs_come_first_and_a_low_floor_is_one_entry(project):
    for version, names in {"1.0": "a", "2.0": "a = b", "3.0": "a = b = c"}.items():
        project.publish(f"kit=={version}", {"kit.py": f"{names} = 1"})
    files = {"a.py": "from kit import b\ndef f():\n    from kit import c", "z.py": "from kit import d"}
    said = project.write({"requirements.txt": "kit>=1.0", **files}).check("--format", "text").stdout
    assert said.startswith("z.py:1:17: error[missing-import]")
    assert said.count("[range-gap] `") == 1
    assert "those at import time need 2.0, and all need 3.0" in said


def test_a_patch_for_what_the_floor_lacks_loses_nothing_there(project):
    project.publish("kit==1.0", {"kit.py": ""})
    project.publish("kit==2.0", {"kit.py": "class Cache:\n    def update(self): ..."})
    app = "try:\n    from kit import Cache\n    Cache.update = print\nexcept ImportError:{}\n    pass\n"
    project.write({"requirements.txt": "kit>=1.0", "app.py": app.format("")}).assert_as_marked()
    project.write({"requirements.txt": "kit>=2.0", "app.py": app.format("  # silent-fallback")}).assert_as_marked()


def test_a_handler_that_is_too_narrow_for_the_floor(project):
    publish_kit(project)
    app = f"try:\n    {BARE}  # wrong-guard\nexcept ModuleNotFoundError:\n    launch = None"
    assert (
        project.write({"requirements.txt": "kit>=1.0,<3", "app.py": app}).assert_as_marked().findings[0]["version"]
        == "1.0"
    )
