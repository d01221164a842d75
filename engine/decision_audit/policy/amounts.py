"""A policy as amounts: the profit to make as large as possible, and the limits on the others."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from decision_audit.arrays import Floats, Integers, Mask, take_rows

Rows = Mask | Integers | slice
FRACTION, BUDGET = "fraction", "budget"  # any other limit is a guardrail, named after its outcome


@dataclass(frozen=True)
class Amount:
    """Linear in the outcomes, plus a constant. Every array is (rows, arms), or (1, arms) if all rows are alike."""

    constant: Floats
    rates: dict[int, Floats] = field(default_factory=dict)  # by outcome

    def of(self, levels: Floats) -> Floats:
        """(rows, arms): the amount under each arm, less that under the control."""
        if not self.rates:
            return np.broadcast_to(self.constant, levels.shape[:2])
        total = self.constant.T  # arms first, since NumPy is slow along short rows
        for outcome, rate in self.rates.items():
            part = np.multiply(rate.T, levels[:, :, outcome].T, order="C")
            part -= part[0].copy()
            total = np.add(part, total, out=part)
        return np.column_stack(list(total))

    def take(self, rows: Rows) -> Self:
        def taken(part: Floats) -> Floats:
            return part if len(part) == 1 else take_rows(part, rows)

        return type(self)(taken(self.constant), {outcome: taken(rate) for outcome, rate in self.rates.items()})

    def less(self, other: "Amount", times: float) -> Self:
        outcomes = self.rates.keys() | other.rates.keys()
        rates = {
            each: np.asarray(self.rates.get(each, 0) - times * other.rates.get(each, 0)) for each in sorted(outcomes)
        }
        return type(self)(self.constant - times * other.constant, rates)

    @classmethod
    def head_count(cls, arms: int) -> Self:
        return cls(np.minimum(np.arange(arms), 1.0)[None])

    @classmethod
    def change_in(cls, outcome: int, arms: int, rate: float = 1.0) -> Self:
        return cls(np.zeros((1, arms)), {outcome: np.full((1, arms), float(rate))})


@dataclass(frozen=True)
class Limit:
    name: str
    amount: Amount
    most: float  # per person in the population
    fills: bool = False  # used up even at a loss


@dataclass(frozen=True)
class Terms:
    """A policy, for the rows of one table."""

    profit: Amount
    spend: Amount  # the very amount that a budget limits
    limits: list[Limit]

    def take(self, rows: Rows) -> Self:
        spend = self.spend.take(rows)
        limits = [
            replace(each, amount=spend if each.name == BUDGET else each.amount.take(rows)) for each in self.limits
        ]
        return type(self)(self.profit.take(rows), spend, limits)

    def scaled(self, factors: dict[str, float]) -> Self:
        """With the use of these limits taken to be so many times what the predictions give."""
        if not factors:
            return self
        nothing = Amount(np.zeros((1, self.profit.constant.shape[1])))
        amounts = {
            each.name: nothing.less(each.amount, -factors[each.name]) for each in self.limits if each.name in factors
        }
        limits = [replace(each, amount=amounts.get(each.name, each.amount)) for each in self.limits]
        return type(self)(self.profit, amounts.get(BUDGET, self.spend), limits)

    @property
    def uncertain_amounts(self) -> list[Amount]:
        """The spend and the guardrails, as far as they depend on outcomes."""
        amounts = [self.spend, *(limit.amount for limit in self.limits if limit.name != BUDGET)]
        return [amount for amount in amounts if amount.rates]

    @property
    def is_mere_quota(self) -> bool:
        """Whether a ranking alone settles who is treated."""
        return self.profit.constant.shape[1] == 2 and [limit.fills for limit in self.limits] == [True]
