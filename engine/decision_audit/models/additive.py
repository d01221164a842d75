"""A generalized additive model: the link of the mean is a sum of smooth curves, levels and a shift for each arm."""

import numpy as np

from decision_audit.arrays import Floats, Integers
from decision_audit.data.sample import Sample
from decision_audit.models import tuning
from decision_audit.models.basis import Basis
from decision_audit.models.design import Design, promising
from decision_audit.models.family import Family
from decision_audit.models.levels import level_effects
from decision_audit.models.noise import dispersion
from decision_audit.models.shrinkage import Posterior

PERIOD = -1  # stands for `Sample.period` among the columns of the context
MOST_STEPS, LONGEST_STEP, SETTLED = 20, 3.0, 0.05  # of Newton's method; a step is measured on the index


def codes_of(sample: Sample, column: int) -> Integers:
    return sample.period if column == PERIOD else sample.context[:, column]


class Additive:
    """Newton's method on the curves, with each column of many levels refitted after every step.

    `sizes` has those columns' numbers of codes. `from_log` is the log's index, which the curves then only correct.
    """

    def __init__(
        self,
        sample: Sample,
        weight: Floats,
        family: Family,
        basis: Basis,
        sizes: dict[int, int],
        from_log: Floats | None,
    ) -> None:
        self.sample, self.weight, self.family = sample, weight, family
        ones, shares = np.ones(len(sample)), np.bincount(sample.arm, weight, sample.arm_count) / weight.sum()
        arms = np.flatnonzero(shares) if np.count_nonzero(shares) > 1 else np.empty(0, int)
        centre = 0.0 if from_log is None else float(np.average(from_log, weights=weight))
        guide = [] if from_log is None else [from_log - centre]
        columns = np.array([ones, *((sample.arm == arm) - shares[arm] for arm in arms), *guide])
        start = np.r_[family.index(np.average(sample.outcome, weights=weight)), np.zeros(len(arms)), [1] * len(guide)]
        self.index = start @ columns

        score, precision = self._newton_terms()
        self.ranked = promising(basis, sample.context, score - precision * score.sum() / precision.sum())
        design = Design(basis, sample.context, self.ranked, weight, most_rows=tuning.NEWTON_ROWS)
        variance = tuning.BASELINE_CORRECTION if guide else tuning.BASELINE_VARIANCE
        sds = [3.0, *[1.0] * len(arms), *[tuning.BASELINE_SLOPE_SD] * len(guide)]
        fitted = Posterior(design.prior(sds, variance))
        change = np.zeros(len(columns) + len(design.owners))
        levels = {j: np.zeros(size) for j, size in sizes.items()}
        for step_number in range(MOST_STEPS):
            before, gram = self.index, design.gram(columns, ones, precision)
            step = fitted.update(gram, design.moment(columns, ones, score) + gram @ change, 2) - change
            moved = design.predict(columns, ones, step)
            damping = self._damping(moved, start[0])
            change, self.index = change + damping * step, self.index + damping * moved
            for j, effects in levels.items():
                levels[j] = self._refit_levels(codes_of(sample, j), effects, variance / design.candidates)
            score, precision = self._newton_terms()
            if step_number and damping == 1 and np.average((self.index - before) ** 2, weights=precision) < SETTLED**2:
                break

        slopes = start + change[: len(columns)]
        self.log_slope = float(slopes[-1]) if guide else 0.0
        self.constant = float(slopes[0]) - self.log_slope * centre
        self.arm_shifts = np.zeros(sample.arm_count)
        self.arm_shifts[arms] = slopes[1 : 1 + len(arms)]
        self.arm_shifts[arms] -= shares @ self.arm_shifts
        self.tables = design.curves(change[len(columns) :]) | levels

    def _newton_terms(self) -> tuple[Floats, Floats]:
        """Each row's gradient and curvature of the log-likelihood."""
        mean = self.family.mean(self.index)
        slope = self.family.slope(mean)
        gain = self.weight * slope / self.family.variance(mean)
        score, information = gain * (self.sample.outcome - mean), gain * slope
        self.curvature = float(information.sum() / self.weight.sum())
        noise = dispersion(score, information, self.sample.unit)
        if self.family.link == "logistic":  # else a perfect fit would grow ever surer
            noise = max(noise, float(self.weight.min()))
        return score / noise, information / noise

    def _refit_levels(self, level: Integers, effects: Floats, variance: float) -> Floats:
        score, precision = self._newton_terms()
        step = level_effects(level, len(effects), score + precision * effects[level], precision, variance) - effects
        if self.family.link != "identity":
            step = step.clip(-2, 2)
        self.index = self.index + step[level]
        return effects + step

    def _damping(self, moved: Floats, centre: float) -> float:
        """A full step overshoots wildly where a rare event is common. Rows that are far out may move further."""
        if self.family.link == "identity":
            return 1.0
        return 1 / max(1.0, float(np.max(np.abs(moved) / (LONGEST_STEP + np.abs(self.index - centre) / 2))))
