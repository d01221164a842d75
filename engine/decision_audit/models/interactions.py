"""What two features do together, beyond their own curves: the product of their main shapes.

Trees find these late, since neither split gains anything alone. Here every pair is tested at once.
"""

import numpy as np
from scipy.special import softmax

from decision_audit.arrays import Floats
from decision_audit.models import tuning
from decision_audit.models.basis import Basis
from decision_audit.models.leftover import Leftover
from decision_audit.models.nodes import Curves, Node, Product, weighted_sum
from decision_audit.models.shrinkage import log_factor

LEAST_CHANCE = 0.05  # a pair below it would make the model larger and no better


def find_interactions(left: Leftover, basis: Basis, sizes: dict[int, float], variance: float) -> Node | None:
    """`sizes` has the variance of each feature's curve, since a feature that matters alone is likelier to interact."""
    features = list(sizes)[: tuning.PAIRED_FEATURES]
    if len(features) < 2:
        return None
    left, tables = left.thinned(tuning.PAIR_ROWS), [basis.main_shape(j) for j in features]
    shapes = np.array([table.take(left.x[:, j]) for j, table in zip(features, tables, strict=True)])
    squares, total = shapes**2, left.precision.sum()
    first, second = np.triu_indices(len(features), 1)

    def by_pair(values: Floats, weights: Floats) -> Floats:
        return (values * weights @ values.T)[first, second]

    mean = by_pair(shapes, left.precision) / total
    information = (by_pair(squares, left.precision) - mean**2 * total).clip(0)
    size = np.array([sizes[j] for j in features])
    variance = tuning.PAIR_SIZE * (variance + size.sum())
    keenness = 1 + tuning.HEREDITY * np.sqrt(len(size) * size / (size.sum() or 1))
    odds = keenness[first] * keenness[second]
    odds *= tuning.PAIR_ODDS / odds.sum()

    slopes = np.zeros(len(first))
    for _ in range(tuning.MOST_PAIRS):  # each round shares one more interaction among the pairs that it could be
        moved = by_pair(shapes, left.score)
        chance = softmax(np.r_[0, log_factor(moved, information, variance) + np.log(odds)])[1:]
        step = (chance >= LEAST_CHANCE) * chance * moved / (information + 1 / variance)
        slopes += step
        if chance.max() < 0.3:
            break
        left = left.less(sum(step[k] * shapes[first[k]] * shapes[second[k]] for k in np.flatnonzero(step)))
    if not slopes.any():
        return None
    nodes = [Curves({j: table[:, None]}) for j, table in zip(features, tables, strict=True)]
    products = ((Product((nodes[first[k]], nodes[second[k]])), slopes[k]) for k in np.flatnonzero(slopes))
    return weighted_sum(products, -slopes @ mean)
