"""Whether the effect differs between periods and, if they have an order, which of them still hold."""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc

from decision_audit.arrays import Floats, Integers, Mask
from decision_audit.data.features import FEWEST_PEOPLE_A_LEVEL
from decision_audit.data.periods import Periods
from decision_audit.data.sample import Sample
from decision_audit.evaluation.estimate import Averager, Estimate, covariance
from decision_audit.fitting.evidence import Evidence
from decision_audit.policy.ranking import fold_shares, stand
from decision_audit.schema.base import Z_95

DIFFER, STILL_DIFFER = 0.01, 0.1  # once a change is established, a fainter sign of a further one counts
MOST_SPANS, FEWEST_ROWS = 12, 100


@dataclass(frozen=True)
class Span:
    """One period, or several small ones in a row."""

    label: str
    codes: Integers
    rows: int
    effects: list[Estimate]  # on the main outcome, by treated arm


@dataclass(frozen=True)
class Drift:
    spans: list[Span]
    ordered: bool
    differs: bool
    first_recent: int  # of the spans; 0 where none is out of date

    def recent(self, period: Integers) -> Mask:
        return np.isin(period, np.concatenate([span.codes for span in self.spans[self.first_recent :]]))


def find_drift(evidence: Evidence, periods: Periods) -> Drift:
    sample, averager = evidence.sample, Averager(evidence.sample.weight, evidence.sample.unit)
    groups = _merge_small(sample)
    masks = [np.isin(sample.period, codes) for codes in groups]
    effects = (evidence.dr_scores[:, 1:, 0] - evidence.dr_scores[:, :1, 0]).T
    by_arm = [[averager.mean(effect, rows) for rows in masks] for effect in effects]
    # An effect can also move from one kind of people to another while its average stays.
    others = _ranking_leads(evidence, effects) + [effects.mean(axis=0)] * (len(effects) > 1)
    series = by_arm + [[averager.mean(other, rows) for rows in masks] for other in others]
    spans = [
        Span(_label(codes, periods), codes, int(rows.sum()), [arm[index] for arm in by_arm])
        for index, (codes, rows) in enumerate(zip(groups, masks, strict=True))
    ]
    if len(spans) < 2:
        return Drift(spans, periods.ordered, False, 0)
    summaries = [(np.array([each.mean for each in one]), covariance(one)) for one in series]

    def chance_alike(first: int) -> float:
        return len(summaries) * min(_chance_alike(means[first:], cov[first:, first:]) for means, cov in summaries)

    first, differs = 0, chance_alike(0) < DIFFER
    while differs and periods.ordered and first < len(spans) - 1 and chance_alike(first) < STILL_DIFFER:
        first += 1 + int(
            np.max([_breaks(means[first:], cov[first:, first:]) for means, cov in summaries], axis=0).argmax()
        )
    return Drift(spans, periods.ordered, differs, first)


def is_falling(by_span: list[Estimate]) -> bool:
    """Whether the weighted trend through the spans is downward: too faint to drop any, but enough to promise less."""
    cov = covariance(by_span)
    precision, time = 1 / np.diag(cov).clip(1e-100), np.arange(len(by_span))
    trend = precision / precision.sum() * (time - np.average(time, weights=precision))
    return bool(
        trend @ [each.mean for each in by_span]
        < -Z_95 * np.sqrt(max(trend @ cov @ trend, 0)) - 1e-12 * abs(by_span[0].mean)
    )


def _ranking_leads(evidence: Evidence, effects: Floats) -> list[Floats]:
    if not (predictions := next(iter(evidence.predictions.values()), None)):
        return []
    predicted = predictions.levels[:, 1:, 0].mean(axis=1) - predictions.levels[:, 0, 0]
    place = stand(predicted, fold_shares(evidence.sample.weight, predictions.fold), predictions.fold).middle - 0.5
    effect = effects.mean(axis=0)
    return [place * (effect - evidence.sample.mean(effect))] if np.ptp(place) > 1e-9 else []


def _merge_small(sample: Sample) -> list[Integers]:
    """Neighbouring periods, until each group is large enough to be audited alone."""
    cell = sample.period.astype(np.int64) * sample.arm_count + sample.arm
    size = (int(sample.period.max()) + 1) * sample.arm_count
    first_of_unit = np.unique(cell * (sample.unit.max() + 1) + sample.unit, return_index=True)[1]
    units = np.bincount(cell[first_of_unit], minlength=size).reshape(-1, sample.arm_count)
    units = np.cumsum(units[::-1], axis=0)[
        :, units.any(axis=0)
    ]  # from the latest back, so that a remainder is the oldest
    rows = np.cumsum(np.bincount(sample.period)[::-1])
    least = max(FEWEST_ROWS, len(sample) / MOST_SPANS if np.count_nonzero(np.diff(rows, prepend=0)) > MOST_SPANS else 0)
    ends, rows_before, units_before = [], 0, np.zeros(units.shape[1])
    while (enough := (rows - rows_before >= least) & (units - units_before >= FEWEST_PEOPLE_A_LEVEL).all(axis=1)).any():
        ends.append(end := int(enough.argmax()))
        rows_before, units_before = rows[end], units[end]
    groups = np.split(np.arange(len(rows))[::-1], np.array(ends[:-1], int) + 1)[::-1]
    return [np.intersect1d(codes, sample.period) for codes in groups]


def _label(codes: Integers, periods: Periods) -> str:
    if len(codes) == 1:
        return periods.labels[codes[0]]
    if not periods.ordered:  # a small period's name may be one person's text
        return f"{len(codes):,} periods together"
    return f"{periods.labels[codes[0]]} to {periods.labels[codes[-1]]}"


def _chance_alike(means: Floats, cov: Floats) -> float:
    """Wald's test that all are equal."""
    steps = np.diff(np.eye(len(means)), axis=0)
    floor = (1e-7 * np.abs(means).max() or 1e-100) ** 2 * np.eye(len(steps))
    return float(chdtrc(len(steps), steps @ means @ np.linalg.solve(steps @ cov @ steps.T + floor, steps @ means)))


def _breaks(means: Floats, cov: Floats) -> Floats:
    """After each span but the last: how many errors lie between the spans up to it and the later ones."""
    precision = 1 / np.diag(cov).clip(1e-100)
    earlier = np.tri(len(means) - 1, len(means)) * precision
    later = precision - earlier
    contrasts = earlier / earlier.sum(axis=1, keepdims=True) - later / later.sum(axis=1, keepdims=True)
    return np.abs(contrasts @ means) / np.sqrt(np.einsum("ij,jk,ik->i", contrasts, cov, contrasts).clip(1e-200))
