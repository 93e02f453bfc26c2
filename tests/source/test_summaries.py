"""The summaries of a file's functions."""

import textwrap

import pytest

from compatcheck.model.guards import StandIn
from compatcheck.source.file_facts import read_file
from compatcheck.source.summaries.model import FunctionSummary
from compatcheck.support import codec


def summaries(text):
    facts, _ = read_file("app.py", textwrap.dedent(text).encode(), memo=None)
    return {each.name: each for each in codec.loads(tuple[FunctionSummary, ...], facts.functions.encode())}


@pytest.mark.parametrize(
    ("body", "result", "speaks"),
    [
        ("return x", StandIn.PASSES, False),
        ("log.debug('no')", StandIn.NONE, False),
        ("return work(x)", StandIn.REAL, False),
        ("if x: raise ValueError", StandIn.REAL, True),
        ("warnings.warn('no'); return work(x)", StandIn.REAL, True),
        ("raise ValueError(x)", StandIn.RAISES, True),
        ("sys.exit(1)", StandIn.RAISES, True),
    ],
)
def test_what_a_call_does(body, result, speaks):
    summary = summaries(f"def f(x):\n    {body}\n")["f"]
    assert (summary.result, summary.speaks) == (result, speaks)


def test_each_call_has_the_options_that_lead_to_it():
    main = summaries("""
        from tools import first, second
        def main(args):
            first()
            if not args.use_a:
                return
            if args.use_b:
                second()
    """)["main"]
    gates = {call.name: [gated.gate for gated in main.gates_at(call.at)] for call in main.references}
    assert gates == {"first": [], "second": ["use_b", "use_a"]}
