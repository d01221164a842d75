"""An effect for each level of a column, however many there are, pooled as far as the levels look alike."""

import numpy as np

from decision_audit.arrays import Floats, Integers
from decision_audit.models import tuning
from decision_audit.models.shrinkage import log_factor

_GRID = np.arange(-7.0, 12.0, 0.5)  # the logarithm of the effects' variance over what was expected


def level_effects(level: Integers, size: int, score: Floats, precision: Floats, expected_variance: float) -> Floats:
    """Posterior means, averaged over how far levels may differ. A row's `score` is its precision times its error."""
    total, information = np.bincount(level, score, size), np.bincount(level, precision, size)
    total -= information * total.sum() / (information.sum() or 1)
    variance = expected_variance * np.exp(_GRID)[:, None]
    gain = variance / (1 + variance * information)  # (grid, levels)
    evidence = log_factor(total, information, variance).sum(axis=1)
    evidence -= (_GRID / tuning.LEVELS_LOG_SD) ** 2 / 2
    weight = np.exp(evidence - evidence.max())
    return weight @ gain / weight.sum() * total
