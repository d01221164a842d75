"""Keeps a handful of extreme outcomes, such as a mistyped order, from being all that a model learns."""

import numpy as np

from decision_audit.arrays import Floats


def tamed(outcome: Floats) -> Floats:
    """Clipped just so far that no row holds over 1/log(rows) of the sum of squares, so fewer than log(rows) change.

    Ordinary big spenders are far inside that. Only fitting sees the result: values are measured on the true outcomes.
    """
    most, centre = np.log(len(outcome)), np.median(outcome)
    squares = np.sort((outcome - centre) ** 2)
    count = np.arange(int(np.ceil(most)))  # of the rows that are clipped
    bounds = np.cumsum(squares)[::-1][count] / (most - count)
    bound = next(iter(bounds[squares[::-1][count] <= bounds]), 0)
    if not 0 < bound < squares[-1]:  # at zero, the few rows are all that varies
        return outcome
    return outcome.clip(centre - np.sqrt(bound), centre + np.sqrt(bound))
