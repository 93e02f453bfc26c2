"""An ignore comment is found wherever it is written, and only there."""

from hypothesis import strategies as st

from compatcheck.source.semantic.ignores import ignore_comments
from compatcheck.source.text import UnreadableSourceError, decode_source, parse
from compatcheck.syntax.ignore_comments import ignored_rules
from tests.support.fuzzing import blocks, fuzzed, one_of, strung

COMMENT = "# compatcheck: ignore[a-b]"
PIECES = [*"x\n\r\f\\'()#],é", " = ", "  ", '"""', "with x:", COMMENT, "# compatcheck: ignore["]
EXPRESSIONS = one_of("x", f"(x,  {COMMENT}\n x)", f"[\n{COMMENT}\n]", "'# compatcheck: ignore[quoted]'", "x + \\\n x")
SIMPLE = ["{}", f"import kit  {COMMENT}", f"x = {{}}  # noqa {COMMENT} why", f"{COMMENT}\n{{}}"]
COMPOUND = [f"try:\n{{1}}\nexcept {{0}}:  {COMMENT}\n{{2}}", "with {0}:\n{1}\n{2}", "def f(a={0}):\n{1}\n{2}"]


def comments_in(text):
    found = ignore_comments(text, parse(text))
    assert all(comment.first_line <= comment.line <= comment.last_line for comment in found)
    return found


@fuzzed(strung(PIECES, 20))
def test_a_comment_lies_within_the_lines_that_it_covers(text):
    try:
        comments_in(decode_source("a.py", text.encode()).text)
    except UnreadableSourceError as error:
        assert error.reason


@fuzzed(blocks(SIMPLE, COMPOUND, EXPRESSIONS), one_of("", "\n"))
def test_each_comment_is_found_once_and_none_in_a_string(text, end):
    written = [number for number, line in enumerate(text.split("\n"), 1) if COMMENT in line]
    assert sorted(comment.line for comment in comments_in(text + end)) == written


@fuzzed(st.lists(one_of("a", "dead-guard", "é"), unique=True), strung(" \t", 2), one_of(",", " ", " , "), st.text())
def test_rules_are_read_however_they_are_spaced(rules, gap, comma, reason):
    comment = gap.join(["#", "compatcheck", ":", "ignore", "[", comma.join(rules), "]", reason])
    assert ignored_rules(comment) == tuple(rules)
