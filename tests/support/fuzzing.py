"""One property, two runs: quick and seeded in the suite, or for `FUZZ_SECONDS` with fresh seeds."""

import copy
import functools
import os
import signal
import time

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

SECONDS = float(os.environ.get("FUZZ_SECONDS", "0"))
HANG_SECONDS = 20  # of CPU time, for one example of a long run


def fuzzed(*strategies, examples=150):
    """As `hypothesis.given`. A long run repeats the quick one, so a failure is still shrunk and printed."""
    chosen = settings(
        max_examples=examples,
        derandomize=not SECONDS,
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )

    def decorate(test):
        if not SECONDS:
            return chosen(given(*strategies)(test))
        batch = chosen(given(*strategies)(_failing_on_a_hang(test)))

        @functools.wraps(batch, updated=())
        def repeat(**fixtures):
            end = time.monotonic() + SECONDS
            while time.monotonic() < end:
                batch(**fixtures)

        return repeat

    return decorate


class Hang(BaseException):
    """Hypothesis lets this through at once, where it would spend many minutes on shrinking an `Exception`."""


def _failing_on_a_hang(test):
    @functools.wraps(test)
    def watched(*example, **named):
        def give_up(*_):
            raise Hang(example, named)

        signal.signal(signal.SIGVTALRM, give_up)
        signal.setitimer(signal.ITIMER_VIRTUAL, HANG_SECONDS)
        try:
            test(*example, **named)
        finally:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)

    return watched


def one_of(*values):
    return st.sampled_from(values)


def strung(pieces, most=12):
    """Texts made of these pieces."""
    return st.lists(st.sampled_from(pieces), max_size=most).map("".join)


def grown(atoms, forms, most=6):
    """Texts from a grammar: each `{}` of a form, of which it has three at most, holds an atom or another form."""
    return st.recursive(
        st.sampled_from(atoms),
        lambda inner: st.builds(str.format, st.sampled_from(forms), inner, inner, inner),
        max_leaves=most,
    )


def blocks(simple, compound, expressions, most=6):
    """Python statements. In a compound form, `{0}` is an expression, and `{1}` and `{2}` are indented blocks."""

    def nest(form, expression, *bodies):
        return form.format(expression, *(" " + body.replace("\n", "\n ") for body in bodies))

    return st.recursive(
        st.builds(str.format, st.sampled_from(simple), expressions),
        lambda inner: st.builds(nest, st.sampled_from(compound), expressions, inner, inner),
        max_leaves=most,
    )


@st.composite
def damaged(draw, document, junk):
    """A copy of a JSON document in which a few values are replaced, taken from elsewhere in it, or removed."""
    document = copy.deepcopy(document)
    for _ in range(draw(st.integers(1, 3))):
        if slots := list(_slots(document)):
            (holder, key), (other, other_key) = (slots[draw(st.integers(0, len(slots) - 1))] for _ in range(2))
            holder[key] = copy.deepcopy(draw(junk | st.just(other[other_key])))
            if draw(one_of(False, False, True)):
                del holder[key]
    return document


def _slots(value):
    for key in value if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from _slots(value[key])
