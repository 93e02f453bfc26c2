"""Sources as they are saved."""

import json

APP = "import kit\nkit.launch('é')\n"
FORMS = {
    "crlf": APP.replace("\n", "\r\n").encode(),
    "cr": APP.replace("\n", "\r").encode(),
    "bom": APP.encode("utf-8-sig"),
    "latin1": APP.replace("import kit\n", "# coding: latin-1\nimport kit;").encode("latin-1"),
    "separators": APP.replace("kit\n", "kit; '\u2028\x0c\x1c\\d'\n", 1).encode(),
}
NEWER = """
import kit
type Pair[T] = tuple[
    T, T
]
class Box[
    T,  # any
](dict): pass
def show[T](d: T): return f"é{d["k"]!r:>{kit.one}}" "!"
text = t"{kit.two}"
try: pass
except OSError, kit.three: pass
lazy from kit import four
rows = [*row for row in kit.five]
"""
UNREADABLE = {
    "python2.py": (b"\nprint 'hello'\n", 2, "can't be parsed"),
    "binary.py": (b"x = 1\n\x00", 2, "null byte"),
    "latin1.py": (b"\n\n# caf\xe9\n", 3, "0xe9"),
    "utf16.py": (APP.encode("utf-16"), 1, "UTF-8"),
    "cookie.py": (b"# coding: klingon\n", 1, "klingon"),
    "brackets.py": (b"x = " + b"(" * 50_000 + b")" * 50_000, 1, "nested"),
    "chain.py": (b"x = " + b"1+" * 50_000 + b"1", 1, "nested"),
    "newer_chain.py": (b"type A = int\nx = " + b"-" * 50_000 + b"1", 1, "parsed"),
    "huge.py": (b"#" * (5 << 20), 1, "4 MiB"),
    "cut.ipynb": (b'{"cells": [', 1, "JSON"),
    "list.ipynb": (b"[]", 1, "cells"),
}


def notebook(*cells, **metadata):
    listed = [
        {"cell_type": "markdown" if text[0] == "*" else "code", "source": text.splitlines(True)} for text in cells
    ]
    return json.dumps({"cells": listed, "metadata": metadata, "nbformat": 4}).encode()


def test_encodings_and_line_ends(pinned):
    run = pinned.write({f"{name}.py": content for name, content in FORMS.items()}).check()
    assert run.places == sorted(f"{name}.py:2 missing-attribute" for name in FORMS)


def test_newer_syntax_keeps_its_lines_and_columns(pinned):
    run = pinned.write({"app.py": NEWER}).check()
    lines = NEWER.split("\n")
    shown = [lines[finding["line"]][finding["column"] - 1 :][:3] for finding in run.findings]
    assert shown == ["one", "two", "thr", "fou", "fiv"]


def test_an_unreadable_file_is_named_and_the_rest_is_checked(pinned):
    run = pinned.write({"app.py": APP, **{name: case[0] for name, case in UNREADABLE.items()}}).check()
    expected = [f"{name}:{line} unreadable-file" for name, (_, line, _) in UNREADABLE.items()]
    assert run.places == sorted(["app.py:2 missing-attribute", *expected])
    for finding in run.findings[1:]:
        assert UNREADABLE[finding["path"]][2] in finding["message"]


def test_a_notebook_is_reported_by_cell(pinned):
    cells = [
        "*prose* kit.gone",
        "%matplotlib inline\n!pip install \\\n  kit\npip install kit\nfiles = !ls\nimport kit\nkit?",
        "%%bash\nkit.gone\nif [ -f x ]; then",
        "x = (7\n% kit.one)\nraise SystemExit",
        "%%time\nif x:\n    !ls\ntext = '''\n!'''\nkit.two",
    ]
    other = notebook("library(kit) -> x", kernelspec={"language": "R"})
    pinned.write({"app.ipynb": notebook(*cells), "other.ipynb": other})
    assert [(finding["cell"], finding["line"]) for finding in pinned.check().findings] == [(4, 2), (5, 6)]
    assert "% kit.one)" in pinned.check("--format", "text").stdout


def test_an_ignore_comment_covers_its_statement_or_clause(pinned):
    app = """
        from kit import (
            one,
        )  # compatcheck: ignore[missing-import] vendored
        from kit import two  # missing-import
        text = "# compatcheck: ignore[missing-import]"; from kit import three  # missing-import
        try:
            from kit import start

            start("job")
        except ImportError:
            pass  # compatcheck: ignore[silent-fallback] cosmetic
    """
    assert "unused-ignore" not in {note["rule"] for note in pinned.write({"app.py": app}).assert_as_marked().notes}
