GUARD = "try:\n    from kit import {}\nexcept ImportError:\n    raise RuntimeError({!r})\n"


def copies(run):
    return sorted(f"{note['path']}:{note['line']}" for note in run.notes if note["rule"] == "duplicate-guard")


def test_other_imports_or_another_handler_make_another_guard(optional):
    optional.write(
        {
            "a.py": GUARD.format("start", "no kit"),
            "b.py": GUARD.format("install", "no kit"),
            "c.py": GUARD.format("start", "install kit"),
        }
    )
    assert copies(optional.assert_as_marked()) == []


def test_layout_and_comments_make_no_difference(optional):
    optional.write(
        {
            "a.py": GUARD.format("start", "no kit"),
            "b.py": """
            def load():
                try:  # needed for jobs
                    from kit import (
                        start,
                    )
                except ImportError: raise RuntimeError("no kit")
        """,
        }
    )
    assert copies(optional.assert_as_marked()) == ["a.py:3", "b.py:6"]
