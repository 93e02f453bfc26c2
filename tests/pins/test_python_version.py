import sys

import pytest

RUNNING = "{}.{}".format(*sys.version_info)
CASES = {
    "the running one if it is allowed": ({"pyproject.toml": '[project]\nrequires-python = ">=3.8"'}, RUNNING),
    "else the project's lowest": ({"setup.cfg": "[options]\npython_requires = >=3.9, <3.11"}, "3.9"),
    "in Poetry's words": ({"pyproject.toml": '[tool.poetry.dependencies]\npython = "~3.10"'}, "3.10"),
    "in setup.py": ({"setup.py": 'import setuptools\nsetuptools.setup(python_requires=">=3.6,<3.10")'}, "3.8"),
    "the version file first": ({".python-version": "# ours\ncpython-3.10.4\n3.9\n"}, "3.10"),
    "unless it names an environment": ({".python-version": "my-env\n"}, RUNNING),
}


@pytest.mark.parametrize(("files", "expected"), CASES.values(), ids=CASES)
def test_the_target_python(project, files, expected):
    project.publish("kit==1.0", {"kit.py": ""})
    pin = f'kit==1.0; python_version == "{expected}"\n'
    project.write({**files, "requirements.txt": pin, "app.py": "from kit import gone\n"})
    run = project.command("check", "--format", "json", "--index-url", project.index.url, "--cache-dir", project.cache)
    assert run.places == ["app.py:1 missing-import"]


@pytest.mark.parametrize("version", ["2.7", "3.x"])
def test_a_bad_version_is_a_usage_error(project, version):
    run = project.run("pins", "--python-version", version)
    assert run.code == 2
    assert version in run.stderr
