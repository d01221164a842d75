"""Keeps a handful of extreme outcomes, such as a mistyped order, from being all that a model learns."""

import numpy as np

from decision_audit.arrays import Floats

PARTS = 5  # at ten, a few real big spenders who carried the effect were clipped too


def tamed(outcome: Floats) -> Floats:
    """Clipped just so far that no row holds over a fifth of the sum of squares. So at most four rows change.

    Only fitting sees the result: values are measured on the outcomes as recorded.
    """
    centre = np.median(outcome)
    squares = np.sort((outcome - centre) ** 2)
    largest, rest = squares[::-1][:PARTS], np.cumsum(squares)[::-1][:PARTS]
    bounds = rest / (PARTS - np.arange(len(rest)))  # if none, one, two and so on are clipped
    bound = next(iter(bounds[largest <= bounds]), 0)
    if not 0 < bound < squares[-1]:  # at zero, the few rows are all that varies
        return outcome
    return outcome.clip(centre - np.sqrt(bound), centre + np.sqrt(bound))
