import pytest


def manifest(*required, **extras):
    listed = "".join(f"{name} = {list(pins)}\n" for name, pins in extras.items())
    return f'[project]\nname = "app"\ndependencies = {list(required)}\n[project.optional-dependencies]\n{listed}'


CASES = {
    "a range takes its newest release": ({"requirements.txt": "kit<3"}, ["2.0"]),
    "ranges narrow each other": ({"pyproject.toml": manifest("kit<3"), "requirements.txt": "kit!=2.0"}, ["1.5"]),
    "a pin beats a range": ({"pyproject.toml": manifest("kit>=2"), "requirements.txt": "kit==1.0"}, ["1.0"]),
    "a compiled file beats its source": ({"requirements.in": "kit", "requirements.txt": "kit==1.5"}, ["1.5"]),
    "a constraint caps": ({"requirements.txt": "kit\n-c caps.txt", "caps.txt": "kit<2"}, ["1.5"]),
    "a constraint declares nothing": ({"requirements.txt": "-c caps.txt", "caps.txt": "kit==1.0"}, []),
    "a false marker doesn't count": ({"requirements.txt": 'kit==1.0; python_version<"3"\nkit==2.0'}, ["2.0"]),
    "a side file adds a library": ({"requirements.txt": "", "requirements-dev.txt": "kit==1.0"}, ["1.0"]),
    "a side file changes nothing main": ({"requirements/base.txt": "kit", "requirements/npu.txt": "kit<2"}, ["3.0"]),
    "a side file's constraint stays its own": (
        {"requirements.txt": "kit", "requirements/min.txt": "-c caps.txt", "requirements/caps.txt": "kit==1.0"},
        ["3.0"],
    ),
    "side files that agree are one": ({"requirements/a.txt": "kit", "requirements/b.txt": "kit==1.5"}, ["1.5"]),
    "an extra that an editable install asks for is main": (
        {"pyproject.toml": manifest("kit", old=["kit==1.0"], all=["app[old]"]), "requirements.txt": "-e .[all]"},
        ["1.0"],
    ),
    "a path dependency brings its own": (
        {"requirements.txt": "./lib", "lib/setup.cfg": "[metadata]\nname = lib\n[options]\ninstall_requires = kit<2"},
        ["1.5"],
    ),
    "a conda environment alone is main": ({"environment.yml": "dependencies:\n- pip:\n  - kit==1.0"}, ["1.0"]),
}


@pytest.mark.parametrize(("files", "versions"), CASES.values(), ids=CASES)
def test_the_version_that_runs(checked, files, versions):
    assert checked(files) == versions


ALTERNATIVES = {
    "extras": {"pyproject.toml": manifest(all=["kit"], cpu=["kit==1.0"], gpu=["kit==3.0"])},
    "side files": {"requirements/cpu.txt": "kit==1.0", "requirements/gpu.txt": "kit>2"},
    "an extra that narrows a main range": {"pyproject.toml": manifest("kit", old=["kit==1.0"])},
}


@pytest.mark.parametrize("files", ALTERNATIVES.values(), ids=ALTERNATIVES)
def test_alternatives_are_each_checked(checked, files):
    assert checked(files) == ["1.0", "3.0"]


BELOW = {
    "a subtree's pin governs it": ({"sub/requirements.txt": "kit==2.0"}, ["2.0"]),
    "a subtree inherits the rest": ({"sub/requirements.txt": "# nothing"}, ["1.0"]),
    "a subtree's range keeps a pin that fits": ({"sub/requirements.txt": "kit<3"}, ["1.0"]),
    "a subtree's range drops a pin that doesn't": ({"sub/requirements.txt": "kit>1.0,<3"}, ["2.0"]),
    "a project inherits nothing": ({"sub/pyproject.toml": manifest("kit")}, ["3.0"]),
    "settings alone make no project": ({"sub/pyproject.toml": "[tool.ruff]", "sub/setup.cfg": "[flake8]"}, ["1.0"]),
    "a module named setup makes no project": ({"sub/setup.py": "def setup(): ...\nsetup()"}, ["1.0"]),
}


@pytest.mark.parametrize(("files", "versions"), BELOW.values(), ids=BELOW)
def test_below_a_root_that_pins(checked, files, versions):
    assert checked({"requirements.txt": "kit==1.0", **files}, at="sub/app.py") == versions


def test_with_overrides_in_every_scope(checked):
    files = {"requirements.txt": "kit==1.0", "sub/pyproject.toml": manifest("kit>=3")}
    assert checked(files, "--with", "kit==1.5", at="sub/app.py") == ["1.5"]


def test_given_requirements_replace_those_found(checked):
    files = {"pyproject.toml": manifest("kit==1.0"), "ci/pins.txt": "kit==2.0"}
    assert checked(files, "--requirements", "ci/pins.txt") == ["2.0"]


def test_a_bad_with_is_a_usage_error(project):
    run = project.run("pins", "--with", "kit=1")
    assert run.code == 2
    assert "kit==1" in run.stderr
