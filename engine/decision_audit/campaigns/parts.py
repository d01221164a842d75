"""A campaign or the first experiment, as randomized rows under the arms of the latest campaign."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa

from decision_audit.arrays import Floats, Integers, dense_ranks
from decision_audit.campaigns.computed import Column
from decision_audit.campaigns.history import Sent
from decision_audit.campaigns.joining import join_outcomes, join_table
from decision_audit.data.identifiers import as_text_keys
from decision_audit.data.sources import select_sources
from decision_audit.data.tables import Table, TableReader
from decision_audit.data.values import label_key, read_numbers
from decision_audit.names import fold, has_column
from decision_audit.preflight_follow_up import OUTCOMES_TITLE, paid_outcomes
from decision_audit.schema.request import AuditRequest


@dataclass(frozen=True)
class Part:
    arm: Integers
    chances: Floats  # (rows, arms)
    weight: Floats
    period: Integers | None  # of the first experiment, its last being 0; a campaign is one period
    columns: dict[str, Column]  # by folded name
    ids: Column  # as text, like `clusters`; all null where there are none
    clusters: Column

    def has(self, name: str) -> bool:
        return fold(name) in self.columns

    def column(self, name: str) -> pa.Array:
        return self.columns[fold(name)]()


def campaign_part(sent: Sent, first: AuditRequest, arms: list[str], *, everyone: bool = False) -> Part:
    """Only the eligible, unless `everyone` is asked for."""
    campaign, request, reader = sent.campaign, sent.campaign.terms.request, TableReader(sent.outcomes, OUTCOMES_TITLE)
    names = paid_outcomes(request)
    names += [name for name in request.outcomes if name not in names and has_column(name, reader.names)]
    outcomes = join_outcomes(campaign, reader, names, sent.options)
    kept, arm, chances = _among(arms, request.columns.arms, campaign.arm, campaign.chances)
    rows = np.flatnonzero(kept & (campaign.eligible | everyone))

    table = None if sent.table is None else TableReader(sent.table, "the table that was scored")
    at = join_table(campaign, table)[rows] if table else rows
    columns = _columns_of(table, at, first) if table else {}
    for name in first.outcomes:  # the table was made before the campaign, so these are an earlier one's
        columns.pop(fold(name), None)
    own = campaign.money | {name: pa.array(values, from_pandas=True) for name, values in outcomes.items()}
    columns |= {fold(name): partial(values.take, rows) for name, values in own.items()}

    ids, clusters = partial(as_text_keys, campaign.ids.take(rows)), partial(_keys_of, table, at, first.columns.cluster)
    return Part(arm[rows], chances[rows], np.ones(len(rows)), None, columns, ids, clusters)


def experiment_part(table: Table, first: AuditRequest, arms: list[str]) -> Part:
    """The rows that the first audit used, with the chances that it gave them."""
    reader = TableReader(table, "the first experiment")
    source = select_sources(first, {"experimental": reader})[1]["experimental"]
    assert source.probability is not None
    kept, arm, chances = _among(arms, source.arms.labels, source.arm, source.probability)
    rows, weight = source.rows[kept], source.weight[kept]
    columns = _columns_of(reader, rows, first)
    columns |= {fold(name): partial(_numbers, reader, name, rows) for name in first.outcomes}
    period = dense_ranks(source.period[kept])
    period -= period.max()
    ids, clusters = (partial(_keys_of, reader, rows, name) for name in (first.columns.id, first.columns.cluster))
    return Part(arm[kept], chances[kept], weight / weight.mean(), period, columns, ids, clusters)


def _among(arms: list[str], own: list[str], arm: Integers, chances: Floats) -> tuple[Floats, Integers, Floats]:
    """Which rows got one of `arms`, that arm, and the chances among them. An audit may have set an arm aside."""
    order = [list(map(label_key, own)).index(label_key(label)) for label in arms]
    renumbered = np.full(len(own), -1, np.int8)
    renumbered[order] = np.arange(len(arms))
    among = chances[:, order]
    return renumbered[arm] >= 0, renumbered[arm], among / among.sum(axis=1, keepdims=True)


def _columns_of(reader: TableReader, rows: Integers, request: AuditRequest) -> dict[str, Column]:
    def read(name: str) -> pa.Array:
        return (reader.labels if has_column(name, request.columns.decisions) else reader.column)(name).take(rows)

    return {fold(name): partial(read, name) for name in reader.names}


def _numbers(reader: TableReader, name: str, rows: Integers) -> pa.Array:
    return pa.array(read_numbers(reader, name, rows))


def _keys_of(reader: TableReader | None, rows: Integers, name: str | None) -> pa.Array:
    if reader and name and has_column(name, reader.names):
        return as_text_keys(reader.identifiers(name).take(rows))
    return pa.nulls(len(rows), pa.large_string())
