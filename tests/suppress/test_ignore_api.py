import pytest

KIT = {"kit/__init__.py": "class Client:\n    pass\n"}
APP = "import kit\nkit.outbox\nkit.outbox_size\nkit.Client().send\nkit.Client.close\n"


@pytest.mark.parametrize(
    ("names", "left"),
    [
        ("kit", [2, 3, 4, 5]),
        ("kit.out.*", [2, 3, 4, 5]),
        ("kit.Client", [2, 3, 4, 5]),
        ("kit.outbox", [3, 4, 5]),
        ("kit.outbox.*", [3, 4, 5]),
        ("kit.Client.send,kit.Client().close", [2, 3]),
        ("kit.Client.*", [2, 3]),
        ("kit.*", []),
    ],
)
def test_only_the_named_apis_are_accepted(project, names, left):
    project.publish("kit==1.0", KIT)
    run = project.write({"requirements.txt": "kit==1.0", "app.py": APP}).check("--ignore-api", names)
    assert [finding["line"] for finding in run.findings] == left
    assert run.json["summary"]["accepted"] == 4 - len(left)


def test_the_option_adds_to_the_setting(project):
    project.publish("kit==1.0", KIT)
    project.write({"requirements.txt": "kit==1.0", "app.py": APP, "compatcheck.toml": 'ignore-api = ["kit.outbox"]'})
    assert project.check("--ignore-api", "kit.Client.*").places == ["app.py:3 missing-attribute"]


@pytest.mark.parametrize("name", ["*", "kit.*.send", "kit*", "kit.", "fleet-kit"])
def test_a_malformed_name_is_refused_with_its_place(project, name):
    run = project.write({"compatcheck.toml": f'ignore-api = ["{name}"]'}).check()
    assert run.code == 2
    assert "compatcheck.toml:1" in run.stderr
    assert f"expected a dotted name such as `kit.outbox` or `kit.fast.*`, not `{name}`" in run.stderr
