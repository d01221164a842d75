"""Allocation beside `linprog`, and what several arms and another policy cost."""

import subprocess
import sys
from functools import partial

import numpy as np
import psutil
from scipy import sparse
from scipy.optimize import linprog

from benchmarks.speed import advertising
from benchmarks.speed.measure import peak_memory, row, timed
from decision_audit import audit
from decision_audit.policy.allocation import allocate
from decision_audit.policy.problem import Problem

PEOPLE = 100_000


def problem(people: int, arms: int, limits: int) -> Problem:
    """A budget on each arm's cost, then a head count, then a guardrail that differs by person."""
    rng, shape = np.random.default_rng(0), (people, arms + 1)
    cost = np.linspace(0, 2, arms + 1)
    profit = rng.normal(0.5, 1, shape)
    profit += np.sqrt(cost)
    uses = [np.broadcast_to(cost, shape), np.broadcast_to(np.sign(cost), shape)][:limits]
    uses += [rng.exponential(0.01, shape) for _ in range(limits - 2)]
    for amount in (profit, *uses[2:]):
        amount[:, 0] = 0
    return Problem(profit, uses, people * np.array([0.25, 0.3, 0.0015])[:limits], np.ones(people))


def by_linprog(asked: Problem) -> float:
    """The best profit. HiGHS is fastest here by its interior-point method, and its presolve can take many minutes."""
    people, arms = asked.profit[:, 1:].shape
    uses = [sparse.csr_array(use[:, 1:].reshape(1, -1)) for use in asked.uses]
    matrix = sparse.vstack([sparse.kron(sparse.eye(people), np.ones((1, arms))), *uses])
    bounds = np.r_[np.ones(people), asked.most]
    solved = linprog(-asked.profit[:, 1:].ravel(), matrix, bounds, method="highs-ipm", options={"presolve": False})
    assert solved.success, solved.message
    return -solved.fun


def allocation(_) -> None:
    for limits in (1, 2, 3):
        asked = problem(PEOPLE, 5, limits)
        (seconds, found), (theirs, best) = timed(partial(allocate, asked), 5), timed(partial(by_linprog, asked))
        gap = abs(np.sum(found.chances * asked.profit) / best - 1)
        kept = np.all(asked.used(found.chances) <= asked.most * (1 + 1e-6))
        row(
            f"Allocating 100,000 people, five arms, {limits} of three limits",
            f"{theirs / seconds:.0f}× faster than `linprog` ({seconds:.3f} s, {theirs:.1f} s); "
            f"the profits differ by {gap:.0e}",
            "100×, within 0.1%",
            bool(theirs >= 100 * seconds and gap <= 1e-3 and kept),
        )
    code = "from benchmarks.speed.arms import *; allocate(problem(10**7, 10, 3))"
    with subprocess.Popen([sys.executable, "-c", code]) as child, peak_memory(psutil.Process(child.pid)) as peak:
        seconds, status = timed(child.wait)
    row(
        "Ten million people, ten arms, three limits",
        f"{seconds:.0f} s; {peak[0]:.1f} GB",
        "4 GB",
        not status and peak[0] <= 4,
    )


def eight_arms(_) -> None:
    one = advertising.people(100_000, 0), advertising.experiment(40_000)
    eight = [table.assign(shown=table.shown * (1 + table.id % 8)) for table in one]
    request = advertising.REQUEST | {"policy": {"kind": "profit", "value": 100, "cost": 0.5, "budget": 10**6}}
    request["columns"] = request["columns"] | {"control": 0}
    (alone, _), (many, finished) = (timed(lambda tables=tables: audit(request, *tables)) for tables in (one, eight))
    row(
        "Eight arms, 100,000 + 40,000 rows",
        f"{many / alone:.1f}× one arm ({many:.1f} s, {alone:.1f} s)",
        "3×",
        many <= 3 * alone,
    )
    again, _ = timed(lambda: finished.redecide(request["policy"] | {"cost": 0.8}))
    row("`redecide` on that audit", f"{again / many:.2f} of its time ({again:.1f} s)", "", None)
