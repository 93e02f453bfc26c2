import ast

from hypothesis import given, settings
from hypothesis import strategies as st

from compatcheck.veto.candidates import names_that_may_be_set
from compatcheck.veto.stores import stores_in

# Any layout may stand in place of a `~`.
STORES = [
    "(~app~.~x~) = 1",
    "[~a~,~app~.~x~,~*b~] = 1, 2",
    "(~app~.~x~): int = 1",
    "for (~app~.~x~) in y: pass",
    "with (~y as app~.~x~): pass",
    "z = [~1 for app~.~x in y~]",
    "if a: pass\nelse: (~app~.~x~) = 1",
    "setattr(~app~,~'x'~,~1~)",
    "vars(~app~)[~'x'~] = 1",
]
GAPS = ["", " ", "\n", "\r\n", " \\\n", " # it's (open\n", ' # """\n']
BEFORE = ["", "'''(\n'''\n", 's = "#("\n', "# (\n", "s = '\\''\n"]


@settings(derandomize=True, database=None, max_examples=300)
@given(st.sampled_from(BEFORE), st.sampled_from(STORES), st.data())
def test_no_layout_hides_a_store(before, store, data):
    source = before + "".join(data.draw(st.sampled_from(GAPS)) if part == "~" else part for part in store) + "\n"
    assert [found.pattern for found in stores_in(ast.parse(source), "kit.py")] == ["x"]
    assert names_that_may_be_set(source.encode(), {b"x", b"w"}) == {b"x"}
