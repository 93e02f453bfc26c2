"""Whatever is done to a snapshot or a baseline, a check ends in a result or in a refusal that names the file."""

import json
from pathlib import Path

import pytest
from hypothesis import strategies as st

import compatcheck
from compatcheck.settings.names import BASELINE_FILE, SNAPSHOT_FILE
from tests.support.fuzzing import damaged, fuzzed, one_of
from tests.support.history import FILES

SNAPSHOT = json.loads((Path(__file__).parents[1] / "pipeline" / "snapshot-format-1.json").read_text())
ENTRY = {"path": "app.py", "rule": "missing-import", "scope": "", "api": "kit.old", "fingerprint": "abc"}
BASELINE = {"schema": 1, "findings": [ENTRY, {**ENTRY, "path": "gone/a.py", "fingerprint": "def"}]}
JUNK = one_of(
    *(None, True, 7, -9, 1.5, 10**30, "", "absent", "x y", "9.9", "\0", "\ud800", "../a", "\n"),
    *([], [3], ["x"], {}, {"verdict": "absent"}, {"a": 1}),
)


def saved(document):
    """Its bytes, with damage to its values or to its text."""
    text = json.dumps(document, indent=1).encode()
    cuts = st.integers(0, len(text)), st.integers(0, 9), st.binary(max_size=2) | one_of(b'"', b"[" * 9999, b"9" * 9999)
    values = damaged(document, JUNK).map(lambda value: json.dumps(value, indent=1).encode())
    return values | values | st.builds(lambda at, length, new: text[:at] + new + text[at + length :], *cuts)


@pytest.fixture
def offline(project):
    return project.write({**FILES, SNAPSHOT_FILE: json.dumps(SNAPSHOT)})


def assert_checked_or_refused(project, name, content):
    project.write({name: content})
    try:
        assert compatcheck.check(project.root, offline=True, cache_dir=str(project.cache)).summary.files == 1
    except compatcheck.CompatcheckError as error:
        assert name in str(error)


@fuzzed(saved(SNAPSHOT))
def test_any_snapshot(offline, content):
    assert_checked_or_refused(offline, SNAPSHOT_FILE, content)


@fuzzed(saved(BASELINE), examples=80)
def test_any_baseline(offline, content):
    assert_checked_or_refused(offline, BASELINE_FILE, content)
