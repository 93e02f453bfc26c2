import json

import pytest

KIT = {"kit/__init__.py": "class Client:\n    def send(self): ...\n"}
HEAD = "import sys, kit, app\nfrom unittest import mock\nfrom unittest.mock import patch as replace\n"
CALL = "kit.Client().send(retries=1)"


@pytest.fixture
def project(project):
    project.publish("kit==1.0", KIT)
    return project.write({"requirements.txt": "kit==1.0", "app.py": f"import kit\n{CALL}  # bad-call\n"})


@pytest.mark.parametrize(
    "opening",
    [
        "def test_a():\n  with mock.patch('kit.Client'):",
        "def test_a():\n  with replace(target='app.kit.Client.send'):",
        "def test_a():\n  with mock.patch.multiple(kit, Client=mock.DEFAULT):",
        "def test_a():\n  with mock.patch.multiple('kit.Client', send=mock.DEFAULT):",
        "def test_a():\n  with mock.patch.dict('sys.modules', {'kit.Client': 1}):",
        "@mock.patch.object(kit.Client, 'send')\ndef test_a(send):",
        "def test_a(monkeypatch):\n    monkeypatch.setattr(kit, 'Client', print)",
        "def test_a(monkeypatch):\n    monkeypatch.setattr('kit.Client.send', print)",
        "def test_a(mocker, client):\n    mocker.patch.object(client, 'send')",
        "def test_a():\n    mock.patch('kit.Client').start()",
    ],
)
def test_a_patch_covers_its_own_test_and_no_other_code(project, opening):
    test = f"{HEAD}{opening}\n    {CALL}\ndef test_b():\n    {CALL}  # bad-call\n"
    project.write({"tests/test_a.py": test, "tests/test_c.py": f"import kit\n{CALL}  # bad-call\n"})
    assert "tests/test_a.py patches" in project.assert_as_marked().unverified["kit.Client().send"]


def test_it_covers_helpers_and_the_mocks_that_it_made(project):
    test = f"""{HEAD}import helpers
def helper():
    {CALL}
def test_a(monkeypatch):
    with mock.patch("kit.Client"):
        helper()
    {CALL}  # bad-call
    with mock.patch("kit.Client"):
        client = kit.Client()
    client.close()
    monkeypatch.setitem(sys.modules, "kit.fast", mock.Mock())
    from kit.fast import kernel
"""
    project.write({"tests/test_a.py": test, "tests/helpers.py": f"import kit\ndef f(): {CALL}"}).assert_as_marked()


@pytest.mark.parametrize(
    "fixture",
    [
        "def fake():\n    with mock.patch('kit.Client'):\n        yield",
        "def fake(monkeypatch):\n    monkeypatch.setattr(kit, 'Client', print)",
        "class Base:\n    def setUp(self):\n        self.mocker.patch('kit.Client')",
    ],
)
def test_a_shared_fixture_covers_every_test(project, fixture):
    project.write({"conftest.py": HEAD + fixture, "tests/test_a.py": f"import kit\ndef test_a(): {CALL}"})
    project.assert_as_marked()


@pytest.mark.parametrize(
    "patching", ["mock.patch('kit.Client').start()", "with mock.patch('kit.Client'):\n    app.run()"]
)
def test_a_patch_in_the_application_covers_what_it_runs(project, patching):
    project.write({"main.py": HEAD + patching, "app.py": f"import kit\ndef run(): {CALL}"}).assert_as_marked()


def test_a_snapshot_from_when_patches_lasted_still_passes(project):
    project.write({"tests/test_a.py": "def test_a(client):\n    client.send = print"})
    assert project.run("snapshot").code == 0
    snapshot = project.root / ".compatcheck-snapshot.json"
    held = json.loads(snapshot.read_text())
    apis = {
        key: {text: answer for text, answer in of.items() if ".send" not in text} for key, of in held["apis"].items()
    }
    snapshot.write_text(json.dumps(held | {"version": 1, "apis": apis}))
    project.write({"tests/test_a.py": "def test_a(client, monkeypatch):\n    monkeypatch.setattr(client, 'send', 1)"})
    run = project.check("--offline")
    assert (run.code, "kit.Client().send" in run.unverified) == (0, True)
    assert "run `compatcheck snapshot`" in run.json["summary"]["notices"][0]
