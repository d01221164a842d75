"""Keeps people who are in both sources out of the fit that they judge."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from decision_audit.arrays import Integers, Mask
from decision_audit.data.design import optional_ids
from decision_audit.data.identifiers import as_text_keys
from decision_audit.data.sample import MEMBER_FOLDS, Experiment, Sample
from decision_audit.data.source_rows import SourceRows
from decision_audit.schema.findings import Finding
from decision_audit.schema.request import Columns

KeyPair = tuple[pa.Array, pa.Array]  # the log's and the experiment's

MOST_DROPPED = 0.2
# Rows can stand in for ids if many of the experiment's are in the log, and far more than repeat within it.
MANY_MATCHES, BEYOND_CHANCE = 0.1, 10


def separate(
    log: Sample, experiment: Experiment, sources: tuple[SourceRows, SourceRows], columns: Columns
) -> tuple[Mask, Experiment, list[Finding]]:
    """The log's rows to keep. Where it cannot spare the shared people, the member of OM without them judges them."""
    in_both, twin = np.zeros(len(log), bool), np.full(len(experiment), -1)
    for in_log, in_experiment in _keys(sources, columns) or _rows_as_keys(log, experiment):
        shared = np.flatnonzero(pc.is_in(in_log, in_experiment, skip_nulls=True))
        found = pc.index_in(in_experiment, in_log.take(shared), skip_nulls=True).fill_null(-1).to_numpy()
        in_both[shared], twin = True, np.where(twin < 0, np.append(shared, -1)[found], twin)
    if not in_both.any():
        return ~in_both, experiment, []

    kept, remedy = ~in_both, f"Their {in_both.sum():,} rows in the log were left out."
    if np.any(np.bincount(log.arm, in_both) > MOST_DROPPED * np.bincount(log.arm)):
        experiment = replace(experiment, log_fold=np.where(twin < 0, -1, log.folds(MEMBER_FOLDS)[twin]))
        kept, remedy = np.ones(len(log), bool), "Each is judged by the part of the log's model that left them out."
    message = f"{np.sum(twin >= 0):,} rows of the experiment share a person or cluster with the log. {remedy}"
    return kept, experiment, [Finding(code="people_in_both_sources", severity="info", message=message)]


def _keys(sources: tuple[SourceRows, SourceRows], columns: Columns) -> list[KeyPair]:
    log, experiment = (source.reader for source in sources)
    pairs = []
    defining = columns.treatment, columns.outcome
    if log.rows == experiment.rows and all(log.column(name).equals(experiment.column(name)) for name in defining):
        pairs.append((pa.array(sources[0].rows), pa.array(sources[1].rows)))  # one table serves as both
    for name in (columns.id, columns.cluster):
        ours, theirs = (optional_ids(source.reader, name, source.rows) for source in sources)
        if ours is not None and theirs is not None:
            pairs.append((ours, theirs) if ours.type == theirs.type else (as_text_keys(ours), as_text_keys(theirs)))
    return pairs


def _rows_as_keys(log: Sample, experiment: Experiment) -> list[KeyPair]:
    """Arm by arm, since a log may share its treated people with the experiment and not its controls."""
    ours, theirs = _fingerprints(log), _fingerprints(experiment)
    matched = pc.is_in(pa.array(theirs), pa.array(ours)).to_numpy(zero_copy_only=False)
    shared_arms = np.zeros(log.arm_count, bool)
    for arm in range(log.arm_count):
        if (rate := matched[experiment.arm == arm].mean()) > MANY_MATCHES:
            counts = np.unique(ours[log.arm == arm], return_counts=True)[1]
            by_chance = counts[counts > 1].sum() / counts.sum()  # how often a row of the log has a double there
            shared_arms[arm] = rate > BEYOND_CHANCE * by_chance
    return [(pa.array(ours), pa.array(theirs, mask=~shared_arms[experiment.arm]))] if shared_arms.any() else []


def _fingerprints(sample: Sample) -> Integers:
    total = (sample.outcome + 0.0).view(np.uint64)
    for column in (sample.arm.astype(np.uint8), *sample.x.T):
        total = total * np.uint64(0x9E3779B97F4A7C15) + column
    return total
