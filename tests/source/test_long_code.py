"""The bounds that keep time linear leave a use unverified, and never make it absent."""

import pytest

KIT = {"kit/__init__.py": "__version__ = '1.0'\ndef ask(n): ...\nclass Old: ...\nclass New:\n    def send(self): ...\n"}
NEEDS_NEWER = "    if kit.__version__ < '2':\n        return\n"


@pytest.fixture
def pinned(project):
    project.publish("kit==1.0", KIT)
    return project.write({"requirements.txt": "kit==1.0\n"})


def exits(test):
    return "".join(f"    if {test.format(number)}:\n        return\n" for number in range(200))


def test_a_version_test_still_counts_after_many_tests_of_options(pinned):
    options = exits("mode == {}")
    guarded = f"def guarded(mode):\n{NEEDS_NEWER}{options}    kit.fresh()\n"
    plain = f"def plain(mode):\n{options}    kit.fresh()  # missing-attribute\n"
    run = pinned.write({"app.py": f"import kit\n{guarded}{plain}"}).assert_as_marked()
    assert "kit.fresh" not in run.unverified


def test_too_many_tests_of_imported_names_leave_a_use_unverified(pinned):
    source = f"import kit\ndef run():\n{NEEDS_NEWER}{exits('kit.ask({})')}    kit.fresh()\n"
    assert "kit.fresh" in pinned.write({"app.py": source}).assert_as_marked().unverified


def test_a_name_with_too_many_bindings_may_hold_anything(pinned):
    rebound = "".join(f"    if mode == {number}:\n        client = kit.Old()\n" for number in range(50))
    source = f"import kit\ndef run(mode):\n    client = kit.New()\n{rebound}    client.send()\n"
    assert pinned.write({"app.py": source}).assert_as_marked().json["summary"]["unknown"] == 1
