"""What to expect of a person: curves and levels on the outcome's own scale, then trees for what those miss.

It serves for outcomes and for a log's propensity. Arms, periods and the rest of the context are adjusted for, and
then left out of the node, which may use `x` alone.
"""

from dataclasses import dataclass

import numpy as np

from decision_audit.arrays import Floats, Integers
from decision_audit.data.sample import MEMBER_FOLDS, Sample
from decision_audit.models import tuning
from decision_audit.models.additive import PERIOD, Additive, codes_of
from decision_audit.models.basis import Basis
from decision_audit.models.boosting import grow, join
from decision_audit.models.design import tree_features
from decision_audit.models.family import Family
from decision_audit.models.growing import TrainingSet
from decision_audit.models.model import column_of
from decision_audit.models.nodes import Curves, Known, Link, Node, weighted_sum
from decision_audit.models.thinning import thin
from decision_audit.models.trees import Tree


@dataclass(frozen=True)
class Baseline:
    family: Family
    index: Node  # at the usual mix of arms and periods
    adjustments: dict[int, Floats]  # by column past `x`: what each code adds to the index
    arm_shifts: Floats

    def adjustment(self, sample: Sample) -> Floats:
        looked_up = (table.take(codes_of(sample, j), mode="clip") for j, table in self.adjustments.items())
        return sum(looked_up, np.zeros(len(sample)))

    def mean(self, adjusted_index: Floats, probability: Floats) -> Floats:
        """Over the arms that each row might have had."""
        shifts = zip(probability.T, self.arm_shifts, strict=True)
        return sum((chance * self.family.mean(adjusted_index + shift) for chance, shift in shifts), np.zeros(1))


def fit_baseline(
    sample: Sample, family: Family, basis: Basis, start: Node | None = None, known: Known | None = None
) -> tuple[Baseline, Floats]:
    """Also returns the index on these rows. The sample's outcome is a response; `start` is the log's index."""
    sizes = {j: basis.features[j].size for j in basis.varying(sample.context.shape[1]) if basis.has_many_levels(j)}
    if sample.period.any():
        sizes[PERIOD] = int(sample.period.max()) + 2  # the last is for periods that these rows lack
    importance = sample.weight * np.abs(sample.outcome - sample.mean(sample.outcome))
    rows, factor = thin(importance, max(tuning.BASELINE_ROWS, tuning.ROWS_A_LEVEL * max(sizes.values(), default=0)))
    from_log = None if start is None else column_of(start, sample.x, known)[rows]
    part = sample.take(rows)
    fit = Additive(part, part.weight * factor, family, basis, sizes, from_log)

    own = {j: table[:, None] for j, table in fit.tables.items() if 0 <= j < sample.x.shape[1]}
    terms: list[tuple[Node, float]] = [(Curves(own), 1)] if own else []
    additive = weighted_sum(terms if start is None else [*terms, (start, fit.log_slope)], fit.constant)
    # Few rows get a member for each fold, so that all of them are learnt from.
    is_small = len(part) < tuning.FEW_ROWS and sample.x.shape[1] <= tuning.TREE_FEATURES
    count, fold = (MEMBER_FOLDS, sample.folds(MEMBER_FOLDS)) if is_small else (1, sample.folds(5))
    trees = join(_grow_trees(fit, basis, fold[rows], count), sample.x, fold)
    index = column_of(additive, sample.x, known) + trees.values

    shift = _calibrating_shift(fit, fit.index + trees.values[rows], index[rows])
    top = float(np.quantile(index[rows], tuning.TOP_AMOUNTS)) + shift if family.link == "exp" else None
    node = Link("identity", (weighted_sum([(additive, 1), (trees.node, 1)], shift),), None, top)
    adjustments = {j: table for j, table in fit.tables.items() if j not in own}
    return Baseline(family, node, adjustments, fit.arm_shifts - shift), (index + shift).clip(None, top)


def _grow_trees(fit: Additive, basis: Basis, fold: Integers, count: int) -> list[list[Tree]]:
    sample, weight = fit.sample, fit.weight / fit.weight.mean()
    if not (columns := tree_features(basis, [j for j in fit.ranked if j < sample.x.shape[1]], len(sample))):
        return []
    if fit.family.link == "exp" and len(np.unique(fold[sample.outcome > 0])) < 2:  # LightGBM refuses only zeros
        return []
    data = TrainingSet(sample.x, basis.features, columns, sample.outcome, weight, fit.index)
    least = tuning.LEAF_ROWS * fit.curvature
    settings = tuning.BASELINE_TREES | {"min_sum_hessian_in_leaf": least, "lambda_l2": least}
    return grow(data, fold, count, fit.family.objective | settings)


def _calibrating_shift(fit: Additive, adjusted: Floats, index: Floats) -> float:
    """The mean over arms and periods is not the mean at their average, unless the link is straight."""
    family, shares = fit.family, np.bincount(fit.sample.arm, fit.weight, len(fit.arm_shifts)) / fit.weight.sum()
    adjusted = adjusted - fit.arm_shifts[fit.sample.arm]
    wanted = shares @ [fit.weight @ family.mean(adjusted + each) for each in fit.arm_shifts]
    shift = 0.0
    for _ in range(3):
        mean = family.mean(index + shift)
        shift += float(np.clip((wanted - fit.weight @ mean) / (fit.weight @ family.slope(mean)), -1, 1))
    return shift
