"""A cached result is the same as a fresh one, and every change reaches it."""

import shutil
from pathlib import Path

import pytest

import compatcheck
from tests.support.history import NEW, OLD, publish_kit

FILES = {
    "requirements.txt": "kit>=1.0,<3",
    "compat.py": "try:\n    from kit import land\n    HAS_LAND = True\nexcept ImportError:\n    HAS_LAND = False\n",
    "app.py": "import turbo\nfrom kit import launch\n",
}
BOTH = ["app.py:2 range-gap", "compat.py:2 dead-guard"]


@pytest.fixture
def first(project):
    publish_kit(project)
    run = project.write(FILES).check()
    assert run.places == BOTH
    project.index.requests.clear()
    return run


def test_a_warm_run_is_the_same_and_asks_nothing(project, first):
    assert project.check().stdout == first.stdout
    project.write({"app.py": FILES["app.py"] + "# a remark\n"})
    assert project.check().stdout == first.stdout
    assert project.index.requests == []


@pytest.mark.parametrize(
    ("files", "places"),
    [
        pytest.param({"app.py": "import kit.gone"}, ["app.py:1 missing-import", BOTH[1]], id="a source file"),
        pytest.param({"app.py": "from kit.a.b import c"}, ["app.py:1 missing-import", BOTH[1]], id="a deeper module"),
        pytest.param({"kit.py": ""}, [], id="a new module that hides the wheel"),
        pytest.param({"requirements.txt": "kit>=1.3,<3"}, BOTH[1:], id="a pin"),
        pytest.param({"compatcheck.toml": 'ignore = ["range-gap"]'}, BOTH[1:], id="a setting"),
        pytest.param({".gitignore": "compat.py"}, BOTH[:1], id="what git ignores"),
        pytest.param({"patch.py": "import kit\nkit.launch = print"}, BOTH[1:], id="a patch in another file"),
    ],
)
def test_a_change_gives_what_a_cold_run_gives(project, first, files, places):
    warm = project.write(files).check()
    assert warm.places == places
    shutil.rmtree(project.cache)
    assert project.check().stdout == warm.stdout


@pytest.mark.parametrize("path", ["kit.py", "kit/__init__.py"])
def test_a_generated_module_that_git_ignores_hides_the_wheel_once_it_is_there(project, path):
    publish_kit(project)
    assert project.write({**FILES, ".gitignore": "kit.py\nkit/\n", "kit/data.json": "{}"}).check().places == BOTH
    assert project.write({path: ""}).check().places == []


def test_what_was_said_of_an_index_is_said_again_after_an_edit(project):
    publish_kit(project)
    cold = project.write(FILES).check("--exclude-newer", "2020-01-01")
    assert "gives no upload times" in cold.stdout
    project.write({"app.py": FILES["app.py"] + "# a remark\n"})
    assert project.check("--exclude-newer", "2020-01-01").stdout == cold.stdout


def test_a_nested_projects_new_settings_are_noticed(project):
    publish_kit(project)
    manifest = '[project]\nname = "svc"\nversion = "1"\n'
    assert project.write({**FILES, "svc/pyproject.toml": manifest}).check().json["summary"]["notices"] == []
    project.write({"svc/pyproject.toml": manifest + "[tool.compatcheck]\nstrict = true\n"})
    assert "svc/pyproject.toml" in project.check().json["summary"]["notices"][0]


def test_a_python_version_file_that_the_snapshot_overrules_is_noticed(project):
    publish_kit(project)
    project.write({**FILES, ".python-version": "3.11"}).run("snapshot")
    offline = ("check", "--offline", "--format", "json", "--cache-dir", project.cache)
    assert project.command(*offline).json["summary"]["notices"] == []
    project.write({".python-version": "3.12.1"})
    assert "snapshot --python-version 3.12" in project.command(*offline).json["summary"]["notices"][0]


def test_a_gate_in_another_file_reaches_the_guard(project, first):
    project.write({"use.py": "from compat import *\ndef f(args):\n    if args.soft and HAS_LAND:\n        land()\n"})
    assert [finding["gate"] for finding in project.check().findings] == ["soft", None]


def test_a_new_release_is_seen_on_refresh_and_from_then_on(project, first):
    project.publish("kit==2.1", {"kit/__init__.py": OLD})
    assert project.check().places == BOTH
    assert "app.py:2 missing-import" in project.check("--refresh").places
    assert "app.py:2 missing-import" in project.check().places


def test_a_rebuilt_wheel_in_a_folder_is_seen(project):
    project.write({"requirements.txt": "kit==1.0", "app.py": "from kit import launch"})
    codes = []
    for text in (OLD, NEW):
        project.publish("kit==1.0", {"kit/__init__.py": text})
        codes.append(project.check("--no-index", "--find-links", project.wheels).code)
    assert codes == [1, 0]


def test_a_change_to_our_own_code_reaches_cached_verdicts(project):
    ours = shutil.copytree(Path(compatcheck.__file__).parent, project.scratch / "ours" / "compatcheck")
    project.publish("kit==1.0", {"kit_core.py": ""})
    project.write({"requirements.txt": "kit==1.0", "app.py": "import kit"})
    variables = {"PYTHONPATH": str(ours.parent)}
    assert "kit_core" in project.check(env=variables).said
    module = ours / "lookup" / "installed.py"
    module.write_text(module.read_text().replace("offers=offers", "offers=('changed',) + offers"))
    assert "changed, kit_core" in project.check(env=variables).said
