"""Every policy is one rule: rank by gain, treat while it pays, stop at the limits."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from decision_audit.arrays import Floats, Mask
from decision_audit.data.sample import Sample
from decision_audit.evaluation.ranking import stand
from decision_audit.schema.policy import Profit, TopFraction
from decision_audit.schema.request import AuditRequest


@dataclass(frozen=True)
class Rule:
    must_pay: bool
    max_share: float | None = None
    max_spend: float | None = None  # per person in the population

    @classmethod
    def of(cls, request: AuditRequest) -> Self:
        policy = request.policy
        if isinstance(policy, TopFraction):
            return cls(must_pay=False, max_share=policy.fraction)
        if isinstance(policy, Profit):
            spend = policy.budget / request.population_size if policy.budget and request.population_size else None
            return cls(must_pay=True, max_share=policy.max_fraction, max_spend=spend)
        return cls(must_pay=True)

    def rank(self, effect: Floats, value: Floats, cost: Floats) -> tuple[Floats, Mask]:
        """Each row's priority, and whether it is worth treating at all."""
        gain = value * effect - cost
        priority = gain / cost.clip(1e-100) if self.max_spend else gain
        return priority, gain > 0 if self.must_pay else np.ones(len(gain), bool)

    def decide(self, effect: Floats, people: Sample) -> Floats:
        """Each row's chance of treatment: rows tied at a limit share what is left of it."""
        priority, worthwhile = self.rank(effect, people.value, people.cost)
        treat: Floats = worthwhile.astype(float)
        for limit, each in ((self.max_share, 1.0), (self.max_spend, people.cost)):
            if limit:
                treat = np.minimum(treat, stand(priority, each * people.weight / people.weight.sum()).within(limit))
        return treat

    def affordable_share(self, people: Sample) -> float:
        """How many could be treated at random."""
        mean_cost = people.mean(people.cost)
        return min(self.max_share or 1.0, self.max_spend / mean_cost if self.max_spend and mean_cost else 1.0)

    def is_at_limit(self, treat: Floats, people: Sample) -> bool:
        used = ((self.max_share, people.mean(treat)), (self.max_spend, people.mean(treat * people.cost)))
        return any(limit and amount > 0.999 * limit for limit, amount in used)
