"""Versions that only a Dockerfile, a workflow, a script, tox or nox states."""

import json
import textwrap
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from compatcheck.pins.commands import dockerfile, nox, shell, tox, workflows
from compatcheck.pins.documents import UnreadableFileError
from tests.support.index import LoopbackIndex

OLD, NEW = {"kit/__init__.py": "def old(): ...\n"}, {"kit/__init__.py": "def new(): ...\n"}


def listed(project, files):
    """Each command's pin as `path:line name specifier`."""
    pins = project.write(files).run("pins").json["pins"]
    return [f"{p['path']}:{p['line']} {p['name']}{p['specifier']}" for p in pins if p["kind"] == "command"]


def test_shell_scripts(project):
    script = r"""
        #!/bin/sh
        # it's no command: pip install comment==1
        echo "pip install echoed==1"; echo pip install echoed==2
        cat > notes.txt <<'END'
        pip install data==1 isn't run
        END
        export A=1.0 B="${B:-2.0}"
        sudo -H python3 -m pip --no-cache-dir install -qU a==$A \
            'b[x]>=1,<3' "c==${B}" --target out -e . > log.txt 2>&1
        if true; then MAX_JOBS=4 uv pip install --python 3.11 d==1; fi
        docker run image bash -c "pip3.11 install e==1 && make install f"
        pip install g>=1
        pip install replaced==1 kept==1 gone==1
        pip install replaced==2 kept
        pip uninstall -y gone
        pip install --dry-run dry==1; pip download fetched==1; pipx install tool==1
        pip install -r extra/list.txt /tmp/wheel_file-3.0-py3-none-any.whl ./folder "not valid"
    """
    expected = ["8 a==1.0", "9 b>=1,<3", "9 c==2.0", "10 d==1", "11 e==1", "12 g", "13 kept==1", "14 kept"]
    expected += ["14 replaced==2", "17 wheel-file==3.0"]
    found = listed(project, {"ci/setup.sh": script, "extra/list.txt": "h==1\n"})
    assert sorted(found) == sorted([*(f"ci/setup.sh:{pin}" for pin in expected), "extra/list.txt:1 h==1"])


def test_dockerfiles(project):
    text = r"""
        ARG GLOBAL=1.1
        FROM example.test/base AS first
        ARG GLOBAL
        ARG SPEC=b>=2
        ENV C=3 D="4.0"
        ENV E 5
        RUN --mount=type=cache,target=/root/.cache \
            pip install a==$GLOBAL "${SPEC}" \
            # a comment doesn't end it

            c==$C d==${D} && export LOCAL=9
        run ["python", "-m", "pip", "install", "e==5"]
        RUN <<EOF
        pip install f==$E
        EOF
        COPY <<EOF /script
        RUN pip install data==1
        EOF
        CMD pip install later==1
        FROM first
        RUN pip install f==6 g==$LOCAL
    """
    expected = ["8 a==1.1", "8 b>=2", "11 c==3", "11 d==4.0", "12 e==5", "21 f==6", "21 g"]
    assert listed(project, {"docker/Dockerfile.gpu": text}) == [f"docker/Dockerfile.gpu:{pin}" for pin in expected]


def test_workflows(project):
    github = """
        env: {A: 1.10}
        jobs:
          one:
            env: {B: "2"}
            steps:
              - name: pip install named==1
                run: |
                  make
                  pip install a==${{ env.A }} 'b==${{env.B}}'
              - run: >
                  pip install
                  c==$C
                env: {C: 3}
          two:
            steps: [{run: pip install a==2}]
    """
    gitlab = """
        variables: {A: "1"}
        .setup:
          before_script: [pip install a==$A]
        .tools: &tools
          - pip install b==2
        test:
          extends: .setup
          variables: {A: {value: "3"}}
          script: [*tools, pytest]
    """
    files = {".github/workflows/ci.yml": github, ".gitlab-ci.yml": gitlab, ".github/workflows/bad.yml": "install: ["}
    files["docs/example.yml"] = "jobs: {a: {steps: [{run: pip install elsewhere==1}]}}"
    assert listed(project, files) == [
        *(f".github/workflows/ci.yml:{pin}" for pin in ("9 a==1.10", "9 b==2", "12 c==3", "15 a==2")),
        *(f".gitlab-ci.yml:{pin}" for pin in ("3 a==3", "5 b==2")),
    ]


def test_tox_and_nox(project):
    ini = """
        [base]
        deps = a==1
        [testenv]
        deps =
            {[base]deps}
            old: b == 1  # why
            new: b==2
            py{38,39}: c==1
            d=={env:D:4}; python_version >= "3"
        commands_pre = python -m pip install e==5
    """
    noxfile = """
        import nox
        A, TOOLS = unpacked()
        B = "2"
        MORE = ["c==3"]

        @nox.session
        def tests(session, B2=None):
            session.install(f"a=={A}", f"b=={B}", *MORE, "-e", ".")
            session.run("pip", "install", "d==4")
            other.install("e==5")
    """
    manifest = '[tool.tox.env_run_base]\ndeps = [\n  "f==6",\n]\n'
    assert listed(project, {"tox.ini": ini, "noxfile.py": noxfile, "pyproject.toml": manifest}) == [
        *(f"noxfile.py:{pin}" for pin in ("4 c==3", "8 a", "8 b==2", "9 d==4")),
        "pyproject.toml:3 f==6",
        *(f"tox.ini:{pin}" for pin in ("2 a==1", "6 b==1", "7 b==2", "9 d==4", "10 e==5")),
    ]


@pytest.fixture
def kit(project):
    project.publish("kit==1.0", OLD)
    project.publish("kit==2.0", NEW)
    return project.write({"app.py": "from kit import old\nfrom kit import new  # missing-import\n"})


def test_a_command_adds_a_library_and_a_changed_one_is_seen(kit):
    assert "Dockerfile:1" in kit.write({"Dockerfile": "RUN pip install kit==1.0"}).assert_as_marked().said
    assert kit.write({"Dockerfile": "RUN pip install kit==2.0"}).check().places == ["app.py:1 missing-import"]


def test_a_declaration_decides_and_a_notice_names_the_command(kit):
    run = kit.write({"requirements.txt": "kit<2\n", "ci.sh": "pip install kit==2.0"}).assert_as_marked()
    [notice] = run.json["summary"]["notices"]
    assert "requirements.txt:1 declares it. Install commands have ==2.0 (ci.sh:1)" in notice


def test_a_dependency_is_checked_at_the_commands_version(kit):
    kit.publish("addon==1", {"addon.py": ""}, requires=["kit"])
    kit.write({"requirements.txt": "addon\n", "ci.sh": "pip install kit==1.0"}).assert_as_marked()


def test_a_constraints_file_narrows_the_command(kit):
    kit.write({"ci.sh": "pip install -c ci/pins.txt kit", "ci/pins.txt": "kit==1.0\n"}).assert_as_marked()


def test_the_commands_own_index_is_asked_only_for_what_is_imported(project):
    with LoopbackIndex() as own:
        own.add(project.publish("kit-gpu==1.0", OLD))
        project.index.files.clear()
        dockerfile_text = f"ENV PIP_INDEX_URL={own.url}\nRUN pip install kit-gpu==1.0 unrelated==1"
        project.write({"Dockerfile": dockerfile_text, "app.py": "from kit import new  # missing-import\n"})
        project.assert_as_marked()
    assert "/simple/unrelated/" not in own.requests
    assert not project.index.requests


@pytest.mark.parametrize(
    ("script", "words"),
    [
        ("pip install kit==$KIT_VERSION; pip install kit", "only known when the command runs"),
        ("V=''; pip install kit==$V", "only known when the command runs"),
        ("V=1.0\nif gpu; then V=2.0; fi; pip install kit==$V", "only known when the command runs"),
        ("pip install git+https://example.test/team/Kit-LM.git@v1", "a git URL"),
        ("git clone https://example.test/kit.git -b v1 && cd kit && pip install -e .", "a git URL"),
        ("pip install kit==3.0+gpu", "no version of kit"),
        ("pip install kit==1.0 -i {refusing}", "401"),
    ],
)
def test_what_cannot_be_checked_says_where_it_is_stated(kit, script, words):
    with LoopbackIndex(status=401) as refusing:
        kit.write({"ci.sh": script.format(refusing=refusing.url)})
        run = kit.check(env={"KIT_VERSION": "1.0"})
    assert (run.code, run.places) == (0, [])
    assert words in run.unverified["kit.old"]
    assert f"ci.sh:{script.count(chr(10)) + 1}" in run.unverified["kit.old"]


@pytest.mark.parametrize("option", ["", "-i {refusing}"])
def test_a_version_that_is_unavailable_is_not_asked_for_on_every_run(kit, option):
    with LoopbackIndex(status=401) as refusing:
        kit.write({"ci.sh": f"pip install kit==3.0 {option.format(refusing=refusing.url)}"}).check()
        asked = len(kit.index.requests + refusing.requests)
        assert "kit.more" in kit.write({"more.py": "from kit import more"}).check().unverified
        assert len(kit.index.requests + refusing.requests) == asked


def test_of_several_repositories_with_the_imports_name_the_most_stated_is_named(kit):
    url = "pip install git+https://example.test/kit-{}.git@{}"
    kit.write({"a.sh": url.format("addon", 1), "b.sh": url.format("lm", 1), "c.sh": url.format("lm", 2)})
    assert kit.check().unverified["kit.old"].endswith("(stated at b.sh:1 and in 1 more place)")


def test_pins_of_different_files_do_not_break_each_other(kit):
    kit.publish("addon==1", {"addon.py": "from kit import new\n"})
    kit.write({"app.py": "import addon\n", "a.sh": "pip install kit==1.0", "b.sh": "pip install addon==1"})
    assert "may never be installed together" in kit.assert_as_marked().unverified["addon"]
    kit.write({"a.sh": "", "b.sh": "pip install addon==1 kit==1.0"})
    assert kit.check().places == ["app.py:1 broken-dependency"]


def test_a_broken_wheel_of_a_command_leaves_the_rest_checked(kit):
    (wheel := kit.wheels / "tool-1-py3-none-any.whl").write_bytes(b"damaged")
    kit.index.add(wheel)
    kit.write({"requirements.txt": "kit==1.0\n", "ci.sh": "pip install tool"}).assert_as_marked()


def test_a_file_that_cannot_be_parsed_gets_a_notice(kit):
    files = {".gitlab-ci.yml": "job: [pip install", "tox.ini": "deps", "huge.sh": "pip install a\n" * 100_000}
    notices = kit.write({"requirements.txt": "kit==1.0\n", **files}).assert_as_marked().json["summary"]["notices"]
    assert sorted(notices) == [
        "the install commands in .gitlab-ci.yml were not read: it is not valid YAML",
        "the install commands in huge.sh were not read: it is over the limit of 1 MiB",
        "the install commands in tox.ini were not read: it is not valid INI",
    ]


def test_a_format_1_snapshot_stays_fresh(kit):
    kit.publish("tool==1", {"tool.py": ""})
    kit.write({"requirements.txt": "kit==1.0\n", "more.py": "import tool\n"}).run("snapshot")
    snapshot = kit.root / ".compatcheck-snapshot.json"
    snapshot.write_text(json.dumps(json.loads(snapshot.read_text()) | {"version": 1}))
    run = kit.write({"Dockerfile": "RUN pip install tool==1"}).assert_as_marked("--offline")
    assert run.unverified["tool"].startswith("Dockerfile:1 installs tool, but the snapshot's format 1")


def test_a_warm_run_parses_no_script(kit):
    kit.write({".github/workflows/ci.yml": "jobs: {a: {steps: [{run: pip install kit==1.0}]}}"}).assert_as_marked()
    assert kit.check(before="import sys; sys.modules['yaml'] = None").places == ["app.py:2 missing-import"]


PIECES = ["pip install ", "kit==1", "RUN ", "FROM ", "ARG ", "ENV ", "\n", " ", "\\", "'", '"', "$", "{", "}", "(", ")"]
PIECES += ["<<", "E", "=", ";", "[", "]", "config set", "git clone", "cd", "bash -c ", "- ", ": ", "&a", "*a", "for"]


@settings(max_examples=300, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join))
def test_no_text_crashes_a_parser(text):
    indented = textwrap.indent(text, "    ")
    cases = [
        (shell.commands_in_script, text),
        (dockerfile.commands_in_dockerfile, text),
        (workflows.commands_in_github_workflow, text),
        (workflows.commands_in_gitlab_pipeline, f"job:\n  script:\n{indented}"),
        (tox.commands_in_tox_ini, f"[testenv]\ndeps =\n{indented}\ncommands =\n{indented}"),
        (nox.commands_in_noxfile, text),
    ]
    for parse, source in cases:
        with suppress(UnreadableFileError):
            assert all(word.line >= 1 for command in parse(source) for word in command.arguments)
