"""The best allocation within the limits: each row takes the arm with the most profit less prices × use."""

from dataclasses import replace

import numpy as np

from decision_audit.arrays import Floats, subsample
from decision_audit.policy.frontier import Frontier
from decision_audit.policy.mixture import best_mixture
from decision_audit.policy.problem import Allocation, Problem

DIRECT_ROWS, PILOT_RATIO = 8_000, 12
# While settled rows move at the close calls' prices, more rows count as close. If only a few moved, a few more do.
WIDENING, SLIGHT_WIDENING, FEW_MOVED = 3.0, 1.2, 0.05


def allocate(problem: Problem) -> Allocation:
    """On a large table a pilot finds rough prices. They settle most rows, and the close calls are solved exactly."""
    count = len(problem.share)
    if count <= DIRECT_ROWS or not problem.uses:
        solved = _solve(problem)
        assert solved, "treating nobody keeps every limit"
        return solved
    pilot = problem.take(subsample(count, max(count // PILOT_RATIO, DIRECT_ROWS // 4)))
    pilot = replace(pilot, share=pilot.share * problem.share.sum() / pilot.share.sum())
    rough = allocate(pilot)
    arm, _, lead = problem.contest(rough.prices)
    binding = max(1, int(rough.binding.sum()))  # each price adds its own error
    close_share, close = 2 * binding / np.sqrt(len(pilot.share)), np.zeros(count, bool)
    while True:
        close |= lead <= (np.quantile(lead[subsample(count, 50_000)], close_share) if close_share < 1 else np.inf)
        rows, settled, widening = np.flatnonzero(close), np.where(close, 0, arm), WIDENING
        left = problem.most - [problem.total(use, settled) for use in problem.uses]
        if part := _solve(replace(problem.take(rows), most=left), several_bind=binding > 1):
            moved = ~close & (problem.best(part.prices) != arm)
            unfilled = problem.fills and part.arm.all() and np.any(~close & (arm == 0))
            if not (moved.any() or unfilled):
                arm[rows] = part.arm
                return replace(part, arm=arm, split=rows[part.split])
            if moved.mean() < close_share:
                close |= moved
            if not unfilled and moved.mean() < FEW_MOVED * close_share:
                widening = SLIGHT_WIDENING
        close_share *= widening


def _solve(problem: Problem, *, several_bind: bool = False) -> Allocation | None:
    """A limit plays no part unless it binds, so one that is slack changes nothing at all.

    Each limit is tried alone first, unless the pilot found that several bind.
    """
    if np.any(problem.most < 0):
        return None
    if several_bind and (mixed := _under_every_limit(problem)).binding.sum() > 1:
        return mixed
    free = np.zeros(len(problem.uses))
    arm = problem.best(free)
    exceeded = problem.exceeded(np.array([problem.total(use, arm) for use in problem.uses]))
    if not (problem.fills or exceeded.any()):
        return Allocation(arm, np.empty(0, int), np.empty((0, problem.profit.shape[1])), free, exceeded)
    for limit in [0] if problem.fills else np.flatnonzero(exceeded).tolist():
        chances, price = _under_one_limit(problem, limit)
        others = np.arange(len(free)) != limit
        if not (others.any() and problem.exceeded(problem.used(chances))[others].any()):
            return Allocation.of(chances, np.where(others, 0, price), ~others)
    return _under_every_limit(problem)


def _under_every_limit(problem: Problem) -> Allocation:
    # A bonus for every person treated turns "fill it" into an ordinary limit.
    bonus = problem.fills * (4 * np.abs(problem.profit).max() or 1.0)
    chances, prices = best_mixture(replace(problem, profit=problem.profit + bonus * problem.uses[0]))
    return Allocation.of(chances, prices - bonus * (np.arange(len(prices)) == 0), prices > 0)


def _under_one_limit(problem: Problem, limit: int) -> tuple[Floats, float]:
    frontier = Frontier(problem.profit, problem.uses[limit], problem.share)
    taken = frontier.taken(problem.most[limit])
    taken[taken > 1 - 1e-9], taken[taken < 1e-9] = 1, 0
    # Between the last step taken and the first one left, so that the price alone decides every whole row.
    last, first_left = frontier.rate[taken > 0].min(initial=np.inf), frontier.rate[taken < 1].max(initial=-np.inf)
    if np.isinf(last) or np.isinf(first_left):  # nothing fits, or everything does
        reach = 2 * np.abs(frontier.rate).max(initial=0) or 1.0
        return frontier.chances(taken), reach if np.isinf(last) else -reach
    return frontier.chances(taken), (last + first_left) / 2
