"""A ranking's value as it is given more and more of one resource: people, or money."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Self

import numpy as np

from decision_audit.arrays import Floats
from decision_audit.evaluation.decision import instability
from decision_audit.evaluation.estimate import Estimate
from decision_audit.evaluation.evaluator import Evaluator
from decision_audit.fitting.held_out import PROBE_ROWS, HeldOut
from decision_audit.policy.amounts import Amount
from decision_audit.policy.frontier import Frontier
from decision_audit.policy.ranking import fold_shares
from decision_audit.schema.base import Interval

STEPS = 20


@dataclass(frozen=True)
class Path:
    """An amount along a frontier: what each row starts with, and what each step adds."""

    start: Floats | None  # None where every row starts with nothing
    steps: Floats
    start_total: float  # per person in the population, like `step_totals`
    step_totals: Floats

    def total(self, taken: Floats) -> float:
        return self.start_total + float(self.step_totals @ taken)


class Curve:
    """People are ranked by `priority` for each unit of `resource`, and valued by the evaluator."""

    def __init__(self, predictions: HeldOut, priority: Amount, resource: Amount, evaluator: Evaluator) -> None:
        self.predictions, self.priority, self.resource, self.evaluator = predictions, priority, resource, evaluator
        evidence, levels = evaluator.evidence, predictions.levels
        use, self.share = resource.of(levels), evidence.reach * evaluator.averager.share
        in_fold = evidence.reach * fold_shares(evidence.sample.weight, predictions.fold)
        self.frontier = Frontier(priority.of(levels), use, in_fold, predictions.fold)
        self.step_share = self.share[self.frontier.row]
        self.gains, self.uses = self.path(evaluator.gains), self.path(use)
        self.end = self.uses.total(np.ones(len(self.step_share)))

    def path(self, amount: Floats) -> Path:
        """`amount` is (rows, arms)."""
        start, steps = self.frontier.along(amount)
        return Path(start if start.any() else None, steps, float(self.share @ start), self.step_share * steps)

    def at(self, most: float, width: float, gains: Path | None = None) -> Estimate:
        """`width` is how far to look to each side for what the people at the cut are worth."""
        return self._between(most - width, most, most + width, gains or self.gains, self.frontier.taken)

    def grid(self, top: float) -> Iterator[tuple[float, Estimate]]:
        """One point at a time, since each holds a number for every row."""
        spends = [top * step / STEPS for step in range(-1, STEPS + 2)]
        taken = lru_cache(4)(self.frontier.taken)  # each point is its neighbours' side
        for low, most, high in zip(spends, spends[1:], spends[2:], strict=False):
            yield most, self._between(low, most, high, self.gains, taken)

    def _between(self, low: float, most: float, high: float, gains: Path, taken: Callable[[float], Floats]) -> Estimate:
        low, high, short_of_end, price = max(0, low), min(self.end, high), most < self.end * (1 - 1e-9), 0.0
        if most > 0 and short_of_end:
            price = (gains.total(taken(high)) - gains.total(taken(low))) / (high - low)
        steps = taken(most if short_of_end else np.inf)
        net = self.uses.steps * -price
        net += gains.steps
        net *= steps
        net = self.frontier.by_row(net)
        for start, factor in (gains.start, 1.0), (self.uses.start, -price):
            if start is not None:
                net += factor * start
        net += price * self.uses.total(steps) / self.evaluator.evidence.reach
        treats = float(most > 0 or self.frontier.start.any())
        changing = np.interp(most, *self._instabilities) if self.predictions.refits is not None else 0.0
        return self.evaluator.estimate(net, self._arm_shares, treats, float(changing))

    @cached_property
    def _arm_shares(self) -> Floats:
        return np.bincount(self.frontier.target, self.step_share, self.frontier.shape[1])

    @cached_property
    def _instabilities(self) -> tuple[Floats, list[float]]:
        evidence, refits = self.evaluator.evidence, self.predictions.refits
        assert refits is not None
        probe = evidence.sample.subsample(PROBE_ROWS)
        priority, resource = self.priority.take(probe), self.resource.take(probe)
        share = evidence.reach * fold_shares(evidence.sample.weight[probe], None)
        frontiers = [Frontier(priority.of(levels), resource.of(levels), share) for levels in refits]
        points = self.end * np.array([0, 0.05, 0.2, 0.5, 0.8, 1])
        return points, [instability([each.chances(each.taken(most)) for each in frontiers]) for most in points]


@dataclass(frozen=True)
class Uplift:
    points: list[Interval]  # at even steps from nobody to everyone
    excess_area: Estimate  # between the curve and the straight line to its end, by the trapezoid rule

    @classmethod
    def of(cls, curve: Curve) -> Self:
        points, mean, influence, extra = [], 0.0, np.zeros(1), 0.0
        for step, (_, point) in enumerate(curve.grid(curve.evaluator.evidence.reach)):
            weight = (0.5 if step in (0, STEPS) else 1) / STEPS
            mean, influence = mean + weight * point.mean, influence + weight * point.influence
            extra += point.extra_variance / (STEPS + 1)
            points.append(point.interval())
        # The points' extra errors are partly the same error, and the end's is shared with the line.
        return cls(points, replace(Estimate(mean, influence) - point * 0.5, extra_variance=extra / 2))
