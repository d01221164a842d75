"""The outcome to expect of each row of the experiment. It only removes noise, so it need not be right."""

import numpy as np

from decision_audit.arrays import Floats
from decision_audit.data.sample import Experiment
from decision_audit.evaluation.evaluator import doubly_robust_scores
from decision_audit.models.auto import cross_fit_auto
from decision_audit.models.basis import Basis
from decision_audit.models.task import Task


def expected_outcome(sample: Experiment, basis: Basis, from_log: list[Floats]) -> Floats:
    """A line on the log's predictions in each arm, then a cross-fitted model of what that leaves."""
    known = np.column_stack([np.ones(len(sample)), *((part - part.mean()) / (part.std() or 1) for part in from_log)])

    def design(treated: Floats) -> Floats:
        return np.hstack([known, known * treated[:, None]])

    observed, root = design(sample.treated), np.sqrt(sample.weight)
    line = np.linalg.lstsq(observed * root[:, None], sample.outcome * root, rcond=1e-6)[0]
    rest = cross_fit_auto(Task.for_regression(sample, sample.outcome - observed @ line), basis)
    return design(sample.probability) @ line + rest.held_out


def scores_without_features(sample: Experiment) -> Floats:
    """The outcome model is each arm's mean, per period."""

    def arm_mean(in_arm: Floats) -> Floats:
        weight = sample.weight * in_arm
        totals, sizes = (np.bincount(sample.period, weight * sample.outcome), np.bincount(sample.period, weight))
        overall = np.full(len(sizes), totals.sum() / sizes.sum())
        return np.divide(totals, sizes, out=overall, where=sizes > 0)[sample.period]

    control = arm_mean(1 - sample.treated)
    effect = arm_mean(sample.treated) - control
    expected = control + sample.probability * effect
    return doubly_robust_scores(sample.treated, sample.outcome, sample.probability, expected, effect)
