"""The `combined` model: the log supplies the shape, and the experiment corrects it as far as its size allows."""

import numpy as np

from decision_audit.arrays import Codes, Floats
from decision_audit.models.basis import Basis
from decision_audit.models.model import CrossFit, Model
from decision_audit.models.regression import Hint, Regression, Signal
from decision_audit.models.task import Task

# The correction's expected variance, as shares of the outcome's noise and of OM's own variance.
SPREAD, OM_SPREAD = 0.0003, 0.005
OM_SLOPE, OM_DOUBT = 0.85, 0.4
TREES_DOUBT = 0.2
# Confounding bends OM along the features that OM uses, and both effect and bias tend to follow the baseline
# outcome and the propensity. So the correction looks there first.
OM_HINT, SIDE_HINT = 2.0, 0.9
MOST_HINTED = 30


def fit_combined(
    task: Task, basis: Basis, om: Model, om_scores: Floats, hints: list[Hint], trees: CrossFit | None
) -> Regression:
    """`trees` are EM's: they let a large experiment overrule the log where curves cannot."""
    signals = [Signal(om, om_scores, OM_SLOPE, OM_DOUBT)]
    if trees:
        signals.append(Signal(trees.whole, trees.held_out, 0, TREES_DOUBT))
    spread = SPREAD + OM_SPREAD * om_scores.var() / max(np.mean(task.response**2), 1e-100)
    return Regression(task, basis, signals, spread, hints)


def hints_from_log(basis: Basis, x: Codes, effect: Floats, baseline: Floats, propensity: Floats) -> list[Hint]:
    strengths = ((effect, OM_HINT), (baseline, SIDE_HINT), (propensity, SIDE_HINT))
    return [Hint(_as_curves(basis, x, values - values.mean()), strength) for values, strength in strengths]


def _as_curves(basis: Basis, x: Codes, values: Floats) -> dict[int, Floats]:
    chosen = np.argsort(-basis.association(x, values), kind="stable")[:MOST_HINTED].tolist()
    design, owners = basis.design(x, chosen), np.array(basis.owners(chosen))
    gram = design.T @ design / len(x)
    coefficients = np.linalg.solve(gram + 1e-3 * np.eye(len(gram)), design.T @ values / len(x))
    variance = coefficients @ (gram * (owners[:, None] == owners)) @ coefficients
    if variance <= 1e-12 * np.mean(values**2) or not variance:
        return {}
    return {j: coefficients[owners == position] / np.sqrt(variance) for position, j in enumerate(chosen)}
