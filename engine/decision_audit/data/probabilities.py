"""Each row's chance of each arm in an experiment."""

import numpy as np

from decision_audit.arrays import Floats, Integers, Mask
from decision_audit.data.arms import Arms, check_arms_exist, for_each_arm
from decision_audit.data.tables import TableReader
from decision_audit.data.values import label_key, read_numbers, require
from decision_audit.errors import InputError
from decision_audit.names import listing
from decision_audit.schema.findings import Finding
from decision_audit.schema.policy import columns_in
from decision_audit.schema.request import ExperimentSource

FIELD = "treatment_probability"
ROUNDING = 0.011  # three arms of 0.33 sum to one


def observed_shares(arm: Integers, arm_count: int, weight: Floats, period: Integers) -> Floats:
    """(rows, arms): each arm's share of the row's period."""
    cell = period.astype(np.int64) * arm_count + arm
    totals = np.bincount(cell, weight, (int(period.max(initial=0)) + 1) * arm_count).reshape(-1, arm_count)
    return (totals / totals.sum(axis=1, keepdims=True).clip(1e-300))[period]


def declared_probabilities(reader: TableReader, source: ExperimentSource, arms: Arms, rows: Integers) -> Floats:
    """(rows, arms), among the audited arms. The control may be left out, and then has what is left."""
    declared = source.treatment_probability
    assert declared is not None
    check_arms_exist(declared, arms, FIELD)
    given = declared if isinstance(declared, dict) else dict.fromkeys(arms.labels[1:], declared)
    for_each_arm(given, arms.labels[1:], FIELD)
    chances = {label_key(label): _read(reader, entry, rows) for label, entry in given.items()}
    total, control = np.sum(list(chances.values()), axis=0), label_key(arms.labels[0])
    complete = control in chances and all(label_key(label) in chances for label in arms.others)
    holds = (total <= 1 + ROUNDING) & (total >= 1 - ROUNDING if complete else True)
    if not holds.all():
        each = " is each treated arm's chance, and those" * (not isinstance(declared, dict))
        where = " in {rows} of the experiment" * bool(columns_in(declared))
        message = f"`{FIELD}`{each or ' holds chances that'} sum to {total[~holds][0]:.3g}{where}, not to one."
        require(holds, rows, "probability_sum", message)
    if control not in chances:
        if not columns_in(declared) and total[0] >= 1:
            raise InputError("probability_sum", f"`{FIELD}` leaves the control `{arms.labels[0]}` no chance.")
        chances[control] = np.where(total > 1 - 1e-12, 0, 1 - total)
    probability = np.column_stack([chances[label_key(label)] for label in arms.labels])
    return probability / probability.sum(axis=1, keepdims=True).clip(1e-300)


def _read(reader: TableReader, entry: float | str, rows: Integers) -> Floats:
    if not isinstance(entry, str):
        return np.full(len(rows), entry)
    chance = read_numbers(reader, entry, rows)
    message = f"The probability `{entry}` is not between 0 and 1 in {{rows}} of the experiment."
    require((chance >= 0) & (chance <= 1), rows, "out_of_range", message)
    return chance


def set_aside(randomized: Mask, rows: Integers, source: ExperimentSource) -> Finding:
    declared = columns_in(source.treatment_probability)
    cause = f"{listing(declared, last='or')} is 0 or 1" if declared else "their period lacks an arm"
    if not source.set_aside_unrandomized:
        message = f"An arm had no chance in {{rows}} of the experiment: {cause}. "
        require(randomized, rows, "not_randomized_rows", message + "To skip them, set `set_aside_unrandomized`.")
    return Finding(
        code="rows_set_aside",
        severity="warning",
        message=f"This covers only people like the {randomized.sum():,} who were randomized, not the "
        f"{(~randomized).sum():,} for whom {cause}.",
    )
