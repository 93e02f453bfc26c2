"""conda's and pixi's pins, for which the wheel of the same version is read."""

import pytest

SPECS = {
    "kit": "kit",
    "kit=1": "kit==1.*",
    "kit=1.5": "kit==1.5.*",
    "kit=1.5.2": "kit==1.5.2",
    "kit==1.5": "kit==1.5",
    "kit 1.5*": "kit==1.5.*",
    "kit=1.5=py311h0_0": "kit==1.5",
    "kit=1.5.*=*cuda*": "kit==1.5.*",
    "kit >= 1.2, < 2": "kit>=1.2,<2",
    "conda-forge/linux-64::Kit_Two>=1": "kit-two>=1",
    "kit[version='>=1,<2', build=py*]": "kit>=1,<2",
    "https://example.test/linux-64/kit-two-1.5-py_0.tar.bz2": "kit-two==1.5",
    "pytorch::pytorch=2.1.0": "torch==2.1.0",
    "matplotlib-base": "matplotlib",
    "python=3.11": None,
    "ffmpeg=4.3": None,
    "libpng=1.6.39": None,
    "lame=3.100=h7b6447c_0": None,
    "kit=9e": None,
}


def test_specs(pins):
    listed = pins({"environment.yml": "dependencies:\n" + "".join(f'- "{spec}"\n' for spec in SPECS)})
    assert listed == [f"environment.yml:{line} file {pin}" for line, pin in enumerate(SPECS.values(), 2) if pin]


def test_a_bad_spec_and_bad_yaml_are_findings(project):
    files = {"environment.yml": "dependencies:\n- kit=>1  # unresolved-pin\n", "a/app.py": ""}
    project.write({**files, "a/env.yml": "dependencies:\n- a\nb c: ]  # unresolved-pin\n"}).assert_as_marked()


def pixi_lock(**platforms):
    listed = (f"      {name.replace('_', '-')}:\n      - conda: {url}\n" for name, url in platforms.items())
    return "version: 6\nenvironments:\n  default:\n    packages:\n" + "".join(listed)


CASES = {
    "pip replaces what doesn't satisfy it": {"env.yml": "dependencies:\n- kit=1.0\n- pip:\n  - kit>=1.5,<2"},
    "beside a manifest's range": {"requirements.txt": "kit", "environment.yml": "dependencies: [kit=1.5]"},
    "never against an exact pin": {"requirements.txt": "kit==1.5", "environment.yml": "dependencies: [kit=2.0]"},
    "selectors": {"environment.yml": "dependencies:\n- kit=1.0  # [win]\n- sel(osx): kit=2\n- sel(unix): kit=1.5"},
    "pixi's target": {"pixi.toml": '[dependencies]\nkit = "2.*"\n[target.linux-64.dependencies]\nkit = "1.*"'},
    "pixi's default feature": {
        "pixi.toml": '[feature.a.pypi-dependencies]\nkit = "<2"\n[feature.b.pypi-dependencies]\nkit = "==3"\n'
        '[environments]\ndefault = ["a"]'
    },
    "pixi's lock": {
        "pixi.toml": '[dependencies]\nkit = "*"',
        "pixi.lock": pixi_lock(win_64="c/kit-2.0-py_0.conda", linux_64="c/kit-1.5-py_0.conda"),
    },
    "the lock's name for the distribution": {
        "pixi.lock": pixi_lock(linux_64="c/odd-1.5-py_0.conda")
        + "packages:\n- conda: c/odd-1.5-py_0.conda\n  purls:\n  - pkg:pypi/kit?source=hash-mapping\n"
    },
    "conda-lock": {
        "environment.yml": "dependencies: [kit]",
        "conda-lock.yml": "package:\n- {name: kit, version: '2.0', manager: conda, platform: osx-64}\n"
        "- {name: kit, version: '1.5', manager: conda, platform: linux-64}",
    },
}


@pytest.mark.parametrize("files", CASES.values(), ids=CASES)
def test_the_version_that_runs(checked, files):
    assert checked(files, "--platform", "linux") == ["1.5"]


def test_a_version_that_only_conda_has_is_unverified(project, checked):
    assert checked({"environment.yml": "dependencies: [kit=1.7]"}) == []
    assert "comes from conda" in project.check().unverified["kit.only_in_1_0"]
