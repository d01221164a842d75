"""Encodes the features, and the period after them, alike in both sources."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from decision_audit.arrays import Codes, Integers
from decision_audit.data.features import RARE, Feature, learn_feature, side_by_side
from decision_audit.data.tables import TableReader
from decision_audit.names import has_column
from decision_audit.schema.findings import Finding
from decision_audit.schema.request import Columns
from decision_audit.threads import parallel_map

NEARLY_ALL = 0.9


@dataclass(frozen=True)
class _Encoded:
    feature: Feature
    by_source: list[Codes]
    strays: int


def encode_sources(
    columns: Columns, sources: list[tuple[TableReader, Integers]]
) -> tuple[list[Feature], list[Codes], list[Finding]]:
    """`sources` pairs each table with the rows to use."""

    def encode(name: str) -> _Encoded:
        parts = [
            reader.column(name).take(rows) if has_column(name, reader.names) else pa.nulls(len(rows), "f8")
            for reader, rows in sources
        ]
        feature = learn_feature(name, parts)
        codes, strays = zip(*map(feature.encode, parts), strict=True)
        return _Encoded(feature, list(codes), sum(strays))

    encoded = parallel_map(encode, [*columns.features, *filter(None, [columns.period])])
    contexts = [
        side_by_side((each.by_source[index] for each in encoded), len(rows)) for index, (_, rows) in enumerate(sources)
    ]
    findings = [finding for each in encoded[: len(columns.features)] if (finding := _finding(each))]
    return [each.feature for each in encoded], contexts, findings


def _finding(encoded: _Encoded) -> Finding | None:
    name = encoded.feature.name
    if encoded.feature.kind != "text" and encoded.strays:
        message = f"`{name}` holds numbers, but other text in {encoded.strays:,} rows. Those count as missing."
        return Finding(code="text_among_numbers", severity="warning", message=message)
    if encoded.feature.kind == "text" and np.mean(np.concatenate(encoded.by_source) >= RARE) > NEARLY_ALL:
        message = (
            f"`{name}` is text in which nearly every value is rare, so little can be learnt from it. Group its "
            "values or, if they are dates, write them like 2026-03-31."
        )
        return Finding(code="feature_too_varied", severity="warning", message=message)
    return None
