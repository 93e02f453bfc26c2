import pytest

GO = "def go(): ...\n"
TRIO = "def add(): ...\ndef cut(): ...\ndef mix(): ...\n"


def help_for(project, line, files):
    project.publish("kit==1.0", {"kit/__init__.py": "", **files})
    (finding,) = project.write({"requirements.txt": "kit==1.0\n", "app.py": f"{line}\n"}).check().findings
    return finding["help"]


@pytest.mark.parametrize(
    ("line", "files"),
    [
        pytest.param("from kit import go", {"kit/_impl.py": GO}, id="a private module"),
        pytest.param("from kit import go", {"kit/_a.py": GO, "kit/b.py": "from ._a import go\n"}, id="a mere import"),
        pytest.param("from kit import go", {"kit/a.py": f"'''\n{GO}'''\n"}, id="a docstring"),
        pytest.param("from kit import go", {"kit/a.py": f"{GO}del go\n"}, id="a deleted name"),
        pytest.param(
            "from kit.fp8 import go", {"kit/nn/__init__.py": "", "kit/nn/fp8.py": ""}, id="a module's namesake"
        ),
        pytest.param("from kit import go", {"kit/__init__.py": TRIO, "kit/masked.py": TRIO + GO}, id="a parallel API"),
    ],
)
def test_what_is_no_new_home(project, line, files):
    assert not [text for text in help_for(project, line, files) if "lives in" in text]


@pytest.mark.parametrize(
    ("line", "files", "homes"),
    [
        ("from kit import go", {"kit/a/__init__.py": "from .b import *\n", "kit/a/b.py": GO}, "`kit.a`"),
        ("from kit import go", {"kit/_a.py": GO, "kit/b.py": "from ._a import go\n__all__ = ['go']\n"}, "`kit.b`"),
        ("from kit import go", {"kit/__init__.py": "from .a import add, cut, mix\n", "kit/a.py": TRIO + GO}, "`kit.a`"),
        ("from kit.fp8 import go", {"kit/nn/__init__.py": "", "kit/nn/fp8.py": GO}, "`kit.nn.fp8`"),
        ("from kit import go", {f"kit/{name}.py": GO for name in "abcde"}, "`kit.a`, `kit.b`, `kit.c` and 2 more"),
    ],
)
def test_the_shortest_public_home_is_named(project, line, files, homes):
    assert f"it now lives in {homes}" in help_for(project, line, files)


def test_the_librarys_own_replacement_comes_first(project):
    hook = "def __getattr__(name):\n    raise ImportError('`go` is gone. Use `kit.run` instead.')\n"
    said = help_for(project, "from kit import go", {"kit/__init__.py": hook, "kit/old.py": GO})
    assert said[-2:] == ["kit says: Use `kit.run` instead.", "it now lives in `kit.old`"]


def test_a_cut_list_of_names_says_so(project):
    said = help_for(project, "from kit import go", {"kit/__init__.py": "a = b = c = d = e = f = h = 1\n"})
    assert "that module defines: a, b, c, d, e, f, ..." in said


@pytest.mark.parametrize(
    ("count", "seventh", "words"),
    [
        (12, GO, "raise the pin to 7.0"),
        (12, "from elsewhere import *\n", "try kit 7.0: whether it has it could not be determined"),
        (12, "", "no release of kit was found that has it: "),
        (20, GO, "no release of kit was found that has it, though not all were searched: "),
    ],
)
def test_the_search_says_what_it_did_not_see(project, count, seventh, words):
    for number in range(2, count + 1):
        project.publish(f"kit=={number}.0", {"kit/__init__.py": seventh if number == 7 else ""})
    assert help_for(project, "from kit import go", {})[-1].startswith(words)
