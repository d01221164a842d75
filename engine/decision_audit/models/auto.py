"""The `auto` learner: smooth curves and boosted trees, each weighted as far as held-out rows bear it out."""

import numpy as np

from decision_audit.models.basis import Basis
from decision_audit.models.boosting import boost
from decision_audit.models.model import CrossFit, Model, average
from decision_audit.models.regression import Regression, Signal
from decision_audit.models.task import Task
from decision_audit.threads import parallel_map

SPREAD = 0.02
TREES_SLOPE, TREES_DOUBT = 0.3, 0.3


def fit_auto(task: Task, basis: Basis, trees: CrossFit) -> Regression:
    return Regression(task, basis, [Signal(trees.whole, trees.held_out, TREES_SLOPE, TREES_DOUBT)], SPREAD)


def cross_fit_auto(task: Task, basis: Basis) -> CrossFit:
    trees = boost(task, basis.features)
    fold, held_out = task.folds(len(trees.members)), np.empty(len(task))

    def fit_member(left_out: int) -> Model:
        rest, rows = fold != left_out, fold == left_out
        signal = Signal(trees.members[left_out], trees.held_out[rest], TREES_SLOPE, TREES_DOUBT)
        fit = Regression(task.take(rest), basis, [signal], SPREAD)
        held_out[rows] = fit.own_part.predict(task.x[rows]) + fit.slopes[0] * trees.held_out[rows]
        return fit.model

    members = parallel_map(fit_member, range(len(trees.members)))
    return CrossFit(average(members), members, held_out)
