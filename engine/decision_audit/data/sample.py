"""One source's rows, checked and ready for fitting."""

from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np

from decision_audit.arrays import Codes, Floats, Integers, Mask

MEMBER_FOLDS = 3  # a cross-fitted model has this many members, each of which left out one fold


def dense_ranks(unit: Integers) -> Integers:
    """Renumbers units from 0 without gaps, keeping their order."""
    present = np.zeros(unit.max() + 1, bool)
    present[unit] = True
    return (np.cumsum(present) - 1)[unit]


@dataclass(frozen=True)
class Rows:
    """Arrays that go row for row."""

    x: Codes
    weight: Floats
    unit: Integers  # the row's cluster, or the row itself; numbered in a shuffled order, arm by arm

    def __len__(self) -> int:
        return len(self.weight)

    def take(self, rows: Mask | Integers | slice) -> Self:
        parts = {field.name: getattr(self, field.name) for field in fields(self)}
        return replace(self, **{name: part[rows] for name, part in parts.items() if isinstance(part, np.ndarray)})

    def folds(self, count: int) -> Integers:
        """Folds keep clusters whole and arms balanced."""
        return dense_ranks(self.unit) % count

    def spread(self, most: int) -> slice:
        """At most so many rows, from all over the table."""
        return slice(None, None, -(-len(self) // most))


@dataclass(frozen=True)
class Sample(Rows):
    context: Codes  # `x`, then the period if there is one: what the propensity and outcome models see
    period: Integers
    treated: Floats  # 0 or 1
    outcome: Floats  # negated under the goal `less`, so that more is always better
    value: Floats  # of one unit of the outcome
    cost: Floats  # of treating

    def mean(self, values: Floats | Mask) -> float:
        return float(self.weight @ values / self.weight.sum())


@dataclass(frozen=True)
class Experiment(Sample):
    probability: Floats
    supplied: Floats  # (rows, scores), higher meaning treat first
    log_fold: Integers  # the fold of the log that holds the same person or cluster; -1 if none does
