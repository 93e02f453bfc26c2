import pytest

from tests.support.history import publish_kit, pyproject
from tests.support.kit import assert_refused

GUARD = """
    def step(args):
        if args.enable_launch:
            try:
                from kit import launch

                launch("job")
            except ImportError:
                pass
    """
UV_LOCK = '[[package]]\nname = "{}"\nversion = "{}"\nsource = {{ registry = "{}" }}\n'


def upgrades(project, *arguments):
    run = project.run("upgrade", *arguments)
    assert run.code == 0, run.stderr
    return {entry["distribution"]: entry for entry in run.json["upgrades"]}


def versions(entry):
    return entry["current"], entry["safe"], entry["target"]


def test_it_finds_the_last_release_that_breaks_nothing(project):
    publish_kit(project)
    project.publish("web==1.0", {"web.py": ""})
    project.write({"requirements.txt": "kit==1.3\nweb==1.0", "app.py": "import web, kit.gone\nfrom kit import launch"})
    (entry,) = upgrades(project).values()
    assert (versions(entry), [finding["line"] for finding in entry["findings"]]) == (("1.3", "2.0", "3.0"), [2])
    assert entry["held_by"][0].startswith("kit 3.0 brings missing-import at app.py:2")
    text = project.run("upgrade", "--format", "text").stdout
    assert text.startswith("Library  Current  Safe  Target  At the target\nkit      1.3      2.0   3.0     1 error\n")
    assert "2 libraries: 1 with a safe upgrade, 1 held back, 1 up to date.\n" in text
    assert "| kit | 1.3 | 2.0 | 3.0 | 1 error |" in project.run("upgrade", "--format", "markdown").stdout


def test_it_names_the_release_that_brings_a_feature_to_life_whatever_the_cap_and_the_snapshot(project):
    publish_kit(project)
    project.write({"requirements.txt": "kit>=1.0,<1.2", "app.py": GUARD}).run("snapshot")
    entry = upgrades(project, "Kit<3")["kit"]
    assert (versions(entry), entry["findings"]) == (("1.1", "2.0", "2.0"), [])
    assert [(each["gate"], each["first_version"]) for each in entry["revived"]] == [("enable_launch", "1.3")]


def test_it_bisects(project):
    for minor in range(64):
        project.publish(f"kit==1.{minor}", {"kit.py": "old = 1\n" * (minor <= 41)})
    project.write({"requirements.txt": "kit==1.0", "app.py": "from kit import old"})
    run = project.run("upgrade", "-v")
    assert (run.json["upgrades"][0]["safe"], run.stderr.count("cache: source files")) == ("1.41", 8)


def test_other_pins_hold_a_library_back_in_both_directions(project):
    for version, floor in (("1.0", "1"), ("1.1", "1"), ("2.0", "2")):
        project.publish(f"kit=={version}", {"kit.py": f"from core import v{floor}"}, requires=[f"core>={floor}"])
        project.publish(f"core=={version}", {"core.py": f"v1 = v{floor} = 0"})
    project.publish("addon==1.0", {"addon.py": ""}, requires=["core<2"])
    project.write({"requirements.txt": "kit==1.0\ncore==1.0\naddon==1.0", "app.py": "import kit, core"})
    found = upgrades(project)
    assert {name: (entry["safe"], entry["held_by"]) for name, entry in found.items()} == {
        "core": ("1.1", ["addon 1.0 requires core<2"]),
        "kit": ("1.1", ["kit 2.0 requires core>=2, but requirements.txt:2 has core==1.0"]),
    }
    assert [entry["findings"] for entry in found.values()] == [[], []]
    project.write({"requirements.txt": "kit==1.0\naddon==1.0"})
    assert upgrades(project)["kit"]["held_by"] == ["addon 1.0 requires core<2, but kit 2.0 requires core>=2"]


def test_a_lock_may_move_a_dependency_and_is_never_edited(project):
    for version in ("1.0", "2.0"):
        project.publish(f"kit=={version}", {"kit.py": ""}, requires=[f"core=={version}"])
        project.publish(f"core=={version}", {"core.py": ""})
    lock = "version = 1\n" + "".join(UV_LOCK.format(name, "1.0", project.index.url) for name in ("kit", "core"))
    project.write({"pyproject.toml": pyproject(["kit<2"]), "uv.lock": lock, "app.py": "import kit"})
    run = project.run("upgrade", "--write")
    assert (run.json["upgrades"][0]["safe"], (project.root / "uv.lock").read_text()) == ("2.0", lock)
    assert "kit<2 is a range: widen it to allow 2.0" in run.stderr
    assert "uv lock --upgrade-package kit==2.0" in run.stderr


@pytest.mark.parametrize(
    ("path", "text", "encoding"),
    [
        ("requirements.txt", "# kit==1.3\r\nKit[x] == {} ; os_name != 'java'  # was 1.3\r\n", "utf-16"),
        ("requirements.txt", "kit=={}\nkit==1.0; python_version < '3.9'\n", "utf-8-sig"),
        ("pyproject.toml", '[project]\nname = "a"\ndependencies = ["my-kit==1.3", "kit=={}"]\n', "utf-8"),
        ("pyproject.toml", '[tool.poetry.dependencies]\nkit = {{ version = "{}", extras = [] }}\n', "utf-8"),
        ("Pipfile", '[packages]\nkit = "=={}"\n', "utf-8"),
        ("setup.py", "from setuptools import setup\nsetup(install_requires=['kit=={}'])\n", "utf-8"),
    ],
)
def test_write_changes_only_the_version(project, path, text, encoding):
    publish_kit(project, "1.3", "2.0", "3.0")
    project.write({path: text.format("1.3").encode(encoding), "app.py": "from kit import launch"})
    upgrades(project, "--write")
    assert (project.root / path).read_bytes() == text.format("2.0").encode(encoding)


def test_write_leaves_a_computed_version_and_releases_that_clash_with_each_other(project):
    for name, requires in (("a", []), ("b", ["a<2"]), ("c", [])):
        project.publish(f"{name}==1.0", {f"{name}.py": ""})
        project.publish(f"{name}==2.0", {f"{name}.py": ""}, requires=requires)
    setup = "from setuptools import setup\nV = '1.0'\nsetup(install_requires=['a=={}', 'b==1.0', 'c==' + V])\n"
    said = project.write({"setup.py": setup.format("1.0"), "app.py": "import a, b, c"}).run("upgrade", "--write").stderr
    assert (project.root / "setup.py").read_text() == setup.format("2.0")
    assert "Left b alone: its safe version is not safe together with the others" in said
    assert "set it to 2.0 by hand" in said


def test_a_safe_release_that_cannot_be_verified_says_so(project):
    project.publish("kit==1.0", {"kit.py": "def start(): ...\n"})
    project.publish("kit==2.0", {"kit.cpython-311-x86_64-linux-gnu.so": "start"})
    project.write({"requirements.txt": "kit==1.0", "app.py": "from kit import start"})
    assert upgrades(project, "--platform", "linux-x86_64")["kit"]["unverified"] == 1


def test_a_request_that_cannot_be_met_is_refused(project):
    publish_kit(project, "1.0", "1.1")
    project.write({"requirements.txt": "kit==1.0", "app.py": "import kit"})
    assert_refused(project.run("upgrade", "kitt"), "no version of kitt is checked", "`kit`")
    assert_refused(project.run("upgrade", "kit==9"), "no readable release of kit==9")
    assert_refused(project.run("upgrade", "kit=="), "kit==")
