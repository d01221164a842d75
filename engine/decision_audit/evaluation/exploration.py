"""Turns a policy into an experiment by giving each decision a chance of being flipped."""

import numpy as np
from scipy.optimize import brentq

from decision_audit.arrays import Floats
from decision_audit.evaluation.ranking import stand_by_share

# In a targeted design, people far from the cut still get this fraction of the average chance of a flip.
FAR_SHARE = 0.2


def flip_chances(priority: Floats, treat: Floats, weight: Floats, share: float, *, targeted: bool) -> Floats:
    """They average `share`. Targeted, they are highest around the last person treated."""
    if not targeted or share >= 0.5 or priority.min() == priority.max():
        return np.full(len(treat), share)
    distance = stand_by_share(priority, weight).middle - np.average(treat, weights=weight)
    rows = slice(None, None, len(treat) // 20_000 + 1)

    def chances(width: float, distance: Floats) -> Floats:
        return FAR_SHARE * share + (0.5 - FAR_SHARE * share) * np.exp(-((distance / width) ** 2))

    def surplus(width: float) -> float:
        return float(np.average(chances(width, distance[rows]), weights=weight[rows])) - share

    if surplus(1e-9) >= 0 or surplus(1e3) <= 0:
        return np.full(len(treat), share)
    return chances(brentq(surplus, 1e-9, 1e3), distance)


def treatment_chances(treat: Floats, flip: Floats, limits: list[tuple[Floats, float]]) -> Floats:
    """`limits` pairs each row's size with the most that the expected total may be.

    Where flips would overspend, fewer people are flipped in and more out, so every chance stays inside (0, 1).
    """
    leaving, joining = treat * flip, (1 - treat) * flip
    for size, limit in limits:
        room = limit - treat @ size
        if joining @ size > leaving @ size + room:
            balance = (joining @ size + leaving @ size - room) / 2
            leaving = np.minimum(treat / 2, leaving * max(1, balance / max(leaving @ size, 1e-100)))
            joining = joining * min(1, max(0, leaving @ size + room) / (joining @ size))
    return treat - leaving + joining
