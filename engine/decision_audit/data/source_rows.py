"""Which rows of a source take part, with their arm, outcomes, weight and cluster."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from decision_audit.arrays import Floats, Integers, Mask
from decision_audit.data.arms import NO_ARM, OTHER_ARM, Arms
from decision_audit.data.design import group_by_key, optional_ids, read_clusters, read_eligible, read_weights
from decision_audit.data.periods import Periods, read_periods
from decision_audit.data.probabilities import declared_probabilities, observed_shares, set_aside
from decision_audit.data.tables import TableReader
from decision_audit.data.usable import check_outcome_varies, usable_arms
from decision_audit.data.values import read_outcome, require
from decision_audit.errors import InputError
from decision_audit.names import has_column
from decision_audit.schema.findings import Finding
from decision_audit.schema.request import AuditRequest, ExperimentSource


@dataclass(frozen=True)
class SourceRows:
    reader: TableReader
    arms: Arms
    rows: Integers  # positions in the table
    arm: Integers
    weight: Floats
    outcomes: Floats  # (rows, outcomes)
    period: Integers
    periods: Periods | None
    person: Integers | None  # None where every row stands alone, as for `cluster`
    cluster: Integers | None
    eligible_share: float  # of the source's people; the others are not among the rows
    probability: Floats | None = None  # (rows, arms), in an experiment
    findings: list[Finding] = field(default_factory=list)

    def take(self, kept: Mask | Integers) -> Self:
        if kept.dtype == bool and kept.all():
            return self
        arrays: dict[str, Any] = {name: part[kept] for name, part in vars(self).items() if isinstance(part, np.ndarray)}
        return replace(self, **arrays)


def read_rows(reader: TableReader, request: AuditRequest, arms: Arms, rows: Integers, arm: Integers) -> SourceRows:
    """Of the given rows, those that are eligible, of an audited arm and complete."""
    columns, findings = request.columns, list[Finding]()
    weight, eligible = read_weights(reader, columns.weight, rows), read_eligible(reader, request.policy.eligible, rows)
    if not eligible.any():
        raise InputError("too_few_rows", f"Nobody in {reader.title} is eligible by `{request.policy.eligible}`.")
    eligible_share = 1.0 if eligible.all() else float(weight @ eligible / (weight.sum() or 1))
    rows, arm, weight = _keep(eligible & (arm != OTHER_ARM) & (weight > 0), rows, arm, weight)

    outcomes = np.column_stack([read_outcome(reader, name, rows) for name in request.outcomes])
    if request.outcome_cap is not None:
        outcomes[:, 0] = np.minimum(outcomes[:, 0], request.outcome_cap)
    known = {columns.treatment: arm != NO_ARM} | dict(zip(request.outcomes, ~np.isnan(outcomes.T), strict=True))
    if not (complete := np.logical_and.reduce(list(known.values()))).all():
        for name in [] if request.drop_incomplete_rows else known:
            advice = "Fill it in, or set `drop_incomplete_rows`."
            require(known[name], rows, "missing_values", f"`{name}` is missing in {{rows}} of {reader.title}. {advice}")
        findings.append(_dropped_rows(arm, complete, reader.title))
    rows, arm, weight, outcomes = _keep(complete, rows, arm, weight, outcomes)

    period, periods = read_periods(reader, columns.period, rows)
    person = group_by_key(optional_ids(reader, columns.id, rows))
    declared = columns.cluster and has_column(columns.cluster, reader.names)
    cluster = read_clusters(reader, columns.cluster, rows) if declared else person
    return SourceRows(
        reader, arms, rows, arm, weight, outcomes, period, periods, person, cluster, eligible_share, None, findings
    )


def with_usable_arms(source: SourceRows, request: AuditRequest, *, renumber: bool) -> SourceRows:
    """Sets aside arms that are too small. Those of the deciding source leave the audit; a log merely lacks them."""
    labels, title = source.arms.labels, source.reader.title
    usable, findings = usable_arms(source.arm, source.cluster, labels, title)
    source = replace(source.take(usable[source.arm]), findings=source.findings + findings)
    check_outcome_varies(source.outcomes[:, 0], request, title)
    if usable.all() or not renumber:
        return source
    kept = [label for label, keep in zip(labels, usable, strict=True) if keep]
    others = source.arms.others + [label for label in labels if label not in kept]
    return replace(source, arms=Arms(kept, others), arm=(np.cumsum(usable) - 1).astype(np.int8)[source.arm])


def with_probabilities(source: SourceRows, options: ExperimentSource) -> SourceRows:
    if options.treatment_probability is None:
        probability = observed_shares(source.arm, len(source.arms.labels), source.weight, source.period)
    else:
        probability = declared_probabilities(source.reader, options, source.arms, source.rows)
    randomized = probability.min(axis=1) > 0
    findings = [] if randomized.all() else [set_aside(randomized, source.rows, options)]
    return replace(source, probability=probability, findings=source.findings + findings).take(randomized)


def _keep(wanted: Mask, *arrays: Floats) -> tuple[Floats, ...]:
    return arrays if wanted.all() else tuple(array[wanted] for array in arrays)


def _dropped_rows(arm: Integers, complete: Mask, title: str) -> Finding:
    every = np.bincount(arm[arm >= 0], minlength=2)
    dropped = np.bincount(arm[(arm >= 0) & ~complete], minlength=len(every))
    rate, variance = dropped / every.clip(1), dropped / every.clip(1) ** 2
    uneven = bool(np.any((np.abs(rate - rate[0]) > 3 * np.sqrt(variance + variance[0])) & (every > 0)))
    return Finding(
        code="uneven_missing_outcomes" if uneven else "rows_dropped",
        severity="warning" if uneven else "info",
        message=f"Incomplete rows were left out of {title}: {dropped[1:].sum():,} treated, {dropped[0]:,} control "
        f"and {np.sum(arm < 0):,} with no arm.{' One arm lost more, which biases the effect.' * uneven}",
    )
