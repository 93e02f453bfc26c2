"""The summaries of a file's functions."""

import textwrap

import pytest

from compatcheck.source.file_facts import read_file
from compatcheck.source.summaries.model import Behaviour, FunctionSummary
from compatcheck.support import codec


def summaries(text):
    facts, _ = read_file("app.py", textwrap.dedent(text).encode(), memo=None)
    return {each.name: each for each in codec.loads(tuple[FunctionSummary, ...], facts.functions.encode())}


@pytest.mark.parametrize(
    ("body", "behaviour"),
    [
        ("return x", Behaviour.NOTHING),
        ("log.debug('no')", Behaviour.NOTHING),
        ("return work(x)", Behaviour.WORKS),
        ("if x: raise ValueError", Behaviour.WORKS),
        ("warnings.warn('no'); return work(x)", Behaviour.WARNS),
        ("text = describe(x); raise ValueError(text)", Behaviour.RAISES),
        ("sys.exit(1)", Behaviour.RAISES),
    ],
)
def test_what_every_call_does(body, behaviour):
    assert summaries(f"def f(x):\n    {body}\n")["f"].behaviour is behaviour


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
