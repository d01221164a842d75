"""The linear program of who gets which arm, and its solution."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from decision_audit.arrays import Floats, Integers, Mask, take_rows
from decision_audit.policy.amounts import Rows, Terms

CHUNK_ROWS = 32_768  # so that the intermediate arrays stay in the cache
ROUNDING = 1e-12


@dataclass(frozen=True)
class Problem:
    """Maximize Σ share × chance × profit, with Σ share × chance × use at most `most` for each limit."""

    profit: Floats  # (rows, arms), zero for the control
    uses: list[Floats]  # by limit, like `profit`
    most: Floats  # by limit
    share: Floats
    fills: bool = False  # the first limit counts people, and is used up even at a loss

    @classmethod
    def of(cls, terms: Terms, levels: Floats, share: Floats) -> Self:
        uses = [limit.amount.of(levels) for limit in terms.limits]
        most = np.array([limit.most for limit in terms.limits])
        return cls(terms.profit.of(levels), uses, most, share, any(limit.fills for limit in terms.limits))

    def take(self, rows: Rows) -> Self:
        uses = [_take(use, rows) for use in self.uses]
        return replace(self, profit=_take(self.profit, rows), uses=uses, share=self.share[rows])

    def priced(self, prices: Floats, rows: slice = slice(None)) -> Floats:
        """(rows, arms): the profit less what its use of the limits is worth."""
        total = self.profit[rows]
        for price, use in zip(prices, self.uses, strict=True):
            if price:
                total = total - price * (use[:1] if _same_for_all(use) else use[rows])
        return total

    def best(self, prices: Floats) -> Integers:
        """Each row's best arm at these prices. The control wins a tie."""
        return np.concatenate([best_arm(self.priced(prices, rows)) for rows in self._chunks()])

    def contest(self, prices: Floats) -> tuple[Integers, Integers, Floats]:
        """Each row's best arm, its second best, and the lead of the first."""
        parts = []
        for rows in self._chunks():
            priced = np.array(self.priced(prices, rows))
            top = at_arm(priced, first := best_arm(priced))
            priced.put(_cells(priced, first), -np.inf)
            second = best_arm(priced)
            parts.append((first, second, top - at_arm(priced, second)))
        first, second, lead = map(np.concatenate, zip(*parts, strict=True))
        return first, second, lead

    def total(self, amount: Floats, arm: Integers) -> float:
        return float(self.share @ at_arm(amount, arm))

    def used(self, chances: Floats) -> Floats:
        return np.array([np.einsum("r,ra,ra->", self.share, chances, use) for use in self.uses])

    def exceeded(self, used: Floats) -> Mask:
        return used > self.most + ROUNDING * np.abs(self.most)

    def _chunks(self) -> list[slice]:
        return [slice(start, start + CHUNK_ROWS) for start in range(0, max(1, len(self.share)), CHUNK_ROWS)]


@dataclass(frozen=True)
class Allocation:
    """All but a few rows have one arm for sure. Rows that tie at a limit share what is left of it."""

    arm: Integers  # the likeliest one, for a split row
    split: Integers  # rows
    split_chances: Floats  # (split rows, arms)
    prices: Floats  # by limit: the profit that one more unit of it would buy; zero where it is slack
    binding: Mask  # by limit

    @classmethod
    def of(cls, chances: Floats, prices: Floats, binding: Mask) -> Self:
        arm = best_arm(chances)
        split = np.flatnonzero(at_arm(chances, arm) < 1 - 1e-9)
        return cls(arm, split, chances[split].clip(0, 1), prices, binding)

    @property
    def chances(self) -> Floats:
        """(rows, arms)"""
        chances = np.eye(self.split_chances.shape[1]).take(self.arm, axis=0)
        chances[self.split] = self.split_chances
        return chances


def best_arm(amount: Floats) -> Integers:
    """Of (rows, arms), the first arm at which each row is largest."""
    if amount.shape[1] <= 2:  # `argmax` starts anew for each row, and takes ten times as long
        return (amount[:, -1] > amount[:, 0]).view(np.int8)
    return amount.argmax(axis=1).astype(np.int8)


def at_arm(amount: Floats, arm: Integers) -> Floats:
    """Of (rows, arms), each row's entry for its arm."""
    return amount[0].take(arm) if _same_for_all(amount) else amount.take(_cells(amount, arm))


def _cells(amount: Floats, arm: Integers) -> Integers:
    """Flat positions, which NumPy follows much faster than a pair of indices."""
    return np.arange(0, amount.size, amount.shape[1]) + arm


def _same_for_all(amount: Floats) -> bool:
    return len(amount) > 0 and amount.strides[0] == 0


def _take(amount: Floats, rows: Rows) -> Floats:
    """Keeps a broadcast array from being copied out."""
    if _same_for_all(amount):
        return np.broadcast_to(amount[:1], (len(amount[:, 0][rows]), amount.shape[1]))
    return take_rows(amount, rows)
