"""Every candidate under the policy, on the best evidence there is."""

from functools import cached_property
from typing import Literal

import numpy as np

from decision_audit.arrays import Floats
from decision_audit.evaluation.candidates import Candidate
from decision_audit.evaluation.curve import Curve, Uplift
from decision_audit.evaluation.decision import Decision
from decision_audit.evaluation.estimate import Estimate
from decision_audit.evaluation.evaluator import Evaluator
from decision_audit.fitting.evidence import Evidence
from decision_audit.policy.amounts import Amount, Limit, Terms
from decision_audit.schema.base import Interval
from decision_audit.schema.judgement import LimitUse
from decision_audit.schema.request import LAST_RULE
from decision_audit.threads import parallel_map


class Evaluation:
    def __init__(self, evidence: Evidence, terms: Terms, candidates: dict[str, Candidate], direction: int) -> None:
        self.evidence, self.terms, self.candidates, self.sample = evidence, terms, candidates, evidence.sample
        self.basis: Literal["experiment", "model"] = "experiment" if evidence.tested else "model"
        self.profit = Evaluator(evidence, terms.profit)
        self.improvement = self.evaluator(Amount.change_in(0, self.sample.arm_count, direction))
        self._limit_evaluators = [self.evaluator(limit.amount) for limit in terms.limits]
        self.values = {name: self.profit.value(each.decision) for name, each in candidates.items()}
        self.rankings = [name for name, each in candidates.items() if each.predictions]
        self.plain_rules = [name for name, each in candidates.items() if each.kind == "plain"]

    def add(self, candidate: Candidate) -> None:
        """One that is judged after the choice, and so cannot be chosen."""
        self.candidates[candidate.name], self.values[candidate.name] = candidate, self.profit.value(candidate.decision)
        self.limit_uses[candidate.name] = self._limit_uses(candidate)

    def evaluator(self, amount: Amount) -> Evaluator:
        return Evaluator(self.evidence, amount, self.profit.averager)

    def arm_shares(self, name: str) -> Floats:
        """Of the whole population."""
        treated = self.evidence.reach * (self.profit.averager.share @ self.candidates[name].decision.chances)[1:]
        return np.r_[1 - treated.sum(), treated].round(12).clip(0, 1)

    @cached_property
    def uplift(self) -> dict[str, Uplift]:
        def trace(name: str) -> Uplift:
            predictions, people = self.candidates[name].predictions, Amount.head_count(self.sample.arm_count)
            assert predictions
            return Uplift.of(Curve(predictions, self.improvement.amount, people, self.improvement))

        return dict(zip(self.rankings, parallel_map(trace, self.rankings), strict=True))

    @cached_property
    def limit_uses(self) -> dict[str, list[LimitUse]]:
        return {name: self._limit_uses(candidate) for name, candidate in self.candidates.items()}

    def _limit_uses(self, candidate: Candidate) -> list[LimitUse]:
        def use(limit: Limit, used: Interval) -> LimitUse:
            # A list cuts a known amount off at its limit, so only a rule that stands as it is can exceed one.
            cut_off = candidate.kind != "decision" or (candidate.name == LAST_RULE and used.low <= 1.01 * limit.most)
            return LimitUse.of(limit.name, limit.most, used, certain=cut_off and not limit.amount.rates)

        return [
            use(limit, evaluator.value(candidate.decision).interval())
            for limit, evaluator in zip(self.terms.limits, self._limit_evaluators, strict=True)
        ]

    def lead(self, name: str, rival: str) -> Estimate:
        return self.values[name] - self.values[rival]

    def value_of(self, chances: Floats) -> Estimate:
        """Of any chances of the arms, for each row or the same for all."""
        return self.profit.value(Decision(np.broadcast_to(chances, self.profit.gains.shape)))
