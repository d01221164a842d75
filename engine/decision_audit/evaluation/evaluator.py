"""The one evaluator: what a decision adds to an amount, per person in the population."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from decision_audit.arrays import Floats
from decision_audit.evaluation.decision import Decision
from decision_audit.evaluation.estimate import Averager, Estimate
from decision_audit.fitting.evidence import Evidence
from decision_audit.policy.amounts import Amount
from decision_audit.policy.problem import at_arm

UNSEEN_EVENTS = 1.5
ROUNDING = 1e-7  # differences below this share of the stakes are arithmetic, not evidence


class Evaluator:
    """Two variances are added to what the rows show.

    In cross-validation a row's noise counts twice: in its own fold's value, and in the models that the other folds
    are judged on. That part grows with a decision's instability. And an arm with few events may show none at all,
    and so no variance. As in Agresti and Coull's interval, each arm is credited with events that it did not have.
    """

    def __init__(self, evidence: Evidence, amount: Amount, averager: Averager | None = None) -> None:
        self.evidence, self.amount = evidence, amount
        self.averager = averager or Averager(evidence.sample.weight, evidence.sample.unit)
        self.gains = amount.of(evidence.dr_scores)  # (rows, arms): unbiased and noisy

    def value(self, decision: Decision) -> Estimate:
        gains = np.einsum("ra,ra->r", decision.chances, self.gains)
        if trial := decision.trial:
            lag = np.einsum("ra,ra->r", trial.rival.chances, self.gains) - gains
            return self.value(trial.rival) - self.averager.mean(lag, trial.rows) * self.evidence.reach
        if decision.cut:
            gains -= decision.cut.used @ decision.cut.prices(self.gains)
        chances = decision.chances[self.evidence.sample.subsample(20_000)]
        shares = np.einsum("ra->a", chances) / len(chances)
        return self.estimate(gains, shares, 1 - chances[:, 0].min(), decision.instability)

    def estimate(self, gains: Floats, shares: Floats, most_treated: float, instability: float) -> Estimate:
        """From each row's gain, the arms' shares, and the largest chance of treatment that any row has."""
        mix = shares[1:] / (shares[1:].sum() or 1)
        extra = most_treated**2 * float(mix @ self._unseen_variances)
        if instability:
            extra += instability * float(np.mean(self._arm_variances))
        return replace(self.averager.mean(gains), extra_variance=extra) * self.evidence.reach

    def effect(self, arm: int) -> Estimate:
        """Per person treated, among the people that the evidence stands for."""
        return replace(self.averager.mean(self.gains[:, arm]), extra_variance=self._unseen_variances[arm - 1])

    @cached_property
    def _arm_variances(self) -> Floats:
        return np.array([self.averager.mean(gains).error ** 2 for gains in self.gains.T[1:]])

    @cached_property
    def _unseen_variances(self) -> Floats:
        """For each treated arm against the control."""
        evidence, share, shape = self.evidence, self.averager.share, self.gains.shape
        if not self.amount.rates:
            return np.zeros(shape[1] - 1)
        surprise = sum(
            at_arm(np.broadcast_to(rate, shape), evidence.sample.arm) * evidence.residuals[:, outcome]
            for outcome, rate in self.amount.rates.items()
        )
        variance, deviation = share @ np.square(surprise), share @ np.abs(surprise)
        # The size of a rare event, squared, less what this measure gives for normal noise, which needs no such help.
        event = max(0.0, (2 * variance / (deviation or 1)) ** 2 - 2 * np.pi * variance)
        one_row = share**2 @ (1 / np.where(evidence.probability > 0, evidence.probability, np.inf))
        rounding = ROUNDING * (share @ np.abs(self.gains)).max()
        return UNSEEN_EVENTS * event * (one_row[0] ** 2 + one_row[1:] ** 2) + rounding**2
