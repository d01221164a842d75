"""Turns files, as people save them, into typed Parquet snapshots. `snapshot.py` is the way in."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from decision_audit.schema.intake import DEFAULT_OPTIONS, ReadOptions

if TYPE_CHECKING:
    import pandas as pd


def read_table(path: str | Path, options: ReadOptions = DEFAULT_OPTIONS) -> "pd.DataFrame":
    """A file, or a folder of Parquet parts, exactly as the service would read it."""
    # Imported here so that the package's light modules stay light.
    import pandas as pd
    import pyarrow as pa
    import pyarrow.parquet as pq

    from decision_audit.intake.snapshot import write_snapshot

    with TemporaryDirectory() as folder:
        snapshot = Path(folder) / "snapshot.parquet"
        write_snapshot(Path(path).expanduser(), snapshot, options)
        table = pq.ParquetFile(snapshot).read()
    frame = table.to_pandas(date_as_object=False)
    # NumPy's integers have no missing value, and floats would round long ids.
    nullable = {pa.int64(): pd.Int64Dtype(), pa.bool_(): pd.BooleanDtype()}
    for name, cells in zip(table.column_names, table.columns, strict=True):
        if cells.null_count and cells.type in nullable:
            frame[name] = cells.to_pandas(types_mapper=nullable.get)
    return frame
