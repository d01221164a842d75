"""How deep to go: each ranking's value after costs against its spend."""

from dataclasses import replace

import numpy as np

from decision_audit.evaluation.curve import STEPS, Curve
from decision_audit.evaluation.estimate import Estimate, plausible_values
from decision_audit.evaluation.evaluation import Evaluation
from decision_audit.policy.amounts import BUDGET, FRACTION, Amount
from decision_audit.schema.base import Z_95, Interval
from decision_audit.schema.judgement import BudgetCurve, BudgetPoint
from decision_audit.threads import parallel_map

BEYOND = 3  # the curve goes on to this many times the limit or the peak, whichever is larger
NOTHING = Interval(estimate=0, low=0, high=0)


def budget_curves(evaluation: Evaluation, seed: int) -> list[BudgetCurve]:
    return parallel_map(lambda name: _budget_curve(evaluation, name, seed), evaluation.rankings)


def _budget_curve(evaluation: Evaluation, name: str, seed: int) -> BudgetCurve:
    """Limits on other things stay at their prices, so the curve passes through what the candidate does today."""
    candidate, terms = evaluation.candidates[name], evaluation.terms
    assert candidate.predictions and candidate.decision.prices is not None
    free = not (terms.spend.constant.any() or any(rate.any() for rate in terms.spend.rates.values()))
    resource = Amount.head_count(evaluation.sample.arm_count) if free else terms.spend
    priority, limit, binds = terms.profit, 0.0, False
    for each, prices in zip(terms.limits, candidate.decision.prices.T, strict=True):
        if each.name == (FRACTION if free else BUDGET):
            limit, binds = each.most, bool(prices.any())
        elif prices.any():
            priority = priority.less(each.amount, float(prices.mean()))

    curve = Curve(candidate.predictions, priority, resource, evaluation.profit)
    peak = curve.uses.total(1.0 * (curve.frontier.rate > 0))
    top = curve.end if free or not peak else min(curve.end, BEYOND * max(limit, peak, curve.end / STEPS))
    points, width = dict(curve.grid(top)), top / STEPS
    if not candidate.has_effect_sizes:  # a mere ranking does not say where its effects end
        peak = max(points, key=lambda spend: points[spend].mean)
    points |= {
        spend: curve.at(spend, width)
        for spend in (peak, limit)
        if np.abs(np.array(list(points)) - spend).min() > 1e-6 * top and spend < top
    }
    points = dict(sorted(points.items()))

    marginal = NOTHING
    if binds and top:
        low, high = max(limit / 2, limit - 2 * width), min(curve.end, 1.5 * limit, limit + 2 * width)
        gains = curve.path(priority.of(evaluation.evidence.dr_scores))
        # The two ends come from the same fits, so only the people between them add variance.
        ends = [replace(curve.at(spend, width, gains), extra_variance=0) for spend in (low, high)]
        marginal = ((ends[1] - ends[0]) * (1 / (high - low))).interval() if high > low else NOTHING
    return BudgetCurve(
        candidate=name,
        axis="treated_share" if free else "spend",
        points=_with_band(points, seed),
        peak_spend=peak,
        peak_value=points[min(points, key=lambda spend: abs(spend - peak))].interval(),
        marginal_value=marginal,
    )


def _with_band(points: dict[float, Estimate], seed: int) -> list[BudgetPoint]:
    """Each interval is stretched by as much as the largest of all the points' errors needs."""
    estimates = list(points.values())
    means, errors = np.array([(each.mean, each.error or np.inf) for each in estimates]).T
    largest = (np.abs(plausible_values(estimates, seed, 2_000) - means) / errors).max(axis=1)
    stretch = max(1.0, float(np.quantile(largest, 0.95)) / Z_95)
    intervals = {spend: each.interval() for spend, each in points.items()}
    return [
        BudgetPoint(
            spend=spend,
            value=value,
            band_low=value.estimate - stretch * (value.estimate - value.low),
            band_high=value.estimate + stretch * (value.high - value.estimate),
        )
        for spend, value in intervals.items()
    ]
