"""How a block ends. `None` stands for one that just runs to its end."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from compatcheck.evaluate.domain.machine import Machine
from compatcheck.evaluate.domain.values import MISSING, Value


class Flow(NamedTuple):
    """All the ways in which a block may end."""

    falls: bool = False  # through to the next statement
    breaks: bool = False
    continues: bool = False
    returns: tuple[Value, ...] = ()


BREAK, CONTINUE, _FALL = Flow(breaks=True), Flow(continues=True), Flow(falls=True)


def returning(value: Value) -> Flow:
    return Flow(returns=(value,))


def join(flows: Sequence[Flow | None]) -> Flow | None:
    """The flow of alternatives."""
    if not any(flows):
        return None
    falls, breaks, continues, returns = zip(*(flow or _FALL for flow in flows), strict=True)
    return Flow(any(falls), any(breaks), any(continues), sum(returns, ()))


def then(machine: Machine, flow: Flow | None, rest: Callable[[], Flow | None]) -> Flow | None:
    """Run what follows a block, as far as the block lets it."""
    if flow is None:
        return rest()
    if not flow.falls:
        return flow
    later, early = machine.perhaps(rest), flow._replace(falls=False)
    return early if later is MISSING else join([early, later])
