"""Encodes the features alike in both sources, and after them what may confound a log but is not targeted on."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from decision_audit.arrays import Codes, Floats, Integers, subsample
from decision_audit.data.features import MOST_BINS, RARE, Feature, learn_feature, learn_levels, side_by_side
from decision_audit.data.oddities import check_feature
from decision_audit.data.source_rows import SourceRows
from decision_audit.data.values import as_numbers, is_text
from decision_audit.names import has_column
from decision_audit.schema.findings import Finding
from decision_audit.schema.request import Columns
from decision_audit.threads import parallel_map

SURVEY_ROWS, TWIN_ROWS = 20_000, 200_000
HIDDEN_GROUPS_Z = 4.0


@dataclass(frozen=True)
class Encoded:
    features: list[Feature]
    contexts: list[Codes]  # by source
    surveys: list[dict[int, Floats]]  # by source and feature: its numbers in `subsample(rows, SURVEY_ROWS)`
    findings: list[Finding]


@dataclass(frozen=True)
class _Column:
    feature: Feature
    codes: list[Codes]  # by source
    surveys: list[Floats]
    findings: list[Finding]


def encode_sources(columns: Columns, sources: dict[str, SourceRows]) -> Encoded:
    people = [source.person for source in sources.values()]

    def encode(name: str) -> list[_Column]:
        parts = [_read(source, name) for source in sources.values()]
        feature = learn_feature(name, parts, people)
        codes, strays = zip(*map(feature.encode, parts), strict=True)
        surveys = [] if feature.kind == "text" else [_survey(feature, part) for part in parts]
        encoded = [_Column(feature, list(codes), surveys, check_feature(feature, list(codes), surveys, sum(strays)))]
        log = sources.get("observational")  # the last source
        if log and _hides_groups(parts[-1], codes[-1], feature, log.arm):
            twin = learn_levels(name, [(part, None) for part in parts], fewest=2)
            encoded.append(_Column(twin, [twin.encode(part)[0] for part in parts], [], []))
        return encoded

    named = parallel_map(encode, [*columns.features, *filter(None, [columns.period])])
    every, targeted = (
        [own for own, *_ in named] + [twin for _, *twins in named for twin in twins],
        len(columns.features),
    )
    return Encoded(
        features=[column.feature for column in every],
        contexts=[
            side_by_side((column.codes[index] for column in every), len(source.rows))
            for index, source in enumerate(sources.values())
        ],
        surveys=[
            {at: column.surveys[index] for at, column in enumerate(every[:targeted]) if column.surveys}
            for index in range(len(sources))
        ],
        findings=[finding for column in every[:targeted] for finding in column.findings],
    )


def _read(source: SourceRows, name: str) -> pa.Array:
    if not has_column(name, source.reader.names):
        return pa.nulls(len(source.rows), "f8")
    values = source.reader.column(name)
    return values if len(source.rows) == len(values) else values.take(source.rows)


def _survey(feature: Feature, values: pa.Array) -> Floats:
    rows = subsample(len(values), SURVEY_ROWS)
    return feature.read_numbers(values[rows] if isinstance(rows, slice) else values.take(rows))[0]


def _hides_groups(values: pa.Array, codes: Codes, feature: Feature, arm: Integers) -> bool:
    """Whether values that share a code, such as the numbers of neighbouring stores, were treated at different rates."""
    if not (feature.other == RARE or len(feature.cuts) > MOST_BINS / 4):
        return False
    rows = np.arange(len(values))[subsample(len(values), TWIN_ROWS)]
    values, codes, treated = values.take(rows), codes[rows], arm[rows] > 0
    if not is_text(values) and np.any(as_numbers(values[:1_000])[0] % 1 > 0):
        return False  # measurements, not codes
    group = values.dictionary_encode().indices.fill_null(-1).to_numpy() + 1
    excess = treated - (np.bincount(codes, treated) / np.bincount(codes).clip(1))[codes]
    # Summed over the pairs of rows in a group: about zero, or below, if the groups mean nothing.
    squares = np.bincount(group, excess**2)
    pairs = np.sum(np.bincount(group, excess) ** 2 - squares)
    variance = 2 * np.sum(squares**2 - np.bincount(group, excess**4))
    merged = np.count_nonzero(squares) > np.count_nonzero(np.bincount(codes))
    return bool(merged and pairs > HIDDEN_GROUPS_Z * np.sqrt(max(variance, 1)))
