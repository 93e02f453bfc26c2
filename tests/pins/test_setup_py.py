import textwrap

import pytest


def setup_py(text):
    return {"setup.py": "import os, re, sys, setuptools\n" + textwrap.dedent(text).lstrip("\n")}


def test_nothing_is_run_or_written(project, pins):
    text = f"""
        import pathlib, subprocess
        open("written", "w").write("x")
        pathlib.Path("written").write_text("x")
        os.system("touch written")
        subprocess.run([{str(project.scratch)!r}])
        os.remove("setup.py")
        setuptools.setup(install_requires=["kit"])
    """
    assert pins(setup_py(text)) == ["setup.py:8 required kit"]
    assert [path.name for path in project.root.iterdir()] == ["setup.py"]


def test_a_table_of_versions(pins):
    text = """
        TABLE = [
            "one>=1",
            "two<2",
        ]
        by_name = {re.match(r"\\w+", text).group(): text for text in TABLE}
        def pick(*names):
            return [by_name[name] for name in names]
        VERSION = "3.0"
        extras = {"fast": pick("two") + [f"three=={VERSION}"]}
        extras[':os_name == "nt"'] = ["four"]
        if __name__ == "__main__":
            setuptools.setup(install_requires=pick("one"), extras_require=extras)
    """
    assert pins(setup_py(text)) == [
        "setup.py:3 required one>=1",
        "setup.py:4 extra:fast two<2",
        "setup.py:10 extra:fast three==3.0",
        'setup.py:11 required four; os_name == "nt"',
    ]


def test_the_same_words_twice_keep_their_own_lines(pins):
    text = """
        setuptools.setup(extras_require={
            "cpu": ["kit==1"],
            "gpu": ["kit==1"],
        })
    """
    assert pins(setup_py(text)) == ["setup.py:3 extra:cpu kit==1", "setup.py:4 extra:gpu kit==1"]


def test_pins_read_from_files_point_at_those_files(pins):
    text = """
        from pathlib import Path
        HERE = Path(__file__).resolve().parent
        def read(path):
            with open(path, encoding="utf-8") as file:
                for line in file:
                    if line.strip() and not line.startswith("#"):
                        yield line.strip()
        extras = {path.stem: list(read(path)) for path in (HERE / "extras").glob("*.txt")}
        setuptools.setup(install_requires=list(read(os.path.join(HERE, "requirements.txt"))), extras_require=extras)
    """
    files = {"requirements.txt": "# main\none\ntwo==2\n", "extras/a.txt": "three\none\n", "extras/b.txt": "one\n"}
    assert pins(setup_py(text) | files) == [
        "extras/a.txt:1 extra:a three",
        "extras/a.txt:2 extra:a one",
        "extras/b.txt:1 extra:b one",
        "requirements.txt:2 required one",
        "requirements.txt:3 required two==2",
    ]


def test_the_projects_own_modules(pins):
    text = """
        from tools.needs import NEEDS
        about = {}
        exec(open("app/version.py").read(), about)
        setuptools.setup(install_requires=NEEDS + ["app-core==" + about["__version__"]])
    """
    files = {"tools/needs.py": 'NEEDS = ["one"]\n', "app/version.py": '__version__ = "1.2"\n'}
    assert pins(setup_py(text) | files) == ["setup.py:5 required app-core==1.2", "tools/needs.py:1 required one"]


def test_branches_follow_the_target_and_an_empty_environment(pins):
    text = """
        needs = ["for-windows" if sys.platform == "win32" else "for-others"]
        if sys.version_info < (3, 10):
            needs.append("backport")
        if os.environ.get("NIGHTLY"):
            needs.append("nightly")
        setuptools.setup(install_requires=needs)
    """
    assert pins(setup_py(text), "--platform", "win_amd64", "--python-version", "3.9", env={"NIGHTLY": "1"}) == [
        "setup.py:2 required for-windows",
        "setup.py:4 required backport",
    ]


def test_what_cant_be_worked_out_is_a_finding_and_the_rest_is_checked(project):
    project.publish("kit==1.0", {"kit.py": ""})
    text = """
        import subprocess
        needs = ["kit==1.0"]
        needs.append("other==" + subprocess.check_output(["git", "describe"]).decode())  # unresolved-pin
        setuptools.setup(version=subprocess.check_output(["git", "describe"]), install_requires=needs)
    """
    project.write(setup_py(text) | {"app.py": "from kit import gone  # missing-import\n"}).assert_as_marked()


def test_a_file_outside_the_root_is_not_read(project, pins):
    (project.scratch / "outside.txt").write_text("kit\n")
    assert pins(setup_py('setuptools.setup(install_requires=open("../outside.txt").read())')) == []
    assert project.check().places == ["setup.py:2 unresolved-pin"]


def test_a_version_that_depends_on_the_machine_is_not_guessed(project, pins):
    text = """
        import vendor
        if vendor.has_gpu():
            needs = ["always", "kit==2"]  # unresolved-pin
        else:
            needs = ["always", "kit==1"]  # unresolved-pin
        setuptools.setup(install_requires=needs)
    """
    assert pins(setup_py(text)) == ["setup.py:4 required always"]
    project.assert_as_marked()


def test_failures_that_say_nothing_of_the_requirements_are_passed_over(pins):
    text = """
        if "CUDA_HOME" not in os.environ:
            raise RuntimeError("no compiler")
        needs = ["kit"]
        setuptools.setup(long_description=open("README.md").read(), install_requires=needs)
    """
    assert pins(setup_py(text)) == ["setup.py:4 required kit"]


def test_requirement_objects_and_modules_loaded_by_path(pins):
    text = """
        import importlib.util, pkg_resources
        spec = importlib.util.spec_from_file_location("about", "app/about.py")
        about = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(about)
        setuptools.setup(install_requires=[str(need) for need in pkg_resources.parse_requirements(about.NEEDS)])
    """
    about = 'NEEDS = """\none>=1  # why\ntwo\n"""\n'
    assert pins(setup_py(text) | {"app/about.py": about}) == [
        "app/about.py:2 required one>=1",
        "app/about.py:3 required two",
    ]


def test_a_custom_hatch_hook(pins):
    hook = """
        from hatchling.metadata.plugin.interface import MetadataHookInterface
        class Needs(MetadataHookInterface):
            def update(self, metadata):
                metadata["dependencies"] = open(f"{self.root}/needs.txt").read().split()
    """
    manifest = '[project]\ndynamic = ["dependencies"]\n[tool.hatch.metadata.hooks.custom]\n'
    files = {"pyproject.toml": manifest, "hatch_build.py": hook, "needs.txt": "kit\n"}
    assert pins(files) == ["needs.txt:1 required kit"]


def test_an_endless_script_is_a_finding(project):
    text = """
        def needs():
            while True:
                pass
        setuptools.setup(install_requires=needs())
    """
    assert [finding["rule"] for finding in project.write(setup_py(text)).check().findings] == ["unresolved-pin"]


def test_a_list_that_holds_itself_is_read_once(pins):
    text = 'needs = ["kit"]\nfor _ in range(999):\n    needs.append(needs)\nsetuptools.setup(install_requires=needs)'
    assert pins(setup_py(text)) == ["setup.py:2 required kit"]


READ = "def read(path): return open(path).read().splitlines() if os.path.exists(path) else []\n"


@pytest.mark.parametrize(
    "text",
    [
        pytest.param('setuptools.setup(long_description=read("NEWS.txt"), version=read("version.txt"))', id="no list"),
        pytest.param('setuptools.setup(install_requires=read("base.txt") + read("requirements-own.txt"))', id="added"),
        pytest.param('setuptools.setup(install_requires=read("requirements.txt") or read("base.txt"))', id="replaced"),
        pytest.param('setuptools.setup(tests_require=read("requirements-test.txt"))', id="not installed"),
        pytest.param('setuptools.setup(install_requires=read("empty.txt"))', id="only empty"),
    ],
)
def test_a_missing_file_that_loses_no_requirements_is_no_finding(project, text):
    project.write(setup_py(READ + text) | {"base.txt": "kit\n", "empty.txt": ""}).assert_as_marked()


@pytest.mark.parametrize(
    "text",
    [
        'needs = read("deps/core.txt")  # unresolved-pin',
        'needs = ["kit", *read("requirements.txt")]  # unresolved-pin',
        'needs = read("requirements.txt")  # unresolved-pin\nneeds = needs or read("app.egg-info/requires.txt")',
        'try:\n    needs = list(open("requirements.txt"))  # unresolved-pin\nexcept OSError:\n    needs = None',
        'needs = []\nextras["gpu"] = read("requirements-gpu.txt")  # unresolved-pin',
    ],
    ids=["any name", "a main file", "every attempt", "caught", "an extra"],
)
def test_a_requirements_file_that_is_skipped_for_being_missing_is_a_finding(project, text):
    script = f"{READ}extras = {{}}\n{text}\nsetuptools.setup(install_requires=needs, extras_require=extras)\n"
    assert ".txt` is missing" in project.write(setup_py(script)).assert_as_marked().said


def test_the_finding_for_a_missing_file_ends_when_it_is_there_or_has_no_say(project):
    project.write(setup_py(READ + 'setuptools.setup(install_requires=read("needs.txt"))'))
    assert project.check().places == ["setup.py:3 unresolved-pin"]
    assert project.write({"needs.txt": ""}).check().places == []
    (project.root / "needs.txt").unlink()
    assert project.write({"pyproject.toml": "[project]\ndependencies = []\n"}).check().places == []
