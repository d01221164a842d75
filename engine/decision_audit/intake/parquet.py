"""Sources whose columns are already typed: Parquet files, and records from a database."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from decision_audit.errors import InputError
from decision_audit.intake.arrow_types import AS_TEXT, conversion_for, open_parquet, text_of
from decision_audit.intake.headers import distinct_names
from decision_audit.intake.limits import check_size, check_width
from decision_audit.intake.parts import Parts, partition_values
from decision_audit.intake.writer import Column, write_table
from decision_audit.names import listing, match_column
from decision_audit.schema.intake import IntakeLimits, ReadOptions
from decision_audit.schema.profile import TableProfile

_COLUMN_BYTES = 2**14
_BATCH_BYTES = 8 * 2**20


def convert_parts(parts: Parts, target: Path, options: ReadOptions, limits: IntakeLimits) -> TableProfile:
    found = _column_types(parts, limits)
    partitions = _partition_columns(parts, taken=found)
    found |= {name: {values.type} for name, values in partitions.items()}
    check_width(len(found), limits)
    text = {match_column(name, found) for name in options.text_columns}
    columns = [
        Column(name, position, AS_TEXT if name in text else conversion_for(kinds))
        for position, (name, kinds) in enumerate(found.items())
    ]

    def batches() -> Iterator[pa.RecordBatch]:
        size = 0
        for index, (part, path) in enumerate(parts.items()):
            with _opened(part, path) as file:
                names = distinct_names(file.schema_arrow.names)
                for batch in _batches(file, _batch_rows(file)):
                    check_size(size := size + batch.get_total_buffer_size(), limits)
                    cells = {name: pa.repeat(values[index], len(batch)) for name, values in partitions.items()}
                    cells |= zip(names, batch.columns, strict=True)
                    yield pa.record_batch({name: cells[name] for name in found})

    return write_table(batches, columns, AS_TEXT, target)


def write_records(
    names: list[str], chunks: Iterable[Sequence[Sequence[Any]]], folder: Path, limits: IntakeLimits
) -> Parts:
    """A part per chunk, since a column's type may show only in the last one."""
    check_width(len(names), limits)
    parts: Parts = {}
    size = 0
    for index, rows in enumerate(chunks):
        table = pa.table([_array(values) for values in zip(*rows, strict=True)], names=distinct_names(names))
        check_size(size := size + table.nbytes, limits)
        parts[str(index)] = folder / str(index)
        pq.write_table(table, folder / str(index), use_dictionary=False)
    return parts


def _array(values: Sequence[Any]) -> pa.Array:
    # JSON has no one shape, and Arrow would read text among bytes as bytes.
    if not {dict, list, bytes} & set(map(type, values)):
        try:
            return pa.array(values, from_pandas=True)
        except (pa.ArrowException, OverflowError, TypeError):
            pass
    return pa.array(map(text_of, values), pa.string())


def _column_types(parts: Parts, limits: IntakeLimits) -> dict[str, set[pa.DataType]]:
    found: dict[str, set[pa.DataType]] = defaultdict(set)
    size = 0
    for part, path in parts.items():
        with _opened(part, path) as file:
            schema, metadata = file.schema_arrow, file.metadata
        stored = sum(metadata.row_group(index).total_byte_size for index in range(metadata.num_row_groups))
        # Parquet can hold billions of equal cells in a few bytes. In a snapshot most take eight each.
        check_size(size := size + max(stored, metadata.num_rows * len(schema) * 8), limits)
        names = distinct_names(schema.names)
        if found and (odd := set(names) ^ set(found)):
            raise InputError(
                "parts_differ", f"The parts `{next(iter(parts))}` and `{part}` differ in {listing(sorted(odd))}."
            )
        for name, kind in zip(names, schema.types, strict=True):
            found[name].add(kind)
    return dict(found)


def _partition_columns(parts: Parts, taken: Iterable[str]) -> dict[str, pa.Array]:
    """For each column that is written in the parts' folder names, its value per part."""
    per_part = [partition_values(part) for part in parts]
    columns = {}
    for name in sorted(set().union(*per_part) - set(taken)):
        values = [part.get(name) for part in per_part]
        columns[name] = pa.array(values, pa.string())
        for kind, spelling in _PARTITION_SPELLINGS.items():
            if all(re.fullmatch(spelling, value) for value in values if value is not None):
                with suppress(pa.ArrowInvalid):
                    columns[name] = columns[name].cast(kind)
    return columns


_PARTITION_SPELLINGS = {
    pa.int64(): r"0|-?[1-9][0-9]{0,17}",
    pa.bool_(): r"true|false",
    pa.date32(): r"[0-9]{4}-[01][0-9]-[0-3][0-9]",
}


def _batches(file: pq.ParquetFile, rows: int) -> Iterator[pa.RecordBatch]:
    for batch in file.iter_batches(rows, use_threads=False):
        plain = [c.dictionary_decode() if pa.types.is_dictionary(c.type) else c for c in batch.columns]
        yield pa.record_batch(plain, names=batch.schema.names)


def _batch_rows(file: pq.ParquetFile) -> int:
    """From the first rows' size in memory, which can be a million times their size in the file."""
    first = next(_batches(file, 16), None)
    # Each column of each batch has a fixed cost, so a wide file gets no more batches than a narrow one.
    room = max(_BATCH_BYTES, _COLUMN_BYTES * len(file.schema_arrow))
    return 16 if first is None else min(16 * room // (first.nbytes + 1) + 1, 2**17)


@contextmanager
def _opened(part: str, path: Path) -> Iterator[pq.ParquetFile]:
    try:
        with open_parquet(path, buffer_size=2**16) as file:
            yield file
    except (pa.ArrowException, OSError, UnicodeError):
        subject = f"The part `{part}`" if part else "The file"
        raise InputError("unreadable_file", f"{subject} is not Parquet, or is damaged or cut off.") from None
