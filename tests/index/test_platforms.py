"""Which wheel of a release is read."""

import dataclasses

import pytest

from compatcheck.index.platforms import platform_target
from compatcheck.support.errors import CompatcheckError
from tests.support.kit import APP, NEW, OLD, THE_BUG

TAGS = [
    "py3-none-any",
    "cp310-cp310-manylinux_2_17_x86_64",
    "cp311-cp311-manylinux2014_x86_64",
    "cp311-cp311-manylinux_2_34_x86_64",
    "cp311-cp311-musllinux_1_2_x86_64",
    "cp39-abi3-manylinux_2_17_aarch64.manylinux2014_aarch64",
    "cp311-cp311-macosx_10_9_universal2",
    "cp311-cp311-macosx_14_0_arm64",
    "cp311-cp311-win_amd64",
    "cp313-cp313t-manylinux_2_17_x86_64",
]


@pytest.mark.parametrize(
    ("platform", "python", "tag"),
    [
        ("linux", 11, "cp311-cp311-manylinux_2_34_x86_64"),
        ("linux", 10, "cp310-cp310-manylinux_2_17_x86_64"),
        ("linux", 13, "py3-none-any"),
        ("manylinux_2_28_x86_64", 11, "cp311-cp311-manylinux2014_x86_64"),
        ("musllinux_1_2_x86_64", 11, "cp311-cp311-musllinux_1_2_x86_64"),
        ("linux-aarch64", 12, "cp39-abi3-manylinux_2_17_aarch64.manylinux2014_aarch64"),
        ("macos", 11, "cp311-cp311-macosx_14_0_arm64"),
        ("macosx_12_0_arm64", 11, "cp311-cp311-macosx_10_9_universal2"),
        ("macos-x86_64", 11, "cp311-cp311-macosx_10_9_universal2"),
        ("windows", 11, "cp311-cp311-win_amd64"),
        ("windows-arm64", 11, "py3-none-any"),
    ],
)
def test_the_best_fitting_wheel_is_chosen(project, new_catalog, platform, python, tag):
    for each in TAGS:
        project.publish("kit==1.0", OLD, tag=each)
    target = dataclasses.replace(platform_target(platform), python=(3, python, 99))
    (release,) = new_catalog(target).releases("kit").releases
    assert (release.filename, release.notice) == (f"kit-1.0-{tag}.whl", None)


@pytest.mark.parametrize("platform", [None, "macos", "windows", "win32", "linux-arm64", "manylinux2014_x86_64"])
def test_a_targets_platform_reads_back(platform):
    assert platform_target(platform_target(platform).platform) == platform_target(platform)


def test_an_unknown_platform_is_refused_with_examples():
    with pytest.raises(CompatcheckError, match=r"'linus'.*linux-aarch64"):
        platform_target("linus")


def test_a_linux_wheel_stands_in_and_the_summary_says_so(project):
    project.write(APP).publish("kit==1.0", OLD, tag="cp311-cp311-manylinux_2_17_x86_64")
    project.publish("kit==1.0", NEW, tag="cp311-cp311-win_amd64")
    assert project.check("--platform", "windows").places == []
    assert project.check("--platform", "macos").places == THE_BUG
    assert "a Linux one was read" in project.check("--platform", "macos", "--format", "text").stdout
