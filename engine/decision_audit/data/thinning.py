"""Keeps the rows of a very large log that say most about the effect."""

import numpy as np

from decision_audit.arrays import Floats, Integers, Mask

KEPT_ROWS, GROWTH = 1_000_000, 0.25  # past this many rows, the kept ones grow with this power of the log


def thin(treated: Mask, outcome: Floats, weight: Floats, rng: np.random.Generator) -> tuple[Integers, Floats]:
    """The kept rows and their new weights, under which every mean stays unbiased.

    A row moves an effect estimate by |t − mean t| × |y − mean y|, so rows are drawn in about that proportion:
    the rarer arm and rare events are kept, and the mass of ordinary rows is sampled.
    """
    wanted = KEPT_ROWS * (len(outcome) / KEPT_ROWS) ** GROWTH
    if len(outcome) <= wanted:
        return np.arange(len(outcome)), weight
    chance = np.abs(outcome - outcome.mean())
    chance += chance.mean() / 2
    chance *= np.abs(treated - treated.mean())
    chance *= weight
    for _ in range(4):  # what the cap at one takes from some rows goes to the others
        chance *= wanted / chance.sum()
        np.minimum(chance, 1, out=chance)
    kept = np.flatnonzero(rng.random(len(chance)) < chance)
    return kept, weight[kept] / chance[kept]
