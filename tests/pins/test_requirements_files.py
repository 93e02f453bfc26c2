import codecs

import pytest

TEXT = "# 框架\n\nFleet_Kit == 0.4  # pinned\nother[gpu] (>=1,<2)\n"


@pytest.mark.parametrize(
    "content",
    [
        pytest.param(TEXT.replace("\n", "\r\n").encode("utf-8-sig"), id="byte order mark and CRLF"),
        pytest.param(TEXT.replace("\n", "\r").encode(), id="carriage returns"),
        pytest.param(TEXT.encode("utf-16"), id="UTF-16"),
        pytest.param(TEXT.encode("utf-16-be"), id="UTF-16 without a mark"),
        pytest.param(codecs.BOM_UTF32_LE + TEXT.encode("utf-32-le"), id="UTF-32"),
        pytest.param(TEXT.encode("gbk"), id="a comment in a local encoding"),
        pytest.param(TEXT.replace("框架", "a\f# b").encode(), id="a form feed"),
    ],
)
def test_a_file_reads_the_same_however_it_is_saved(pins, content):
    assert pins({"requirements.txt": content}) == [
        "requirements.txt:3 file fleet-kit==0.4",
        "requirements.txt:4 file other>=1,<2",
    ]


def test_includes_are_relative_to_the_file_that_names_them(pins):
    files = {
        "requirements.txt": "-rdeps/a.txt\n--constraint=deps/caps.txt\n",
        "deps/a.txt": "one \\\n  ==1 \\\n  --hash=sha256:00\n-r b.txt\n",
        "deps/b.txt": 'two; python_version < "3"\n',
        "deps/caps.txt": "three<${CAP}\n",
    }
    assert pins(files, env={"CAP": "4"}) == [
        "deps/a.txt:1 file one==1",
        'deps/b.txt:1 file two; python_version < "3"',
        "deps/caps.txt:1 constraint three<4",
    ]


def test_paths_and_urls_are_named(pins):
    lines = """
        ./vendor/fleet_kit-0.4.0-py3-none-any.whl[gpu]
        https://example.test/one-1.2.tar.gz
        -e git+https://example.test/team/repo.git@main#egg=two
        git+ssh://git@example.test/team/Three.git@v1
        four @ https://example.test/four-2.0-py3-none-any.whl ; os_name == "nt"
    """
    assert pins({"requirements.txt": lines}) == [
        "requirements.txt:1 file fleet-kit==0.4.0",
        "requirements.txt:2 file one",
        "requirements.txt:3 file two",
        "requirements.txt:4 file three",
        'requirements.txt:5 file four==2.0; os_name == "nt"',
    ]


def test_each_bad_line_is_a_finding_and_the_rest_is_checked(project):
    project.publish("kit==1.0", {"kit.py": ""})
    lines = """
        other=1.0  # unresolved-pin
        -r nowhere.txt  # unresolved-pin
        -r requirements.txt  # unresolved-pin
        --no-such-option  # unresolved-pin
        -e ./not-checked-out  # unresolved-pin
        accepted>=1.*  # compatcheck: ignore[unresolved-pin] only on old machines
        kit==1.0
    """
    project.write({"requirements.txt": lines, "app.py": "from kit import gone  # missing-import\n"})
    assert "other==1.0" in project.assert_as_marked().said


def test_a_file_in_another_format_is_one_finding(project):
    project.write({"requirements.txt": "".join(f"lib{number}=1.0=py311_0\n" for number in range(40)), "app.py": ""})
    run = project.check()
    assert run.places == ["requirements.txt:1 unresolved-pin"]
    assert "39 more lines" in run.said


def test_a_broken_fixture_that_governs_no_source_is_no_finding(project):
    files = {"tests/data/a/requirements.txt": "===\n", "tests/data/b/pyproject.toml": "[", "tests/data/c/setup.py": ""}
    project.write({**files, "app.py": ""}).assert_as_marked()


def test_a_credential_is_never_quoted(project):
    lines = """
        --index-url https://me:hunter2@example.test/simple --oops
        -r https://me:hunter2@example.test/more.txt
        -r https://example.test/more.txt?token=hunter2
        kit==${TOKEN}
        -r ${TOKEN}.txt
    """
    run = project.write({"requirements.txt": lines, "app.py": ""}).check(env={"TOKEN": "hunter2"})
    assert len(run.findings) == 5
    assert "hunter2" not in run.stdout + run.stderr


def test_find_links_is_relative_to_the_file(project):
    project.publish("kit==1.0", {"kit.py": ""})
    files = {"requirements/base.txt": "--no-index\n-f ../../wheels\nkit==1.0\n", "app.py": "from kit import gone\n"}
    run = project.write(files).command("check", "--format", "json", "--cache-dir", project.cache, "--no-index")
    assert run.places == ["app.py:1 missing-import"]


def test_a_given_file_that_is_missing_is_a_usage_error(project):
    run = project.run("pins", "--requirements", "nowhere.txt")
    assert run.code == 2
    assert "nowhere.txt" in run.stderr
