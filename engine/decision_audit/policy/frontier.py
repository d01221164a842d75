"""The best allocation under one limit, for every size of that limit at once.

Plot a person's arms as gain against use. Only the upper hull matters, and each step along it buys gain at a falling
rate. Taking everyone's steps in order of that rate solves the linear program (Sverdrup, Wu, Athey and Wager,
arXiv 2306.11979). The rate of the last step taken is the limit's price.
"""

import numpy as np

from decision_audit.arrays import Floats, Integers, take_rows
from decision_audit.policy.problem import at_arm
from decision_audit.policy.ranking import Standing, stand


class Frontier:
    """`gain` and `use` are (rows, arms). Each fold has the whole limit to itself."""

    def __init__(self, gain: Floats, use: Floats, share: Floats, fold: Integers | None = None) -> None:
        rows = np.arange(len(gain))
        self.shape = gain.shape
        self.start = _cheapest(gain, use)
        arm, last_rate = self.start, np.array(np.inf)
        steps: list[tuple[Integers, Integers, Integers, Floats, Floats]] = []
        for _ in range(gain.shape[1] - 1):
            gains, uses = (take_rows(gain, rows), take_rows(use, rows)) if steps else (gain, use)
            to, rate = _steepest(gains, uses, arm)
            rate = np.minimum(rate, last_rate)  # rounding must not put a later step first
            moves = slice(None) if np.all(rate > -np.inf) else rate > -np.inf
            more = at_arm(uses, to) - at_arm(uses, arm)
            steps.append((rows[moves], arm[moves], to[moves], rate[moves], more[moves]))
            rows, _, arm, last_rate, _ = steps[-1]
        self.row, self.source, self.target, self.rate, extra = (
            np.concatenate(part) for part in zip(*steps, strict=True)
        )
        self._one_step_a_row = len(steps[0][0]) == len(self.row) == len(gain)
        least = share * at_arm(use, self.start)
        least_use = least.sum() if fold is None else np.bincount(fold, least)[fold[self.row]]
        standing = stand(self.rate, extra * share[self.row], None if fold is None else fold[self.row])
        self._standing = Standing(least_use + standing.ahead, standing.tied)

    def taken(self, most: float) -> Floats:
        """How far each step is taken, from 0 to 1, when this much is used."""
        return self._standing.within(most)

    def chances(self, taken: Floats) -> Floats:
        """(rows, arms)"""
        rows, arms = self.shape
        cells = [self.row * arms + self.target, self.row * arms + self.source]
        chances = np.bincount(cells[0], taken, rows * arms) - np.bincount(cells[1], taken, rows * arms)
        chances[np.arange(rows) * arms + self.start] += 1
        return chances.reshape(rows, arms)

    def by_row(self, by_step: Floats) -> Floats:
        """The sum over each row's steps."""
        return by_step if self._one_step_a_row else np.bincount(self.row, by_step, self.shape[0])

    def along(self, amount: Floats) -> tuple[Floats, Floats]:
        """An amount (rows, arms) as what each row starts with and what each step adds."""
        by_step = take_rows(amount, self.row)
        return at_arm(amount, self.start), at_arm(by_step, self.target) - at_arm(by_step, self.source)


def _cheapest(gain: Floats, use: Floats) -> Integers:
    """Each row's arm of least use and, of several, most gain. Arm by arm, since NumPy is slow along short rows."""
    start, least, gained = np.zeros(len(gain), np.int8), use[:, 0], gain[:, 0]
    for arm in range(1, gain.shape[1]):
        better = (use[:, arm] < least) | ((use[:, arm] == least) & (gain[:, arm] > gained))
        if better.any():
            start[better] = arm
            least, gained = at_arm(use, start), at_arm(gain, start)
    return start


def _steepest(gain: Floats, use: Floats, source: Integers) -> tuple[Integers, Floats]:
    """Of the arms that use more than each row's `source`, the one that gains at the highest rate, and that rate."""
    gained, used = at_arm(gain, source), at_arm(use, source)
    target, steepest = np.zeros(len(gain), np.int8), np.full(len(gain), -np.inf)
    for arm in range(gain.shape[1]):
        if (dearer := use[:, arm] > used).any():
            with np.errstate(divide="ignore", invalid="ignore"):
                rate = (gain[:, arm] - gained) / (use[:, arm] - used)
            better = dearer & (rate > steepest)
            target[better], steepest = arm, np.where(better, rate, steepest)
    return target, steepest
