"""Windows paths, tested on any system through `ntpath`."""

import ctypes
import ntpath
import sys
from types import SimpleNamespace

import pytest

from compatcheck.support import console, paths


@pytest.fixture
def windows(monkeypatch):
    monkeypatch.setattr(paths, "os", SimpleNamespace(path=ntpath))


@pytest.mark.parametrize(
    ("path", "start", "relative"),
    [
        (r"C:\work\app\a.py", r"C:\work", "app/a.py"),
        (r"c:\Work\a.py", r"C:\work\app", "../a.py"),
        (r"D:\pins\base.txt", r"C:\work", "D:/pins/base.txt"),
        (r"\\server\share\base.txt", r"C:\work", "//server/share/base.txt"),
    ],
)
def test_a_path_on_another_drive_stays_absolute(windows, path, start, relative):
    assert paths.relative_path(path, start) == relative


def test_containment_ignores_case_and_knows_drives(windows):
    assert paths.is_within(r"c:\WORK\a.py", r"C:\work")
    assert not paths.is_within(r"C:\workshop", r"C:\work")
    outside = ["app/a.py", "../a.py", "D:/work/a.py", ".GIT/config"]
    assert [paths.is_outside(path, r"C:\work") for path in outside] == [False, True, True, True]


@pytest.mark.parametrize(
    ("url", "path"),
    [
        ("file:///C:/my%20wheels/kit.whl#sha256=0", r"C:\my wheels\kit.whl"),
        ("file://localhost/C:/wheels", r"C:\wheels"),
        ("file://C:/wheels", r"C:\wheels"),
        ("file://server/share/wheels", r"\\server\share\wheels"),
        ("file:////server/share/wheels", r"\\server\share\wheels"),
    ],
)
def test_file_urls_on_windows(windows, url, path):
    assert paths.path_of_url(url) == path


@pytest.mark.parametrize("url", ["file:///srv/wheels", "FILE://localhost/srv/wheels/", "file:/srv/wheels"])
def test_file_urls_elsewhere(url):
    assert paths.path_of_url(url) == "/srv/wheels"


@pytest.mark.parametrize("accepts", [True, False])
def test_the_classic_console_is_asked_for_ansi_codes(monkeypatch, accepts):
    modes = []
    kernel = SimpleNamespace(GetConsoleMode=lambda *_: 1, SetConsoleMode=lambda _, mode: modes.append(mode) or accepts)
    monkeypatch.setattr(console, "sys", SimpleNamespace(platform="win32"))
    monkeypatch.setattr(ctypes, "windll", SimpleNamespace(kernel32=kernel), raising=False)
    monkeypatch.setitem(sys.modules, "msvcrt", SimpleNamespace(get_osfhandle=int))
    assert console.enable_ansi_codes(SimpleNamespace(fileno=lambda: 1)) is accepts
    assert modes == [4]
