"""Any accepted file to a Parquet snapshot."""

from pathlib import Path

import pyarrow as pa
import pyarrow.csv as csv
import pyarrow.parquet as pq

from decision_audit.errors import InputError
from decision_audit.schema.intake import IntakeLimits, ReadOptions
from decision_audit.schema.profile import ColumnProfile, TableProfile

TYPES = {"int64": "integer", "double": "number", "float": "number", "bool": "boolean"}


def write_snapshot(
    source: Path, target: Path, options: ReadOptions = ReadOptions(), limits: IntakeLimits = IntakeLimits()
) -> TableProfile:
    with source.open("rb") as file:
        magic = file.read(4)
    try:
        if magic == b"PAR1":
            table = pq.read_table(source)
        else:
            table = csv.read_csv(pa.input_stream(source, "gzip" if magic[:2] == b"\x1f\x8b" else None))
    except (pa.ArrowException, OSError) as error:
        raise InputError("unreadable_file", "The file is not a table.") from error
    pq.write_table(table, target)
    columns = [
        ColumnProfile(name=name, type=TYPES.get(str(column.type), "text"), missing=column.null_count)
        for name, column in zip(table.column_names, table.columns, strict=True)
    ]
    return TableProfile(rows=table.num_rows, columns=columns)
