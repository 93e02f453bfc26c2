import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from compatcheck.model.findings import Finding, Place, Severity
from compatcheck.settings.model import Settings
from compatcheck.support.errors import CompatcheckError
from compatcheck.suppress.baseline import read_baseline, write_baseline
from tests.support.magic import APP, MISSING, with_dead_guard

NAME = ".compatcheck-baseline.json"
ENTRY = '{"path": "a.py", "rule": "dead-guard", "scope": "", "api": "kit.x", "fingerprint": "abc"}'
VALID = f'{{\n"schema": 1,\n"findings": [\n{ENTRY}\n]}}\n'
quick = settings(
    derandomize=True, database=None, deadline=None, max_examples=200, suppress_health_check=list(HealthCheck)
)


@pytest.fixture
def adopted(project):
    run = with_dead_guard(project).write({"lib/b.py": MISSING}).check("--write-baseline")
    assert (run.code, run.stdout) == (0, "")
    assert "accepts 2 findings" in run.stderr
    return project


def entries(project):
    return [(entry["path"], entry["rule"]) for entry in json.loads((project.root / NAME).read_text())["findings"]]


def test_the_entries_of_an_unchecked_library_are_neither_unused_nor_dropped(adopted):
    before = entries(adopted)
    assert [note for note in adopted.check("--unchecked", "kit").notes if note["rule"] == "unused-ignore"] == []
    assert adopted.check("--unchecked", "kit", "--write-baseline").code == 0
    assert set(before) <= set(entries(adopted))


def test_it_survives_moved_lines_and_another_version(adopted):
    adopted.publish("kit==1.1", {"kit/__init__.py": "", "kit/layer.py": ""})
    run = adopted.write({"app.py": f"import os\n\n\n{APP}", "requirements.txt": "\nkit==1.1\n"}).check()
    assert (run.code, run.json["summary"]["accepted"]) == (0, 2)
    assert adopted.check(cwd=adopted.root / "lib").code == 0


def test_it_catches_a_new_fault_like_an_old_one(adopted):
    run = adopted.write({"app.py": APP.replace("step", "first") + APP, "lib/b.py": MISSING * 2}).check()
    assert run.places == ["app.py:4 dead-guard", "lib/b.py:2 missing-import"]


def test_a_mended_fault_is_a_note_until_the_baseline_is_written_again(adopted):
    (note,) = adopted.write({"lib/b.py": ""}).check().notes
    assert (note["rule"], note["path"]) == ("unused-ignore", NAME)
    assert "lib/b.py" in (adopted.root / NAME).read_text().split("\n")[note["line"] - 1]
    adopted.check("--write-baseline")
    assert entries(adopted) == [("app.py", "dead-guard")]


@pytest.mark.parametrize("narrowing", [["lib"], ["--select", "missing-import"], ["--exclude", "app.py"]])
def test_a_narrowed_write_keeps_the_other_entries(adopted, narrowing):
    adopted.write({"lib/b.py": "", "lib/c.py": MISSING}).check("--write-baseline", *narrowing)
    assert entries(adopted) == [("app.py", "dead-guard"), ("lib/c.py", "missing-import")]


@pytest.mark.parametrize("glob", ["lib/*_old.py", "lib/*er"])
def test_an_entry_that_a_glob_excludes_is_neither_called_unused_nor_dropped(adopted, glob):
    adopted.write({"lib/deep/deeper/c_old.py": MISSING}).check("--write-baseline")
    run = adopted.check("--exclude", glob)
    assert (run.json["summary"]["files"], run.notes) == (2, [])
    adopted.check("--write-baseline", "--exclude", glob)
    assert ("lib/deep/deeper/c_old.py", "missing-import") in entries(adopted)


def test_a_damaged_one_stops_the_check_and_is_not_half_rewritten(adopted):
    damaged = "<<<<<<< ours\n" + (adopted.root / NAME).read_text()
    adopted.write({NAME: damaged})
    for options in ([], ["--write-baseline", "lib"]):
        run = adopted.check(*options)
        assert run.code == 2
        assert f"{NAME}:1: not valid JSON" in run.stderr
    assert (adopted.root / NAME).read_text() == damaged
    assert adopted.check("--write-baseline").code == adopted.check().code == 0


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (VALID.replace("fingerprint", "fingerprnt"), ":4: unknown key `fingerprnt`; did you mean `fingerprint`"),
        (VALID.replace('"scope": "", ', ""), ":4: the key `scope` is missing"),
        (VALID.replace('"a.py"', "1"), ":4: `path` must be a string"),
        (VALID.replace('"schema": 1', '"schema": 2'), "has schema 2"),
        (VALID[:40], ":4: not valid JSON"),
        ("[" * 100_000, ":1: not valid JSON"),
        ("[]", ":1: expected an object"),
    ],
    ids=lambda value: value[:30],
)
def test_damage_is_named(tmp_path, text, said):
    (tmp_path / NAME).write_text(text)
    with pytest.raises(CompatcheckError) as refusal:
        read_baseline(tmp_path)
    assert said in str(refusal.value)


def test_it_is_read_as_people_save_it(tmp_path):
    (tmp_path / NAME).write_bytes(VALID.replace("\n", "\r\n").encode("utf-16"))
    assert read_baseline(tmp_path).lines == {"abc": 4}


@quick
@given(st.integers(0, len(VALID)), st.integers(0, 12), st.sampled_from([*'{}[]",:1 \n\x00', "null", "[]", "{}", ""]))
def test_any_edit_is_read_or_refused(tmp_path, start, length, insert):
    (tmp_path / NAME).write_text(VALID[:start] + insert + VALID[start + length :])
    try:
        baseline = read_baseline(tmp_path)
    except CompatcheckError as refusal:
        assert NAME in str(refusal)
    else:
        assert all(isinstance(value, str) for entry in baseline.entries for value in vars(entry).values())


@quick
@given(st.lists(st.tuples(st.text(), st.text()), max_size=3))
def test_what_is_written_is_read_back(tmp_path, subjects):
    findings = [
        Finding("dead-guard", Severity.ERROR, Place(path, 1), "", api=api, fingerprint=f"f{number}")
        for number, (path, api) in enumerate(subjects)
    ]
    write_baseline(Settings(str(tmp_path), ""), findings)
    assert sorted((entry.path, entry.api) for entry in read_baseline(tmp_path).entries) == sorted(subjects)
