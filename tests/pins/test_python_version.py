import json
import sys

import pytest

from compatcheck.settings.names import SNAPSHOT_FILE

RUNNING = "{}.{}".format(*sys.version_info)
CASES = {
    "the running one if it is allowed": ({"pyproject.toml": '[project]\nrequires-python = ">=3.8"'}, RUNNING),
    "else the project's lowest": ({"setup.cfg": "[options]\npython_requires = >=3.9, <3.11"}, "3.9"),
    "in Poetry's words": ({"pyproject.toml": '[tool.poetry.dependencies]\npython = "~3.10"'}, "3.10"),
    "in setup.py": ({"setup.py": 'import setuptools\nsetuptools.setup(python_requires=">=3.6,<3.10")'}, "3.8"),
    "the version file first": ({".python-version": "# ours\ncpython-3.10.4\n3.9\n"}, "3.10"),
    "conda's": ({"environment.yml": "dependencies: [python=3.10.4=h0_0]"}, "3.10"),
    "a Pipfile's": ({"Pipfile": '[requires]\npython_version = "3.9"'}, "3.9"),
    "pixi's": ({"pixi.toml": '[dependencies]\npython = ">=3.9,<3.11"'}, "3.9"),
    "unless it names an environment": ({".python-version": "my-env\n"}, RUNNING),
}


@pytest.mark.parametrize(("files", "expected"), CASES.values(), ids=CASES)
def test_the_target_python(project, files, expected):
    project.publish("kit==1.0", {"kit.py": ""})
    pin = f'kit==1.0; python_version == "{expected}"\n'
    project.write({**files, "requirements.txt": pin, "app.py": "from kit import gone\n"})
    run = project.command("check", "--format", "json", "--index-url", project.index.url, "--cache-dir", project.cache)
    assert run.places == ["app.py:1 missing-import"]


def test_the_running_pythons_patch_release_does_not_matter(project):
    project.write({"app.py": ""}).command("snapshot", "--index-url", project.index.url, "--cache-dir", project.cache)
    assert json.loads((project.root / SNAPSHOT_FILE).read_text())["python"] == RUNNING


def test_each_project_and_script_has_its_own_python_also_in_a_snapshot(project):
    project.publish("kit==1.0", {"kit.py": "import sys\nif sys.version_info < (3, 20):\n    early = 1\n"})
    header = '# /// script\n# requires-python = ">=3.20"\n# dependencies = ["kit"]\n# ///\n'
    late = '[project]\nrequires-python = ">=3.20"\ndependencies = ["kit"]'
    use = "from kit import early\n"
    project.write({"requirements.txt": "kit", "app.py": use, "run.py": header + use})
    project.write({"late/pyproject.toml": late, "late/app.py": use})
    options = ["--index-url", project.index.url, "--cache-dir", project.cache]
    expected = ["late/app.py:1 missing-import", "run.py:5 missing-import"]
    assert project.command("check", "--format", "json", *options).places == expected
    assert project.check().places == []
    assert project.command("snapshot", *options).code == 0
    assert project.command("check", "--format", "json", "--offline").places == expected


@pytest.mark.parametrize("version", ["2.7", "3.x"])
def test_a_bad_version_is_a_usage_error(project, version):
    run = project.run("pins", "--python-version", version)
    assert run.code == 2
    assert version in run.stderr
