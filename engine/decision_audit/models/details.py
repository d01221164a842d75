"""What smooth curves miss of an effect: jumps, interactions and columns of many levels."""

from decision_audit.arrays import Floats
from decision_audit.data.features import CODES
from decision_audit.models import tuning
from decision_audit.models.interactions import find_interactions
from decision_audit.models.jumps import jump
from decision_audit.models.leftover import Leftover
from decision_audit.models.levels import level_effects
from decision_audit.models.model import column_of
from decision_audit.models.nodes import Curves, weighted_sum
from decision_audit.models.residuals import Residuals
from decision_audit.models.terms import Term


def fit_details(
    left: Leftover, residuals: Residuals, curves: dict[int, Floats], variance: float, *, corrects: bool
) -> Term:
    """`curves` left this over, and `variance` is what all of them together were expected to have.

    Curves that correct OM's get no jumps, since they mostly undo those and have no shape of their own.
    """
    basis, tables = residuals.basis, {}
    sizes = {j: float(basis.shares[j] @ curve[:CODES] ** 2) for j, curve in curves.items()}
    strongest = [] if corrects else sorted(sizes, key=lambda j: -sizes[j])[: tuning.JUMP_FEATURES]
    for j in filter(basis.is_ordered, strongest):
        if (change := jump(left, basis, j, curves[j])) is not None:
            tables[j] = change
            left = left.less(tables[j].take(left.x[:, j]))
    of_levels = tuning.LEVELS_SHARE * variance / len(residuals.ranked)
    for j in filter(basis.has_many_levels, residuals.ranked):
        tables[j] = level_effects(left.x[:, j], basis.features[j].size, left.score, left.precision, of_levels)
        left = left.less(tables[j].take(left.x[:, j]))
    found = [
        Curves({j: table[:, None] for j, table in tables.items()}) if tables else None,
        find_interactions(left, basis, sizes, variance),
    ]
    node = weighted_sum((each, 1) for each in found if each)
    return Term(node, column_of(node, left.x))
