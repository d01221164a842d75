"""Which rows of a source take part, with their arm, outcome, weight and cluster."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from decision_audit.arrays import Floats, Integers, Mask
from decision_audit.data.arms import CONTROL, NO_ARM, OTHER_ARM, TREATED, find_arms
from decision_audit.data.row_filter import matching_rows
from decision_audit.data.tables import TableReader
from decision_audit.data.values import as_labels, is_date, is_text, read_numbers, require
from decision_audit.errors import InputError
from decision_audit.names import has_column
from decision_audit.preflight import check_enough_rows
from decision_audit.schema.findings import Finding
from decision_audit.schema.request import AuditRequest, ExperimentSource, LogSource

FEWEST_AN_ARM, FEWEST_CLUSTERS_AN_ARM = 10, 5


@dataclass(frozen=True)
class Selection:
    reader: TableReader
    rows: Integers  # positions in the table
    treated: Mask
    outcome: Floats
    weight: Floats
    cluster: Integers | None  # None where every row stands alone
    period: Integers
    probability: Floats | None  # of treatment, in an experiment
    labels: tuple[str, str]  # control, treated
    findings: list[Finding]

    def has_column(self, name: str) -> bool:
        return has_column(name, self.reader.names)

    def column(self, name: str | None) -> pa.Array | None:
        """A column that this source may lack, in the selected rows."""
        return _optional_column(self.reader, name, self.rows)


def select(reader: TableReader, source: LogSource, request: AuditRequest) -> Selection:
    columns, title, findings = request.columns, reader.title, []
    check_enough_rows(reader.rows, title)
    rows = np.flatnonzero(matching_rows(reader, source.where))
    arms = find_arms(as_labels(reader.column(columns.treatment).take(rows)), columns, title)
    rows, arm = rows[arms.of_row != OTHER_ARM], arms.of_row[arms.of_row != OTHER_ARM]
    outcome = read_numbers(reader, columns.outcome, rows, gaps=True)
    if is_date(reader.column(columns.outcome)):
        raise InputError("not_numeric", f"The outcome `{columns.outcome}` holds dates in {title}.")

    keep = (arm != NO_ARM) & ~np.isnan(outcome)
    if not request.drop_incomplete_rows:
        advice = f"is missing in {{rows}} of {title}. Fill it in, or set `drop_incomplete_rows`."
        require(arm != NO_ARM, rows, "missing_values", f"`{columns.treatment}` {advice}")
        require(keep, rows, "missing_values", f"`{columns.outcome}` {advice}")
    elif not keep.all():
        findings.append(_dropped_rows(arm, keep, title))
    rows, treated, outcome = rows[keep], arm[keep] == TREATED, outcome[keep]

    weight = _read_weights(reader, columns.weight, rows)
    periods = _optional_column(reader, columns.period, rows)
    period: Integers = np.zeros(len(rows), np.int8) if periods is None else as_labels(periods).codes + 1
    keep, probability = weight > 0, None
    if isinstance(source, ExperimentSource):
        probability = _read_probabilities(reader, source, rows, treated, period)
        if not (randomized := (probability > 0) & (probability < 1)).all():
            findings.append(_set_aside(randomized, rows, source))
        keep &= randomized
        probability = probability[keep]
    if not keep.all():
        rows, treated, outcome, weight, period = (part[keep] for part in (rows, treated, outcome, weight, period))

    if request.outcome_cap is not None:
        outcome = np.minimum(outcome, request.outcome_cap)
    cluster = _read_clusters(reader, columns.cluster, columns.id, rows)
    check_usable(treated, outcome, cluster, columns.outcome, title)
    labels = arms.control, arms.treated
    return Selection(reader, rows, treated, outcome, weight, cluster, period, probability, labels, findings)


def _optional_column(reader: TableReader, name: str | None, rows: Integers) -> pa.Array | None:
    return reader.column(name).take(rows) if name and has_column(name, reader.names) else None


def _dropped_rows(arm: Integers, keep: Mask, title: str) -> Finding:
    dropped, every = (np.bincount(part, minlength=NO_ARM + 1) for part in (arm[~keep], arm))
    treated, control = (dropped[side] / max(every[side], 1) for side in (TREATED, CONTROL))
    noise = np.sqrt(sum(dropped[side] / max(every[side], 1) ** 2 for side in (TREATED, CONTROL)))
    uneven = bool(abs(treated - control) > 3 * noise)
    return Finding(
        code="uneven_missing_outcomes" if uneven else "rows_dropped",
        severity="warning" if uneven else "info",
        message=f"Incomplete rows were left out of {title}: {dropped[TREATED]:,} treated, {dropped[CONTROL]:,} "
        f"control and {dropped[NO_ARM]:,} with no arm." + uneven * " One arm lost more, which biases the effect.",
    )


def _read_weights(reader: TableReader, name: str | None, rows: Integers) -> Floats:
    if not (name and has_column(name, reader.names)):
        return np.broadcast_to(1.0, len(rows))
    weight = read_numbers(reader, name, rows)
    require(weight >= 0, rows, "out_of_range", f"The weight `{name}` is negative in {{rows}} of {reader.title}.")
    return weight


def _read_probabilities(
    reader: TableReader, source: ExperimentSource, rows: Integers, treated: Mask, period: Integers
) -> Floats:
    declared = source.treatment_probability
    if declared is None:
        return (np.bincount(period, treated) / np.maximum(np.bincount(period), 1))[period]
    if not isinstance(declared, str):
        return np.full(len(rows), declared)
    probability = read_numbers(reader, declared, rows)
    message = f"The probability `{declared}` is not between 0 and 1 in {{rows}} of the experiment."
    require((probability >= 0) & (probability <= 1), rows, "out_of_range", message)
    return probability


def _set_aside(randomized: Mask, rows: Integers, source: ExperimentSource) -> Finding:
    declared = source.treatment_probability
    cause = f"`{declared}` is 0 or 1" if declared else "everyone in the period is in the same arm"
    if not source.set_aside_unrandomized:
        message = f"Nothing was left to chance in {{rows}} of the experiment: {cause}. "
        require(randomized, rows, "not_randomized_rows", message + "To skip them, set `set_aside_unrandomized`.")
    return Finding(
        code="rows_set_aside",
        severity="warning",
        message=f"This covers only people like the {randomized.sum():,} who were randomized, not the "
        f"{(~randomized).sum():,} for whom {cause}.",
    )


def _read_clusters(reader: TableReader, cluster: str | None, person: str | None, rows: Integers) -> Integers | None:
    declared = _optional_column(reader, cluster, rows)
    keys = _optional_column(reader, person, rows) if declared is None else declared
    if keys is None or len(keys) < 2:
        return None
    if declared is not None:
        present = keys.is_valid().to_numpy(zero_copy_only=False)
        require(present, rows, "missing_values", f"`{cluster}` is missing in {{rows}} of {reader.title}.")
    if not (is_text(keys) or keys.null_count) and pc.all(pc.less(keys[:-1], keys[1:])).as_py():
        return None  # rising keys cannot repeat, which spares a hash table of every row
    encoded = keys.dictionary_encode()
    codes = encoded.indices.fill_null(-1).to_numpy().copy()
    codes[codes < 0] = len(encoded.dictionary) + np.arange(keys.null_count)  # people without an id stand alone
    return codes if codes.max() + 1 < len(codes) else None


def check_usable(treated: Mask, outcome: Floats, cluster: Integers | None, name: str, title: str) -> None:
    check_enough_rows(len(treated), title)
    for arm, rows in (("treated", treated), ("control", ~treated)):
        if (count := rows.sum()) < FEWEST_AN_ARM:
            raise InputError("too_few_rows", f"There are {count} {arm} rows in {title}; {FEWEST_AN_ARM} are needed.")
        if cluster is not None and (count := np.count_nonzero(np.bincount(cluster[rows]))) < FEWEST_CLUSTERS_AN_ARM:
            raise InputError(
                "too_few_clusters",
                f"The {arm} rows of {title} come from {count} clusters; {FEWEST_CLUSTERS_AN_ARM} are needed.",
            )
    if outcome.min() == outcome.max():
        raise InputError("constant_outcome", f"`{name}` is {outcome[0]:g} in every row of {title}.")
