"""One way to read a data frame, an Arrow table or a Parquet file: a column or a batch at a time."""

import hashlib
from collections.abc import Iterator
from pathlib import Path
from typing import TypeAlias

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from decision_audit.errors import InputError
from decision_audit.names import match_column

Table: TypeAlias = "pd.DataFrame | pa.Table | Path"

BATCH_ROWS, BATCH_VALUES = 200_000, 5_000_000


class TableReader:
    def __init__(self, table: Table, title: str) -> None:
        self.table, self.title = table, title
        if isinstance(table, Path):
            metadata = pq.read_metadata(table)
            self.names, self.rows = metadata.schema.names, metadata.num_rows
        else:
            labels = table.columns if isinstance(table, pd.DataFrame) else table.column_names
            self.names, self.rows = [str(label) for label in labels], len(table)

    def column(self, name: str) -> pa.Array:
        """Plain values, with null for whatever is missing."""
        exact = match_column(name, self.names, self.title)
        if self.names.count(exact) > 1:
            raise InputError("ambiguous_column", f"There are two columns `{exact}` in {self.title}.")
        if isinstance(self.table, Path):
            values = pq.ParquetFile(self.table).read([exact]).column(0)
        elif isinstance(self.table, pd.DataFrame):
            values = _from_pandas(self.table.iloc[:, self.names.index(exact)])
        else:
            values = self.table.column(exact)
        return _plain(values, exact)

    def batches(self, names: list[str]) -> Iterator["TableReader"]:
        exact = list(dict.fromkeys(match_column(name, self.names, self.title) for name in names))
        size = min(BATCH_ROWS, BATCH_VALUES // len(exact))
        starts = range(0, self.rows, size)
        if isinstance(self.table, Path):
            parts = pq.ParquetFile(self.table, pre_buffer=False).iter_batches(size, columns=exact, use_threads=False)
        else:
            rows = self.table.iloc if isinstance(self.table, pd.DataFrame) else self.table
            parts = (rows[start : start + size] for start in starts)
        return (TableReader(part, self.title) for part in parts)

    def content_hash(self, names: list[str]) -> str:
        """SHA-256 of a file; of the named columns where the table is in memory."""
        if isinstance(self.table, Path):
            with self.table.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()
        digest = hashlib.sha256()
        for name in names:
            digest.update(pa.record_batch([self.column(name)], [name]).serialize())
        return digest.hexdigest()


def _from_pandas(series: pd.Series) -> pa.Array:
    if isinstance(series.dtype, pd.SparseDtype):
        series = series.sparse.to_dense()
    kind = pd.api.types.infer_dtype(series.cat.categories if series.dtype == "category" else series)
    as_text = kind.startswith("mixed") or kind in ("period", "interval", "bytes")
    return pa.array(series.astype("string") if as_text else series, from_pandas=True)


def _plain(values: pa.Array | pa.ChunkedArray, name: str) -> pa.Array:
    if pa.types.is_dictionary(values.type):
        values = values.cast(values.type.value_type)
    kind = values.type
    if pa.types.is_string(kind) or pa.types.is_string_view(kind) or (pa.types.is_decimal(kind) and not kind.scale):
        values = values.cast(pa.large_string())  # chunks can then be joined past 2 GB, and long ids stay whole
    elif pa.types.is_null(kind) or pa.types.is_decimal(kind):
        values = values.cast(pa.float64())
    elif pa.types.is_duration(kind):
        values = pc.divide(values.cast(pa.duration("ms"), safe=False).cast(pa.int64()), 1_000.0)
    elif pa.types.is_time(kind):
        values = values.cast(pa.time64("us"), safe=False).cast(pa.int64())
    elif pa.types.is_floating(kind) and pc.any(is_nan := pc.is_nan(values)).as_py():
        values = pc.if_else(is_nan, None, values)
    elif not (pa.types.is_primitive(kind) or pa.types.is_large_string(kind)):
        raise InputError("unsupported_column", f"`{name}` holds {kind}, not numbers, dates or text.")
    return values.combine_chunks() if isinstance(values, pa.ChunkedArray) else values
