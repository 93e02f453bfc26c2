"""The nearest valid word, for errors about a misspelt one."""

from collections.abc import Iterable

_LONGEST_QUOTED = 60


def unknown_word(what: str, word: str, valid: Iterable[str]) -> str:
    """Say that `word` is no known `what`, and offer the nearest of `valid`, or all of them where none is near."""
    import difflib

    choices = sorted(valid)
    word = word[:_LONGEST_QUOTED]
    nearest = difflib.get_close_matches(word.lower().replace("_", "-"), choices, n=1)
    advice = f"did you mean `{nearest[0]}`?" if nearest else f"expected one of: {', '.join(choices)}"
    return f"unknown {what} `{word}`; {advice}"
