"""What the command says about a wheel that lacks something, or that another wheel breaks."""

import pytest

BASE = {"base/__init__.py": "", "base/urls.py": "def quote(): ...\n"}


def check(project, source):
    project.publish("base==2.0", BASE)
    project.publish(
        "kit==1.0", {"kit/__init__.py": "from .app import App\n", "kit/app.py": f"{source}\nclass App: ...\n"}
    )
    project.write({"requirements.txt": "kit==1.0\nbase==2.0\n", "app.py": "from kit import App\n"})
    return project.check()


@pytest.mark.parametrize(
    "source",
    [
        pytest.param("try:\n    from base.urls import url_quote\nexcept ImportError:\n    pass", id="guarded"),
        pytest.param("def later():\n    from base.urls import url_quote", id="in a function"),
        pytest.param("import os\nif os.environ.get('OLD'):\n    from base.urls import url_quote", id="under an option"),
        pytest.param("import elsewhere", id="a library that isn't checked"),
        pytest.param("import base.urls\nbase.urls.url_quote = 1\nfrom base.urls import url_quote", id="patched first"),
        pytest.param("from __future__ import annotations\nimport base\ndef f(x: base.Gone): ...", id="not evaluated"),
    ],
)
def test_an_import_that_may_work_is_not_broken(project, source):
    assert check(project, source).places == []


@pytest.mark.parametrize(
    "source",
    [
        "from base.urls import url_quote",
        "import base.gone",
        "import base\ndef f(kind=base.float): ...",
        "import base\nclass Child(base.Gone): ...",
        "try:\n    from base.urls import url_quote\nexcept ImportError:\n    raise ImportError('no')",
    ],
)
def test_an_import_that_fails_against_another_wheel(project, source):
    assert check(project, source).places == ["app.py:1 broken-dependency"]


def test_the_chain_to_the_failing_line_is_shown(project):
    check(project, "from base.urls import url_quote")
    text = project.check("--format", "text").stdout
    assert "kit/__init__.py:1: from .app import App" in text
    assert "kit/app.py:1: from base.urls import url_quote" in text


def test_the_public_home_of_a_moved_name_is_given(project):
    files = {"kit/__init__.py": "from ._impl import pad\n", "kit/_impl.py": "def pad(): ...\n", "kit/lib.py": ""}
    project.publish("kit==1.0", files)
    project.write({"requirements.txt": "kit==1.0\n", "app.py": "from kit.lib import pad  # missing-import\n"})
    assert "it now lives in `kit`" in project.assert_as_marked().said.splitlines()


def test_what_a_module_only_imports_is_not_offered_as_its_own(project):
    version = "from typing import Tuple\nfrom ._bounds import (\n    Highest,\n)\nclass Version: ...\n"
    files = {"kit/__init__.py": "", "kit/_bounds.py": "Highest = 9", "kit/version.py": version}
    project.publish("kit==1.0", files)
    run = project.write({"requirements.txt": "kit==1.0", "app.py": "from kit.version import Legacy"}).check()
    assert "that module defines: Version\n" in run.said
