"""EM's value against the experiment's size, and what it must reach to repay more rows (section 6.4)."""

import numpy as np

from decision_audit.evaluation.contest import Contest
from decision_audit.evaluation.evaluator import Estimate, covariance
from decision_audit.fitting.experiment import FOLDS, ExperimentFit, Predictor
from decision_audit.schema.base import Interval
from decision_audit.schema.investment import LearningCurve, LearningPoint
from decision_audit.sections.break_even import cost_per_subject
from decision_audit.threads import parallel_map

SHRINKS, GROWTHS = (9, 3), (2, 4, 8, 16)
FEWEST_UNITS = 30
DRAWS = 2_000


def learning_curve(fit: ExperimentFit, contest: Contest, population: int | None, seed: int) -> LearningCurve:
    collected, units = len(fit.sample), fit.sample.unit.max() + 1
    judged = collected * (FOLDS - 1) // FOLDS  # what each cross-validated EM was fitted on
    shrinks = [shrink for shrink in SHRINKS if units / shrink >= FEWEST_UNITS]
    observed = {judged // shrink: _value_on_part(fit, contest, shrink) for shrink in shrinks}
    observed[judged] = contest.values["em"]
    ahead = [collected * growth for growth in GROWTHS if not population or collected * (growth - 1) < population]
    values = {rows: value.interval() for rows, value in observed.items()} | _extrapolate(observed, ahead, contest, seed)
    points = [_point(rows, value, contest, population) for rows, value in values.items()]
    return LearningCurve(om_value=contest.values["om"].interval() if fit.log else None, points=points)


def _value_on_part(fit: ExperimentFit, contest: Contest, shrink: int) -> Estimate:
    def fit_without(left_out: int) -> Predictor:
        rest = np.flatnonzero(fit.fold != left_out)
        rows = rest[fit.task.take(rest).folds(shrink) == left_out % shrink]
        return fit.predictor(fit.learner.fit(fit.sample.take(rows), fit.task.take(rows)))

    return contest.gains.value(fit.contender(parallel_map(fit_without, range(FOLDS))).decide(contest.rule))


def _extrapolate(observed: dict[int, Estimate], sizes: list[int], contest: Contest, seed: int) -> dict[int, Interval]:
    """A model's correlation with the truth grows like √(n / (n + h)), and its lead over no targeting with it.

    Neither the final lead nor h is known, so curves are weighted by how well they fit the observed points.
    """
    if not sizes:
        return {}
    floor = contest.values[contest.best_plain]
    leads = [value - floor for value in observed.values()]
    seen, lead = np.array(list(observed)), np.array([each.value for each in leads])
    scale = max(lead.max(), 0) + contest.gains.everyone.error or 1e-12
    precision = np.linalg.inv(covariance(leads) / scale**2 + 1e-3 * np.eye(len(leads)))

    rng = np.random.default_rng(seed)
    final = np.abs(rng.normal(0, 2, (DRAWS, 1)))
    halfway = seen.max() * np.exp(rng.uniform(np.log(0.02), np.log(50), (DRAWS, 1)))
    misfit = final * np.sqrt(seen / (seen + halfway)) - lead / scale
    distance = np.einsum("di,ij,dj->d", misfit, precision, misfit)
    weight = (1 + distance / 8) ** -6.0  # heavy tails, since the shape is only roughly right
    kept = rng.choice(DRAWS, DRAWS, p=weight / weight.sum())
    floors = rng.normal(floor.value, floor.error, (DRAWS, 1))
    values = floors + scale * final[kept] * np.sqrt(np.divide(sizes, np.add(sizes, halfway[kept])))
    ends = np.quantile(values, [0.5, 0.025, 0.975], axis=0).T
    return {
        rows: Interval(estimate=mid, low=low, high=high) for rows, (mid, low, high) in zip(sizes, ends, strict=True)
    }


def _point(rows: int, value: Interval, contest: Contest, population: int | None) -> LearningPoint:
    more = max(0, rows - len(contest.sample))
    point = LearningPoint(rows=rows, extrapolated=more > 0, em_value=value)
    if om := contest.values.get("om"):
        if population or not more:
            repay = more and population and more * cost_per_subject(contest).value / (population - more)
            point.break_even_value = om.value + (repay or 0)
        if om.value > 0:
            point.improvement = value.estimate / om.value - 1
            if point.break_even_value is not None:
                point.break_even_improvement = point.break_even_value / om.value - 1
    return point
