import os
import zipfile

import pytest

from compatcheck.cache import stamps
from compatcheck.index import local

NAME = "kit-1.0-py3-none-any.whl"


def build(folder, defined):
    """Two builds have the same size and date, and differ only far from their end."""
    folder.mkdir(parents=True, exist_ok=True)
    files = {"kit/__init__.py": f"{defined} = 1\n", **{f"kit/{'m' * 90}{n}.py": "" for n in range(600)}}
    files["kit-1.0.dist-info/METADATA"] = "Metadata-Version: 2.1\nName: kit\nVersion: 1.0\n"
    with zipfile.ZipFile(folder / NAME, "w") as archive:
        for path, text in files.items():
            archive.writestr(zipfile.ZipInfo(path), text)
    os.utime(folder / NAME, (1e9, 1e9))
    return folder / NAME


@pytest.mark.parametrize("way", ["folder", "page in a folder", "index", "direct reference"])
def test_a_wheel_rebuilt_with_its_size_and_date_is_read_again(project, way):
    folder = project.scratch / "simple" / "kit"
    wheel = build(folder, "a")
    (project.wheels / "links.html").write_text(f'<a href="{wheel.as_uri()}">{NAME}</a>')
    options = {
        "folder": ["--no-index", "--find-links", folder],
        "page in a folder": ["--no-index", "--find-links", project.wheels],
        "index": ["--index-url", folder.parent.as_uri()],
        "direct reference": ["--with", f"kit @ {wheel.as_uri()}"],
    }[way]
    project.write({"requirements.txt": "kit==1.0", "app.py": "from kit import a"})
    assert project.check(*options).json["summary"]["present"] == 1
    build(folder, "b")
    assert project.check(*options).places == ["app.py:1 missing-import"]


def test_only_a_wheel_that_was_touched_is_read_for_the_key(tmp_path, monkeypatch):
    read, digest = [], local.wheel_digest
    monkeypatch.setattr(stamps, "_SETTLED_NANOSECONDS", 0)
    monkeypatch.setattr(local, "wheel_digest", lambda path: read.append(path) or digest(path))
    wheel = build(tmp_path / "wheels", "a")

    def key():
        return local.find_links_digests(str(wheel.parent), str(tmp_path / "cache"))

    first = key()
    assert (key(), len(read)) == (first, 1)
    os.utime(wheel, (2e8, 2e8))
    assert (key(), len(read)) == (first, 2)
