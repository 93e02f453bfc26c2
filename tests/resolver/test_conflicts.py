"""Pins that can't be installed together."""

import pytest


@pytest.fixture
def published(project):
    for version in ("1.0", "2.0"):
        project.publish(f"core=={version}", {"core.py": ""})
        project.publish(f"new=={version}", {"new.py": ""}, requires=["core>=2"])
        project.publish(f"mixed=={version}", {"mixed.py": ""}, requires=[f"core=={version}"])
    project.publish("old==1.0", {"old.py": ""}, requires=["core<2"])
    project.publish("outer==1.0", {"outer.py": ""}, requires=["new==2.0"])
    return project


def in_folders(project, files):
    for number, text in enumerate(files):
        project.write({f"p{number}/requirements.txt": text, f"p{number}/app.py": "import old\n"})
    return project


def test_what_an_installer_can_solve_is_not_reported(published):
    in_folders(published, ["old==1.0\nmixed", "old\nnew==1.0; python_version < '3'", "old==1.0\nmixed==1.0"])
    overridden = '[project]\ndependencies = ["old", "new"]\n[tool.uv]\noverride-dependencies = ["core==2.0"]'
    published.write({"uv/pyproject.toml": overridden, "uv/app.py": "import old", "p0/requirements-dev.txt": "new==1.0"})
    published.write({"p2/sub/requirements.txt": "new==1.0", "p2/sub/app.py": "import new"})
    published.assert_as_marked()


def test_the_later_declaration_is_reported_and_the_rest_is_checked(published):
    later = ("new==1.0", "new", "core==2.0", "core>1.5,>=2", "outer==1.0", "old>1")
    in_folders(published, [f"old==1.0\n{pin}  # unresolved-pin" for pin in later])
    said = published.write({"p0/app.py": "from old import gone  # missing-import"}).assert_as_marked().said
    assert "new==1.0 can't be installed together with old==1.0: " in said
    assert "new 1.0 requires core>=2, but old 1.0 requires core<2" in said
    assert "new 2.0, which outer requires, requires core>=2" in said


def test_a_range_gives_way_to_a_pin_beside_it(published):
    published.write({"requirements.txt": "old==1.0\nmixed", "app.py": "from mixed import gone"})
    assert [finding["version"] for finding in published.check().findings] == ["1.0"]
