"""No wheel to be had, and `--python`."""

import zipfile

import pytest

from tests.support.kit import APP, NEW, OLD, THE_BUG, assert_refused
from tests.support.wheels import build_wheel

FROM_GIT = APP | {"requirements.txt": "kit @ git+https://example.test/kit.git\n"}


@pytest.fixture
def environment(project):
    """Unpacks wheels into an environment, and gives the path of its interpreter, which could not be run."""
    python = project.scratch / "env/bin/python"
    python.parent.mkdir(parents=True)
    python.write_text("")

    def add(pin, files):
        with zipfile.ZipFile(build_wheel(pin, files, project.scratch / "built")) as archive:
            archive.extractall(project.scratch / "env/lib/python3.11/site-packages")
        return python

    return add


@pytest.fixture
def only_an_sdist(project):
    (sdist := project.wheels / "kit-1.0.tar.gz").write_bytes(b"")
    project.write(APP).index.add(sdist)


def test_an_sdist_is_unverified_and_no_finding(project, only_an_sdist):
    run = project.check()
    assert run.places == []
    assert "sdist" in run.unverified["kit.launch"]


def test_a_wheel_wins_over_the_environment(project, environment):
    project.write(APP).publish("kit==1.0", NEW)
    assert project.check("--python", environment("kit==1.0", OLD)).places == []


def test_an_editable_install_proves_nothing(project, environment):
    files = {"kit.pth": "/somewhere\n", "kit-1.0.dist-info/direct_url.json": '{"dir_info": {"editable": true}}'}
    run = project.write(FROM_GIT).check("--python", environment("kit==1.0", files))
    assert run.places == []
    assert "git" in run.unverified["kit.launch"]


def test_the_environment_stands_in_for_a_git_url_and_a_reinstall_is_seen(project, environment):
    assert project.write(FROM_GIT).check("--python", environment("kit==1.0", OLD)).places == THE_BUG
    assert project.check("--python", environment("kit==1.0", NEW)).places == []


def test_another_version_than_the_pins_is_said(project, environment, only_an_sdist):
    run = project.check("--python", environment("kit==1.1", NEW).parent.parent, "--format", "text")
    assert "has 1.1 and not the declared kit==1.0" in run.stdout


def test_the_environment_supplies_undeclared_imports(project, environment):
    project.write({"app.py": APP["app.py"]})
    assert project.check("--python", environment("kit==1.0", OLD)).places == THE_BUG


def test_another_build_in_the_environment_does_not_mix_with_the_declared_one(project, environment):
    project.write(APP).publish("kit==1.0", OLD)
    assert project.check("--python", environment("kit-gpu==1.0", NEW)).places == THE_BUG


def test_a_path_that_is_no_environment_is_refused(project):
    assert_refused(project.write(APP).check("--python", project.home), "--python", "site-packages")
