import base64
import hashlib
import re

import pytest

from tests.support.magic import APP, with_dead_guard

OTHERS = """\
try:
    from kit.layer import queue  # <img src=x>
except ImportError:
    print("no queue")
try:
    import turbo
except ImportError:
    print("no turbo")
"""


@pytest.fixture
def mapped(project):
    return with_dead_guard(project).write({"a.py": OTHERS, "app.py": APP})


def test_json_lists_each_guard_with_the_dead_first(mapped):
    run = mapped.run("report")
    keys = ("state", "gate", "path", "api", "version", "fallback")
    assert [tuple(feature[key] for key in keys) for feature in run.json["features"]] == [
        ("dead", "enable_magic", "app.py", "kit.layer.magic", "1.0", "silent"),
        ("unverified", None, "a.py", "turbo", None, "loud"),
        ("live", None, "a.py", "kit.layer.queue", "1.0", "loud"),
    ]
    assert run.code == 0


@pytest.mark.parametrize("format", ["text", "markdown"])
def test_the_tables(mapped, format):
    said = mapped.run("report", "--format", format).stdout
    dead_row = said[said.index("enable_magic") : said.index("turbo")]
    assert [part for part in ("app.py:4", "kit.layer.magic", "kit 1.0", "silent") if part not in dead_row] == []
    assert "3 guards: 1 dead, 1 unverified, 1 live." in said


def test_the_page_stands_alone_and_keeps_text_as_text(mapped):
    page = mapped.run("report", "--format", "html").stdout
    assert re.findall(r'<tr data-state="(\w+)" data-library="(\w+)"', page) == [
        ("dead", "kit"),
        ("unverified", "turbo"),
        ("live", "kit"),
    ]
    assert 'aria-label="1 dead, 1 live"' in page
    assert "&lt;img src=x&gt;" in page
    assert not re.search(r"<[^>]*\b(src|href)=", page)
    for tag in ("style", "script"):
        digest = hashlib.sha256(re.search(f"<{tag}>(.*)</{tag}>", page, re.DOTALL)[1].encode()).digest()
        assert f"{tag}-src 'sha256-{base64.b64encode(digest).decode()}'" in page


def test_a_project_with_no_guard(project):
    assert "has no guard" in project.write({"app.py": ""}).run("report", "--format", "html").stdout
