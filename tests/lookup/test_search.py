from hypothesis import given, settings
from hypothesis import strategies as st

from compatcheck.lookup.releases.search import nearest_present
from compatcheck.model.queries import Verdict


@settings(derandomize=True, database=None)
@given(st.data())
def test_finds_the_edge_of_a_history_with_one_change(data):
    count = data.draw(st.integers(2, 500))
    edge = data.draw(st.integers(1, count - 1))
    added = data.draw(st.booleans())
    start = data.draw(st.integers(0, edge - 1) if added else st.integers(edge, count - 1))
    known = {}
    while not (step := nearest_present(known, start, count))[1]:
        known[step[0]] = Verdict.PRESENT if (step[0] >= edge) == added else Verdict.ABSENT
    assert step[0] == (edge if added else edge - 1)
    assert start not in known
    assert len(known) <= 3 * count.bit_length()
