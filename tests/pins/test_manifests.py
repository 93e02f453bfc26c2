def test_pyproject_with_extras_and_groups(pins):
    manifest = '''
        [project]
        name = "app"
        description = """
        dependencies = ["decoy"]
        """
        dependencies = [  # "decoy", ]
            "one>=1", 'two',
            "three; os_name == 'nt'",
        ]
        optional-dependencies."c.pu" = ["one==1"]
        [dependency-groups]
        test = ["four"]
        dev = [{include-group = "test"}, {include-group = "dev"},
            "five"]
    '''
    assert pins({"pyproject.toml": manifest}) == [
        "pyproject.toml:7 required one>=1",
        "pyproject.toml:7 required two",
        'pyproject.toml:8 required three; os_name == "nt"',
        "pyproject.toml:10 extra:c.pu one==1",
        "pyproject.toml:12 group:test four",
        "pyproject.toml:12 group:dev four",
        "pyproject.toml:14 group:dev five",
    ]


def test_files_that_a_manifest_reads_take_its_kinds(pins):
    manifest = """
        [project]
        name = "app"
        dynamic = ["dependencies", "optional-dependencies"]
        [tool.setuptools.dynamic]
        dependencies = {file = ["requirements.txt"]}
        optional-dependencies.gpu = {file = "requirements/gpu.txt"}
    """
    files = {"requirements.txt": "one\n", "requirements/gpu.txt": "two\n", "requirements/docs.txt": "three\n"}
    assert pins({"pyproject.toml": manifest, **files}) == [
        "requirements.txt:1 required one",
        "requirements/docs.txt:1 file three",
        "requirements/gpu.txt:1 extra:gpu two",
    ]


def test_poetry(pins):
    manifest = """
        [tool.poetry.dependencies]
        python = "^3.9"
        one = "^0.4.1"
        two = {version = "~1.2", optional = true}
        three = [
            {version = "1.0", python = "<3.10"},
            {version = "^2 || ^3", platform = "linux"},
        ]
        [tool.poetry.extras]
        fast = ["Two"]
        [tool.poetry.group.test.dependencies.four]
        version = "*"
    """
    assert pins({"pyproject.toml": manifest}) == [
        "pyproject.toml:3 required one>=0.4.1,<0.5",
        "pyproject.toml:4 extra:fast two>=1.2,<1.3",
        'pyproject.toml:6 required three==1.0; python_version < "3.10"',
        'pyproject.toml:7 required three>=2,<4; sys_platform == "linux"',
        "pyproject.toml:12 group:test four",
    ]


def test_setup_cfg(pins):
    manifest = """
        [options]
        install_requires =
            # one is needed
            one>=1  # why
            one-more; os_name == "nt"
        [options.extras_require]
        Fast = two; three<2
        all =
            %(docs-tools)s
        docs-tools = five
        docs = file: docs.txt
    """
    assert pins({"setup.cfg": manifest, "docs.txt": "four\n"}) == [
        "docs.txt:1 extra:docs four",
        "setup.cfg:4 required one>=1",
        'setup.cfg:5 required one-more; os_name == "nt"',
        "setup.cfg:7 extra:Fast two",
        "setup.cfg:7 extra:Fast three<2",
        "setup.cfg:10 extra:all five",
        "setup.cfg:10 extra:docs-tools five",
    ]


def test_pipfile_conda_and_script_header(pins):
    files = {
        "a/Pipfile": '[packages]\none = "*"\n[dev-packages]\ntwo = {version = ">=2", os_name = "== \'nt\'"}\n',
        "b/environment.yml": "dependencies:\n  - numpy=1.26\n  - pip:\n      - three==3\n      - -r more.txt\n",
        "b/more.txt": "four\n",
        "c/run.py": '#!/usr/bin/env python\n# /// script\n# dependencies = [\n#   "five<5",\n# ]\n# ///\n',
        "c/about.py": '"""\n# /// script\n# dependencies = ["decoy"]\n# ///\n"""\n',
    }
    assert pins(files) == [
        "a/Pipfile:2 required one",
        "a/Pipfile:4 group:dev two>=2; os_name == 'nt'",
        "b/environment.yml:2 file numpy==1.26.*",
        "b/environment.yml:4 file three==3",
        "b/more.txt:1 file four",
        "c/run.py:4 file five<5",
    ]


def test_a_broken_manifest_is_a_finding_at_its_line(project):
    files = {
        "a/pyproject.toml": "[project]\nname = app  # unresolved-pin\n",
        "b/setup.cfg": "[options]\nstray words  # unresolved-pin\n",
        "c/pyproject.toml": '[project]\ndynamic = ["dependencies"]  # unresolved-pin\n',
        "d/pyproject.toml": '[tool.poetry.dependencies]\nkit = "^one"  # unresolved-pin\n',
        "e/environment.yml": "dependencies:\n  - pip:\n\t- kit  # unresolved-pin\n",
        "f/Pipfile.lock": "{  # unresolved-pin\n",
    }
    project.write(files | {f"{folder}/app.py": "" for folder in "abcdef"}).assert_as_marked()


def test_a_setup_cfg_for_tools_does_not_hide_dependencies_from_a_plug_in(project):
    manifest = """
        [project]
        dynamic = ["dependencies"]  # unresolved-pin
        [build-system]
        build-backend = "other.build"
    """
    project.write({"pyproject.toml": manifest, "setup.cfg": "[flake8]\nmax-line-length = 100\n"}).assert_as_marked()


def test_an_inline_table_may_span_lines(pins):
    text = '[pypi-dependencies]\nkit = {\n  # why\n  version = ">=1",\n}\nother = "*"\n'
    assert pins({"pixi.toml": text}) == ["pixi.toml:4 required kit>=1", "pixi.toml:6 required other"]
