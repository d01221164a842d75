"""Who exactly gets what in one table. Its limits are never exceeded: ties and flips are settled by seeded draws."""

from dataclasses import replace

import numpy as np

from decision_audit.arrays import Floats, Integers, Mask
from decision_audit.deployment.recipe import StoredCandidate
from decision_audit.policy.allocation import allocate
from decision_audit.policy.draws import draw, top_up
from decision_audit.policy.exploration import check_room_to_explore, explored_chances, flip_chances
from decision_audit.policy.plain_rules import scaled
from decision_audit.policy.problem import Allocation, Problem
from decision_audit.schema.request import plain_rule
from decision_audit.schema.targets import ScoreRequest


def select(
    problem: Problem, name: str, candidate: StoredCandidate, own: Floats, allowed: Mask, rng: np.random.Generator
) -> tuple[Integers, Floats]:
    """Each row's arm, and the limits' prices. The limits are the whole table's, and only the allowed rows use them."""
    arm, prices = np.zeros(len(allowed), np.int8), np.zeros(len(problem.uses))
    if not allowed.any():
        return arm, prices
    among = problem if allowed.all() else problem.take(allowed)
    if candidate.kind in ("plain", "decision"):
        arm[allowed] = draw(among, _as_it_stands(among, name, candidate, own[allowed], len(allowed)), rng)
        return arm, prices
    allocation = allocate(among)
    drawn = draw(among, allocation, rng)
    if allocation.binding.any():
        top_up(among, drawn)
    arm[allowed] = drawn
    return arm, allocation.prices


def _as_it_stands(problem: Problem, name: str, candidate: StoredCandidate, own: Floats, table_rows: int) -> Allocation:
    """A rule that ranks nobody can only be thinned at random to fit a limit."""
    rows, arms = problem.profit.shape
    if plain := plain_rule(name):
        factor = table_rows / rows if plain[0] == "random" else 1e15
        chances = np.tile(scaled(np.array(candidate.arm_shares), factor), (rows, 1))
    else:
        chances = np.eye(arms)[own]
    used = problem.used(chances)
    if (exceeded := problem.exceeded(used)).any():
        chances[:, 1:] *= np.min(problem.most[exceeded] / used[exceeded])
        chances[:, 0] = 1 - chances[:, 1:].sum(axis=1)
    return Allocation.of(chances, np.zeros(len(used)), exceeded)


def explore(
    problem: Problem, arm: Integers, lead: Floats, request: ScoreRequest, rng: np.random.Generator
) -> tuple[Integers, Floats]:
    """The arms after random flips, and each row's chance of each arm."""
    # The draw fixes the number of people. It can use up to one person's worth more of anything else than expected.
    largest = np.array(
        [
            0 if _counts_people(use) and most % 1 == 0 else use.max()
            for use, most in zip(problem.uses, problem.most, strict=True)
        ]
    )
    expected = replace(problem, most=problem.most * (1 - 1e-12) - largest)
    flip = flip_chances(lead, problem.share, request.exploration, targeted=request.design == "targeted")
    chances = explored_chances(expected, np.eye(problem.profit.shape[1])[arm], flip)
    check_room_to_explore(chances)
    flips = Allocation(arm, np.arange(len(arm)), chances, np.zeros(len(largest)), np.zeros(len(largest), bool))
    return draw(problem, flips, rng), chances


def _counts_people(use: Floats) -> bool:
    return bool(np.all(use[:, 1:] == 1))
