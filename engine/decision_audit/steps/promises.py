"""Measures what `deployment.promise` needs, for every candidate."""

from dataclasses import replace

import numpy as np

from decision_audit.arrays import Floats
from decision_audit.deployment.promise import Promise
from decision_audit.evaluation.candidates import Candidate
from decision_audit.evaluation.estimate import Estimate, covariance
from decision_audit.evaluation.evaluation import Evaluation
from decision_audit.policy.problem import best_arm
from decision_audit.steps.judge import Judgement
from decision_audit.threads import parallel_map

FEWEST_ROWS = 30  # in a group; fewer could name their own mean but not its error


def promises(judged: Judgement) -> dict[str, Promise]:
    evaluation, choice = judged.evaluation, judged.choice

    def measure(name: str) -> Promise:
        value = choice.value if name == choice.name else evaluation.values[name]
        return _measure(evaluation, evaluation.candidates[name], value, _predicted(judged, evaluation.candidates[name]))

    # A plain rule tells nobody apart, so one that was not chosen needs no measurement of its own.
    own = [name for name in evaluation.candidates if name not in evaluation.plain_rules or name == choice.name]
    names = list(dict.fromkeys([*own, "nobody"]))
    found = dict(zip(names, parallel_map(measure, names), strict=True))
    return {name: found.get(name, found["nobody"]) for name in evaluation.candidates}


def _predicted(judged: Judgement, candidate: Candidate) -> Floats:
    """(rows, arms): the profit that the candidate itself expects, without the offsets between its folds' fits."""
    evaluation, held_out = judged.evaluation, candidate.predictions
    if not held_out:
        if not candidate.calibration:  # the simple rule, whose groups say all that it knows
            return np.zeros(candidate.decision.chances.shape)
        arm = best_arm(candidate.decision.chances) * (candidate.kind != "plain")
        return evaluation.terms.profit.of(candidate.calibration.predict(arm))
    profit, share = evaluation.terms.profit.of(held_out.levels), evaluation.profit.averager.share
    if (fold := held_out.fold) is None:
        return profit
    by_fold = np.array([np.bincount(fold, share * column) for column in profit.T]) / np.bincount(fold, share)
    return profit - by_fold.T[fold] + share @ profit


def _measure(evaluation: Evaluation, candidate: Candidate, value: Estimate, predicted: Floats) -> Promise:
    evaluator, reach, chances = evaluation.profit, evaluation.evidence.reach, candidate.decision.chances
    arms, share = chances.shape[1], evaluator.averager.share
    fresh = candidate.decision.trial.rows if candidate.decision.trial else np.ones(len(share), bool)
    in_money = candidate.has_effect_sizes and bool(predicted.any())
    gains, measured, centres, slopes = [], [], [], []
    for arm in range(1, arms):
        gain, own, effect = evaluator.gains[:, arm], predicted[:, arm], evaluator.effect(arm)
        groups = [chances[:, arm] * fresh, (1 - chances[:, arm]) * fresh]
        large = [candidate.kind == "plain" or group.sum() >= FEWEST_ROWS for group in groups]
        groups = [group if ok and candidate.kind != "plain" else fresh for group, ok in zip(groups, large, strict=True)]
        for group in groups:  # an arm's unseen events could all lie in one group
            unseen = effect.extra_variance / (share @ group) ** 2
            gains.append(replace(evaluator.averager.mean(gain, group), extra_variance=unseen))
        measured.append(large)
        centres.append([float(share * group @ own / (share @ group)) for group in groups])
        within, residual = (
            (column - chances[:, arm] * first - (1 - chances[:, arm]) * second) * fresh
            for column, (first, second) in ((own, centres[-1]), (gain, [each.mean for each in gains[-2:]]))
        )
        slopes.append(_slope(evaluation, within, residual, np.abs(own).max(), in_money=in_money))

    # The candidate's own list must promise the candidate's value, which allows for the choice and for drift.
    means, spread = np.array([each.mean for each in gains]), covariance(gains)
    weights = np.zeros(len(gains))
    weights[::2] = reach * (share * fresh @ chances)[1:] / (share @ fresh)
    moved = np.repeat(weights[::2] > 0, 2) if candidate.kind == "plain" else weights > 0
    if treated := weights.sum():
        extra = np.array([each.extra_variance for each in gains])
        means += moved * (value.mean - weights @ means) / treated
        spread += np.outer(moved, moved) * max(0, value.extra_variance - weights**2 @ extra) / treated**2
    costs = -(constant[0] if len(constant := evaluator.amount.constant) == 1 else share @ constant)[1:]
    return Promise(
        basis=evaluation.basis,
        gains=means.reshape(-1, 2).tolist(),
        covariance=spread.tolist(),
        measured=measured,
        predicted=centres,
        slopes=[slope for slope, _ in slopes],
        slope_variances=[variance for _, variance in slopes],
        doubt=float(np.sqrt(np.mean((means + np.repeat(costs, 2)) ** 2 + np.diag(spread)))),
        freedom=(value if value.error else evaluator.effect(1)).freedom,
        zero_share=float(np.mean(evaluation.sample.outcome == 0)),
    )


def _slope(
    evaluation: Evaluation, within: Floats, residual: Floats, size: float, *, in_money: bool
) -> tuple[float, float]:
    """With its variance. A prediction in the policy's money has a prior slope of 1 ± 1, and a mere rank has none."""
    averager = evaluation.profit.averager
    spread = float(averager.share @ within**2)
    if spread <= (1e-6 * size) ** 2:
        return float(in_money), float(in_money)
    slope = averager.mean(within * residual) * (1 / spread)
    if not in_money:
        return slope.mean, slope.error**2
    trust = 1 / (1 + slope.error**2)
    return 1 + trust * (slope.mean - 1), trust * slope.error**2
