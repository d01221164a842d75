"""Who is who: independent units within a source, and the same people across the two."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from decision_audit.arrays import Integers
from decision_audit.data.sample import dense_ranks
from decision_audit.data.selection import Selection
from decision_audit.data.tables import TableReader
from decision_audit.schema.request import Columns


def shuffled_units(selection: Selection, kept: Integers, rng: np.random.Generator) -> Integers:
    """Numbers the clusters at random within each arm, so that every k-th one makes a balanced fold."""
    cluster = np.arange(len(kept)) if selection.cluster is None else dense_ranks(selection.cluster[kept])
    outcome = selection.outcome[kept]
    stratum = np.zeros(cluster.max() + 1, np.int8)
    stratum[cluster] = 2 * selection.treated[kept] + (outcome > outcome.mean())
    shuffled = rng.permutation(len(stratum))
    number = np.empty(len(stratum), np.int64)
    number[shuffled[np.argsort(stratum[shuffled], kind="stable")]] = np.arange(len(stratum))
    return number[cluster]


def find_in_log(experiment: Selection, log: Selection, kept: Integers, columns: Columns) -> Integers:
    """For each row of the experiment, a kept row of the log with the same person or cluster; else -1."""
    pairs = [(experiment.column(name), log.column(name)) for name in (columns.cluster, columns.id)]
    if _same_table(experiment.reader, log.reader, columns):
        pairs.append((pa.array(experiment.rows), pa.array(log.rows)))
    for in_experiment, in_log in pairs:
        if in_experiment is not None and in_log is not None:
            in_log = in_log.take(kept)
            if in_log.type != in_experiment.type:
                in_log, in_experiment = in_log.cast(pa.large_string()), in_experiment.cast(pa.large_string())
            return pc.index_in(in_experiment, in_log, skip_nulls=True).fill_null(-1).to_numpy()
    return np.full(len(experiment.rows), -1)


def _same_table(one: TableReader, other: TableReader, columns: Columns) -> bool:
    names = columns.treatment, columns.outcome
    return one.rows == other.rows and all(one.column(name).equals(other.column(name)) for name in names)
