"""The smallest scenario that needs a wheel: kit 1.0 lacks `launch`, and the project imports it."""

import random

OLD = {"kit/__init__.py": "def start(): ...\n"}
NEW = {"kit/__init__.py": "def start(): ...\ndef launch(): ...\n"}
APP = {"requirements.txt": "kit==1.0\n", "app.py": "from kit import launch\n"}
THE_BUG = ["app.py:1 missing-import"]


def noise(size, seed=0):
    """Bytes that don't compress."""
    return random.Random(seed).randbytes(size)


def bulky(files, size=1_000_000):
    """The same sources between two binaries, so that the wheel is read by ranges."""
    return {"kit/first.bin": noise(size // 2), **files, "kit/last.bin": noise(size // 2, 1)}


def assert_refused(run, *causes):
    assert (run.code, run.stdout) == (2, ""), run.stderr
    assert "a bug in compatcheck" not in run.stderr
    for cause in causes:
        assert cause in run.stderr
