"""Jumps in a number's curve, such as at an age limit or a loyalty tier, which smooth shapes can only blur.

Each strong curve is fitted again with a jump at every cut in turn, and the fits are averaged by their evidence.
"""

import numpy as np
from scipy.special import softmax

from decision_audit.arrays import Floats
from decision_audit.data.features import CODES
from decision_audit.models import tuning
from decision_audit.models.basis import Basis
from decision_audit.models.leftover import Leftover
from decision_audit.models.shrinkage import log_factor

# The smooth part's variance against the first fit's, and its chance: alone, and beside a jump, which leaves it little.
SIZES = np.exp([-5, -3, -1.5, 0, 1])
SMOOTH_CHANCES, JUMP_CHANCES = np.array([0.1, 0.1, 0.15, 0.45, 0.2]), np.array([0.45, 0.2, 0.15, 0.15, 0.05])


def jump(left: Leftover, basis: Basis, feature: int, curve: Floats) -> Floats | None:
    """What to add to the feature's curve, by code, unless the curve is weak. `left` is what the curve left over."""
    codes = left.x[:, feature]
    precision = np.bincount(codes, left.precision, CODES)
    share = precision / precision.sum()
    old = curve - share @ curve
    size = float(share @ old**2)
    if size * precision.sum() < tuning.JUMP_STRENGTH:
        return None
    score, cuts = np.bincount(codes, left.score, CODES) + precision * old, basis.conditions(feature)
    shapes, jumps = (table - share @ table for table in (basis.tables[feature], cuts[: len(cuts) // 2].T))

    # Turned so that they are independent, the shapes need no matrix solved for each size and cut.
    information, turn = np.linalg.eigh(shapes.T * precision @ shapes)
    shapes, information = shapes @ turn, information.clip(0)
    moved, overlap, variances = score @ shapes, jumps.T * precision @ shapes, size * SIZES[:, None]
    gain = 1 / (information + 1 / variances)  # (sizes, shapes)
    smooth = log_factor(moved, information, variances).sum(axis=1)

    # Each jump's own part, once the shapes have taken theirs: (sizes, cuts)
    jump_moved = score @ jumps - gain * moved @ overlap.T
    jump_information = (precision @ jumps**2 - gain @ overlap.T**2).clip(0)
    with_jump = smooth[:, None] + log_factor(jump_moved, jump_information, tuning.JUMP_SIZE * size)
    prior = np.c_[SMOOTH_CHANCES, np.outer(JUMP_CHANCES, np.full(len(overlap), tuning.JUMP_ODDS / len(overlap)))]
    chance = softmax(np.c_[smooth, with_jump] + np.log(prior))[:, 1:]

    heights = chance * jump_moved / (jump_information + 1 / (tuning.JUMP_SIZE * size))
    on_shapes = (gain * (chance.sum(axis=1)[:, None] * moved - heights @ overlap)).sum(axis=0)
    return jumps @ heights.sum(axis=0) + shapes @ on_shapes - chance.sum() * old
