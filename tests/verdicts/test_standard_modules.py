"""Modules that only some Pythons have."""

NEW_PYTHON = ("--python-version", "3.13")


def test_what_may_work_is_not_reported(project):
    project.publish("standard-sndhdr==1.0", {"sndhdr/__init__.py": ""})
    project.publish("setuptools==80.0", {"_distutils_hack/__init__.py": ""})
    files = {
        "requirements.txt": "standard-sndhdr==1.0\nsetuptools==80.0\n",
        "supplied.py": "import sndhdr, distutils.core\n",
        "cgi.py": "",
        "own.py": "import cgi\n",
        "tested.py": "import sys\nif sys.version_info < (3, 12):\n    import imp\n    import old\n",
        "old.py": "import asyncore\n",
        "replaced.py": "try:\n    from pipes import quote\nexcept ImportError:\n    from shlex import quote\n",
        "spared.py": "try:\n    from shlex import quote\nexcept ImportError:\n    from pipes import quote\n",
    }
    project.write(files).assert_as_marked(*NEW_PYTHON)


def test_a_removed_module_is_missing(project):
    files = {
        "requirements.txt": "",
        "plain.py": "from distutils.version import LooseVersion  # missing-import\n",
        "guarded.py": "try:\n    import imghdr  # dead-guard\nexcept ImportError:\n    imghdr = None\n",
    }
    run = project.write(files).assert_as_marked(*NEW_PYTHON)
    assert "Python 3.11 is the last" in run.said
    assert project.check().findings == []


def test_so_is_one_that_comes_later(project):
    project.write({"requirements.txt": "", "app.py": "import tomllib  # missing-import\n"})
    assert "Python 3.11 is the first" in project.assert_as_marked("--python-version", "3.10").said
