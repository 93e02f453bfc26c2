import json
import shutil
from pathlib import Path

import pytest

from tests.support.history import FILES, HISTORY, NEW, publish_kit
from tests.support.kit import assert_refused


@pytest.fixture
def snapshot(project):
    publish_kit(project, *(HISTORY.keys() - {"2.0"}))
    project.publish("kit==2.0", {"kit/__init__.py": f"__version__ = '2.0'\n{NEW}", "kit/unseen.py": ""})
    project.publish("web==1.0", {"web.py": "from kit import gone"})
    assert project.write(FILES).run("snapshot").code == 0
    shutil.rmtree(project.cache)
    project.index.requests.clear()
    return project.root / ".compatcheck-snapshot.json"


def test_gives_the_same_result_with_neither_network_nor_cache(project, snapshot):
    offline = project.assert_as_marked("--offline")
    assert project.index.requests == []
    snapshot.unlink()
    assert project.check().stdout == offline.stdout


def test_is_the_same_each_time_and_holds_no_address(project, snapshot):
    first = snapshot.read_text()
    project.run("snapshot")
    assert snapshot.read_text() == first
    assert "127.0.0.1" not in first
    assert str(project.scratch) not in first


def test_a_new_release_changes_no_result(project, snapshot):
    project.publish("kit==2.1", {"kit/__init__.py": NEW, "kit/old.py": NEW})
    project.assert_as_marked()


def test_moved_lines_leave_it_fresh(project, snapshot):
    project.write({path: f"\n\n{text}" for path, text in FILES.items()}).assert_as_marked("--offline")


@pytest.mark.parametrize(
    ("files", "options", "why"),
    [
        ({"more.py": "import kit.unseen"}, [], "the project now imports `kit.unseen`"),
        ({"requirements.txt": "kit==2.0\nweb==1.0\nnowhere==1.0"}, [], "`kit>=1.0,<3` became `kit==2.0`"),
        ({}, ["--python-version", "3.12"], "Python 3.11"),
    ],
)
def test_a_stale_one_never_passes_offline(project, snapshot, files, options, why):
    run = project.write(files).check("--offline", "--exit-zero", *options)
    assert (run.code, run.stdout) == (2, "")
    assert why in run.stderr
    assert "compatcheck snapshot" in run.stderr


def test_online_a_stale_one_gives_way_to_the_index_and_says_so(project, snapshot):
    project.write({"more.py": "from kit.unseen import other  # missing-import"}).assert_as_marked()
    run = project.check("--format", "text")
    assert "is stale" in run.stdout + run.stderr


def test_its_python_and_platform_become_the_defaults(project):
    publish_kit(project, "1.0")
    app = "import sys\nif sys.platform == 'win32' and sys.version_info >= (3, 13):\n    from kit import launch"
    project.write({"requirements.txt": "kit==1.0", "app.py": app})
    project.run("snapshot", "--python-version", "3.13", "--platform", "windows")
    run = project.command("check", "--offline", "--format", "json", "--cache-dir", project.cache)
    assert run.places == ["app.py:3 missing-import"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_opens_as_editors_save_it(project, snapshot, encoding):
    snapshot.write_bytes(snapshot.read_text().replace("\n", "\r\n").encode(encoding))
    project.assert_as_marked("--offline")


def test_a_damaged_one_is_refused_and_can_be_written_again(project, snapshot):
    snapshot.write_text(f"<<<<<<< HEAD\n{snapshot.read_text()}")
    run = project.check()
    assert run.code == 2
    assert "damaged" in run.stderr
    project.run("snapshot")
    project.assert_as_marked("--offline")


@pytest.mark.parametrize("key", ["python", "platform"])
def test_one_with_no_real_target_is_refused_and_can_be_written_again(project, snapshot, key):
    snapshot.write_text(json.dumps(json.loads(snapshot.read_text()) | {key: "other"}))
    assert "damaged" in project.check().stderr
    assert project.run("snapshot").code == 0


@pytest.mark.parametrize(("old", "new"), [('"1.3"', '"one"'), ('"step": 0', '"step": 7'), ('"kit.gone"', '""')])
def test_one_with_an_entry_that_cannot_be_true_is_refused(project, snapshot, old, new):
    snapshot.write_text(snapshot.read_text().replace(old, new))
    assert_refused(project.check("--offline"), ".compatcheck-snapshot.json")


def test_one_for_a_python_older_than_the_setting_takes_still_opens(project):
    project.write({".python-version": "3.7\n", "app.py": ""})
    assert [project.command(name, "--no-index").code for name in ("snapshot", "check")] == [0, 0]


def test_a_later_format_is_refused_and_kept(project, snapshot):
    snapshot.write_text('{"version": 99}')
    assert "upgrade compatcheck" in project.run("snapshot").stderr
    assert snapshot.read_text() == '{"version": 99}'


def test_format_1_as_it_was_released_still_opens(project):
    """Never write this file again: a change that fails here needs a new format version and a migration."""
    stored = Path(__file__).with_name("snapshot-format-1.json").read_bytes()
    project.write({**FILES, ".compatcheck-snapshot.json": stored}).assert_as_marked("--offline")


def test_for_another_target_it_names_the_command_that_moves_it(project, snapshot):
    run = project.check("--offline", "--python-version", "3.12")
    assert run.code == 2
    assert "`compatcheck snapshot --python-version 3.12`" in run.stderr


def test_format_1_leaves_a_question_about_an_object_unverified_and_a_new_import_stale(project):
    stored = Path(__file__).with_name("snapshot-format-1.json").read_bytes()
    project.write({**FILES, ".compatcheck-snapshot.json": stored, "more.py": "import kit\nkit.launch().stop"})
    snapshot = project.root / ".compatcheck-snapshot.json"
    snapshot.write_text(
        snapshot.read_text().replace('"kit": "present",', '"kit": "present", "kit .launch (0)": "present",')
    )
    run = project.check("--offline")
    assert any("format 1" in entry["reason"] for entry in run.json["unverified"])
    assert "has format 1" in run.stdout
    assert project.write({"more.py": "from kit import other"}).check("--offline").code == 2


def test_format_1_outlives_a_declaration_that_its_release_did_not_read_but_no_other_version(project):
    stored = Path(__file__).with_name("snapshot-format-1.json").read_bytes()
    project.write({**FILES, ".compatcheck-snapshot.json": stored, "requirements-docs.txt": "theme==1.0"})
    assert "no answer for the pin theme" in project.assert_as_marked("--offline").stdout
    run = project.write({"requirements.txt": FILES["requirements.txt"].replace("web==1.0", "web==2.0")}).check(
        "--offline"
    )
    assert (run.code, "`web==2.0` (it holds 1.0)" in run.stderr) == (2, True)
