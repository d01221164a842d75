"""One source's rows, checked and ready for fitting. They hold no money: that belongs to the policy."""

from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np

from decision_audit.arrays import Codes, Floats, Integers, Mask, dense_ranks, subsample, take_rows

MEMBER_FOLDS = 3  # a cross-fitted model has this many members, each of which left out one fold


@dataclass(frozen=True)
class Rows:
    """Arrays that go row for row."""

    x: Codes
    weight: Floats
    unit: Integers  # the row's cluster, or the row itself; numbered in a shuffled order, arm by arm

    def __len__(self) -> int:
        return len(self.weight)

    def take(self, rows: Mask | Integers | slice) -> Self:
        rows = np.flatnonzero(rows) if isinstance(rows, np.ndarray) and rows.dtype == bool else rows
        parts = {field.name: getattr(self, field.name) for field in fields(self)}
        taken: dict[str, Any] = {
            name: take_rows(part, rows) for name, part in parts.items() if isinstance(part, np.ndarray)
        }
        return replace(self, **taken)

    def folds(self, count: int) -> Integers:
        """Folds keep clusters whole and arms balanced, and never depend on an outcome."""
        return dense_ranks(self.unit) % count

    def subsample(self, most: int) -> Integers | slice:
        return subsample(len(self), most)

    def mean(self, values: Floats | Mask) -> float:
        return float(self.weight @ values / self.weight.sum())


@dataclass(frozen=True)
class Sample(Rows):
    context: Codes  # `x`, then what may confound a log but is not targeted on; see `data.encoding`
    period: Integers  # 0 throughout where none is declared
    arm: Integers  # 0 is the control
    arm_count: int  # of the audit, the control included; a log may lack some
    outcomes: Floats  # (rows, outcomes) as recorded, the main one first

    @property
    def outcome(self) -> Floats:
        return self.outcomes[:, 0]

    @property
    def received(self) -> Mask:
        """(rows, arms)"""
        return self.arm[:, None] == np.arange(self.arm_count)

    @property
    def arm_shares(self) -> Floats:
        return np.bincount(self.arm, self.weight, self.arm_count) / self.weight.sum()


@dataclass(frozen=True)
class Experiment(Sample):
    probability: Floats  # (rows, arms): each row's chance of each arm, all above zero
    log_fold: Integers  # the fold of the log that holds the same person or cluster; -1 if none does


def shuffled_units(arm: Integers, cluster: Integers | None, rng: np.random.Generator) -> Integers:
    """Numbers the clusters at random within each arm, so that dealing them out in turn makes balanced folds."""
    cluster = np.arange(len(arm)) if cluster is None else dense_ranks(cluster)
    stratum = np.zeros(cluster.max() + 1, np.int8)
    stratum[cluster] = arm
    shuffled = rng.permutation(len(stratum))
    number = np.empty(len(stratum), np.int64)
    number[shuffled[np.argsort(stratum[shuffled], kind="stable")]] = np.arange(len(stratum))
    return number[cluster]
