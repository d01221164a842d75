"""Was the experiment assigned as declared?"""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, logit, ndtr, ndtri

from decision_audit.arrays import Floats
from decision_audit.checks.leaks import lone_arms
from decision_audit.data.features import Feature
from decision_audit.data.sample import Experiment, dense_ranks
from decision_audit.evaluation.evaluator import Evaluator
from decision_audit.models.basis import Basis
from decision_audit.models.boosting import boost
from decision_audit.models.task import Task
from decision_audit.names import listing
from decision_audit.schema.findings import Finding

RATIO_ALARM, BALANCE_ALARM, JOINT_Z = 1e-3, 1e-4, 4.5
# A correlation with the assignment of 0.05 is a gap of 0.1 standard deviations between equal arms.
MATERIAL = 0.05


def check_sample_ratio(sample: Experiment) -> tuple[Experiment, list[Finding]]:
    """A contradicted probability would bias every value, so it gives way to what was observed."""
    contrast = sample.treated - sample.probability
    z = _z(contrast, np.ones((len(sample), 1)), sample)[0]
    if (chance := 2 * ndtr(-abs(z))) >= RATIO_ALARM:
        return sample, []
    odds, observed = logit(sample.probability), sample.mean(sample.treated)
    shift = brentq(lambda shift: sample.mean(expit(odds + shift)) - observed, -800, 800)
    finding = Finding(
        code="sample_ratio_mismatch",
        severity="warning",
        message=f"{observed:.1%} of the experiment was treated where {sample.mean(sample.probability):.1%} was "
        f"declared (p {f'= {chance:.1g}' if chance > 1e-9 else '< 1e-09'}). The observed share was used. If rows "
        "were lost from one arm, the results are biased.",
    )
    return replace(sample, probability=expit(odds + shift).clip(1e-9, 1 - 1e-9)), [finding]


def check_assignment(sample: Experiment, features: list[Feature]) -> list[Finding]:
    """Nothing known before the treatment may predict it, beyond the declared probabilities."""
    x, contrast = sample.context, sample.treated - sample.probability
    basis = Basis(features, x)
    zs = [np.abs(_z(contrast, basis.design(x, [index]), sample)) for index in range(len(features))]
    critical = ndtri(1 - BALANCE_ALARM / 2 / max(1, sum(map(len, zs))))
    strength = {index: z.max() for index, z in enumerate(zs) if z.size and z.max() > critical}
    suspects = sorted(strength, key=lambda index: -strength[index])
    if leaks := [features[index].name for index in suspects if lone_arms(x[:, index], sample, sample.probability)]:
        message = (
            f"Some values of {listing(leaks)} occur in one arm only. If the treatment caused them, remove them from "
            "the request; if they decided the treatment, give `treatment_probability` as a column."
        )
        return [Finding(code="treatment_leak", severity="critical", message=message)]

    joint = _joint_z(sample, contrast, features)
    strongest = max([*strength.values(), joint if joint > JOINT_Z else 0])
    if not strongest:
        return []
    who = listing(dict.fromkeys(features[index].name for index in suspects), 4) or "the features together"
    if strongest / np.sqrt(len(np.unique(sample.unit))) < MATERIAL:
        message = f"The experiment's arms differ slightly in {who}, more than chance explains."
        return [Finding(code="assignment_imbalance", severity="warning", message=message)]
    message = (
        f"Who was treated in the experiment can be told from {who}, so it was not randomized as declared. Remove "
        "what was measured after the treatment, declare the `cluster`, `period` or per-row probability, or audit "
        "this table as a log."
    )
    return [Finding(code="assignment_predictable", severity="critical", message=message)]


def _z(contrast: Floats, shapes: Floats, sample: Experiment) -> Floats:
    """For each column, the sum of contrast × shape in standard errors, allowing for clusters."""
    terms = shapes * (sample.weight * contrast)[:, None]
    if_independent = (sample.weight**2 * sample.probability * (1 - sample.probability)) @ shapes**2
    unit = dense_ranks(sample.unit)
    observed: list[Any] = [
        np.sum(np.bincount(unit, column) ** 2) if unit.max() + 1 < len(unit) else 0 for column in terms.T
    ]
    return terms.sum(axis=0) / np.sqrt(np.maximum(if_independent, observed).clip(1e-100))


def _joint_z(sample: Experiment, contrast: Floats, features: list[Feature]) -> float:
    """Trees find what no single feature shows."""
    predicted = boost(Task.for_regression(sample, contrast), features, pace=0.25).held_out
    return Evaluator((predicted - sample.mean(contrast)) * contrast, sample.weight, sample.unit).everyone.z
