"""What a snapshot says once the project has moved on."""

import hashlib
import json
import shutil

import pytest

from tests.support.git import commit, git
from tests.support.kit import assert_refused
from tests.support.wheels import build_wheel

METHODS = "".join(f"    def step_{number}(self): ...\n" for number in range(12))
KIT = {
    "kit/__init__.py": f"""
import warnings
import core
from . import lazy
def send(data, retries=0): ...
def close(): ...
def stop():
    warnings.warn("use close", DeprecationWarning)
class Client:
    def __init__(self, proxy=None):
        self.timeout = 1
    def get(self, url): ...
{METHODS}
class Pool(Client):
    def get(self, url, size): ...
""",
    "kit/lazy.py": "import os\ndef __getattr__(name):\n    return os.environ[name]\n",
    "kit/testing.py": "import kit\ndef begin():\n    kit.outbox = []\n",
}
PINS = "kit==1.0\ncore==1.0\naddon==1.0\ntheme==1.0\n"
APP = "import kit\nimport kit.lazy\nimport yaml\nkit.send(1)\nkit.Client()\nkit.Pool()\n"


@pytest.fixture
def project(project):
    project.publish("kit==1.0", KIT, requires=["core"])
    project.publish("addon==1.0", {"addon.py": "import kit\nkit.Client.retry = 1"}, requires=["kit"])
    for pin in ("core==1.0", "core==2.0", "theme==1.0", "theme==2.0"):
        project.publish(pin, {f"{pin.partition('=')[0]}.py": ""})
    assert project.write({"requirements.txt": PINS, "app.py": APP}).run("snapshot").code == 0
    shutil.rmtree(project.cache)
    project.index.requests.clear()
    return project


def test_answers_new_names_and_keywords_and_finds_new_faults_as_the_wheels_do(project):
    edit = """
        import kit
        from kit import Client, Pool, close, stop

        close()
        stop()
        kit.send(1, retries=2)
        Client(proxy=1).timeout
        Pool().step_3()
        Pool().get("url", size=1)
        kit.clsoe()  # missing-attribute
        kit.send(1, retires=2)  # bad-call
        Client().gte("url")  # missing-attribute
        Pool().get("url")  # bad-call
        """
    project.write({"new.py": edit, "other.py": "import kit.tseting  # missing-import"})
    stored = project.assert_as_marked("--offline")
    assert (stored.unverified.keys(), stored.noted("deprecated-api")) == ({"yaml"}, ["new.py"])
    live = project.assert_as_marked("--refresh")
    assert [one["message"] for one in stored.findings] == [one["message"] for one in live.findings]


def test_a_new_use_that_works_asks_no_index(project):
    project.write({"new.py": "from kit import close\nclose()"}).assert_as_marked()
    assert project.index.requests == []


def test_a_name_that_the_veto_would_doubt_is_never_reported(project):
    run = project.write({"new.py": "import kit\nkit.outbox\nkit.Client().retry"}).assert_as_marked("--offline")
    assert {"kit.outbox", "kit.Client().retry"} <= run.unverified.keys()


def test_what_it_cannot_answer_goes_to_the_index_and_without_one_is_unverified(project):
    project.write({"new.py": "import kit\ndef use(client: kit.Client):\n    client.gte()"})
    offline = project.check("--offline")
    assert (offline.code, offline.unverified["kit.Client().gte"]) == (0, "the snapshot holds no answer to this")
    assert "has no answer for `kit.Client().gte`" in offline.stdout
    assert project.check().places == ["new.py:3 missing-attribute"]
    project.index.stop()
    shutil.rmtree(project.cache)
    assert project.check().stdout == offline.stdout


def test_without_a_network_a_stale_one_names_the_change(project):
    project.index.stop()
    assert_refused(project.write({"new.py": "import kit.testing"}).check(), "the project now imports `kit.testing`")


@pytest.mark.parametrize(
    "pins", [PINS.replace("theme==1.0", "theme==2.0"), PINS.replace("theme==1.0", ""), f"{PINS}linter==1.0"]
)
def test_outlives_a_pin_that_no_import_depends_on(project, pins):
    project.write({"requirements.txt": pins, "new.py": "import undeclared"}).assert_as_marked("--offline")


@pytest.mark.parametrize(
    ("files", "why"),
    [
        ({"requirements.txt": PINS.replace("core==1.0", "core==2.0")}, "`core==1.0` became `core==2.0`"),
        ({"requirements.txt": PINS.replace("kit==1.0", "")}, "`kit==1.0` was removed"),
        ({"requirements.txt": f"{PINS}PyYAML==6.0"}, "`pyyaml==6.0` was added"),
        ({"new.py": "import theme"}, "the project now imports `theme`"),
    ],
)
def test_is_stale_for_a_pin_that_an_import_depends_on(project, files, why):
    assert_refused(project.write(files).check("--offline"), why)


@pytest.mark.parametrize("pins", ["./vendor/{name}", "--no-index\n--find-links vendor\nlocal==1.0"])
def test_notices_a_rebuilt_wheel(project, pins):
    (vendor := project.root / "vendor").mkdir()
    wheel = build_wheel("local==1.0", {"local.py": "def run(): ..."}, vendor)
    project.write({"requirements.txt": pins.format(name=wheel.name), "app.py": "from local import run"})
    assert project.run("snapshot", "--find-links", vendor).code == 0
    project.assert_as_marked("--offline")
    build_wheel("local==1.0", {"local.py": ""}, vendor)
    assert_refused(project.check("--offline"), f"the content of {wheel.name} has changed")


def test_notices_a_pin_whose_hash_is_of_another_file(project):
    digest = hashlib.sha256(next(project.wheels.glob("kit-*")).read_bytes()).hexdigest()
    project.write({"requirements.txt": PINS.replace("kit==1.0", f"kit==1.0 --hash=sha256:{digest}")})
    project.assert_as_marked("--offline")
    project.write({"requirements.txt": PINS.replace("kit==1.0", f"kit==1.0 --hash=sha256:{'0' * 64}")})
    assert_refused(project.check("--offline"), "the content of kit-1.0")


def test_keeps_its_pythons_and_platform_through_a_merge_conflict(project):
    path, options = project.root / ".compatcheck-snapshot.json", ["--index-url", project.index.url]
    project.run("snapshot", "--python-version", "3.9,3.13", "--platform", "windows")
    first = path.read_text()
    path.write_text(first.replace(' "pins"', '<<<<<<< ours\n=======\n "python": "3.12",\n>>>>>>> theirs\n "pins"', 1))
    assert_refused(project.check(), "it has a merge conflict")
    assert project.command("snapshot", *options, "--cache-dir", project.cache).code == 0
    assert path.read_text() == first


def test_writes_inherited_members_once_and_refuses_a_reference_that_leads_nowhere(project):
    path = project.root / ".compatcheck-snapshot.json"
    assert path.read_text().count('"step_3": {') == 2  # on the class, and bound to an instance
    document = json.loads(path.read_text())
    next(iter(document["modules"].values()))["kit"]["objects"][".Pool"]["like"][2] = ".Pool"
    path.write_text(json.dumps(document))
    assert_refused(project.write({"new.py": "from kit import close"}).check("--offline"), "damaged")


def test_a_file_that_git_does_not_track_blocks_no_commit(project):
    commit(project, {})
    project.write({"scratch/try.py": "import kit.testing", "new.py": "from kit import nothing"})
    project.write({"requirements-local.txt": "core==2.0"})
    run = project.check("--offline", "--tracked-only")
    assert (run.code, "git doesn't track it: new.py and 1 more" in run.stdout) == (0, True)
    assert project.check("--offline", "--tracked-only", "--since", "HEAD").code == 0
    git(project.root, "add", "new.py")
    assert project.check("--offline", "--tracked-only").places == ["new.py:1 missing-import"]
