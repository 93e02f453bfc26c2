"""A gap in an evaluation may turn a verdict into unknown, and never into absent."""

import itertools
import os
import random

import pytest

from compatcheck.evaluate.domain import limits
from compatcheck.evaluate.domain.machine import Machine
from tests.support.packages import installed, package_of, queries_of

PACKAGES = int(os.environ.get("FUZZ_SEEDS", "200")) // 4
BUDGETS = [name for name, value in vars(limits).items() if type(value) is int and name != "PYTHON_DEPTH"]


def absent_in(seed):
    verdicts = installed(package_of(seed)).verdicts(queries_of(seed))
    return {query for query, verdict in verdicts.items() if verdict == "absent"}


@pytest.fixture(scope="module")
def absent():
    return [absent_in(seed) for seed in range(PACKAGES)]


@pytest.mark.parametrize("budget", BUDGETS)
def test_a_lower_budget_proves_nothing_new(absent, budget, monkeypatch):
    usual = getattr(limits, budget)
    for seed in range(PACKAGES):
        lower = min(usual, random.Random(seed).choice([1, 2, 3, 5, 8, 13, 30, 60]))
        monkeypatch.setattr(limits, budget, lower)
        assert absent_in(seed) <= absent[seed], (seed, lower)


@pytest.mark.parametrize("failure", [limits.LimitError("fails"), RecursionError(), KeyError("a bug")], ids=repr)
def test_a_failure_at_any_step_proves_nothing_new(absent, failure, monkeypatch):
    monkeypatch.delenv("COMPATCHECK_DEBUG")
    spend, changed = Machine.spend, 0
    for seed, trial in itertools.product(range(PACKAGES), range(6)):
        steps = itertools.count(-random.Random(f"{seed} {trial} {failure!r}").randrange(250))

        def failing(machine, cost, steps=steps):
            if next(steps) == 0:
                raise failure
            spend(machine, cost)

        monkeypatch.setattr(Machine, "spend", failing)
        found = absent_in(seed)
        assert found <= absent[seed], (seed, trial)
        changed += found != absent[seed]
    assert changed > PACKAGES // 2
