import pytest

MARKER = "__path__ = __import__('pkgutil').extend_path(__path__, __name__)\n"
CORE = {"cloud/kit/core.py": "x = 1\n"}
EVENTS = {"cloud/kit/events.py": "class Event: ...\n"}
PINS = "cloud-kit==2.0\n"
IMPORT = "from cloud.kit.events import Event"


@pytest.fixture(params=[{}, {"cloud/__init__.py": MARKER, "cloud/kit/__init__.py": MARKER}], ids=["native", "pkgutil"])
def markers(request, project):
    project.publish("cloud-kit==2.0", CORE | request.param)
    return request.param


def test_a_child_that_no_release_has_is_unverified(project, markers):
    project.publish("cloud-kit==1.0", CORE | markers)
    run = project.write({"requirements.txt": PINS, "app.py": f"{IMPORT}\n"}).assert_as_marked()
    assert "cloud.kit.events.Event" in run.unverified


def test_a_child_that_moved_to_another_wheel_of_the_set_is_present(project, markers):
    project.publish("cloud-kit==1.0", CORE | EVENTS | markers)
    project.publish("cloud-events==1.0", EVENTS | markers)
    project.write({"requirements.txt": PINS + "cloud-events==1.0\n", "app.py": f"{IMPORT}\n"})
    assert not project.assert_as_marked().unverified


def test_a_distribution_that_is_not_read_may_have_the_child(project, markers):
    project.publish("cloud-kit==1.0", CORE | EVENTS | markers)
    project.write({"requirements.txt": PINS + "cloud-events==1.0\n", "app.py": f"{IMPORT}\n"})
    assert "cloud.kit.events.Event" in project.assert_as_marked("--unchecked", "cloud-events").unverified


@pytest.mark.parametrize("line", [IMPORT, "from cloud.kit import events"])
def test_a_child_that_another_release_has_is_absent(project, markers, line):
    project.publish("cloud-kit==1.0", CORE | EVENTS | markers)
    project.write({"requirements.txt": PINS, "app.py": f"{line}  # missing-import\n"})
    assert "go back with `cloud-kit<=1.0`" in project.assert_as_marked().said


def test_a_child_beside_the_regular_packages_of_a_namespace(project):
    kept = {"cloud/trace/__init__.py": "x = 1\n"}
    project.publish(
        "cloud-api==1.0", {**kept, "cloud/events/__init__.py": "class Event: ...\n", "cloud/x/__init__.py": MARKER}
    )
    project.publish("cloud-api==2.0", kept)
    app = "from cloud.events import Event  # missing-import\nfrom cloud.x import storage\n"
    run = project.write({"requirements.txt": "cloud-api==2.0\n", "app.py": app}).assert_as_marked()
    assert list(run.unverified) == ["cloud.x.storage"]
