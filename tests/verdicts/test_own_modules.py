"""Guards and conditions around the import of one of the project's own modules."""

import pytest

from tests.support.history import publish_kit

GUARD = """
def load(args):
    if args.use_backend:
        try:
            from backend import run  # dead-guard

            run()
        except ImportError:
            pass
"""
BACKEND = "from kit import launch\n\ndef run():\n    import kit.gone\n    launch('job')\n"


@pytest.fixture(autouse=True)
def pinned(project):
    publish_kit(project, "1.0")
    project.write({"requirements.txt": "kit==1.0"})


def test_a_module_for_another_platform_is_not_checked(project):
    app = "import sys\nif sys.platform == 'win32':\n    import backend\n"
    project.write({"app.py": app, "backend.py": BACKEND}).assert_as_marked("--platform", "linux")


def test_a_module_that_only_an_unreached_handler_imports_is_not_checked(project):
    app = "try:\n    from kit import start\nexcept ImportError:\n    from backend import run as start\n"
    project.write({"app.py": app, "backend.py": BACKEND}).assert_as_marked()


def test_another_module_takes_over(project):
    app = "try:\n    from backend import run\nexcept ImportError:\n    from plain import run\n"
    project.write({"app.py": app, "backend.py": BACKEND, "plain.py": "from kit import start as run"}).assert_as_marked()


def test_the_finding_goes_to_the_guard(project):
    run = project.write({"app.py": GUARD, "backend.py": BACKEND}).assert_as_marked()
    assert "it runs backend.py:1, which needs `kit.launch`" in run.said


def test_through_a_package_and_its_modules(project):
    package = {"backend/__init__.py": "from .inner import run", "backend/inner.py": f"from . import more\n{BACKEND}"}
    project.write({"app.py": GUARD, **package, "backend/more.py": ""}).assert_as_marked()


def test_one_unguarded_way_in_keeps_the_finding_in_the_module(project):
    backend = "from kit import launch  # missing-import\n"
    app = "try:\n    import backend\nexcept ImportError:\n    backend = None\n"
    project.write({"app.py": app, "main.py": "import backend", "backend.py": backend}).assert_as_marked()


def test_modules_that_import_only_each_other_are_checked(project):
    files = {"a.py": "import b\nfrom kit import launch  # missing-import\n", "b.py": "import a\n"}
    project.write(files).assert_as_marked()
