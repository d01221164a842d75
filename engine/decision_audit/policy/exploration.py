"""Turns a policy into an experiment by giving each decision a chance of being flipped to another arm."""

import numpy as np
from scipy.optimize import brentq

from decision_audit.arrays import Floats, subsample
from decision_audit.errors import InputError
from decision_audit.policy.problem import Problem
from decision_audit.policy.ranking import stand

# In a targeted design, people far from the cut still get this fraction of the average chance of a flip.
FAR_SHARE = 0.2
LEAST_CHANCE = 1e-9


def check_room_to_explore(chances: Floats) -> None:
    if chances.min() < LEAST_CHANCE:
        raise InputError("no_room_to_explore", "The limits are too tight to give everyone a chance of treatment.")


def flip_chances(lead: Floats, weight: Floats, share: float, *, targeted: bool) -> Floats:
    """They average `share`. Targeted, they are highest where a row's arm has the least `lead` over its next best."""
    if not targeted or share >= 0.5 or lead.min() == lead.max():
        return np.full(len(lead), share)
    distance, rows = stand(-lead, weight / weight.sum()).middle, subsample(len(lead), 20_000)

    def chances(width: float, distance: Floats) -> Floats:
        return FAR_SHARE * share + (0.5 - FAR_SHARE * share) * np.exp(-((distance / width) ** 2))

    def surplus(width: float) -> float:
        return float(np.average(chances(width, distance[rows]), weights=weight[rows])) - share

    if surplus(1e-9) >= 0 or surplus(1e3) <= 0:
        return np.full(len(lead), share)
    return chances(brentq(surplus, 1e-9, 1e3), distance)


def explored_chances(problem: Problem, decided: Floats, flip: Floats) -> Floats:
    """(rows, arms): each row leaves its decided arm with the chance `flip`, for any other alike.

    Where that would exceed a limit, more people leave for the control and fewer go to a treated arm, so that every
    chance stays above zero.
    """
    rows, arms = decided.shape
    each = (flip / (arms - 1))[:, None]
    to_control = np.column_stack([decided[:, 1:].sum(axis=1), -decided[:, 1:]]) * each
    to_treated = (1 - arms * decided) * each - to_control
    # The treated keep at least half of the chance that the flips among treated arms leave them.
    most_leaving = np.maximum((1 - each * (arms - 2)) / 2 / each, 1)
    leaving, joining = np.ones((rows, 1)), 1.0
    for limit, room in enumerate(problem.most - problem.used(decided)):
        freed, taken = -problem.used(to_control * leaving)[limit], joining * problem.used(to_treated)[limit]
        if taken > max(freed + room, 0):
            if freed > 0:
                leaving = np.minimum(leaving * max(1, (taken + freed - room) / 2 / freed), most_leaving)
                freed = -problem.used(to_control * leaving)[limit]
            joining *= min(1, max(0, freed + room) / taken)
    return decided + to_control * leaving + to_treated * joining
