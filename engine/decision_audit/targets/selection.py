"""Who exactly is treated. No limit is ever exceeded: ties and flips are settled by seeded draws."""

from dataclasses import dataclass

import numpy as np

from decision_audit.arrays import Floats, Mask
from decision_audit.errors import InputError
from decision_audit.evaluation.exploration import flip_chances, treatment_chances


@dataclass(frozen=True)
class Limits:
    people: int | None
    budget: float | None
    cost: Floats


def select(priority: Floats, worthwhile: Mask, limits: Limits, rng: np.random.Generator) -> Mask:
    if limits.people is None and limits.budget is None:
        return worthwhile
    rows, treat = np.flatnonzero(worthwhile), np.zeros(len(priority), bool)
    if limits.budget is not None:
        rng.shuffle(rows)
        ranked = rows[np.argsort(-priority[rows], kind="stable")][: limits.people]
        treat[ranked[np.cumsum(limits.cost[ranked]) <= limits.budget]] = True
    elif room := min(limits.people or 0, len(rows)):  # a headcount needs only the cut, not a full ranking
        cut = np.partition(priority[rows], -room)[-room]
        treat = worthwhile & (priority > cut)
        treat[rng.permutation(np.flatnonzero(worthwhile & (priority == cut)))[: room - treat.sum()]] = True
    return treat


def explore(
    priority: Floats, treat: Mask, limits: Limits, share: float, targeted: bool, rng: np.random.Generator
) -> tuple[Mask, Floats]:
    """The decisions after random flips, and each row's exact chance of having been treated."""
    ones, decided = np.ones(len(treat)), treat.astype(float)
    totals: list[tuple[Floats, float]] = [] if limits.people is None else [(ones, limits.people * (1 - 1e-12))]
    if limits.budget is not None:  # the draw below can spend up to one person's cost more than expected
        totals.append((limits.cost, limits.budget - limits.cost.max()))
    chance = treatment_chances(decided, flip_chances(priority, decided, ones, share, targeted=targeted), totals)
    if chance.min() <= 0:
        raise InputError("no_room_to_explore", "The budget is too small to give everyone a chance of treatment.")

    # Systematic sampling keeps each chance exact and the total fixed; in order of cost, the spend too.
    order = rng.permutation(len(treat))
    if limits.budget is not None:
        order = order[np.argsort(limits.cost[order], kind="stable")]
    drawn = np.empty(len(treat), bool)
    drawn[order] = np.diff(np.floor(np.cumsum(chance[order]) + rng.random()), prepend=0) > 0
    return drawn, chance
